"""A table's header: which row it is, and which columns hold languages."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from hf_syncmt.formats.base import spelling_of
from hf_syncmt.languages import is_language, matching_languages

HEADER_ROWS = 20  # The header is among these.
FIRST_ROWS = 100  # These show what a column holds.
# ISO 639-3 has given most three-letter words to some language. In a header, these are just words.
COLUMN_WORDS = re.compile(
    r"(alt|app|col|doc|end|ext|hyp|ids|idx|key|len|loc|max|min|msg|new|num|old|out|pos|raw|ref|rev|row|seg"
    r"|seq|set|sid|src|str|tag|tgt|trg|txt|uid|uri|url|utt|val|ver)|\w{3}[-_](id|no)|.*[-_][a-z]{5,}(?<!valencia)",
    re.IGNORECASE,
)


def names_language(heading: str) -> bool:
    """Whether a column's heading is a language code. `id` passes: see `language_columns`."""
    heading = heading.strip()
    return is_language(heading) and not COLUMN_WORDS.fullmatch(heading)


def language_columns(header: Sequence[str], first_rows: Sequence[Sequence[Any]] = ()) -> dict[int, str]:
    """The position and heading of each column that holds a language."""
    columns = {index: heading.strip() for index, heading in enumerate(header) if names_language(heading)}
    for index, heading in list(columns.items()):
        if heading.lower() in ("id", "no") and len(columns) > 1:  # Indonesian and Norwegian, or row labels?
            cells = [str(row[index]).strip() for row in first_rows if len(row) > index and row[index]]
            leading = index == 0 and len(columns) > 2
            if cells and all(
                re.fullmatch(r"\S*" if leading else r"\S*(\d|\w[_.]\w)\S*", cell) for cell in cells
            ):
                del columns[index]
    return columns


def find_header(
    rows: Sequence[list[str]],
    fits: Callable[[dict[int, str]], object],
    named: Mapping[str, str] = {},
) -> tuple[int, dict[int, str]] | None:
    """The index of the first row whose language columns `fits` accepts, and those columns.

    A title may stand above the header. `named` gives the languages of other headings.
    """
    for index, cells in enumerate(rows[:HEADER_ROWS]):
        columns = language_columns(cells, rows[index + 1 :])
        columns |= {at: named[cell.strip()] for at, cell in enumerate(cells) if cell.strip() in named}
        if fits(columns):
            return index, dict(sorted(columns.items()))
    return None


def source_among(source: str, headings: Iterable[str]) -> str | None:
    """The heading of the column that holds the language `source`."""
    headings = tuple(headings)
    matches = matching_languages(source, headings)
    return spelling_of(source, headings) or (matches[0] if len(matches) == 1 else None)
