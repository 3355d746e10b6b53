"""JSON Lines: an object for each row, with a key for each language."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Self

from hf_syncmt.formats.base import Keys, Unit
from hf_syncmt.formats.header import (
    HEADER_ROWS,
    KEY_HEADING,
    heading_language,
    language_columns,
    source_among,
)
from hf_syncmt.formats.json_tree import child_named, parse_json, spelt_json
from hf_syncmt.formats.table import Cells, Row, Table
from hf_syncmt.formats.tree import DEEPEST
from hf_syncmt.languages import spelling_of
from hf_syncmt.model.errors import SyncMTError


def json_rows(lines: Iterable[str], name: object) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line that is not blank."""
    return ((number, json_row(line, name, number)) for number, line in enumerate(lines, 1) if line.strip())


def json_row(line: str, name: object, number: int) -> dict[str, Any]:
    if "\\ud" in line or "\\uD" in line or line.count("[") + line.count("{") > DEEPEST:
        parse_json(line, name, number)  # It refuses half a surrogate pair, and what is nested too deeply.
    try:
        row = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        raise SyncMTError(f"{name}, line {number}: not JSON ({error.msg}).") from error
    except ValueError as error:
        raise SyncMTError(f"{name}, line {number}: a number has too many digits to be read.") from error
    if not isinstance(row, dict):
        raise SyncMTError(f"{name}, line {number}: expected one JSON object on each line.")
    return row


def json_line(row: dict[str, Any]) -> str:
    return spelt_json(row) + "\n"


class JsonLines(Table):
    name = "jsonl"

    @cached_property
    def other_keys(self) -> set[str]:
        """The keys that look like languages and are not, as far as the first rows show."""
        lines = islice(self.lines(peek=True), HEADER_ROWS if self.stream is None else 1)
        rows = [row for _, row in json_rows(lines, self.path)]
        keys = list(dict.fromkeys(key for row in rows for key in row))
        columns = language_columns(keys, [[row.get(key) for key in keys] for row in rows])
        # Beside other keys, "id" is the row's and not Indonesian.
        return {"id", *(key for index, key in enumerate(keys) if index not in columns)}

    def keys_in(self, row: dict[str, Any]) -> dict[str, str]:
        """The key that holds each language."""
        if is_nested(row):
            return {heading_language(key) or key: key for key in row["translation"]}
        texts = (key for key, cell in row.items() if key not in self.other_keys and is_cell(cell))
        return {code: key for key in texts if (code := heading_language(key))}

    def records(self) -> Iterator[Row]:
        _ = self.other_keys  # It peeks at the lines, so it must come before they are taken.
        keys = Keys(self.new_dict())
        for number, line in enumerate(self.ended_lines(), 1):
            row = json_row(line, self.path, number) if line.strip() else None
            yield Row(row, line, None if row is None else self.unit(keys, number, row))

    def unit(self, keys: Keys, number: int, row: dict[str, Any]) -> Unit:
        cells = {code: cells_of(row)[key] for code, key in self.keys_in(row).items()}
        source = source_among(self.source_language or "en", cells)
        if source is None:
            example = json.dumps({"translation": {self.source_language or "en": "..."}})
            raise SyncMTError(f"{self.path}, line {number}: no source text. A row looks like {example}.")
        for code, cell in cells.items():
            if not is_cell(cell):
                raise SyncMTError(f"{self.path}, line {number}: {code!r} must be a string or null.")
        names = (row[key] for key in ("id", "key", *filter(KEY_HEADING.fullmatch, row)) if key in row)
        name = str(next(names, ""))
        text = cells.pop(source) or ""
        return self.row_unit(keys, number, text, name, {code: cell or "" for code, cell in cells.items()})

    def spell_row(self, row: Row, cells: Cells, languages: Sequence[str], source: str | None = None) -> str:
        if row.unit is None:
            return row.text
        line, keys = row.text, self.keys_in(row.cells)
        group = "translation" if is_nested(row.cells) else None
        if source is not None:
            origin = source_among(self.source_language or "en", keys) or ""
            line = with_member(line, group, keys[origin], source)
        old_warnings = row.cells.get("warnings", {})
        for language, translation in cells.items():
            key = keys.get(spelling_of(language, keys) or "", language)
            if not group and (key == "id" or (key in row.cells and key not in keys.values())):
                raise SyncMTError(
                    f"{self.path}: {key!r} is not a language in these rows. "
                    'Put the texts in a "translation" object.'
                )
            value = translation.value if translation else None
            if value != cells_of(row.cells).get(key):
                line = with_member(line, group, key, value)
            warnings = translation.warnings if translation else []
            before = old_warnings.get(language, []) if isinstance(old_warnings, dict) else None
            if isinstance(before, list) and before != warnings:  # Anything but a list is the user's.
                line = with_member(line, "warnings", language, warnings)
        return line

    def adopted(self, row: Row, table: Self) -> Row:
        return row._replace(text=row.text.rstrip("\r\n") + self.style.newline)

    def has_notes(self, row: Row) -> bool:
        known = {"translation", "warnings", *self.keys_in(row.cells).values()}
        return any(key not in known and not KEY_HEADING.fullmatch(key) for key in row.cells)

    def printed(self, line: str) -> str:
        """A program that reads what is printed may count on finding "warnings"."""
        is_bare = line.strip() and child_named(parse_json(line, self.path), "warnings") is None
        return with_member(line, None, "warnings", {}) if is_bare else line


def is_nested(row: dict[str, Any]) -> bool:
    return isinstance(row.get("translation"), dict)


def cells_of(row: dict[str, Any]) -> dict[str, Any]:
    return row["translation"] if is_nested(row) else row


def is_cell(value: object) -> bool:
    return value is None or isinstance(value, str)


def with_member(line: str, group: str | None, name: str, value: object) -> str:
    """A row with one value set, in the row itself or in its object `group`. All else keeps its spelling."""
    root = parse_json(line, "a row")
    parent = child_named(root, group) if group else root
    if parent is None:
        return with_member(line, None, str(group), {name: value})
    if old := child_named(parent, name):
        return line[: old.body - bool(old.separator)] + spelt_json(value) + line[old.end :]
    first = (root.children or [root])[0]
    space = " " * (" " in line[first.body - 2 : first.body].rpartition(":")[2])
    end = parent.children[-1].end if parent.children else parent.body
    member = f"{spelt_json(name)}:{space}{spelt_json(value)}"
    return line[:end] + f",{space}" * bool(parent.children) + member + line[end:]
