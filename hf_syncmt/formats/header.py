"""A table's header: which row it is, and which columns hold languages."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from hf_syncmt.languages import is_language, matching_languages, spelling_of

HEADER_ROWS = 20  # The header is among these.
FIRST_ROWS = 100  # These show what a column holds.
# ISO 639-3 has given most three-letter words to some language. In a header, these are just words.
COLUMN_WORDS = re.compile(
    r"(alt|app|col|doc|end|ext|hyp|ids|idx|key|len|loc|max|min|msg|new|num|old|out|pos|raw|ref|rev|row|seg"
    r"|seq|set|sid|src|str|tag|tgt|trg|txt|uid|uri|url|utt|val|ver)|\w{3}[-_](id|no)|.*[-_][a-z]{5,}(?<!valencia)",
    re.IGNORECASE,
)
# Codes that are as likely to be words, so that the column's cells must decide.
DOUBTFUL = re.compile(r"id|no|to|[a-z]{3}", re.IGNORECASE)
KEY_HEADING = re.compile(
    r"(.*[_ .-])?(id|key|identifier|resname)|(string|message|resource)_?(id|key|name)", re.I
)
IDENTIFIER = re.compile(r"[^\sA-Za-z]*|\S*(\d|\w[_.]\w)\S*", re.ASCII)
NUMBER_OR_TIME = re.compile(r"[-+]?\d[\d .,:/+TZ%-]*")
# Beside CLDR's English names: other usual ones, and the names that languages have for themselves.
OTHER_NAMES = (
    "fil:Filipino yue:Cantonese bn:Bengali fa:Farsi ar:العربية bg:Български cs:Čeština da:Dansk de:Deutsch "
    "el:Ελληνικά es:Español fi:Suomi fr:Français he:עברית hi:हिन्दी hu:Magyar it:Italiano ja:日本語 ko:한국어 "
    "nb:Norsk nl:Nederlands pl:Polski pt:Português ro:Română ru:Русский sv:Svenska th:ไทย tr:Türkçe "
    "uk:Українська zh:中文 zh_Hans:简体中文 zh_Hant:繁體中文"
)
OTHER_REFINEMENTS = {"Hans": "Simplified", "Hant": "Traditional", "US": "US", "GB": "UK"}


def names_language(heading: str) -> bool:
    """Whether a heading is a language code. `id` and `age` pass: see `language_columns`."""
    heading = heading.strip()
    return is_language(heading) and not COLUMN_WORDS.fullmatch(heading)


def is_word(code: str) -> bool:
    """`No` and `Ja` are language codes too, but not as a header spells them."""
    return code.isalpha() and code.istitle()


@cache
def known_names() -> tuple[dict[str, str], dict[str, str]]:
    """The code for each name of a language, and for each name of a region or script."""
    from babel import localedata

    english = localedata.load("en")
    names = [(code, name) for code, name in english["languages"].items() if len(code.split("_")[0]) == 2]
    names += re.findall(r"(\S+):(\S+)", OTHER_NAMES)
    refinements = [*english["territories"].items(), *english["scripts"].items(), *OTHER_REFINEMENTS.items()]
    languages = {name.casefold(): code for code, name in names}
    return languages, {name.casefold(): code for code, name in refinements}


@lru_cache(maxsize=4096)
def heading_language(heading: str) -> str | None:
    """The code that a heading gives: `de`, `German`, `Deutsch`, `German (de)` or `Portuguese (Brazil)`."""
    heading = " ".join(heading.split())
    if names_language(heading):
        return heading
    parts = re.fullmatch(r"([^\d(\[,_]{2,30}?) ?(?:[(\[,] ?([^)\]]+)[)\]]?)?", heading)
    if not parts or KEY_HEADING.fullmatch(heading):
        return None
    languages, refinements = known_names()
    code, detail = languages.get(parts[1].casefold()), parts[2]
    if code is None or detail is None:
        return code
    if is_language(detail) and re.split("[-_]", detail)[0].lower() == code.split("_")[0]:
        return detail
    return f"{code}_{refinements[detail.casefold()]}" if detail.casefold() in refinements else None


def language_columns(header: Sequence[str], first_rows: Sequence[Sequence[Any]] = ()) -> dict[int, str]:
    """The position and code of each column that holds a language."""
    columns = {index: code for index, heading in enumerate(header) if (code := heading_language(heading))}

    def cell(row: Sequence[Any], index: int | None) -> str:
        return "" if index is None or index >= len(row) or row[index] is None else str(row[index]).strip()

    filled = {index: [cell(row, index) for row in first_rows if cell(row, index)] for index in columns}
    texts = [index for index in columns if not all(map(NUMBER_OR_TIME.fullmatch, filled[index]))]
    if len(texts) > 1:  # Beside them, `ts` holds timestamps and `ms` milliseconds.
        columns = {at: code for at, code in columns.items() if at in texts or len(filled[at]) < 2}
    doubtful = [index for index in columns if DOUBTFUL.fullmatch(header[index].strip())]
    sure = next((index for index in columns if index not in doubtful), None)
    for index in doubtful if len(columns) > 1 else ():
        cells = [(cell(row, index), cell(row, sure)) for row in first_rows if cell(row, index)]
        if not holds_translations(columns[index].lower(), cells, index == 0, others=len(columns) - 1):
            del columns[index]
    return columns


def holds_translations(code: str, cells: list[tuple[str, str]], is_first: bool, others: int) -> bool:
    """Whether a column's cells, each beside another language's, are text rather than labels or numbers."""
    if not cells:
        from babel import localedata
        from langcodes import standardize_tag

        return code != "to" and not (code == "id" and is_first) and localedata.exists(standardize_tag(code))
    needs_phrases = code == "to" or (code in ("id", "no") and is_first and others > 1)

    def is_label(text: str, other: str) -> bool:
        if code == "to" and text.istitle():  # A name.
            return True
        if not text.isascii():
            return False
        words, other_words = (re.findall(r"\w+", each.casefold()) for each in (text, other))
        is_too_short = len(words) == 1 and (needs_phrases or len(other_words) > 2)
        is_key = (other and {*words} <= {*other_words}) or (text.islower() and other[:1].isupper())
        return bool(IDENTIFIER.fullmatch(text) or is_too_short or (code in ("id", "no") and is_key))

    return sum(is_label(*each) for each in cells) * 3 < len(cells) * 2


def find_header(
    rows: Sequence[list[str]], fits: Callable[[dict[int, str]], object], named: Mapping[str, str] = {}
) -> tuple[int, dict[int, str]] | None:
    """The index of the first row whose language columns `fits` accepts, and those columns.

    A title may stand above the header, even one such as "English". `named` gives other headings' languages.
    """
    found = None
    for index, cells in enumerate(rows[:HEADER_ROWS]):
        columns = language_columns(cells, rows[index + 1 :])
        columns |= {at: named[cell.strip()] for at, cell in enumerate(cells) if cell.strip() in named}
        if fits(columns) and (found is None or len(columns) > 1):
            found = index, dict(sorted(columns.items()))
            if sum(bool(cell.strip()) for cell in cells) > 1:
                break
    return found


def key_column(header: Sequence[str], languages: Container[int]) -> int | None:
    """The column that names each row: `id`, `key`, or else one such as `string_id`."""
    keys = [
        at for at, name in enumerate(header) if KEY_HEADING.fullmatch(name.strip()) and at not in languages
    ]
    return min(keys, key=lambda at: header[at].strip().lower() not in ("id", "key"), default=None)


def source_among(source: str, headings: Iterable[str]) -> str | None:
    """The one of `headings` that stands for the language `source`."""
    headings = tuple(headings)
    matches = matching_languages(source, headings)
    return spelling_of(source, headings) or (matches[0] if len(matches) == 1 else None)
