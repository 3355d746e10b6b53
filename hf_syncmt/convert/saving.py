"""Writing a converted model as a checkpoint, with its record and card."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_syncmt.atomic import replacing_folder
from hf_syncmt.convert.pretrained import convert_pretrained, read_config
from hf_syncmt.convert.trimming import Texts
from hf_syncmt.corpus.loading import load_corpus
from hf_syncmt.hub.card import write_card
from hf_syncmt.hub.publishing import code_files
from hf_syncmt.hub.record import RECORD_NAME, RunRecord
from hf_syncmt.languages import matching_languages
from hf_syncmt.model.errors import SyncMTError

CHECKPOINT_FILE = re.compile(
    r"(generation_|tokenizer_)?config\.json|(target_)?tokenizer\.json|model.*\.safetensors(\.index\.json)?"
    r"|run_record\.json|README\.md|__pycache__"
)


def save_converted(
    name: str | Path,
    output: str | Path,
    languages: Sequence[str] | None = None,
    data: Sequence[str | Path] = (),
    overwrite: bool = False,
) -> RunRecord:
    """Convert a pretrained model and save it with its card, as `syncmt convert` does.

    Args:
        name: A folder or a Hub id.
        output: A new or empty folder, which is written completely or not at all.
        languages: The source and target languages to keep; by default all, or those of `data`.
        data: A corpus. Only the vocabulary that it uses is kept.
        overwrite: Whether to replace an earlier conversion in `output`.

    Returns:
        The record that the card was written from.
    """
    output = Path(output).expanduser().resolve()
    _check_output(output, overwrite)
    base = read_config(str(name))
    texts = read_texts(data, languages) if data else None
    languages = languages or list(texts or {})
    model, tokenizer = convert_pretrained(name, languages, texts)
    record = RunRecord.for_model(model, output.name, base=name)
    record.notes.append("The base model's weights were converted without further training.")
    if languages:
        basis = "a corpus in these languages uses" if texts else "the scripts of these languages need"
        record.notes.append(
            f"The vocabulary was trimmed from {base.vocab_size:,} to {model.config.vocab_size:,} tokens: "
            f"what {basis}. Output can differ from the base model's."
        )
    with replacing_folder(output, lambda: _check_output(output, overwrite)) as draft:
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        write_card(draft, record)
    return record


def _check_output(output: Path, overwrite: bool) -> None:
    if output.is_file():
        raise SyncMTError(f"{output} is a file, but the output must be a folder.")
    names = {path.name for path in output.glob("*")}
    if not names:
        return
    if RECORD_NAME not in names or (record := RunRecord.load(output)).steps or not record.base:
        raise SyncMTError(f"{output} is not empty and holds no converted model. Choose another folder.")
    if others := [name for name in names - code_files(output) if not CHECKPOINT_FILE.fullmatch(name)]:
        raise SyncMTError(f"{output} holds other files, such as {min(others)}. Choose another folder.")
    if not overwrite:
        raise SyncMTError(f"{output} already holds a converted model. Pass --overwrite to replace it.")


@dataclass
class _CorpusColumn:
    """One language of a corpus, read afresh from disk by each pass."""

    splits: list[Any]  # Iterating over a `Dataset` column row by row is a hundred times slower.
    language: str

    def __iter__(self) -> Iterator[Any]:
        for split in self.splits:
            for batch in split.select_columns(self.language).iter(1000):
                yield from batch[self.language]


def read_texts(data: Sequence[str | Path], languages: Sequence[str] | None) -> Texts:
    """Return each language's texts in the corpus `data`, which must have one of `languages`."""
    corpus = load_corpus(data)
    if languages and not any(matching_languages(code, tuple(corpus.languages)) for code in languages):
        raise SyncMTError(f"The data has none of these languages. It has {', '.join(corpus.languages)}.")
    # Trimming to the test split as well would flatter the scores on it.
    splits = [rows for split, rows in corpus.splits.items() if split != "test"] or [*corpus.splits.values()]
    return {code: _CorpusColumn(splits, code) for code in corpus.languages}
