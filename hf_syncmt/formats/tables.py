"""TSV and CSV: a column for each language, whose empty cells are filled."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, tee
from pathlib import Path
from typing import TextIO

from hf_syncmt.formats.base import Document, Translate, Translation, Unit, pieces_of, spelling_of
from hf_syncmt.formats.files import format_of, open_binary
from hf_syncmt.formats.header import HEADER_ROWS, find_header, names_language, source_among
from hf_syncmt.model.errors import SyncMTError

# The csv module would end a row at a lone CR, so it is shown a surrogate, which no UTF-8 text holds.
HIDDEN_CR = "\ud800"
LONGEST_CELL = 1 << 24
KEY_HEADINGS = ("id", "key")
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)*%?")
Rows = Iterator[tuple[int, list[str]]]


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


def table_rows(path: Path) -> Rows:
    """Stream the rows of a CSV or, by any other name, a TSV."""
    return (Csv if format_of(path) == ".csv" else Tsv)(path).rows()


class Table(Document):
    bilingual = multilingual = streams = True


def row_unit(number: int, source: str, key: str, cells: dict[str, str]) -> Unit:
    existing = {code: Translation(cell, reviewed=True) for code, cell in cells.items() if cell.strip()}
    return Unit(f"line {number}", source, pieces_of(source), key, existing)


@dataclass
class Header:
    line: int
    width: int
    source: int
    key: int | None
    columns: dict[str, int]
    """The languages beside the source."""


class Tsv(Table):
    name = "tsv"

    def rows(self, peek: bool = False) -> Rows:
        """Each row with its line number. A TSV has no quoting: a quotation mark is text."""
        return enumerate((line.split("\t") for line in self.lines(peek)), 1)

    def line(self, cells: list[str]) -> str:
        return "\t".join(cells) + "\n"

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        return re.sub(r"[\t\r\n]", " ", pieces[0])

    @cached_property
    def header(self) -> Header:
        """The first row that names the source language. A title may stand above it."""
        rows = list(islice(self.rows(peek=True), HEADER_ROWS))
        source = self.source_language
        found = find_header([cells for _, cells in rows], lambda each: source_among(source, each.values()))
        if not found:
            raise SyncMTError(
                f"{self.path} has no column headed {source!r}; "
                "its first row must name the languages by their codes, and --from the source"
                + ("; quoted cells or other delimiters need --input-format csv" if self.name == "tsv" else "")
            )
        (number, headings), languages = rows[found[0]], found[1]
        below = [cells[0] for _, cells in rows[found[0] + 1 :] if cells]
        if languages.get(0, "").lower() == "id" and not any(" " in cell for cell in below):
            del languages[0]  # Row labels, not Indonesian.
        columns = {heading: column for column, heading in languages.items()}
        if len(columns) < len(languages):
            raise SyncMTError(f"{self.path}, line {number}: two columns have the same language")
        keys = [at for at, name in enumerate(headings) if name.strip().lower() in KEY_HEADINGS]
        key = next((column for column in keys if column not in languages), None)
        return Header(number, len(headings), columns.pop(source_among(source, columns) or ""), key, columns)

    def languages(self) -> list[str]:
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
    name = "csv"

    def load(self) -> None:
        self.delimiter = csv_delimiter(list(islice(self.lines(peek=True), HEADER_ROWS)))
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
