"""Glossary files: a table of terms."""

import re
from os import PathLike
from pathlib import Path

from hf_syncmt.formats.delimited import AS_CSV, Csv, fitted, table_rows
from hf_syncmt.formats.files import format_of
from hf_syncmt.formats.header import FIRST_ROWS, find_header
from hf_syncmt.languages import matching_languages
from hf_syncmt.model.errors import SyncMTError

TERM_HEADING = re.compile(r"(source[ _]?)?terms?", re.IGNORECASE)


def read_glossary(
    path: str | PathLike[str], source: str, encoding: str | None = None
) -> dict[str, dict[str, str]]:
    """Read a table with a language over each column. The column of source terms needs none.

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
    is_quoted = format_of(path) == ".txt"
    table = Csv(path, encoding=encoding).rows() if is_quoted else table_rows(path, encoding)
    rows = [(number, list(map(str.strip, cells))) for number, cells in table if "".join(cells).strip()]
    found = find_header([cells for _, cells in rows[:FIRST_ROWS]], fits=lambda columns: columns.keys() - {0})
    if not found:
        advice = f" {AS_CSV}" if format_of(path) == ".tsv" and rows and len(rows[0][1]) == 1 else ""
        raise SyncMTError(f"The first line of {path} must name the languages, such as en and de.{advice}")
    header, columns = rows[found[0]][1], found[1]
    origin = source_column(header, columns, source)
    if origin is None:
        raise SyncMTError(f"{path} has no column for the source language, {source}.")
    columns.pop(origin, None)
    entries: dict[str, dict[str, str]] = {}
    for number, cells in rows[found[0] + 1 :]:
        cells = fitted(cells, len(header), path, number)
        if not cells[origin] and origin == 0:
            raise SyncMTError(f"{path}, line {number}: the row has no source term.")
        if not (term := cells[origin]) or cells == header:
            continue  # In a table that was made for another source, this language may have no word for a row.
        terms = entries.setdefault(term, {})
        for index, code in columns.items():
            if cells[index] and terms.setdefault(code, cells[index]) != cells[index]:
                raise SyncMTError(f"{path}, line {number}: {term!r} already has another term in {code}.")
    return entries


def source_column(header: list[str], columns: dict[int, str], source: str) -> int | None:
    """The column headed by the source's language, or else by `term`, or else a first that has no language."""
    own = matching_languages(source, tuple(columns.values()))
    candidates = [at for at, code in columns.items() if code in own]
    candidates += [at for at, heading in enumerate(header) if TERM_HEADING.fullmatch(heading)]
    return next(iter(candidates), None if 0 in columns else 0)
