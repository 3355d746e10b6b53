"""Finding what there is to translate in a text, and putting the translations in its place.

A text is never taken apart. The functions here return spans of it, and whatever lies outside the spans
(line breaks, outer spaces, list marks, a bare URL) reaches the translation untouched.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import regex
import sentencex

from hf_syncmt.languages import base_language, is_unspaced, script_of
from hf_syncmt.text.kinds import Role
from hf_syncmt.text.masking import Span, pair_tags, would_fuse
from hf_syncmt.text.placeholders import Placeholder, find_placeholders
from hf_syncmt.text.spacing import DIRECTION_MARKS

_HIDDEN = "\ufffc"
_WINDOW = 2000
_LETTER = regex.compile(r"\p{L}")
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}♩-♬]")
_LAYOUT = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]| {3,}")
_LEADING = re.compile(
    rf"[\s\ufeff{DIRECTION_MARKS}]*+(?:(?:[-*+•·▪◦–—]|>++|#{{1,6}}|\d{{1,3}}[.)]|\[[ xX]\]) ++)*+"
)
# sentencex also splits "Tools.Options" and ".NET", and a Japanese quotation from its verb.
_SENTENCE_END = regex.compile(r"(?r)(?:\s|[^\P{Sentence_Terminal}.!?][”）]?|[^\x00-\x7f][!?])\Z")
# Where to cut an over-long sentence, best first. Each match ends at a cut.
_CUTS = [
    regex.compile(pattern) for pattern in (r"[.!?;:–—]\s|[；：。]", r",\s|[，、،]", r"\s", r"\X", r"(?s).")
]
# These scripts have no spaces between words, but do put one between sentences.
_SPACED_SENTENCES = {"Khmr", "Laoo", "Mymr", "Thai", "Tibt"}


class Steering(NamedTuple):
    """How a second search differs from the first."""

    negate: str = ""  # a language whose words of negation it favours
    tight_tags: bool = False  # whether the model reads a word as touching the tag before it


UNSTEERED = Steering()


class Passage:
    """A text with its placeholders, which are found once, before the text is split."""

    def __init__(
        self, text: str, placeholders: Iterable[Placeholder] | None = None, steering: Steering = UNSTEERED
    ) -> None:
        self.text, self.steering = text, steering
        self.placeholders = tuple(find_placeholders(text) if placeholders is None else sorted(placeholders))

    def __eq__(self, other: object) -> bool:
        fields = attrgetter("text", "placeholders", "steering")
        return isinstance(other, Passage) and fields(self) == fields(other)

    def __hash__(self) -> int:
        return hash(self.text)

    @cached_property
    def prose(self) -> str:
        """The text with a filler over each placeholder, so that positions agree."""
        return self.blank(lambda placeholder: _HIDDEN)

    @cached_property
    def partners(self) -> dict[int, int]:
        """For each paired tag, opening or closing, the index of the other."""
        pairs = pair_tags(self.placeholders)
        return pairs | {closing: opening for opening, closing in pairs.items()}

    def blank(self, filler: Callable[[int], str]) -> str:
        """The text with each character of the nth placeholder replaced by `filler(n)`."""
        parts = []
        position = 0
        for index, (start, end, _, _) in enumerate(self.placeholders):
            parts += [self.text[position:start], filler(index) * (end - start)]
            position = end
        return "".join(parts) + self.text[position:]

    def within(self, start: int, end: int) -> range:
        """The indices of the placeholders that start in the span."""
        return range(bisect_left(self.placeholders, (start,)), bisect_left(self.placeholders, (end,)))

    def part(self, start: int, end: int) -> "Passage":
        inside = (self.placeholders[index] for index in self.within(start, end))
        moved = (found._replace(start=found.start - start, end=found.end - start) for found in inside)
        return Passage(self.text[start:end], moved, self.steering)

    def keeping(self, more: Iterable[Placeholder]) -> "Passage":
        """The same text with more placeholders, which lie in its prose."""
        return Passage(self.text, [*self.placeholders, *more], self.steering)

    def splits_placeholder(self, position: int) -> bool:
        before = self.within(0, position)
        return bool(before) and self.placeholders[before[-1]].end > position


def find_sentences(passage: Passage, language: str) -> list[Span]:
    """The spans of the sentences that have something to translate."""

    def filler(index: int) -> str:
        return " " if index in passage.partners else _HIDDEN

    # The splitter sees a tag as a space, and no full stop inside a placeholder.
    shadow = passage.blank(filler)
    spans = []
    for start, end in _lines(passage):
        edges = [start]
        for edge in _boundaries(shadow, start, end, base_language(language)):
            if _SENTENCE_END.match(shadow, max(start, edge - 2), edge) or shadow[edge : edge + 1].isspace():
                edges.append(_before_opening_tags(passage, edges[-1], edge))
        spans += [trim(passage, *span) for span in pairwise([*edges, end])]
    return [span for span in spans if span]


def _boundaries(text: str, start: int, end: int, language: str) -> Iterator[int]:
    """Where sentencex ends a sentence. It reads windows, as unclosed quotes take it quadratic time."""
    while start < end:
        stop = min(end, start + _WINDOW)
        found = sentencex.get_sentence_boundaries(language, text[start:stop])[:-1]
        edges = [start + each["end_index"] for each in found]
        yield from edges
        start = max([stop - _WINDOW // 2, *edges]) if stop < end else end


def _lines(passage: Passage) -> Iterator[Span]:
    breaks = [found[:2] for found in passage.placeholders if found.role is Role.BREAK]
    start = 0
    for stop, resume in sorted([*breaks, *(found.span() for found in _LAYOUT.finditer(passage.prose))]):
        if start < stop:
            yield start, stop
        start = resume
    yield start, len(passage.text)


def _before_opening_tags(passage: Passage, start: int, edge: int) -> int:
    """Give the tags that open just before `edge` to the sentence that follows."""
    for index in reversed(passage.within(start, edge)):
        tag = passage.placeholders[index]
        if tag.role is not Role.OPEN or passage.text[tag.end : edge].strip():
            break
        edge = tag.start
    return edge


def trim(passage: Passage, start: int, end: int) -> Span | None:
    """The span without the spaces, list marks and tags round it; None if it has no words."""
    if not _LETTER.search(passage.prose, start, end):
        return None
    while True:
        if marks := _LEADING.match(passage.prose, start, end):
            start = marks.end()
        while passage.prose[end - 1].isspace() or passage.prose[end - 1] in DIRECTION_MARKS:
            end -= 1
        if not (inside := passage.within(start, end)):
            break
        first, last = passage.placeholders[inside[0]], passage.placeholders[inside[-1]]
        wraps = last.end == end and passage.partners.get(inside[0]) == inside[-1]
        if first.start == start and (wraps or _is_outer(passage, inside[0], inside)):
            start = first.end
        elif last.end == end and _is_outer(passage, inside[-1], inside):
            end = last.start
        else:
            break
    return (start, end) if _LETTER.search(passage.prose, start, end) else None


def _is_outer(passage: Passage, index: int, inside: range) -> bool:
    """Whether a placeholder at a sentence's edge is no part of it: an emoji, or a tag that reaches beyond."""
    if index in passage.partners:
        return passage.partners[index] not in inside
    start, end, role, _ = passage.placeholders[index]
    touches_word = _LETTER.match(passage.text, end)
    return bool(
        _EMOJI.match(passage.text, start) or role is Role.CLOSE or (role is Role.OPEN and touches_word)
    )


def cut_to_fit(passage: Passage, fits: Callable[[Passage], bool]) -> list[Span]:
    """Halve a sentence at its best boundaries until every piece fits."""
    pieces = []
    pending = [(0, len(passage.text))]
    while pending:
        if not (span := trim(passage, *pending.pop())):
            continue
        start, end = span
        if end - start == 1 or fits(passage.part(start, end)):
            pieces.append(span)
        else:
            cut = _best_cut(passage, start, end)
            pending += [(cut, end), (start, cut)]
    return pieces


def _best_cut(passage: Passage, start: int, end: int) -> int:
    middle, reach = (start + end) // 2, min((end - start) // 4 + 1, 500)
    for pattern in _CUTS:
        ends = [found.end() for found in pattern.finditer(passage.prose, middle - reach + 1, middle + reach)]
        cuts = [
            cut
            for cut in ends
            if start < cut < min(end, middle + reach) and not passage.splits_placeholder(cut)
        ]
        if cuts:
            return min(cuts, key=lambda cut: abs(cut - middle))
    # One long placeholder covers the middle, or the span is two characters long.
    if not passage.splits_placeholder(middle):
        return middle
    covering = passage.placeholders[passage.within(0, middle)[-1]]
    return covering.start if covering.start > start else covering.end


def join(text: str, spans: Sequence[Span], translations: Sequence[str], language: str) -> str:
    """The text with a translation in place of each span, spaced as `language` expects."""
    tight = is_unspaced(language) and script_of(language) not in _SPACED_SENTENCES
    parts: list[str] = []
    position = 0
    for (start, end), translation in zip(spans, translations, strict=True):
        gap = text[position:start]
        if parts and not gap.strip(" \u3000"):
            both_ascii = (parts[-1][-1] + translation[0]).isascii()
            gap = "" if tight and not both_ascii else gap.replace("\u3000", " ") or " "
        parts += [gap, translation]
        position = end
    parts = [part for part in (*parts, text[position:]) if part]
    seams = [" " * would_fuse(left, right) + right for left, right in pairwise(parts)]
    return "".join([*parts[:1], *seams])
