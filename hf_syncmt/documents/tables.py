"""JSON Lines, TSV and CSV: a column for each language, whose empty cells are filled."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, tee
from typing import Any, TextIO

from hf_syncmt.documents.base import Document, Translate, Translation, Unit, pieces_of, spelling_of
from hf_syncmt.formats.files import open_binary
from hf_syncmt.formats.tables import (
    csv_delimiter,
    csv_rows,
    json_rows,
    language_columns,
    names_language,
    tsv_rows,
)
from hf_syncmt.languages import matching_languages
from hf_syncmt.model.errors import SyncMTError

KEY_HEADINGS = ("id", "key")
FIRST_ROWS = 20
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)*%?")
Rows = Iterator[tuple[int, list[str]]]


class Table(Document):
    """All languages share one output."""

    bilingual = True

    def headed_languages(self) -> list[str]:
        """The languages, beside the source, that the table asks for by having a column for them."""
        return []

    def source_among(self, headings: Iterable[str]) -> str | None:
        headings = tuple(headings)
        matches = matching_languages(self.source_language, headings)
        return spelling_of(self.source_language, headings) or (matches[0] if len(matches) == 1 else None)


def row_unit(number: int, source: str, key: str, cells: dict[str, str]) -> Unit:
    existing = {code: Translation(cell, reviewed=True) for code, cell in cells.items() if cell.strip()}
    return Unit(f"line {number}", source, pieces_of(source), key, existing)


class JsonLines(Table):
    def cells(self, row: dict[str, Any]) -> dict[str, Any]:
        return row["translation"] if isinstance(row.get("translation"), dict) else row

    def languages_in(self, row: dict[str, Any]) -> list[str]:
        cells = self.cells(row)
        if cells is not row:
            return list(cells)
        # Beside other keys, "id" is the row's and not Indonesian.
        return [key for key, cell in row.items() if names_language(key) and key != "id" and is_cell(cell)]

    def unit(self, number: int, row: dict[str, Any]) -> Unit:
        cells = {code: self.cells(row)[code] for code in self.languages_in(row)}
        source = self.source_among(cells)
        if source is None:
            example = json.dumps({"translation": {self.source_language: "..."}})
            raise SyncMTError(f"{self.path}, line {number}: no source text; expected a row like {example}")
        for code, cell in cells.items():
            if not is_cell(cell):
                raise SyncMTError(f"{self.path}, line {number}: {code!r} must be a string or null")
        key = next((str(row[name]) for name in KEY_HEADINGS if name in row), "")
        text = cells.pop(source) or ""
        return row_unit(number, text, key, {code: cell or "" for code, cell in cells.items()})

    def units(self) -> Iterator[Unit]:
        return (self.unit(number, row) for number, row in json_rows(self.lines(), self.path))

    def write(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        rows, ahead = tee(json_rows(self.lines(), self.path))
        for (_, row), translations in zip(rows, translate(self.unit(*each) for each in ahead), strict=True):
            if "id" in translations and self.cells(row) is row:
                raise SyncMTError(f'{self.path}: Indonesian ("id") needs rows with a "translation" object')
            for language, translation in translations.items():
                self.cells(row)[spelling_of(language, self.languages_in(row)) or language] = translation.value
            if isinstance(row.setdefault("warnings", {}), dict):
                row["warnings"] |= {
                    code: each.warnings for code, each in translations.items() if each.warnings
                }
            file.write(json_line(row))


def is_cell(value: object) -> bool:
    return value is None or isinstance(value, str)


def json_line(row: dict[str, Any]) -> str:
    """Readable, but with nothing in it that any reader could take for the end of a line."""
    line = json.dumps(row, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


@dataclass
class Header:
    line: int
    width: int
    source: int
    key: int | None
    columns: dict[str, int]
    """The languages beside the source."""


class Tsv(Table):
    def rows(self, peek: bool = False) -> Rows:
        return tsv_rows(self.lines(peek))

    def line(self, cells: list[str]) -> str:
        return "\t".join(cells) + "\n"

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        return re.sub(r"[\t\r\n]", " ", pieces[0])

    @cached_property
    def header(self) -> Header:
        """The first row that names the source language. A title may stand above it."""
        rows = list(islice(self.rows(peek=True), FIRST_ROWS))
        for index, (number, headings) in enumerate(rows):
            below = [cells for _, cells in rows[index + 1 :]]
            found = language_columns(headings, below)
            if found.get(0, "").lower() == "id" and not any(" " in cells[0] for cells in below if cells):
                del found[0]  # Row labels, not Indonesian.
            columns = {heading: column for column, heading in found.items()}
            if source := self.source_among(columns):
                if len(columns) < len(found):
                    raise SyncMTError(f"{self.path}, line {number}: two columns have the same language")
                keys = [at for at, name in enumerate(headings) if name.strip().lower() in KEY_HEADINGS]
                key = next((column for column in keys if column not in found), None)
                return Header(number, len(headings), columns.pop(source), key, columns)
        raise SyncMTError(
            f"{self.path} has no column headed {self.source_language!r}; "
            "its first row must name the languages by their codes, and --from the source"
            + ("" if isinstance(self, Csv) else "; quoted cells or other delimiters need --input-format csv")
        )

    def headed_languages(self) -> list[str]:
        return list(self.header.columns)

    def padded(self, number: int, cells: list[str]) -> list[str]:
        width = self.header.width
        if any(cell.strip() for cell in cells[width:]):
            raise SyncMTError(f"{self.path}, line {number}: {len(cells)} cells, but the header has {width}")
        return (cells + [""] * width)[:width]

    def units_in(self, rows: Rows) -> Iterator[Unit]:
        header = self.header
        for number, cells in rows:
            if number > header.line:
                cells = self.padded(number, cells)
                key = "" if header.key is None else cells[header.key]
                languages = {code: cells[column] for code, column in header.columns.items()}
                yield row_unit(number, cells[header.source], key, languages)

    def units(self) -> Iterator[Unit]:
        _ = self.header  # It peeks at the lines, so it must come before they are taken.
        return self.units_in(self.rows())

    def write(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        header = self.header
        added = [language for language in languages if not spelling_of(language, header.columns)]
        columns = header.columns | {code: column for column, code in enumerate(added, header.width)}
        rows, ahead = tee(self.rows())
        results = translate(self.units_in(ahead))
        for number, cells in rows:
            if number == header.line:
                cells = cells + added
            elif number > header.line:
                translations = next(results)
                if cells not in ([], [""]):
                    cells = self.padded(number, cells) + [""] * len(added)
                    for language, translation in translations.items():
                        cells[columns[spelling_of(language, columns) or language]] = translation.value
            file.write(self.line(cells))


class Csv(Tsv):
    def load(self) -> None:
        self.delimiter = csv_delimiter(list(islice(self.lines(peek=True), FIRST_ROWS)))
        if self.stream is None:
            with open_binary(self.path) as file:  # Excel needs its mark back to read the output as UTF-8.
                self.encoding = "utf-8-sig" if file.read(3) == codecs.BOM_UTF8 else "utf-8"

    def rows(self, peek: bool = False) -> Rows:
        return csv_rows(self.lines(peek), self.path, self.delimiter)

    def line(self, cells: list[str]) -> str:
        # The csv module would leave a lone CR unquoted, and a spreadsheet would start a row there.
        special = {self.delimiter, '"', "\r", "\n"}
        cells = [cell if special.isdisjoint(cell) else '"' + cell.replace('"', '""') + '"' for cell in cells]
        return self.delimiter.join(cells) + "\n"

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        text = pieces[0].replace("\r\n", "\n")
        return "'" + text if FORMULA.match(text) and not NUMBER.fullmatch(text) else text

    def guidance(self, unit: Unit, language: str, value: str) -> list[str]:
        return [value[1:] if value.startswith("'") and FORMULA.match(value, 1) else value]
