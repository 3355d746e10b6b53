"""What TSV, CSV and JSON Lines share: a row for each text, with every language in it."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import tee
from typing import Any, NamedTuple, Self, TextIO

from hf_syncmt.formats.base import Changes, Document, Keys, Translate, Translation, Unit
from hf_syncmt.formats.files import read_ended_lines

START = "\0"  # No row has this key.
Cells = Mapping[str, Translation | None]
"""What to put in a row, by language. None empties the cell."""


class Row(NamedTuple):
    """A row's cells, the text that it was written as, and its unit if it has one."""

    cells: Any
    text: str
    unit: Unit | None


class Table(Document):
    bilingual = multilingual = streams = True

    @abstractmethod
    def records(self) -> Iterator[Row]:
        """Every row of the file, with blank ones and the header."""

    @abstractmethod
    def spell_row(self, row: Row, cells: Cells, languages: Sequence[str], source: str | None = None) -> str:
        """The text of one of this table's rows with `cells` put in, and `source` if that has changed."""

    @abstractmethod
    def adopted(self, row: Row, table: Self) -> Row:
        """Another table's row, laid out for this one."""

    @abstractmethod
    def has_notes(self, row: Row) -> bool:
        """Whether a row holds anything but its key, its source and translations."""

    def ended_lines(self) -> Iterator[str]:
        if self.stream is None and not self.is_new:
            return read_ended_lines(self.path, self.style.encoding)
        return (line + "\n" for line in self.lines())

    def row_unit(self, keys: Keys, line: int, source: str, name: str, cells: Mapping[str, str]) -> Unit:
        key = str(line) if self.keys_by_line else keys.unique(name or source)
        translations = {
            code: Translation(cell, reviewed=True, source=source, line=line)
            for code, cell in cells.items()
            if cell.strip()
        }
        return Unit(key, source, line, name, name, self.syntax, translations)

    def units(self) -> Iterator[Unit]:
        return (row.unit for row in self.records() if row.unit)

    def edited(self, changes: Changes) -> Iterator[str]:
        table = self.template if self.is_new else self
        languages = [language for language, edits in changes.items() if self.is_new or any(edits.values())]
        ended = True
        for row, source in table.merged(self.template):
            unit = row.unit
            cells = {code: edits[unit.key] for code, edits in changes.items() if unit and unit.key in edits}
            if unit and source is None and is_emptied(unit, cells) and not table.has_notes(row):
                continue
            is_changed = unit and cells and source != unit.source
            text = table.spell_row(row, cells, languages, source if is_changed else None)
            yield self.style.newline * (not ended) + (self.style.ends(text) if self.is_new else text)
            ended = text.endswith("\n")

    def merged(self, source: Self) -> Iterator[tuple[Row, str | None]]:
        """This table's rows and the source's new ones, each with its text in the source, if it is there."""
        if source is self or (source.path.exists() and source.path.samefile(self.path)):
            yield from ((row, row.unit.source if row.unit else None) for row in self.records())
            return
        sources = self.new_dict((unit.key, None) for unit in self.units())
        # Each new row, under the key of the row before it in the source.
        following, previous = self.new_dict(), START
        for row in source.records():
            if row.unit:
                if row.unit.key in sources:
                    sources[row.unit.key] = row.unit.source
                else:
                    following[previous] = row
                previous = row.unit.key

        def added_after(key: str) -> Iterator[tuple[Row, str]]:
            while row := following.pop(key, None):
                yield self.adopted(row, source), row.unit.source
                key = row.unit.key

        for row in self.records():
            if row.unit:
                yield from added_after(START)
            yield row, sources[row.unit.key] if row.unit else None
            yield from added_after(row.unit.key) if row.unit else ()
        yield from added_after(START)

    def fill(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        rows, ahead = tee(self.records())
        results = translate(row.unit for row in ahead if row.unit)
        for row in rows:
            text = self.spell_row(row, next(results) if row.unit else {}, languages)
            file.write(self.printed(text.replace("\r\n", "\n").removesuffix("\n")) + "\n")

    def printed(self, line: str) -> str:
        """A row as `fill` prints it."""
        return line


def is_emptied(unit: Unit, cells: Cells) -> bool:
    """Whether `cells` take away every translation of a row, and put in none."""
    removed = [code for code in cells if unit.translation(code)]
    return bool(cells) and not any(cells.values()) and len(removed) == len(unit.translations)
