"""Character entities that spell part of a word, as in `caf&eacute;` and `it&apos;s`.

Other entities are placeholders. These cannot be: the model would read half a word, and be made to write
an English apostrophe in German.
"""

import html

import regex

from hf_syncmt.text.placeholders import Placeholder
from hf_syncmt.text.sentences import Passage

_HIDDEN = "\ufffc"
_LETTER = r"[\p{L}\p{M}]"
# Nobody escapes an ASCII letter but to keep it from being read.
_FOREIGN_LETTER = regex.compile(rf"(?![a-zA-Z]){_LETTER}")
_BESIDE_LETTER = regex.compile(rf"(?<={_LETTER})|.{_LETTER}")
_JOINER = regex.compile(rf"(?<=\w)['’\xad\u2010\u2011]{_LETTER}|(?<={_HIDDEN})['’]s\b")
_LAST_APOSTROPHE = regex.compile(rf"(?<={_LETTER})['’]")
_OPENING_QUOTE = regex.compile(r"‘|(?<!\w)'(?!s\b)")


def read_entities(passage: Passage) -> tuple[Passage, dict[str, str]]:
    """Write out the entities in a text's words, and leave its other placeholders as they were.

    Also returns the entity for each character that the text never writes plainly.
    """
    if "&" not in (text := passage.text):
        return passage, {}
    characters = _characters_of_words(passage)
    result, position = "", 0
    placeholders, spellings = [], {}
    plain = set(passage.prose)
    for found in passage.placeholders:
        result += text[position : found.start]
        written, position = text[found.start : found.end], found.end
        if found not in characters:
            placeholders.append(found._replace(start=len(result), end=len(result) + len(written)))
        elif characters[found] not in plain:
            spellings[characters[found]] = written
        result += characters.get(found, written)
    return Passage(result + text[position:], placeholders), spellings


def _characters_of_words(passage: Passage) -> dict[Placeholder, str]:
    # In the shadow each placeholder is one character, so that an entity's neighbours can be entities too.
    shadow, position, places = "", 0, {}
    for found in passage.placeholders:
        shadow += passage.text[position : found.start]
        character = html.unescape(passage.text[found.start : found.end])
        places[found], position = len(shadow), found.end
        shadow += character if len(character) == 1 and passage.text[found.start] == "&" else _HIDDEN
    shadow += passage.text[position:]
    plain, quotes = set(passage.prose), _OPENING_QUOTE.search(shadow)

    def is_in_word(place: int) -> bool:
        if _FOREIGN_LETTER.match(shadow, place):
            # "Type &eacute; for é" is about the entity itself.
            return shadow[place] not in plain or bool(_BESIDE_LETTER.match(shadow, place))
        return bool(_JOINER.match(shadow, place) or (not quotes and _LAST_APOSTROPHE.match(shadow, place)))

    return {found: shadow[place] for found, place in places.items() if is_in_word(place)}
