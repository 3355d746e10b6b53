"""Input that is not a file: texts from the command line, and a stream of lines."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO

from hf_syncmt.documents.requests import (
    Made,
    MissingTranslation,
    Setup,
    given_pieces,
    translate_missing,
    windows,
)
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.formats.files import codec_named, decode_blocks, split_lines, style_in
from hf_syncmt.formats.plain import PlainText


class Texts(PlainText):
    """Each text is one unit, whatever line breaks it holds."""

    def __init__(self, texts: list[str], given: dict[str, str]) -> None:
        super().__init__(Path("arguments"), iter(()))
        self.texts_to_translate, self.given = texts, given

    def units(self) -> Iterator[Unit]:
        given = {code: Translation(text, reviewed=True) for code, text in self.given.items()}
        for number, text in enumerate(self.texts_to_translate, 1):
            yield Unit(str(number), text, number, translations=given)

    def compose(self, unit: Unit, language: str, translated: Sequence[str]) -> str:
        return translated[0]


def translate_stream(
    document: Document, units: Iterable[Unit], targets: list[str], setup: Setup
) -> Iterator[tuple[Unit, dict[str, Made]]]:
    """Each unit in every target, a window at a time and without a record."""

    def gaps_of(unit: Unit) -> list[MissingTranslation]:
        given = given_pieces(document, unit)
        lacking = (code for code in targets if not unit.translation(code) and document.needs(unit, code))
        return [MissingTranslation(document, unit.key, unit, language, given) for language in lacking]

    for window in windows(units, setup.window, lambda unit: unit):
        gaps = list(map(gaps_of, window))
        made = iter(translate_missing(list(chain.from_iterable(gaps)), setup))
        for unit, own in zip(window, gaps, strict=True):
            present = {code: Made(unit.translation(code) or Translation(unit.source)) for code in targets}
            yield unit, present | {gap.language: next(made) for gap in own}


def stream_lines(stream: IO[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Each line as soon as it arrives."""
    first = stream.readline()
    style = style_in(first, [], None)
    codec = codec_named(encoding) if encoding else style.encoding
    rest = ""
    for text in decode_blocks(chain([first], stream), name, codec, style.cr_only):
        whole, end, rest = (rest + text).rpartition("\n")
        yield from split_lines(whole + end)
    yield from split_lines(rest)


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
