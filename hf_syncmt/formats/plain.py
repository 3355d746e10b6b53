"""Plain text, a line at a time."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from hf_syncmt.formats.base import Document, Translate, Unit, pieces_of


class PlainText(Document):
    name = "txt"
    positional = streams = True

    def units(self) -> Iterator[Unit]:
        for number, line in enumerate(self.lines(), 1):
            yield Unit(f"line {number}", line, pieces_of(line))

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        return pieces[0].replace("\n", " ").rstrip("\r")

    def write(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        for translations in translate(self.units()):
            file.write(translations[languages[0]].value + "\n")
