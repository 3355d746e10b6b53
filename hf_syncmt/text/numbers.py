"""Checking that a translation has the numbers of its source, however each locale writes them."""

import re
from collections import Counter

_NUMBER = re.compile(r"\d++(?:(?:[.,:'’٫٬]|[ \xa0\u202f\u2009](?=\d{3}(?!\d)))\d++)*+")
# Thousands, also in the Indian way: 12,34,567.
_GROUPED = re.compile(r"(?!0)\d{1,3}([^\d:٫])(?:\d{2}\1)*\d{3}(?:\1\d{3})*+(?!\d)")


def changed_numbers(source: str, translation: str) -> list[str]:
    """The numbers of `source`, as it writes them, that `translation` lacks."""
    if not (numbers := _NUMBER.findall(source)):
        return []
    # French writes 3:05 as 3h05 or 3 h 05.
    written = _NUMBER.findall(re.sub(r"(?<=\d)\s?h\s?(?=\d\d)", ":", translation))
    missing, extra = _unmatched(numbers, written), _unmatched(written, numbers)
    spare = Counter(part for number in extra for part in _parts(number))
    changed = []
    for number in missing:
        parts = Counter(_parts(number))
        if parts <= spare:
            spare -= parts
        else:
            changed.append(number)
    return changed


def _unmatched(numbers: list[str], others: list[str]) -> list[str]:
    values = Counter(map(_value, others))
    unmatched = []
    for number in numbers:
        values[_value(number)] -= 1
        if values[_value(number)] < 0:
            unmatched.append(number)
    return unmatched


def _value(number: str) -> str:
    """The number in ASCII digits, without grouping, and with one kind of separator."""
    if grouped := _GROUPED.match(number):
        number = grouped[0].replace(grouped[1], "") + number[grouped.end() :]
    return "".join(str(int(character)) if character.isdigit() else "." for character in number)


def _parts(number: str) -> list[str]:
    """The parts of a date, a time or a list, which a language may reorder. A decimal is one part."""
    value = _value(number)
    if number.isdigit() or ":" in number or " " in number or value.count(".") > 1:
        return [_value(part).lstrip("0") for part in re.findall(r"\d+", number)]
    return [value]
