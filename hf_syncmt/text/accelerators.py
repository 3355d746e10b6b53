"""Accelerator marks (`&File`, `Pre_ferences`, `~Save`): taken off a label, and put on its translation."""

from typing import NamedTuple

import regex

from hf_syncmt.languages import script_of
from hf_syncmt.text.placeholders import find_placeholders
from hf_syncmt.text.sentences import Passage
from hf_syncmt.text.syntax import Syntax

# These formats have no accelerators, unless a hint names a mark.
FORMATS_WITHOUT = frozenset({"srt", "vtt", "android", "strings", "xcstrings", "arb", "accelerator:"})
_SHORT_WORD = r"(?:[a-z]|id|is|to|no|on|at|by|of|in|up|db|ip|os|ui|ms|my|ok|tz|fd|io|op|pg|js)"
# What is an accelerator even where the file does not say that it has any. Each pattern matches at the mark.
_LIKELY = {
    "&": r"(?<!\w)&(?:\p{L}|\d(?!\w))|(?<=\p{L})&(?:\p{Ll}(?<!\b\p{Ll}&\p{Ll}\b)|\p{Lu}{2})",
    "&amp;": r"(?<!\S)&amp;\p{L}|(?<=\b\p{Lu}\p{Ll}*)&amp;\p{Ll}",
    "~": r"(?<!\w)~\p{L}{2}|(?<=\p{L})~\p{L}",
    "_": rf"""(?<!\w)_\p{{Lu}}(?!\p{{Lu}}{{2}}) | (?<=\b\p{{Lu}}\p{{Ll}}*)_\p{{Ll}}(?<!\w{{4}}_(?=id\b).)
        | (?<=\A\p{{Lu}}[^\n]{{0,60}})(?=[^\n]{{1,40}}(?<!\w\.)\Z)(?!_{_SHORT_WORD}\b(?<=_..))
          (?: (?<!\w)_\p{{L}} | (?<=\b\p{{Ll}}{{1,2}})(?<!\b(?=..){_SHORT_WORD}(?<=\w\w))_\p{{Ll}}
            | _\p{{Ll}}{{1,2}}\b(?<!_[xyzn]) )""",
}
_PATTERNS = {mark: regex.compile(pattern, regex.VERBOSE) for mark, pattern in _LIKELY.items()}
_PROSE = regex.compile(r"\b(?:R&[BD]|Q&A|AT&T|B&[BW]|M&A|[PS]&[LP]|T&Cs?|D&D)\b|&\w++=")
_LETTER = regex.compile(r"[\p{L}\d]")
_LABEL_END = regex.compile(r"(?r)(?:\s*+(?:\.\.\.|[…:：。？?]|>++))?\s*+\Z")
_BRACKETED_SCRIPTS = {"Hans", "Hant", "Jpan", "Kore"}


class Accelerator(NamedTuple):
    mark: str
    key: str


def take_accelerator(text: str, syntax: Syntax) -> tuple[str, Accelerator | None]:
    """The text without its accelerator mark, and that mark with its key, if the text has exactly one."""
    declared = [mark for mark in "&_~" if f"accelerator:{mark}" in syntax.hints]
    marks = declared or ([] if syntax.hints & FORMATS_WITHOUT else list(_LIKELY))
    if not (marks := [mark for mark in marks if mark in text]):
        return text, None
    prose = _prose(text, syntax)
    for mark in marks:
        # The mark of a label that was XML once is an entity, and so no prose.
        searched, sign = text if mark == "&amp;" else prose, regex.escape(mark)
        places = [found.start() for found in regex.finditer(rf"(?<!{sign}){sign}(?=[\p{{L}}\d])", searched)]
        if len(places) != 1 or (mark == "_" and regex.search(r"[^\W_]_(?!\w)", prose)):
            continue
        start, end = places[0], places[0] + len(mark)
        accelerator = Accelerator(mark, text[end])
        if text[start - 1 : start] in ("(", "（") and text[end + 1 : end + 2] in (")", "）"):
            return text[: start - 1].rstrip(" ") + text[end + 2 :], accelerator
        # A sentence is no label, so there a word such as user_name is an identifier in any file.
        if (declared and not (mark == "_" and regex.search(r"\w\.\Z", text))) or _PATTERNS[mark].match(
            text, start
        ):
            return text[:start] + text[end:], accelerator
    return text, None


def _prose(text: str, syntax: Syntax) -> str:
    """The text with a filler over what cannot hold an accelerator. Pre_ferences may be no identifier."""
    found = find_placeholders(text, syntax)
    word = regex.compile(r"[\p{L}\d]*+_[\p{L}\d]++")
    kept = [each for each in found if not word.fullmatch(text, each.start, each.end)]
    return _PROSE.sub(lambda name: " " * len(name[0]), Passage(text, kept).prose)


def put_accelerator(translation: str, accelerator: Accelerator, language: str, syntax: Syntax) -> str:
    """Put the mark on the same letter if the translation has it, and else on the first that can be typed."""
    mark, key = accelerator
    line = regex.match(r"\s*+[^\t\n]*+", translation).end()
    prose = Passage(translation, find_placeholders(translation, syntax)).prose
    places = [found.start() for found in _LETTER.finditer(prose, 0, line)]
    if not places or script_of(language) in _BRACKETED_SCRIPTS:
        end = _LABEL_END.search(translation, 0, line).start()
        return f"{translation[:end]}({mark}{key.upper()}){translation[end:]}"

    def rank(place: int) -> tuple[bool, ...]:
        letter = prose[place]
        is_key = letter.lower() == key.lower()
        # An accented letter needs a dead key on many keyboards.
        is_plain = letter.isalpha() and (letter.isascii() or script_of(language) != "Latn")
        return is_key, is_key and not prose[place - 1 : place].isalpha(), is_plain

    place = max(places, key=rank)
    return translation[:place] + mark + translation[place:]
