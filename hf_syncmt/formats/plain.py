"""Plain text, a line at a time."""

from collections.abc import Iterator

from hf_syncmt.formats.base import Changes, Document, Unit
from hf_syncmt.formats.messages import Rewrite


class PlainText(Document):
    name = "txt"
    positional = streams = True

    def units(self) -> Iterator[Unit]:
        for index, line in enumerate(self.lines()):
            yield Unit(str(index), line, index + 1, syntax=self.syntax)

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        return translate(text).replace("\n", " ").rstrip("\r")

    def edited(self, changes: Changes) -> Iterator[str]:
        (edits,) = changes.values()
        for unit in self.template.units():
            translation = edits.get(unit.key)
            yield (translation.value if translation else unit.source) + self.style.newline
