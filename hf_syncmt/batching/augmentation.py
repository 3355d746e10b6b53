"""Masks in training rows: the real placeholders, and synthetic ones because corpora have so few."""

import random
import re
from typing import NamedTuple

from hf_syncmt.text.masking import IN_WORD, MASKS, Span, find_slots, locate_slots
from hf_syncmt.text.placeholders import find_placeholders

_WORD = re.compile(r"\w+(?:[.,]\d+)*")
_QUOTED = re.compile(r"""["“„«「][ \xa0\u202f]?([^"“”„«»「」]+?)[ \xa0\u202f]?["”“»」]""")
_BRACKETED = re.compile(r"[(（]([^()（）]+)[)）]")
_TAG_RATE = 0.3
_ONE_MORE_RATE = 0.4
# Sentences with a dozen placeholders are too rare to teach the last masks, so some rows start higher.
_SHIFT_RATE = 0.2


class _Edit(NamedTuple):
    """One mask: the span that it replaces in each language, and the text that it brings."""

    spans: dict[str, Span]
    before: str = ""
    after: str = ""


def mask_row(row: dict[str, str], source: str, rng: random.Random, synthetic_rate: float) -> dict[str, str]:
    """Give each placeholder the same mask in every language, numbered in source order.

    Every language stays in the row. A placeholder on which the languages disagree is left as text in all
    of them, so no row teaches dropping or inventing a mask. A row with nothing to mask is returned itself.
    """
    edits = _real_edits(row, source)
    if synthetic_rate and rng.random() < synthetic_rate:
        edits += _synthetic_edits(row, source, edits, rng)
        spare = max(0, len(MASKS) - len(edits))
        first = rng.randint(0, spare) if rng.random() < _SHIFT_RATE else 0
    elif edits:
        first = 0
    else:
        return row
    edits.sort(key=lambda edit: edit.spans[source])
    numbered = list(zip(edits, MASKS[first:], strict=False))
    return {code: _apply(text, code, numbered) for code, text in row.items()}


def _apply(text: str, code: str, numbered: list[tuple[_Edit, str]]) -> str:
    for edit, mask in sorted(numbered, key=lambda pair: (pair[0].spans[code], pair[1]), reverse=True):
        start, end = edit.spans[code]
        text = text[:start] + edit.before + mask + edit.after + text[end:]
    return text


def _real_edits(row: dict[str, str], source: str) -> list[_Edit]:
    if not (placeholders := find_placeholders(row[source])):
        return []
    slots = find_slots(row[source], placeholders)
    located = {code: locate_slots(text, slots) for code, text in row.items()}
    edits = [
        _Edit({code: span for code, spans in located.items() if (span := spans[index])})
        for index in range(len(slots))
    ]
    return [edit for edit in edits if len(edit.spans) == len(row)]


def _synthetic_edits(row: dict[str, str], source: str, real: list[_Edit], rng: random.Random) -> list[_Edit]:
    candidates = [*_phrase_edits(row, rng), *_word_edits(row, source, rng)]
    edits: list[_Edit] = []
    covered = [edit.spans for edit in real]
    for candidate in candidates:
        whole = {code: (candidate[0].spans[code][0], candidate[-1].spans[code][1]) for code in row}
        if len(real) + len(edits) + len(candidate) > len(MASKS) or any(_meet(whole, old) for old in covered):
            continue
        edits += candidate
        covered.append(whole)
        if rng.random() >= _ONE_MORE_RATE:
            break
    return edits or (_edge_edits(row, source, rng) if len(real) + 2 <= len(MASKS) else [])


def _meet(one: dict[str, Span], other: dict[str, Span]) -> bool:
    return any(start <= other[code][1] and other[code][0] <= end for code, (start, end) in one.items())


def _phrase_edits(row: dict[str, str], rng: random.Random) -> list[list[_Edit]]:
    """A phrase that every language quotes or brackets is aligned, so tags can go round translated words."""
    candidates = []
    for pattern in (_QUOTED, _BRACKETED):
        found = {}
        for code, text in row.items():
            if len(matches := list(pattern.finditer(text))) != 1:
                break
            found[code] = matches[0]
        else:
            opening = _Edit({code: (match.start(), match.start(1)) for code, match in found.items()})
            closing = _Edit({code: (match.end(1), match.end()) for code, match in found.items()})
            content = _Edit({code: match.span(1) for code, match in found.items()})
            candidates.append([opening, closing] if rng.random() < 0.6 else [content])
    return candidates


def _word_edits(row: dict[str, str], source: str, rng: random.Random) -> list[list[_Edit]]:
    """Names and numbers that stand once in every language, masked or tagged, in random order."""
    candidates = []
    for word in _WORD.findall(row[source]):
        # A short word such as "a" or "in" is shared by chance.
        if (len(word) < 4 and not word.isupper() and not word[0].isdigit()) or word in ("A", "I"):
            continue
        spans = {}
        for code, text in row.items():
            start = text.find(word)
            end = start + len(word)
            if (
                start < 0
                or word in text[end:]
                or IN_WORD.search(text[start - 1 : start] + text[end : end + 1])
            ):
                break
            spans[code] = (start, end)
        else:
            candidates.append(_tag_pair(spans) if rng.random() < _TAG_RATE else [_Edit(spans)])
    rng.shuffle(candidates)
    return candidates


def _edge_edits(row: dict[str, str], source: str, rng: random.Random) -> list[_Edit]:
    # Punctuation sets these masks apart. Without it they would teach that the one in "Delete %s" stays last.
    opening, closing = _tag_pair({code: (0, len(text)) for code, text in row.items()})
    head = opening._replace(after=rng.choice([": ", " - "]))
    tail = closing._replace(before=" " if row[source].endswith((".", "!", "?", ":")) else ": ")
    return rng.choice(
        [[opening, closing], [head], [tail], [tail], [head, tail], [_Edit(tail.spans, " (", ")")]]
    )


def _tag_pair(spans: dict[str, Span]) -> list[_Edit]:
    return [_Edit({code: (span[side], span[side]) for code, span in spans.items()}) for side in (0, 1)]
