"""Text in capitals, which models translate badly. They read it in ordinary case, and it is raised again."""

import unicodedata
from collections.abc import Callable

import regex

from hf_syncmt.languages import base_language

_WORD = regex.compile(r"[\p{L}\p{M}]++(?:['’]\p{L}++)?")
_TWO_CAPITALS = regex.compile(r"\p{Lu}\p{M}*+\p{Lu}")
# Too short for a small vocabulary to tell them from acronyms.
_BUTTON_WORD = regex.compile(
    "yes|no|on|off|go|up|add|all|buy|cut|end|new|pay|run|set|top|back|done|edit|exit|help|home|join|menu|more"
    "|next|open|play|quit|redo|sale|save|send|skip|stop|undo"
)
_DOTTED_I = ("tr", "az", "crh")


def lower_capitals(text: str, language: str, count_tokens: Callable[[str], int]) -> str:
    """A sentence in capitals, or a label in capitals at its start, in ordinary case.

    An acronym stays: it is a word for which the model's vocabulary needs more tokens in small letters.
    """
    if not (end := _end_of_capitals(text)):
        return text
    words = list(_WORD.finditer(text, 0, end))

    def lower(word: regex.Match[str]) -> str:
        small = (
            word[0].replace("I", "ı").replace("İ", "i") if base_language(language) in _DOTTED_I else word[0]
        )
        small = small.lower()
        is_first = word.start() == words[0].start()
        ordinary = word[0][0] + small[1:] if is_first or small.partition("'")[0] == "i" else small
        if _BUTTON_WORD.fullmatch(small):
            return ordinary
        saved = count_tokens(word[0]) - count_tokens(ordinary)
        if len(words) > 1:
            return word[0] if saved < 0 else ordinary
        # Alone, it is more likely an acronym, unless the vocabulary knows it as a word.
        is_word = len(small) > 5 or min(count_tokens(small), count_tokens(ordinary)) <= (len(small) + 1) // 3
        return ordinary if is_word and saved > 0 and len(small) > 2 else word[0]

    return _WORD.sub(lower, text[:end]) + text[end:]


def restore_capitals(translation: str, source: str, language: str) -> str:
    """Give a translation the capitals of `source`: all of it, the label at its start, or its first letter."""
    end = _end_of_capitals(source)
    if not end:
        first = _WORD.match(translation)
        # A word that was copied, such as npm, keeps its case.
        if first and first[0].islower() and source[:1].isupper() and first[0] not in _WORD.findall(source):
            return upper(translation[0], language) + translation[1:]
        return translation
    colon = regex.search("[:：]", translation)
    stop = len(translation) if end == len(source) else colon.start() if colon else 0
    copied = {word.lower(): word for word in _WORD.findall(source) if word.isascii() and len(word) > 2}
    # A word that was copied, such as an acronym, does not follow the target's rules.
    head = _WORD.sub(lambda word: copied.get(word[0].lower()) or upper(word[0], language), translation[:stop])
    return head + translation[stop:]


def in_capitals(text: str) -> bool:
    """Whether a text has capitals only, and two of them in a row."""
    # A script without case may quote an acronym.
    return (
        text.isupper()
        and bool(_TWO_CAPITALS.search(text))
        and all(character.isupper() for character in text if character.isalpha())
    )


def upper(text: str, language: str) -> str:
    """The text in capitals, by the rules of `language`."""
    base = base_language(language)
    if base in _DOTTED_I:
        text = text.replace("i", "İ")
    elif base == "el":  # Greek capitals carry no accent.
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).replace("\u0301", ""))
    return text if base == "ka" else text.upper()  # Georgian has no capitals in running text.


def _end_of_capitals(text: str) -> int:
    if in_capitals(text):
        return len(text)
    label = text.partition(": ")[0]
    return len(label) if in_capitals(label) and len(_WORD.findall(label)[-1]) > 3 else 0
