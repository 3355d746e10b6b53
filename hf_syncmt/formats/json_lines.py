"""JSON Lines: an object for each row, with a key for each language."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import Any, TextIO

from hf_syncmt.formats.base import Translate, Unit, spelling_of
from hf_syncmt.formats.header import names_language, source_among
from hf_syncmt.formats.tables import KEY_HEADINGS, Table, row_unit
from hf_syncmt.model.errors import SyncMTError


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


class JsonLines(Table):
    name = "jsonl"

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
        source = source_among(self.source_language, cells)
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
