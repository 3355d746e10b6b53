"""Rows of TSV, CSV and JSON Lines. Every cell is text, and rows come with their line numbers."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hf_syncmt.languages import is_language
from hf_syncmt.model.errors import SyncMTError

# The csv module would end a row at a lone CR, so it is shown a surrogate, which no UTF-8 text holds.
HIDDEN_CR = "\ud800"
LONGEST_CELL = 1 << 24
# ISO 639-3 has given most three-letter words to some language. In a header, these are just words.
COLUMN_WORDS = re.compile(
    r"(alt|app|col|doc|end|ext|hyp|ids|idx|key|len|loc|max|min|msg|new|num|old|out|pos|raw|ref|rev|row|seg"
    r"|seq|set|sid|src|str|tag|tgt|trg|txt|uid|uri|url|utt|val|ver)|\w{3}[-_](id|no)|.*[-_][a-z]{5,}(?<!valencia)",
    re.IGNORECASE,
)


def tsv_rows(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """A TSV has no quoting: a quotation mark is text."""
    return enumerate((line.split("\t") for line in lines), 1)


def csv_delimiter(first_lines: Sequence[str]) -> str:
    """Spreadsheets save "CSV" with commas, semicolons or tabs: take the one that most lines agree on."""
    if first_lines and (declared := re.fullmatch(r"sep=(.)", first_lines[0])):
        return declared[1]
    lines = [line for line in re.sub(r'"[^"]*"', "", "\n".join(first_lines)).split("\n") if line.strip()]

    def agreement(delimiter: str) -> tuple[bool, int]:
        headed = any(sum(map(names_language, line.split(delimiter))) > 1 for line in lines[:10])
        counts = [line.count(delimiter) for line in lines]
        return headed, max((counts.count(count) for count in set(counts) if count), default=0)

    return max(",;\t", key=agreement)


def csv_rows(lines: Iterable[str], name: object, delimiter: str = ",") -> Iterator[tuple[int, list[str]]]:
    """Rows as RFC 4180 quotes them, from lines without their ends. A blank line is a row of no cells."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    hidden = (line.replace("\r", HIDDEN_CR) + "\n" for line in lines)
    reader = csv.reader(hidden, delimiter=delimiter, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [cell.replace(HIDDEN_CR, "\r") for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise SyncMTError(f"{name}, line {number}: a quotation mark is out of place ({error})") from error


def json_rows(lines: Iterable[str], name: object) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line that is not blank."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, strict=False)
        except json.JSONDecodeError as error:
            raise SyncMTError(f"{name}, line {number}: not JSON ({error.msg})") from error
        if not isinstance(row, dict):
            raise SyncMTError(f"{name}, line {number}: expected one JSON object on each line")
        yield number, row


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
