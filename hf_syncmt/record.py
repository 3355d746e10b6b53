"""The record beside each translated file, which says who wrote each translation and for which source.

It is JSON Lines that git can diff and merge. Every line is a fact that stays true, so the lines of two
branches can simply be joined. A run appends its progress after the end marker, and sorts it in when it ends.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from hf_syncmt.atomic import atomic_path, explaining_full_disk
from hf_syncmt.languages import spelling_of
from hf_syncmt.model.errors import SyncMTError

FORMAT = 2  # Format 1 was SQLite.
SQLITE_MAGIC = b"SQLite format 3\0"
END = '{"end": true}'
CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
WRITING: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": "\n"}

Author = Literal["machine", "human", "input"]
Status = Literal["current", "pending", "unplaced", "earlier"]
Stamp = tuple[int, int, int] | None
AUTHORS, STATUSES = get_args(Author), get_args(Status)
decode_json = json.JSONDecoder().decode
encode_json = json.JSONEncoder(ensure_ascii=False).encode


class Version(NamedTuple):
    """One text that a string has had in one language.

    Attributes:
        key: The string's name in its file.
        source: The source that the text translates. It is empty for machine translations no longer in use.
        author: "input" is for a translation that was copied from the input file.
        status: "current" if the file held it when the last run ended, "pending" if a run was about to write
            it, "unplaced" if it is a human translation whose source has changed or gone, or else "earlier".
        settings: A digest of the model, options and glossary terms behind a machine translation.
        draft: Whether the file marks a translation by a person as needing review.
        stale: Whether the source has changed since a person translated it, and no one has reviewed it since.
    """

    key: str
    source: str
    text: str
    author: Author
    status: Status = "current"
    settings: str = ""
    warnings: tuple[str, ...] = ()
    draft: bool = False
    stale: bool = False

    @property
    def reviewed(self) -> bool:
        return self.author != "machine" and not (self.draft or self.stale)


class Record:
    """The record of the file `output`. It is empty if there is none yet.

    It quotes its files, so no one may read it who may not read both `output` and `source`.
    `new_list` makes the list for a language's versions.

    Attributes:
        versions: Each language's versions, oldest first.
        input: The file that `output` was translated from, relative to the record's folder.
    """

    def __init__(self, output: Path, source: Path | None = None, new_list: Callable[[], Any] = list) -> None:
        self.path, self._quoted = self.path_for(output), [output, source or output]
        self.versions: dict[str, list[Version]] = defaultdict(new_list)
        self.input = ""
        self._stamp = file_stamp(self.path)
        self.is_text = self.path.exists() and not is_sqlite(self.path)
        self._is_tidy = self.is_text  # Whether it has no appended lines and no conflict markers.
        if self.is_text:
            with self.path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
                self._parse(file)
        self._saved_input = self.input

    @staticmethod
    def path_for(output: Path) -> Path:
        return output.with_name(f".{output.name}.syncmt")

    def history(self, language: str) -> list[Version]:
        """The versions in `language`, however the record spells it."""
        return self.versions.get(self._spelling(language), [])

    def _spelling(self, language: str) -> str:
        return spelling_of(language, self.versions) or language

    def _parse(self, lines: Iterable[str]) -> None:
        ended = False
        for number, line in enumerate(map(str.strip, lines), 1):
            if line == END:
                ended = True
            elif line.startswith(CONFLICT_MARKERS):
                self._is_tidy = False
            elif line:
                self._is_tidy &= not ended
                try:
                    self._add(decode_json(line))
                except SyncMTError:
                    raise
                except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
                    if not ended:  # A run that was killed may have appended half a line.
                        raise self._damaged(f"line {number} cannot be read") from error
        if not ended:
            raise self._damaged("its end is missing")

    def _add(self, row: dict[str, Any]) -> None:
        if "syncmt_record" in row:
            if row["syncmt_record"] > FORMAT:
                raise SyncMTError(
                    f"{self.path} was written by a newer release of hf-syncmt. Upgrade to use it."
                )
            self.input = str(row["input"])
            return
        language = row.pop("language")
        if "warnings" in row:
            row["warnings"] = tuple(map(str, row["warnings"]))
        version = Version(**row)
        if version.author not in AUTHORS or version.status not in STATUSES:
            raise ValueError(row)
        if not str is type(language) is type(version.key) is type(version.source) is type(version.text):
            raise TypeError(row)
        self.versions[language].append(version)

    def _damaged(self, fault: str) -> SyncMTError:
        return SyncMTError(
            f"The record {self.path} is damaged: {fault}. Restore it from version control. If you delete it "
            "instead, the machine translations in its file will count as human translations."
        )

    def holds(self, versions: Mapping[str, list[Version]]) -> bool:
        """Whether the record on disk has just these versions in their languages."""
        is_same = all(self.history(language) == own for language, own in versions.items())
        return is_same and self._is_tidy and self.input == self._saved_input

    def save(self, versions: Mapping[str, list[Version]]) -> None:
        """Replace the versions of these languages on disk, unless the record holds them."""
        if self.holds(versions):
            return
        versions = self.versions | {self._spelling(language): own for language, own in versions.items()}
        self.check_unchanged()
        with atomic_path(self.path, self._quoted) as draft, draft.open("w", **WRITING) as file:
            print(encode_json({"syncmt_record": FORMAT, "input": self.input}), file=file)
            for language in sorted(versions):
                file.writelines(_lines(language, versions[language]))
            print(f"\n{END}", file=file)
        self.is_text, self._stamp = True, file_stamp(self.path)

    def append(self, language: str, versions: list[Version]) -> None:
        """Add `versions` to the record on disk, so that they outlast an interrupted run."""
        if not self.is_text:
            self.save({})
        self.check_unchanged()
        with explaining_full_disk(self.path), self.path.open("a", **WRITING) as file:
            file.writelines(_lines(self._spelling(language), versions))
            file.flush()
            os.fsync(file.fileno())
        self._stamp, self._is_tidy = file_stamp(self.path), False

    def check_unchanged(self) -> None:
        check_unchanged(self.path, self._stamp)


def _lines(language: str, versions: Iterable[Version]) -> Iterator[str]:
    defaults = Version._field_defaults
    for _, own in groupby(versions, lambda version: version.key):
        yield "\n"  # git merges changes to neighbouring strings only if an unchanged line parts them.
        for version in own:
            row = {name: value for name, value in version._asdict().items() if value != defaults.get(name)}
            yield encode_json({"language": language, **row}) + "\n"


def is_sqlite(path: Path) -> bool:
    """Whether `path` is a record of format 1."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC


def file_stamp(path: Path) -> Stamp:
    """What changes whenever the file is written. It is None if there is no file."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def check_unchanged(path: Path, stamp: Stamp) -> None:
    """Raise `SyncMTError` if the file has been written since it had this stamp."""
    if file_stamp(path) != stamp:
        raise SyncMTError(f"{path} was edited during the run, or by another run. Run again to take that in.")


def unreviewed_keys(path: Path, language: str, texts: Mapping[str, str]) -> set[str]:
    """Find the translations in a file that its record knows to be by the machine, or to be stale.

    Args:
        path: A translated file. It need not have a record.
        language: The language of `texts`.
        texts: The translations that the file holds, by key.

    Returns:
        The keys of those translations.
    """
    versions = Record(path).history(language)
    reviewed = {(each.key, each.text): each.reviewed and each.status != "unplaced" for each in versions}
    # The record does not know lines and cues by their positions, so those are found by their texts.
    doubted = {text for (_, text), is_reviewed in reviewed.items() if not is_reviewed}
    keys = {key for key, _ in reviewed}
    return {
        key
        for key, text in texts.items()
        if (not reviewed.get((key, text), True) if key in keys else text in doubted)
    }
