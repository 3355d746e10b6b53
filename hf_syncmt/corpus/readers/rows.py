"""What the readers share.

In a reader's table, an empty string is a translation that was left blank, and null is a language that the row
does not speak of. The difference tells which occurrence of a repeated source a row is.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from hf_syncmt.corpus.report import SplitReport
from hf_syncmt.languages import canonical_language
from hf_syncmt.model.errors import SyncMTError

BATCH_ROWS = 10_000
CONTEXT = "#context"  # An optional column that tells apart the meanings of one source, as msgctxt does.
Item = TypeVar("Item")


@dataclass
class ReadContext:
    """What the user said about columns, and where a reader accounts for what it leaves out."""

    columns: Sequence[str] = ()  # By position (`en`, or `-` to skip one) or by heading (`English=en`).
    report: SplitReport = field(default_factory=SplitReport)
    ignored: list[str] = field(default_factory=list)
    source: str | None = None
    encoding: str | None = None
    keeps_keys: bool = False  # Whether a table's key column is passed on as the context.

    @property
    def positions(self) -> dict[int, str]:
        columns = enumerate(self.columns)
        return {index: code for index, code in columns if code not in ("", "-") and "=" not in code}

    @property
    def headings(self) -> dict[str, str]:
        pairs = (column.rpartition("=") for column in self.columns if "=" in column)
        return {heading.strip(): code for heading, _, code in pairs}

    def ignore_columns(self, headings: Iterable[str], name: str) -> None:
        for heading in filter(None, map(str.strip, headings)):
            if (note := f"column {heading!r} of {name} (not a language)") not in self.ignored:
                self.ignored.append(note)


@dataclass
class Input:
    """One table of aligned text. `identity` is whatever besides the files' bytes decides its rows."""

    split: str | None
    read: Callable[[ReadContext], Iterator[pa.Table]]
    files: list[Path]
    identity: str


def language_in(code: str, name: object) -> str:
    """The canonical form of a code that was found in the file `name`."""
    try:
        return canonical_language(code)
    except SyncMTError as error:
        raise SyncMTError(f"{name}: {error}") from error


def once_each(codes: Iterable[str], name: object) -> list[str]:
    """The canonical forms of a table's languages, none of which may be repeated."""
    languages = [language_in(code, name) for code in codes]
    if repeated := [language for language in languages if languages.count(language) > 1]:
        raise SyncMTError(f"{name} has {repeated[0]} twice. Each language may have one column.")
    return languages


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, BATCH_ROWS)), [])


def tables_of(rows: Iterable[dict[str, str]]) -> Iterator[pa.Table]:
    for batch in batches(rows):
        names = dict.fromkeys(name for row in batch for name in row)
        yield pa.table({name: pa.array([row.get(name) for row in batch], pa.string()) for name in names})


def spread(cells: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    """The rows of a unit that may have several texts in one language: each further text gets a row."""
    first: dict[str, str] = {}
    further = [(language, text) for language, text in cells if first.setdefault(language, text) != text]
    return [first, *(first | {language: text} for language, text in further)]
