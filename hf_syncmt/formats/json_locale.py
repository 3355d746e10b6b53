"""Nested JSON locale files. Strings are replaced where they stand, so all else keeps its exact spelling."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from hf_syncmt.formats.base import Damaged, Document, Translate, Unit, pieces_of
from hf_syncmt.formats.files import read_text
from hf_syncmt.formats.icu import parse_message
from hf_syncmt.model.errors import SyncMTError

TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[\[\]{},]')
PLURAL_KEY = re.compile(r"(.*_)?(?:zero|one|two|few|many)")


@dataclass
class String:
    path: tuple[str | int, ...]
    value: str
    start: int
    end: int


def strings_in(text: str) -> Iterator[String]:
    """The string values of valid JSON."""
    path: list[str | int] = []
    for token in TOKEN.finditer(text):
        if token[2]:
            path[-1] = json.loads(token[1], strict=False)
        elif token[1]:
            yield String(tuple(path), json.loads(token[1], strict=False), *token.span())
        elif token[0] in "[{":
            path.append(0 if token[0] == "[" else "")
        elif token[0] in "]}":
            path.pop()
        elif isinstance(path[-1], int):
            path[-1] += 1


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class Locale(Document):
    name = "json"

    def load(self) -> None:
        self.text = read_text(self.path).replace("\r\n", "\n")
        try:
            json.loads(self.text, strict=False)
        except json.JSONDecodeError as error:
            raise SyncMTError(f"{self.path}, line {error.lineno}: not JSON ({error.msg})") from error
        except (RecursionError, ValueError) as error:
            raise SyncMTError(f"{self.path} cannot be read as JSON: {error}") from error
        self.strings = list(strings_in(self.text))
        self.paths = {string.path for string in self.strings}
        self.added_forms: dict[tuple[str, tuple[str | int, ...]], list[String]] = {}

    def units(self) -> Iterator[Unit]:
        seen: Counter[str] = Counter()
        for index, string in enumerate(self.strings):
            place = "key " + quoted(".".join(map(str, string.path)))
            seen[place] += 1
            place += f" ({seen[place]})" if seen[place] > 1 else ""
            try:
                message = parse_message(string.value)
            except Damaged:
                message = None  # `compose` meets the same fault, and it becomes a warning.
            pieces = message.pieces() if message else pieces_of(string.value)
            # Without positions in lists, so that an item keeps its translation when it moves.
            key = ".".join(step for step in string.path if isinstance(step, str))
            yield Unit(place, string.value, pieces, key, index=index)

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        if message := parse_message(unit.source):
            return message.compose(iter(pieces))
        # To an ICU reader, the apostrophe in "d'{name}" would turn the argument into literal text.
        return pieces[0] if "'{" in unit.source else pieces[0].replace("'{", "’{")

    def guidance(self, unit: Unit, language: str, value: str) -> list[str]:
        return [] if unit.pieces != [unit.source] else [value]

    def adopt(self, language: str, unit: Unit) -> bool:
        """Keep plural forms that the source language lacks, such as `files_few` beside `files_other`."""
        earlier = self.earlier[language]
        assert isinstance(earlier, Locale)
        string = earlier.strings[unit.index]
        form = PLURAL_KEY.fullmatch(str(string.path[-1])) if string.path else None
        if not form or (sibling := (*string.path[:-1], f"{form[1] or ''}other")) not in self.paths:
            return False
        self.added_forms.setdefault((language, sibling), []).append(string)
        return True

    def write(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        (language,) = languages
        position = 0
        for string, translations in zip(self.strings, translate(self.units()), strict=True):
            file.write(self.text[position : string.start] + quoted(translations[language].value))
            for form in self.added_forms.get((language, string.path), []):
                line = self.text[self.text.rfind("\n", 0, string.start) + 1 : string.start]
                indent = line[: len(line) - len(line.lstrip())]
                file.write(f",\n{indent}{quoted(str(form.path[-1]))}: {quoted(form.value)}")
            position = string.end
        file.write(self.text[position:])
