"""Finding the parts of a text that a translation must keep as they are. kinds.py says what they are."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import regex

from hf_syncmt.text.kinds import LITERALS, SYNTAX, Role
from hf_syncmt.text.syntax import NO_SYNTAX, Syntax, name_spans, protected_spans

# Most text is words and punctuation alone, and passing over them is far cheaper than trying every kind.
_WORD = r"(?!yy|YY|MMM|EEE|\w+,?\ (?:MMM|yy|YY))(?:[A-Z]?[a-z]++|[A-Z]++)"
_PROSE = re.compile(rf"""(?:[("“‘]?{_WORD}(?:[-'’](?=\w\w|[st]\b)|[,.:;!?…)"”’]*+(?:\ |\Z)))*+""")
_SKIP_PROSE = rf"(?<!\S){_WORD}(?:[,.]?\ {_WORD}(?=[,.]?\ ))*+(?=[,.]?\ )(*SKIP)(*FAIL)"
# Hides protected text from the search. It is no letter, and starts no placeholder.
_FILLER = "¡"


class Placeholder(NamedTuple):
    """A span of a text that is kept unchanged."""

    start: int
    end: int
    role: Role = Role.FREE
    name: str = ""  # pairs a closing tag with its opening one; for a count, the digit that stands in for it


def find_placeholders(text: str, syntax: Syntax = NO_SYNTAX, literals: bool = True) -> list[Placeholder]:
    """Find what a translation must keep unchanged.

    Args:
        text: Any text.
        syntax: Its format's hints, and more text to keep.
        literals: Whether to include what no program reads, such as file names, signs and emphasis.

    Returns:
        The placeholders from left to right. They never overlap.
    """
    if not syntax.protect and not syntax.keep:
        return _search(text, syntax, literals)
    fields, spans = _search(text, syntax, literals=False), protected_spans(text, syntax)
    # A name may touch a code, as in §aAcme, or hold one, as in $tore.
    for version in {text, _blank(text, [*spans, *(field[:2] for field in fields)])}:
        spans += name_spans(version, syntax)
    # A name inside a URL or a field is part of that placeholder.
    own = _outside([_protected(text, *span) for span in _joined(spans)], fields)
    found = _search(_blank(text, [each[:2] for each in own]), syntax, literals)
    return sorted([*found, *_outside(own, found)])


def placeholders_in(text: str, syntax: Syntax = NO_SYNTAX, literals: bool = True) -> list[str]:
    """The text of each placeholder that `find_placeholders` finds."""
    return [text[found.start : found.end] for found in find_placeholders(text, syntax, literals)]


def _blank(text: str, spans: list[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in _joined(spans):
        characters[start:end] = _FILLER * (end - start)
    return "".join(characters)


def _joined(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans from left to right, with those that overlap made one."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _protected(text: str, start: int, end: int) -> Placeholder:
    """A code that touches the next word, as a colour code does, opens it."""
    opens = not text[start].isalnum() and text[end : end + 1].isalpha()
    return Placeholder(start, end, Role.OPEN if opens else Role.FREE)


def _outside(spans: list[Placeholder], others: list[Placeholder]) -> list[Placeholder]:
    """Those of `spans` that overlap none of `others`, or else hold them whole."""
    ends = [other.end for other in others]

    def is_cut(span: Placeholder) -> bool:
        beside = (bisect_right(ends, span.start), bisect_right(ends, span.end))
        return any(
            other.start < span.end and (other.start < span.start or other.end > span.end)
            for index in beside
            for other in others[index : index + 1]
        )

    return [span for span in spans if not is_cut(span)]


def _search(text: str, syntax: Syntax, literals: bool) -> list[Placeholder]:
    if _PROSE.fullmatch(text):
        return []
    # $1 to $3 are arguments. A higher one is a price, unless the text also holds the one below it.
    prices = {f"${n}" for n in range(4, 10) if f"${n - 1}" not in text} if "$" in text else ()
    left_out = frozenset(
        kind.name
        for kind in _CONDITIONAL
        if kind.unless in syntax.hints
        or (kind.only and syntax.hints.isdisjoint(kind.only))
        or (kind.context and not _compile(kind.context).search(text))
    )
    found = [
        Placeholder(match.start(), match.end(), _role(match), (match["tag"] or "").lower())
        for match in _pattern(left_out, literals).finditer(text)
        if match[0] not in prices
    ]
    return sorted(_pair_emphasis(text, found))


_CONDITIONAL = [kind for kind in SYNTAX + LITERALS if kind.context or kind.unless or kind.only]


@cache
def _compile(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERBOSE)


@cache
def _pattern(left_out: frozenset[str], literals: bool) -> regex.Pattern[str]:
    """All kinds in one pattern, so that one pass finds them. Each is in a group named after its role."""
    kinds = (kind for kind in SYNTAX + LITERALS * literals if kind.name not in left_out)
    return _compile("|".join([_SKIP_PROSE, *(f"(?P<{kind.role.name}>{kind.pattern})" for kind in kinds)]))


def _role(match: regex.Match[str]) -> Role:
    return next(role for role in Role if match[role.name])


def _pair_emphasis(text: str, found: Sequence[Placeholder]) -> Iterator[Placeholder]:
    """Make tags of the emphasis marks that enclose something. The others are prose, as in `2 * 3`."""
    opened: dict[str, Placeholder] = {}
    for each in found:
        mark = text[each.start : each.end]
        if each.role is not Role.EMPHASIS:
            yield each
        elif mark in opened and not text[each.start - 1].isspace():
            yield opened.pop(mark)._replace(role=Role.OPEN, name=mark)
            yield each._replace(role=Role.CLOSE, name=mark)
        elif text[each.end : each.end + 1].strip():
            opened[mark] = each
