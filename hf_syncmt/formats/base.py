"""What every format has in common: units of text go in, and a translation of each comes back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import tee
from pathlib import Path
from typing import ClassVar, TextIO

from hf_syncmt.formats.files import read_lines
from hf_syncmt.languages import distance, parse


class Damaged(Exception):
    """A translation would break the file's syntax, and must not be written."""


@dataclass
class Translation:
    """One unit in one language."""

    value: str
    """In the format's own notation, exactly as it is read back from the file."""
    by_machine: bool = False
    reviewed: bool = False
    marks: dict[str, str] = field(default_factory=dict)
    """The format's own review attributes, as a person left them."""
    warnings: list[str] = field(default_factory=list)


@dataclass
class Unit:
    """A line, a row, a message or a cue."""

    place: str
    source: str
    """In the format's own notation."""
    pieces: list[str]
    """The texts to translate. A unit with none is copied."""
    key: str = ""
    """What tells it from other units with the same source, such as a context or an id."""
    existing: dict[str, Translation] = field(default_factory=dict)
    """The translations that the file holds, by its own spelling of their language ("" if it names none)."""
    index: int = 0
    """Where the document finds the unit's structure again."""

    def translation(self, language: str) -> Translation | None:
        spelling = spelling_of(language, self.existing)
        return self.existing[spelling] if spelling else None


Translate = Callable[[Iterable[Unit]], Iterator[dict[str, Translation]]]
"""Gives each unit's translations by language, in order. It may read ahead."""


class Document(ABC):
    """A user's file. An earlier output is read with the same class as its input."""

    name: ClassVar[str]
    """What `--input-format` calls the format."""
    multilingual: ClassVar[bool] = False
    """Whether all languages share one file."""
    streams: ClassVar[bool] = False
    """Whether it is read a line at a time, and so can come from a pipe."""
    bilingual: ClassVar[bool] = False
    """Whether an output holds the sources too. If not, its units' `source` is really the translation."""
    positional: ClassVar[bool] = False
    """Whether only their order links an output's units to the input's. If not, their `place` does."""
    marks_review: ClassVar[bool] = False
    """Whether the format can say that a translation needs review."""

    source_language: str = ""
    language: str = ""
    """The language that the file declares its translations to be in."""
    obsolete = 0
    """How many entries the file keeps only for reference."""
    encoding = "utf-8"
    """That of the output."""

    def __init__(self, path: Path, stream: Iterator[str] | None = None) -> None:
        """A line-based format reads the lines in `stream`, once, if it is given."""
        self.path, self.stream = path, stream
        self.earlier: dict[str, Document] = {}
        self.load()

    def load(self) -> None:  # noqa: B027
        """Parse the file, if the format is one that is read whole."""

    def lines(self, peek: bool = False) -> Iterator[str]:
        if self.stream is None:
            return read_lines(self.path)
        if peek:
            self.stream, copy = tee(self.stream)
            return copy
        stream, self.stream = self.stream, iter(())
        return stream

    @abstractmethod
    def units(self) -> Iterator[Unit]: ...

    @abstractmethod
    def write(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        """Write the document in `languages`, of which only a table takes more than one."""

    def languages(self) -> list[str]:
        """The languages, beside the source, that the file asks for by having a column for them."""
        return []

    def languages_of(self, unit: Unit) -> tuple[str, str]:
        """The source and target languages that the file declares for a unit. Either may be empty."""
        return self.source_language, self.language

    def pairs(self, unit: Unit, value: str) -> list[tuple[str, str]]:
        """A unit and its translation as aligned plain texts, or none if it is not for translation."""
        return [(unit.source, value)]

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        """The value that the translated pieces make. May raise `Damaged`."""
        return pieces[0]

    def guidance(self, unit: Unit, language: str, value: str) -> list[str]:
        """A person's value as one text for each of the unit's pieces, or as none if they do not line up."""
        return [value]

    def grammar(self, language: str) -> str:
        """Anything beside the pieces that `compose` depends on."""
        return ""

    def adopt(self, language: str, unit: Unit) -> bool:
        """Offer a unit that a person added to an output. True if the next output will hold it too."""
        return False


def pieces_of(text: str) -> list[str]:
    return [text] if text.strip() else []


def spelling_of(language: str, spellings: Iterable[str]) -> str | None:
    """The one of `spellings` that names the same language: `de-DE` for `de`, but never `de-CH`."""
    return closest_spelling(language, tuple(spellings))


@lru_cache(maxsize=4096)
def closest_spelling(language: str, spellings: tuple[str, ...]) -> str | None:
    def region(code: str) -> tuple[object, ...]:
        tag = parse(code)
        assert tag is not None
        # CLDR takes a bare "pt" for Brazil's, but catalogs use it for Portugal's.
        territory = tag.territory or ("PT" if tag.language == "pt" else tag.maximize().territory)
        return territory, tag.variants, tag.private

    matches = [
        (steps, spelling)
        for spelling in spellings
        if (steps := distance(language, spelling)) is not None
        and (steps <= 1 or region(language) == region(spelling))
    ]
    return min(matches)[1] if matches else None
