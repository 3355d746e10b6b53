"""Under-translation by contrastive conditioning (Vamvas and Sennrich 2022).

If a translation is likelier when a word is deleted from the source, that word was probably not translated.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import regex

from hf_syncmt.evaluation.forcing import TeacherForcer
from hf_syncmt.evaluation.results import Evaluation
from hf_syncmt.evaluation.rows import Direction, known_directions
from hf_syncmt.evaluation.tables import format_table
from hf_syncmt.languages import is_unspaced

WORD = regex.compile(r"\w+(?:['’-]\w+)*")
# In nats. Without a margin, half of all references have some word whose deletion helps a little.
MARGIN = 3.0


@dataclass(frozen=True)
class Omission:
    source: str
    translation: str
    word: str  # The word whose deletion helps most; empty if none does.
    gain: float  # In the translation's log-probability, when `word` is deleted.


@dataclass(frozen=True)
class DirectionOmissions:
    rows: int
    found: list[Omission]
    # The same test on the references. They omit little, so this is about how often the scorer errs.
    in_references: int


@dataclass(frozen=True)
class Omissions:
    """Prints as a table."""

    directions: dict[Direction, DirectionOmissions]

    def to_dict(self) -> dict[str, Any]:
        return {"directions": [{**key._asdict(), **asdict(found)} for key, found in self.directions.items()]}

    def __str__(self) -> str:
        rows = []
        for direction, each in self.directions.items():
            rates = [f"{count / max(each.rows, 1):.1%}" for count in (len(each.found), each.in_references)]
            rows.append([" -> ".join(direction), str(each.rows), *rates])
        return format_table(["Direction", "Rows", "Omit a word", "References"], rows)


def find_omissions(scorer: Any, tokenizer: Any, result: Evaluation, margin: float = MARGIN) -> Omissions:
    """Look for untranslated words in the translations of `result`, and in their references.

    Args:
        scorer: A translation model other than the one that wrote the translations.
        margin: By how many nats deleting a word must raise a translation's log-probability.

    Returns:
        The rows that omit a word, in each direction that `scorer` has.
    """
    directions = {}
    for direction, (source, target) in known_directions(scorer.config, result.scores, "scorer").items():
        forcer = TeacherForcer(scorer, tokenizer, source)
        texts, translations = result.data.columns[direction.source], result.translations[direction]
        cells = zip(texts, translations, result.data.references(direction), strict=True)
        rows = [(text, written or "", reference) for text, written, reference in cells if text and reference]
        own = best_deletions(forcer, target, [(text, written) for text, written, _ in rows])
        control = best_deletions(forcer, target, [(text, reference) for text, _, reference in rows])
        both = zip(own, control, strict=True)
        tested = [(first, second) for first, second in both if not math.isnan(first.gain + second.gain)]
        directions[direction] = DirectionOmissions(
            rows=len(tested),
            found=[omission for omission, _ in tested if omission.gain > margin],
            in_references=sum(omission.gain > margin for _, omission in tested),
        )
    return Omissions(directions)


def best_deletions(forcer: TeacherForcer, target: str, pairs: Sequence[tuple[str, str]]) -> list[Omission]:
    """For each source and translation, the likeliest omission. Its gain is NaN if the pair is too long."""
    variants = [[("", source), *_deletions(source, forcer)] for source, _ in pairs]
    sources = [source for group in variants for _, source in group]
    translations = [text for (_, text), group in zip(pairs, variants, strict=True) for _ in group]
    log_probs = iter(forcer.log_probs(sources, translations, target))
    omissions = []
    for (source, translation), group in zip(pairs, variants, strict=True):
        scores = [next(log_probs) for _ in group]
        best = scores.index(max(scores))
        omissions.append(Omission(source, translation, group[best][0], scores[best] - scores[0]))
    return omissions


def _deletions(source: str, forcer: TeacherForcer) -> list[tuple[str, str]]:
    """Each word, with the source that lacks it. Unspaced scripts are cut at the scorer's tokens."""
    if is_unspaced(forcer.source):
        tokens = forcer.tokenizer(source, add_special_tokens=False, return_offsets_mapping=True)
        offsets = dict.fromkeys(map(tuple, tokens["offset_mapping"]))
        spans = [(start, end) for start, end in offsets if WORD.search(source[start:end])]
    else:
        spans = [word.span() for word in WORD.finditer(source)]
    if len(spans) < 2:
        return []
    return [(source[start:end].strip(), _without(source, start, end)) for start, end in spans]


def _without(text: str, start: int, end: int) -> str:
    """The word goes with the space before it, so that no gap shows the scorer where it was."""
    before, after = text[:start], text[end:]
    return before[:-1] + after if before.endswith(" ") else before + after.removeprefix(" ")
