"""Checking that a translation has the numbers of its source, and making sure of it if it has not."""

import re
from collections import Counter

from babel import Locale, UnknownLocaleError

from hf_syncmt.languages import base_language
from hf_syncmt.text.placeholders import Placeholder
from hf_syncmt.text.sentences import Passage

_NUMBER = re.compile(r"\d++(?:(?:[.,:'’٫٬]|[ \xa0\u202f\u2009](?=\d{3}(?!\d)))\d++)*+")
# Thousands, also in the Indian way: 12,34,567.
_GROUPED = re.compile(r"(?!0)\d{1,3}([^\d:٫])(?:\d{2}\1)*\d{3}(?:\1\d{3})*+(?!\d)")
# Languages write these as words: "1st" is "premier".
_ORDINAL = re.compile(r"(?<![\w.,])\d++(?:st|nd|rd|th)\b", re.IGNORECASE)
_WITH_LETTERS = re.compile(rf"(?<![A-Za-z])(?:[A-Za-z]*+{_NUMBER.pattern})++[A-Za-z]*+")
# Stand-ins for a count, in the order of choice. Models spell out or drop the last ones most often.
_DIGITS = "7896543210"


def changed_numbers(source: str, translation: str) -> list[str]:
    """The numbers of `source`, as it writes them, that `translation` lacks.

    A whole number must stand digit for digit, and as often. In the others, separators may follow the
    target's locale, and the parts of a date or a time may move.
    """
    if not (numbers := _NUMBER.findall(_ORDINAL.sub("", source))):
        return []
    # French writes 3:05 as 3h05 or 3 h 05.
    written = _NUMBER.findall(re.sub(r"(?<=\d)\s?h\s?(?=\d\d)", ":", translation))
    missing, extra = _unmatched(numbers, written), _unmatched(written, numbers)
    spare = Counter(part for number in extra for part in _parts(number))
    needed, most, found = Counter(numbers), Counter(_NUMBER.findall(source)), Counter(written)
    changed = [n for n in needed if n.isascii() and n.isdigit() and not needed[n] <= found[n] <= most[n]]
    for number in missing:
        parts = Counter(_parts(number))
        if parts <= spare:
            spare -= parts
        elif number not in changed:
            changed.append(number)
    return changed


def mask_numbers(sentence: Passage, language: str) -> Passage:
    """The sentence with its numbers as placeholders, which the search must copy.

    The model reads a whole number as one digit of the same plural category in `language`, so that the words
    round it still agree: for Russian, 4711 is read as 7, 22 as 4 and 21 as 1.
    """
    try:
        category = Locale.parse(base_language(language)).plural_form
    except (UnknownLocaleError, ValueError):
        category = Locale("en").plural_form
    unused, found = list(_DIGITS), []
    for number in _WITH_LETTERS.finditer(sentence.prose):
        if _ORDINAL.fullmatch(number[0]):
            continue
        digit = ""
        if number[0].isdecimal() and len(number[0]) < 20:
            digit = next((each for each in unused if category(int(each)) == category(int(number[0]))), "")
            unused = [each for each in unused if each != digit]
        found.append(Placeholder(*number.span(), name=digit))
    return sentence.keeping(found)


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
    return "".join(str(int(character)) if character.isdecimal() else "." for character in number)


def _parts(number: str) -> list[str]:
    """The parts of a date, a time or a list, which a language may reorder. A decimal is one part."""
    value = _value(number)
    if number.isdigit() or ":" in number or " " in number or value.count(".") > 1:
        return [_value(part).lstrip("0") for part in re.findall(r"\d+", number)]
    return [value]
