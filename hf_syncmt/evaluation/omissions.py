"""Under-translation by contrastive conditioning (Vamvas and Sennrich 2022).

If a translation is likelier when a word is deleted from the source, that word was probably not translated.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import regex

from hf_syncmt.evaluation.forcing import TeacherForcer
from hf_syncmt.evaluation.results import Evaluation
from hf_syncmt.evaluation.rows import Direction, has_language, references_of
from hf_syncmt.evaluation.tables import format_table
from hf_syncmt.languages import is_unspaced, resolve_language
from hf_syncmt.model.errors import SyncMTError

WORD = regex.compile(r"\w+(?:['’-]\w+)*")
# In nats. Without a margin, half of all references have some word whose deletion helps a little.
MARGIN = 3.0


@dataclass(frozen=True)
class Omission:
    source: str
    translation: str
    word: str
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
        rows = [
            [
                " -> ".join(key),
                str(d.rows),
                *(f"{n / max(d.rows, 1):.1%}" for n in (len(d.found), d.in_references)),
            ]
            for key, d in self.directions.items()
        ]
        return format_table(["Direction", "Rows", "Omit a word", "References"], rows)


def find_omissions(scorer: Any, tokenizer: Any, result: Evaluation, margin: float = MARGIN) -> Omissions:
    """Look for untranslated words in the translations of `result`, and in their references.

    Args:
        scorer: A translation model other than the one that wrote the translations.
        margin: By how many nats deleting a word must raise a translation's log-probability.

    Returns:
        The rows that omit a word, in each direction that `scorer` has.
    """
    config, directions = scorer.config, {}
    for direction, translations in result.translations.items():
        if not (
            has_language(direction.source, config.source_languages)
            and has_language(direction.target, config.languages)
        ):
            continue
        forcer = TeacherForcer(scorer, tokenizer, resolve_language(direction.source, config.source_languages))
        target = resolve_language(direction.target, config.languages)
        references = references_of(result.columns, direction)
        cells = zip(result.columns[direction.source], translations, references, strict=True)
        rows = [(s, t or "", r) for s, t, r in cells if s and r and forcer.fits(s, target, [t or "", r])]
        found = omitted_words(
            forcer, target, [(source, translation) for source, translation, _ in rows], margin
        )
        control = omitted_words(
            forcer, target, [(source, reference) for source, _, reference in rows], margin
        )
        directions[direction] = DirectionOmissions(len(rows), found, len(control))
    if not directions:
        raise SyncMTError(
            f"The scorer has none of the directions. It translates into {', '.join(config.languages)}."
        )
    return Omissions(directions)


def omitted_words(
    forcer: TeacherForcer, target: str, pairs: Sequence[tuple[str, str]], margin: float
) -> list[Omission]:
    """For each source and translation, the word whose deletion helps most, if by more than `margin`."""
    variants = [[("", source), *_deletions(source, forcer)] for source, _ in pairs]
    sources = [source for group in variants for _, source in group]
    translations = [text for (_, text), group in zip(pairs, variants, strict=True) for _ in group]
    log_probs = iter(forcer.log_probs(sources, translations, target))
    omissions = []
    for (source, translation), group in zip(pairs, variants, strict=True):
        scores = [next(log_probs) for _ in group]
        best = scores.index(max(scores))
        if scores[best] - scores[0] > margin:
            omissions.append(Omission(source, translation, group[best][0], scores[best] - scores[0]))
    return omissions


def _deletions(source: str, forcer: TeacherForcer) -> list[tuple[str, str]]:
    """Each word, with the source that lacks it. Unspaced scripts are cut at the scorer's tokens."""
    if is_unspaced(forcer.source):
        offsets = forcer.tokenizer(source, add_special_tokens=False, return_offsets_mapping=True)[
            "offset_mapping"
        ]
        spans = [
            (start, end)
            for start, end in dict.fromkeys(map(tuple, offsets))
            if WORD.search(source[start:end])
        ]
    else:
        spans = [word.span() for word in WORD.finditer(source)]
    if len(spans) < 2:
        return []
    return [(source[start:end].strip(), _without(source, start, end)) for start, end in spans]


def _without(text: str, start: int, end: int) -> str:
    """The word goes with the space before it, so that no gap shows the scorer where it was."""
    before, after = text[:start], text[end:]
    return before[:-1] + after if before.endswith(" ") else before + after.removeprefix(" ")
