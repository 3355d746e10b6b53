"""No-break spaces and direction marks. Models have rarely seen them, so they are taken out and put back."""

import re
from itertools import pairwise
from typing import NamedTuple

import regex

from hf_syncmt.text.kinds import WORD_CHARACTER

DIRECTION_MARKS = "\u200e\u200f\u061c"
_SPECIAL_SPACES = "\xa0\u2002-\u200a\u202f\u205f"
_SPECIAL = re.compile(f"[{_SPECIAL_SPACES}{DIRECTION_MARKS}]")
_TOKEN = regex.compile(rf"{WORD_CHARACTER}++|[^\s{DIRECTION_MARKS}]\p{{M}}*+")
_NO_MARKS = dict.fromkeys(map(ord, DIRECTION_MARKS))


class Gap(NamedTuple):
    """What lies between two words or signs, which may be nothing."""

    start: int
    end: int
    before: str
    after: str


def plain_spaces(text: str) -> str:
    """The text with ordinary spaces only, and no direction marks."""
    return _SPECIAL.sub(" ", text.translate(_NO_MARKS))


def restore_spaces(translation: str, source: str) -> str:
    """Put each special space and direction mark of `source` where its neighbours now stand.

    If they were both translated, it goes to the nearest gap between words. A space goes only where the
    translation has one.
    """
    if not _SPECIAL.search(source):
        return translation
    free, edits = _gaps(translation), []
    for gap in _gaps(source):
        written = source[gap.start : gap.end]
        marks = "".join(filter(DIRECTION_MARKS.__contains__, written))
        # The space before a French question mark belongs to the source language.
        if not _SPECIAL.search(written) or (not marks and (gap.before == "«" or gap.after in tuple(":;!?»"))):
            continue
        place = gap.start / len(source) * len(translation)
        ranked = [
            (
                (own.before == gap.before) + (own.after == gap.after),
                own.start < own.end,
                -abs(own.start - place),
                own,
            )
            for own in free
            if marks or own.start < own.end
        ]
        if not ranked:
            continue
        free.remove(best := max(ranked)[-1])
        space = translation[best.start : best.end]
        if not space or written == marks:
            written = space + marks if best.after == gap.after else marks + space
        edits.append((best.start, best.end, written))
    for start, end, written in sorted(edits, reverse=True):
        translation = translation[:start] + written + translation[end:]
    return translation


def _gaps(text: str) -> list[Gap]:
    tokens = [(0, 0, ""), *((*found.span(), found[0]) for found in _TOKEN.finditer(text)), (len(text), 0, "")]
    return [Gap(left[1], right[0], left[2], right[2]) for left, right in pairwise(tokens)]
