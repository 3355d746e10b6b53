"""Input that is not a file: texts from the command line, and a stream of lines."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO

from hf_syncmt.documents.requests import Setup, Task, given_pieces, translate_tasks, windows
from hf_syncmt.formats.base import Document, Translation, Unit, pieces_of
from hf_syncmt.formats.files import decode, split_lines
from hf_syncmt.formats.plain import PlainText


class Texts(PlainText):
    """Each text is one unit, whatever line breaks it holds."""

    def __init__(self, texts: list[str], given: dict[str, str]) -> None:
        super().__init__(Path("arguments"))
        self.texts, self.given = texts, given

    def units(self) -> Iterator[Unit]:
        existing = {code: Translation(text, reviewed=True) for code, text in self.given.items()}
        for number, text in enumerate(self.texts, 1):
            yield Unit(f"text {number}", text, pieces_of(text), existing=existing)

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        return pieces[0]


def translate_stream(
    document: Document, units: Iterable[Unit], targets: list[str], setup: Setup, window: int
) -> Iterator[tuple[Unit, dict[str, Translation]]]:
    """Each unit in every target, `window` units at a time and without a record."""
    for batch in windows(((unit, given_pieces(document, unit, unit.existing)) for unit in units), window):
        tasks = [
            Task(document, unit, language, given)
            for unit, given in batch
            for language in targets
            if unit.pieces and not unit.translation(language)
        ]
        made = iter(translate_tasks(tasks, setup))
        for unit, _ in batch:
            yield (
                unit,
                {
                    code: unit.translation(code) or (next(made) if unit.pieces else Translation(unit.source))
                    for code in targets
                },
            )


def stream_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Each line as soon as it arrives."""
    for number, line in enumerate(stream, 1):
        yield from split_lines(decode(line, name, number))


def recognise(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The format of nameless lines (JSON Lines if an object comes first), and the lines again."""
    start, name = [], "txt"
    for line in lines:
        start.append(line)
        if line.strip():
            with suppress(ValueError, RecursionError):
                row = json.loads(line)
                name = "jsonl" if row and isinstance(row, dict) else name
            break
    return name, chain(start, lines)
