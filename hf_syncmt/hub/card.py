"""Renders a model card from a run record."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml
from huggingface_hub import ModelCard

from hf_syncmt.atomic import atomic_path
from hf_syncmt.hub.metadata import card_data, is_non_commercial, model_license
from hf_syncmt.hub.record import RunRecord, ScoreRecord

CARD_NAME = "README.md"
# Stands for the model in the examples until publishing knows its repository.
MODEL_PLACEHOLDER = "path/to/this/model"

MARKUP = re.compile(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")

USAGE = """\
With the `hf-syncmt` package, which also splits long text into sentences and protects placeholders:

```python
import hf_syncmt
from transformers import pipeline

translate = pipeline("sync-translation", model="{model}")
translate({text}, src_lang={source}, tgt_lang={targets})
```

With Transformers alone, one sentence at a time. This runs the Python files that lie beside the weights:

```python
from transformers import pipeline

translate = pipeline("translation", model="{model}", trust_remote_code=True)
translate({text}, src_lang={source}, tgt_lang={targets})
```"""


def write_card(folder: str | Path, record: RunRecord) -> None:
    """Save `record` in the model's `folder`, and replace the README.md there with the card made from it."""
    record.save(folder)
    card = render_card(RunRecord.load(folder))  # As saved, it holds no path of this machine.
    with atomic_path(Path(folder, CARD_NAME)) as draft:
        card.save(draft)


def render_card(record: RunRecord) -> ModelCard:
    """Return the card for `record`. Sections with nothing to say are left out."""
    sections = {
        "Languages": _languages(record),
        "Usage": _usage(record),
        "Scores": _scores(record),
        "Training": _training(record),
        "Licence and credit": _terms(record),
        "Limits": _limits(record),
        "Notes": [_bullets(map(_text, record.notes))],
    }
    blocks = [f"# {_text(record.name)}", *_summary(record)]
    for title, section in sections.items():
        if paragraphs := [paragraph for paragraph in section if paragraph]:
            blocks += [f"## {title}", *paragraphs]
    return ModelCard(f"---\n{card_data(record).to_yaml()}\n---\n\n" + "\n\n".join(blocks) + "\n")


def _summary(record: RunRecord) -> Iterator[str]:
    size = f" of {record.parameters:,} parameters" if record.parameters else ""
    fusion = f"({_text(record.fusion)} fusion)"
    if record.fusion == "none":
        reading = "Each language is written independently of the others."
    elif record.reads_partners:
        reading = f"The languages can read each other as they are written {fusion}."
    else:
        reading = f"Each language is written independently, and can read translations that you give {fusion}."
    yield f"A translation model{size} that writes all its target languages in a single search. {reading}"
    terms = [("this model", record.license), *((origin.name, origin.license) for origin in record.origins())]
    if restricted := [f"{name} ({license})" for name, license in terms if is_non_commercial(license)]:
        yield f"**Non-commercial use only.** That follows from the terms of {_names(restricted)}."


def _languages(record: RunRecord) -> Iterator[str]:
    rows = [(source, ", ".join(targets)) for source, targets in (record.directions or {}).items()]
    yield _table(["From", "Into"], rows or [(", ".join(record.sources), ", ".join(record.targets))])


def _usage(record: RunRecord) -> Iterator[str]:
    sources = list(record.directions or record.sources) or ["en"]
    source = next((code for code in sources if re.match(r"eng?(?![a-z])", code)), None)
    text = "The file could not be saved." if source else "..."
    source = source or sources[0]
    targets = [code for code in (record.directions or {}).get(source, record.targets) if code != source]
    values = {"text": text, "source": source, "targets": targets[:3]}
    yield USAGE.format(model=MODEL_PLACEHOLDER, **{name: json.dumps(value) for name, value in values.items()})


def _scores(record: RunRecord) -> Iterator[str]:
    for data, split in dict.fromkeys((scores.data, scores.split) for scores in record.scores):
        yield f"On the {_text(split)} split of {_text(data)}:"
        rows = [_score_cells(each) for each in record.scores if (each.data, each.split) == (data, split)]
        yield _table(["From", "Into", "Rows", "BLEU", "chrF"], rows)
    signatures: dict[tuple[str, str], dict[str, None]] = {}
    for scores in record.scores:
        for key in [("BLEU", scores.bleu_signature), ("chrF", scores.chrf_signature)]:
            signatures.setdefault(key, {})[scores.target] = None
    yield _bullets(
        f"sacreBLEU signature of {metric} for {_names(targets)}: {_text(signature)}"
        for (metric, signature), targets in sorted(signatures.items())
    )


def _score_cells(scores: ScoreRecord) -> list[str]:
    target = f"{scores.target} (zero-shot)" if scores.zero_shot else scores.target
    return [scores.source, target, f"{scores.rows:,}", f"{scores.bleu:.1f}", f"{scores.chrf:.1f}"]


def _training(record: RunRecord) -> Iterator[str]:
    facts = {
        "Started from": record.base and record.base.name,
        "Steps": record.steps and f"{record.steps:,}",
        "Time": record.seconds and _duration(record.seconds),
        "Hardware": record.hardware,
    }
    yield _bullets(f"{name}: {_text(str(value))}" for name, value in facts.items() if value)
    for origin in record.data:
        if origin.rows:
            counts = _names(f"{code} {rows:,}" for code, rows in origin.rows.items())
            yield f"Rows per language in {_text(origin.name)}: {counts}."
    if record.recipe:
        recipe = yaml.safe_dump(record.recipe, allow_unicode=True, sort_keys=False)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", recipe))])
        yield f"Recipe:\n\n{fence}yaml\n{recipe}{fence}"


def _terms(record: RunRecord) -> Iterator[str]:
    terms = model_license(record)
    yield f"Licence: {_text(terms)}." if terms else "No licence has been stated for this model."
    if origins := record.origins():
        yield "It was made from the following, whose terms also apply:"
        yield _table(
            ["Source", "Licence", "Credit"],
            [(origin.name, origin.license or "not known", origin.credit or "") for origin in origins],
        )


def _limits(record: RunRecord) -> Iterator[str]:
    limits = [
        *map(_text, record.limits),
        "Output can read well and still be wrong or incomplete, above all on unfamiliar kinds of text.",
        "Each sentence is translated without the sentences around it.",
    ]
    if record.max_sentence_length:
        limits.append(f"It is meant for sentences of up to {record.max_sentence_length} tokens.")
    if record.directions is not None:
        limits.append("Directions that are not listed above were not trained.")
    if not record.scores:
        limits.append("No scores were measured for this checkpoint.")
    yield _bullets(limits)


def _duration(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.0f} min" if seconds >= 60 else f"{seconds:.0f} s"


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(_text, names))


def _text(text: str) -> str:
    """One line of Markdown that renders as `text` itself."""
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
