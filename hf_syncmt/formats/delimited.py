"""TSV and CSV: a column for each language, whose empty cells are filled."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from hf_syncmt.formats.base import Keys, Unit
from hf_syncmt.formats.files import LONGEST_LINE, Style, format_of
from hf_syncmt.formats.header import (
    HEADER_ROWS,
    find_header,
    heading_language,
    is_word,
    key_column,
    source_among,
)
from hf_syncmt.formats.messages import Rewrite
from hf_syncmt.formats.table import Cells, Row, Table
from hf_syncmt.languages import spelling_of
from hf_syncmt.model.errors import SyncMTError

# The csv module would end a row at a lone CR, so it is shown a surrogate, which no UTF-8 text holds.
HIDDEN_CR = "\ud800"
AS_CSV = "A TSV has tabs and no quoting, so name the file .csv if it is one."
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)*%?")
Rows = Iterator[tuple[int, list[str]]]


def csv_delimiter(first_lines: Sequence[str]) -> str:
    """Spreadsheets save "CSV" with commas, semicolons or tabs: take the one that most lines agree on."""
    if first_lines and (declared := re.fullmatch(r"sep=(.)", first_lines[0])):
        return declared[1]
    # A delimiter inside quotation marks is text, but a quoted heading still counts as one.
    unquoted = re.sub(r'"([\w -]*)"|"[^"]*"', r"\1", "\n".join(first_lines))
    lines = [line for line in unquoted.split("\n") if line]

    def agreement(delimiter: str) -> tuple[bool, int]:
        headed = any(is_header_line(line, delimiter) for line in lines[:10])
        counts = [line.count(delimiter) for line in lines]
        return headed, max((counts.count(count) for count in set(counts) if count), default=0)

    return max(",;\t", key=agreement)


def is_header_line(line: str, delimiter: str) -> bool:
    return sum(bool(heading_language(cell.strip(' "'))) for cell in line.split(delimiter)) > 1


def csv_rows(lines: Iterable[str], name: object, delimiter: str = ",", spaced: bool = False) -> Rows:
    """Rows as RFC 4180 quotes them, from lines without their ends. A blank line is a row of no cells."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    hidden = (line.replace("\r", HIDDEN_CR) + "\n" for line in lines)
    reader = csv.reader(hidden, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [cell.replace(HIDDEN_CR, "\r") for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise SyncMTError(f"{name}, line {number}: a quotation mark is out of place ({error}).") from error


def fitted(cells: list[str], width: int, path: Path, line: int) -> list[str]:
    """Editors trim empty cells off the end of a line, but a cell too many means that texts have shifted."""
    if len(cells) > width and any(map(str.strip, cells[width:])):
        raise SyncMTError(
            f"{path}, line {line}: {len(cells)} cells in a table of {width} columns. "
            "Is there a separator inside a text?"
        )
    if len(cells) >= width:
        return cells
    if cells[-1].startswith('"') and cells[-1].count('"') % 2 and format_of(path) != ".csv":
        raise SyncMTError(f"{path}, line {line}: a quoted cell runs on to the next line. {AS_CSV}")
    return cells + [""] * (width - len(cells))


def table_rows(path: Path, encoding: str | None = None) -> Rows:
    """Stream the rows of a CSV or, by any other name, a TSV."""
    return table_class(path, encoding)(path, encoding=encoding).rows()


def table_class(path: Path, encoding: str | None = None) -> type["Tsv"]:
    """A spreadsheet's tab-delimited `.txt` is quoted as a CSV is, and so is a TSV whose header is."""
    suffix = format_of(path)
    if suffix == ".csv":
        return Csv
    rows = [cells for _, cells in islice(Tsv(path, encoding=encoding).rows(), HEADER_ROWS)]
    if suffix != ".txt" and not any(cells[0].startswith('"') for cells in rows):
        return Tsv
    found = find_header([[cell.strip('"') for cell in cells] for cells in rows], lambda each: len(each) > 1)
    if not found or any(map(is_word, found[1].values())):
        return Tsv
    return Csv if suffix == ".txt" or rows[found[0]][0].startswith('"') else Tsv


@dataclass
class Header:
    line: int
    headings: list[str]
    source: int
    key: int | None
    columns: dict[str, int]
    """The languages beside the source."""


class Tsv(Table):
    name = "tsv"
    delimiter = "\t"

    def rows_in(self, lines: Iterable[str]) -> Rows:
        """Each row with its line number. A TSV has no quoting: a quotation mark is text."""
        return enumerate((line.split("\t") for line in lines), 1)

    def rows(self, peek: bool = False) -> Rows:
        return self.rows_in(self.lines(peek))

    def split(self, text: str) -> list[str]:
        """A row's cells as they are written."""
        return text.split("\t")

    def spell(self, cell: str, beside: str) -> str:
        return cell

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        return re.sub(r"[\t\r\n]", " ", translate(text))

    @cached_property
    def header(self) -> Header:
        """The first row that names the source language. A title may stand above it."""
        rows = list(islice(self.rows(peek=True), HEADER_ROWS))
        source = self.source_language or "en"
        found = find_header([cells for _, cells in rows], lambda each: source_among(source, each.values()))
        if not found:
            looks_quoted = self.name == "tsv" and rows and re.search('[",;]', rows[0][1][0])
            advice = f" {AS_CSV}" if looks_quoted else ""
            raise SyncMTError(
                f"{self.path} has no column headed {source!r}. Its first row must name the languages, "
                f"such as en and de or English and German, and --from names the source.{advice}"
            )
        (number, headings), languages = rows[found[0]], found[1]
        columns = {code: column for column, code in languages.items()}
        if len(columns) < len(languages):
            raise SyncMTError(f"{self.path}, line {number}: two columns have the same language.")
        key = key_column(headings, languages)
        return Header(number, headings, columns.pop(source_among(source, columns) or ""), key, columns)

    def languages(self) -> list[str]:
        return [] if self.is_new else list(self.header.columns)

    def records(self) -> Iterator[Row]:
        header = self.header  # It peeks at the lines, so it must come before they are taken.
        keys, width, taken = Keys(self.new_dict()), len(header.headings), []

        def lines() -> Iterator[str]:
            for line in self.ended_lines():
                taken.append(line)
                yield line[:-2] if line.endswith("\r\n") else line.removesuffix("\n")

        for number, cells in self.rows_in(lines()):
            text, unit = "".join(taken), None
            taken.clear()
            if number > header.line and cells not in ([], [""]):
                cells = fitted(cells, width, self.path, number)
                name = "" if header.key is None else cells[header.key]
                languages = {code: cells[column] for code, column in header.columns.items()}
                unit = self.row_unit(keys, number, cells[header.source], name, languages)
            yield Row(cells, text, unit)

    def spell_row(self, row: Row, cells: Cells, languages: Sequence[str], source: str | None = None) -> str:
        header, text = self.header, row.text.removesuffix("\n").removesuffix("\r")
        added = [language for language in languages if not spelling_of(language, header.columns)]
        columns = header.columns | {code: at for at, code in enumerate(added, len(header.headings))}
        values = {} if source is None else {header.source: source}
        if row.unit is None and row.cells == header.headings:
            values = {columns[code]: code for code in added}
        for language, translation in cells.items():
            if code := spelling_of(language, columns):
                values[columns[code]] = translation.value if translation else ""
        values = {at: value for at, value in values.items() if [value] != (row.cells[at : at + 1] or [""])}
        if not values and not (added and row.unit):
            return row.text
        written = self.split(text)
        written += [""] * (len(header.headings) + len(added) - len(written))
        for at, value in values.items():
            written[at] = self.spell(value, written[header.source])
        return self.delimiter.join(written) + row.text[len(text) :]

    def adopted(self, row: Row, table: Self) -> Row:
        cells = dict(zip(table.header.headings, row.cells, strict=False))
        own = [cells.get(heading, "") for heading in self.header.headings]
        own[self.header.source] = row.cells[table.header.source]
        text = self.delimiter.join(self.spell(cell, "") for cell in own)
        return Row(own, text + self.style.newline, row.unit)

    def has_notes(self, row: Row) -> bool:
        known = {self.header.source, self.header.key, *self.header.columns.values()}
        return any(cell.strip() for at, cell in enumerate(row.cells) if at not in known)


class Csv(Tsv):
    name = "csv"

    def parse(self) -> None:
        lines = list(islice(self.lines(peek=True), HEADER_ROWS))
        self.delimiter = mark = csv_delimiter(lines)
        # In a table typed as `en, de`, the space belongs to the delimiter.
        first = next((line for line in lines if mark in line), "")
        self.spaced = first.count(mark + " ") == first.count(mark) > 0 and is_header_line(first, mark)

    def rows_in(self, lines: Iterable[str]) -> Rows:
        return csv_rows(lines, self.path, self.delimiter, self.spaced)

    def split(self, text: str) -> list[str]:
        mark, space = re.escape(self.delimiter), " *" * self.spaced
        return re.findall(rf'({space}"(?:[^"]|"")*+"|[^{mark}]*){mark}', text + self.delimiter)

    def spell(self, cell: str, beside: str) -> str:
        # The csv module would leave a lone CR unquoted, and a spreadsheet would start a row there.
        special = {self.delimiter, '"', "\r", "\n"}
        quotes_all = beside.startswith('"') and special.isdisjoint(beside[1:-1])
        is_quoted = quotes_all or not special.isdisjoint(cell) or (self.spaced and cell.startswith(" "))
        return '"' + cell.replace('"', '""') + '"' if is_quoted else cell

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        """A spreadsheet must not take a translation for a formula, unless the source starts the same way."""
        is_guarded = text.startswith("'") and FORMULA.match(text, 1)
        translation = translate(text[1:] if is_guarded else text).replace("\r\n", "\n")
        start, own = FORMULA.match(translation), FORMULA.match(text)
        is_new_formula = start and not (own and own[0] == start[0]) and not NUMBER.fullmatch(translation)
        return "'" + translation if is_new_formula else translation

    def saved_style(self) -> Style:
        """Excel reads UTF-8 only after a byte order mark."""
        style = (self.template if self.is_new else self).style
        return replace(self.style, bom=style.bom or style.encoding != "utf-8")
