"""Swapping a sentence's placeholders for masks that a model can copy, and swapping them back."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from hf_syncmt.text.kinds import WORD_CHARACTER, Role
from hf_syncmt.text.placeholders import Placeholder, find_placeholders

# Unicode keeps these code points for a program's internal use, and a vocabulary that we train has a token for
# each. The tokenizer is saved with every model and so has its own copy; a test keeps the two equal.
MASKS = "".join(chr(0xFDD0 + n) for n in range(16))
MASK = re.compile(f"([{MASKS}])")
IN_WORD = regex.compile(WORD_CHARACTER)
# Emphasis, and the roles and links of reStructuredText. Markdown's code spans work anywhere.
_LIGHT_MARKUP = re.compile(r"(?P<inside_words>\*++|~~)|_++|(?!`[^`]++`\Z).*`_{0,2}")

Span = tuple[int, int]


class Slot(NamedTuple):
    """What one mask stands for. Here OPEN and CLOSE mean that both tags of the pair are in the sentence."""

    start: int
    end: int
    text: str
    role: Role
    digit: str = ""  # for a count, what the model reads and writes in its place


def pair_tags(placeholders: Sequence[Placeholder]) -> dict[int, int]:
    """The index of each opening tag that is properly closed, and that of its closing tag."""
    pairs = {}
    stack: list[int] = []
    depths: dict[str, list[int]] = {}  # where each name lies in the stack
    for index, placeholder in enumerate(placeholders):
        if placeholder.role is Role.OPEN:
            depths.setdefault(placeholder.name, []).append(len(stack))
            stack.append(index)
        elif placeholder.role is Role.CLOSE and depths.get(placeholder.name):
            depth = depths[placeholder.name][-1]
            pairs[stack[depth]] = index
            while len(stack) > depth:
                depths[placeholders[stack.pop()].name].pop()
    return pairs


def find_slots(text: str, placeholders: Sequence[Placeholder]) -> list[Slot]:
    """One slot per placeholder, except that those which touch share one: `<b>{user}</b>`, `%d%%`."""
    pairs = pair_tags(placeholders)
    paired = {*pairs, *pairs.values()}
    whole = (Role.FREE, Role.ORDERED)
    slots: list[Slot] = []
    for index, (start, end, role, name) in enumerate(placeholders):
        digit = name if role is Role.FREE else ""
        if role in (Role.OPEN, Role.CLOSE, Role.BREAK) and index not in paired:
            role = Role.ORDERED
        if role is Role.CLOSE:
            # A pair with nothing to translate between its tags is one thing.
            opener = len(slots) - (2 if slots[-1].role in whole else 1)
            inside = slots[opener:]
            if (
                inside[0].role is Role.OPEN
                and sum(len(slot.text) for slot in inside) == start - inside[0].start
            ):
                start, role = inside[0].start, Role.ORDERED if inside[-1].role is Role.ORDERED else Role.FREE
                del slots[opener:]
        if role in whole and slots and slots[-1].role in whole and slots[-1].end == start:
            before = slots.pop()
            start, role = before.start, Role.ORDERED if before.role is Role.ORDERED else role
            digit = ""
        slots.append(Slot(start, end, text[start:end], role, digit))
    return slots


def locate_slots(translation: str, slots: Sequence[Slot]) -> list[Span | None]:
    """Where each slot stands in a translation; None if it is not there exactly as often as in the source."""
    if not slots:
        return []
    taken = bytearray(len(translation))
    fields = find_placeholders(translation, literals=False)
    inner = {at for start, end, _, _ in fields for at in range(start + 1, end)}
    spans: list[Span | None] = [None] * len(slots)
    for text in sorted(dict.fromkeys(slot.text for slot in slots), key=len, reverse=True):
        found = []
        start = translation.find(text)
        while start >= 0:
            end = start + len(text)
            if start not in inner and end not in inner and not any(taken[start:end]):
                found.append((start, end))
                taken[start:end] = b"\1" * len(text)
            start = translation.find(text, start + 1)
        owners = [index for index, slot in enumerate(slots) if slot.text == text]
        if len(found) == len(owners):
            for owner, span in zip(owners, found, strict=True):
                spans[owner] = span
    return spans


def put_masks(text: str, spans: Iterable[Span | None], masks: str = MASKS) -> str:
    """Replace the nth span by the nth mask."""
    parts = []
    position = 0
    for (start, end), mask in sorted((span, mask) for span, mask in zip(spans, masks, strict=False) if span):
        parts += [text[position:start], mask]
        position = end
    return "".join(parts) + text[position:]


def space_tags(masked: str, slots: Sequence[Slot]) -> str:
    """Put a space after each opening tag. A model would else read the next word as the end of another."""
    opening = "".join(mask for mask, slot in zip(MASKS, slots, strict=False) if _opens_word(slot))
    return regex.sub(rf"(?<=[{opening}])(?={WORD_CHARACTER})", " ", masked) if opening else masked


def _opens_word(slot: Slot) -> bool:
    """Whether it is an opening tag, or a colour code such as &c."""
    return slot.role is Role.OPEN or (slot.role is Role.ORDERED and slot.text[-2:-1] in ("&", "§"))


def unmask(translation: str, source: str, slots: Sequence[Slot]) -> str:
    """Put the slots of `source` into its masked translation, which holds each of their masks once."""
    result = ""
    ends_word = False
    translation = _space_light_markup(_move_spaces_out_of_tags(translation, source, slots), source, slots)
    for index, part in enumerate(MASK.split(translation)):
        if index % 2:
            start, end, part, role, _ = slots[MASKS.index(part)]
            # A placeholder that is a word of its own in the source stays one.
            is_word = role in (Role.FREE, Role.ORDERED)
            apart = is_word and IN_WORD.match(result[-1:]) and not IN_WORD.match(source[start - 1 : start])
            ends_word = is_word and not IN_WORD.match(source[end : end + 1])
        else:
            part = _break_up_placeholders(part)
            apart = ends_word and IN_WORD.match(part)
        as_in_source = result.rpartition(" ")[2] + part.partition(" ")[0] in source
        result += " " + part if not as_in_source and (apart or would_fuse(result, part)) else part
    return result


def fill_empty_tags(translation: str, slots: Sequence[Slot]) -> tuple[str, list[str]]:
    """Put each pair of tags that came out empty round the nearest word, so that a link can be clicked.

    Also returns the opening tags of those pairs.
    """
    empty = []
    for index, (first, second) in enumerate(pairwise(slots)):
        opening, closing = MASKS[index], MASKS[index + 1]
        pair = f" ?{opening} ?{closing}"
        if (first.role, second.role) == (Role.OPEN, Role.CLOSE) and re.search(pair, translation):
            empty.append(first.text)
            # The word lies beside the pair with no mask between them, so the tags still nest.
            gap, word = rf"([^\w{MASKS}]*?)", r"(?<!\w)(\w++)"
            translation = regex.sub(word + gap + pair, rf"{opening}\1{closing}\2", translation)
            translation = regex.sub(pair + gap + word, rf"\1{opening}\2{closing}", translation)
    return translation, empty


def _move_spaces_out_of_tags(translation: str, source: str, slots: Sequence[Slot]) -> str:
    """Move out the spaces that a model leaves inside tags which hug their words in the source."""
    opening = closing = ""
    for mask, slot in zip(MASKS, slots, strict=False):
        opening += mask * (_opens_word(slot) and bool(source[slot.end : slot.end + 1].strip()))
        closing += mask * (slot.role is Role.CLOSE and not source[slot.start - 1].isspace())
    if opening:
        if "-" not in source:  # The model took the tag for the first part of a compound.
            translation = re.sub(rf"(?<=[{opening}]) ?-(?=\w)", " ", translation)
        run = f" ?[{opening}]+(?: +[{opening}]*)+"
        translation = re.sub(run, lambda found: " " + found[0].replace(" ", ""), translation)
    if closing:
        run = f"(?: [{closing}]+)+ ?"
        translation = re.sub(run, lambda found: found[0].replace(" ", "") + " ", translation)
    return re.sub(f"(?<=[{MASKS}]) (?=[.,](?: |$))", "", translation).strip()


def _space_light_markup(translation: str, source: str, slots: Sequence[Slot]) -> str:
    """Keep Markdown and reStructuredText working where a letter would touch them, in Japanese too.

    An underscore or a backquote needs the edge of a word. An asterisk or a tilde needs one only if it has
    punctuation on its inner side, as in `**注意：** 文件`.
    """
    for mask, (start, end, text, role, _) in zip(MASKS, slots, strict=False):
        if not (markup := _LIGHT_MARKUP.fullmatch(text)):
            continue
        inner = r"\p{P}" if markup["inside_words"] else "."
        if role is not Role.CLOSE and not source[start - 1 : start].isalnum():
            translation = regex.sub(rf"(?<=\w)(?={mask}(?:{inner}|$))", " ", translation)
        if role is not Role.OPEN and not source[end : end + 1].isalnum():
            translation = regex.sub(rf"(?<=(?:^|{inner}){mask})(?=\w)", " ", translation)
    return translation


def would_fuse(left: str, right: str) -> bool:
    """Whether joining two texts with no space would change a placeholder, as `%1` and `0` would."""
    if not left or not right or left[-1].isspace() or right[0].isspace():
        return False
    left, right = left.rpartition(" ")[2], right.partition(" ")[0]
    seam, joined = len(left), left + right
    apart = {found[:2] for found in find_placeholders(left, literals=False)}
    apart |= {(start + seam, end + seam) for start, end, _, _ in find_placeholders(right, literals=False)}
    together = {found[:2] for found in find_placeholders(joined, literals=False)}
    changed = (apart - together) | {(start, end) for start, end in together if start < seam < end}
    # A link is whole only once it is joined.
    return any(joined[start] not in "![]`" and joined[end - 1] != "`" for start, end in changed)


def _break_up_placeholders(prose: str) -> str:
    """Break up what reads as a placeholder. The model can write one only with a `%` or `<` of the source."""
    while invented := [
        found.start for found in find_placeholders(prose, literals=False) if _is_syntax(prose, found)
    ]:
        for start in reversed(invented):
            prose = f"{prose[: start + 1]} {prose[start + 1 :]}"
    return prose


def _is_syntax(prose: str, found: Placeholder) -> bool:
    return prose[found.start] in "%$<&\\" and prose[found.start + 1] != " "
