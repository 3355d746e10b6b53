"""Glossary files: a table of terms."""

from os import PathLike
from pathlib import Path

from hf_syncmt.formats.delimited import table_rows
from hf_syncmt.formats.files import format_of
from hf_syncmt.formats.header import FIRST_ROWS, find_header
from hf_syncmt.languages import matching_languages
from hf_syncmt.model.errors import SyncMTError


def read_glossary(
    path: str | PathLike[str], source: str, encoding: str | None = None
) -> dict[str, dict[str, str]]:
    """Read a table with a language over each column. A first column of source terms needs none.

    Args:
        path: A TSV, a CSV or a spreadsheet's tab-delimited text.
        source: The language of the terms to look for.
        encoding: For a file that is not Unicode.

    Returns:
        `{language: term}` for each source term.
    """
    path = Path(path)
    if format_of(path) not in (".tsv", ".csv", ".txt"):
        raise SyncMTError(f"The glossary {path} must be a .tsv or .csv table.")
    if not path.is_file():
        raise SyncMTError(f"The glossary {path} does not exist.")
    rows = [
        (number, list(map(str.strip, row)))
        for number, row in table_rows(path, encoding)
        if "".join(row).strip()
    ]
    found = find_header([cells for _, cells in rows[:FIRST_ROWS]], lambda columns: columns.keys() - {0})
    if not found:
        raise SyncMTError(
            f"The first line of the glossary {path} must name its languages, such as en and de."
        )
    header, columns = rows[found[0]][1], found[1]
    own = matching_languages(source, tuple(columns.values()))
    if not own and 0 in columns:
        raise SyncMTError(f"{path} has no column for the source language, {source}.")
    origin = next(index for index, code in columns.items() if code == own[0]) if own else 0
    columns.pop(origin, None)
    entries: dict[str, dict[str, str]] = {}
    for number, cells in rows[found[0] + 1 :]:
        cells += [""] * (len(header) - len(cells))
        if not (cells[origin] or origin) or any(cells[len(header) :]):
            raise SyncMTError(f"{path}, line {number}: expected a source term, then a cell per column.")
        if not (term := cells[origin]):
            continue  # The table was made for another source, and this language has no word for the row.
        terms = entries.setdefault(term, {})
        for index, code in columns.items():
            if cells[index] and terms.setdefault(code, cells[index]) != cells[index]:
                raise SyncMTError(f"{path}, line {number}: {term!r} already has another term in {code}.")
    return entries
