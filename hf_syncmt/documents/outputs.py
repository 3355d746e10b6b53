"""One translated file with its record: reading what people have done to it, and replacing it safely."""

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hf_syncmt.atomic import atomic_path, remove_abandoned_drafts, restrict
from hf_syncmt.documents.alignment import align, keyed_by_source
from hf_syncmt.documents.authorship import History
from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.migration import migrated_versions, remove_migrated
from hf_syncmt.documents.recording import recorded_versions, unrecorded
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.formats.files import plain_name
from hf_syncmt.languages import distinct_languages, same_language, spelling_of
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Record, Stamp, Version, file_stamp

EDITED_TOGETHER_NS = 60 * 10**9
Outcomes = Mapping[str, Mapping[str, Version]]
"""What a file is to hold: for each language that may change, a version for each key."""


def tidy(output: Path, source: Path) -> None:
    """Clear away what killed runs and earlier releases left beside a saved output, and guard its record."""
    if (record := Record.path_for(output)).exists():
        restrict(record, [output, source])
        remove_abandoned_drafts(output.parent)
        remove_migrated(output)


def check_unchanged(path: Path, stamp: Stamp | None) -> None:
    if file_stamp(path) != stamp:
        raise SyncMTError(f"{path} was edited during the run. Run again to take in the edits.")


class SourceFile:
    """A source, read once for all its outputs.

    Attributes:
        units: By the keys under which records know them.
    """

    def __init__(self, document: Document) -> None:
        self.document, self.path, self.stamp = document, document.path, file_stamp(document.path)
        units = document.units()
        self.units = keyed_by_source(units) if document.positional else {unit.key: unit for unit in units}

    def supplied(self, language: str) -> dict[str, Translation]:
        """The translations into `language` that the source holds itself."""
        holders = (each for each in self.units.items() if each[1].translations)
        return {key: found for key, unit in holders if (found := unit.translation(language))}


class Output:
    """A file of translations, which need not exist yet, and may be the source itself.

    Args:
        languages: Those to read. A file with several languages adds all that it or its source has.
        keeps_entries: Whether the file's own entries count as sources too, where the source lacks them.
        approves: Whether the user accepts a unit's translation into a language as it stands.

    Attributes:
        merges: One for each language.
        unplaced_path: Where human translations that lose their place are listed, besides in the record.
    """

    def __init__(
        self,
        source: SourceFile,
        path: Path,
        languages: Sequence[str],
        keeps_entries: bool = False,
        approves: Callable[[Unit, str], bool] | None = None,
    ) -> None:
        if plain_name(path) != path.name:
            raise SyncMTError(f"{path} is compressed, so it cannot be filled in place. Unpack it first.")
        self.source, self.path, self.stamp = source, path, file_stamp(path)
        self.in_place = path.exists() and path.samefile(source.path)
        self.unplaced_path: Path | None = None
        self.record = Record(path, source.path)
        self.target = target = source.document if self.in_place else source.document.open_target(path)
        if target.multilingual:
            own = [] if target.is_new else target.languages()
            languages = distinct_languages([*languages, *source.document.languages(), *own])
        elif target.language and not same_language(languages[0], target.language):
            raise SyncMTError(f"{path} declares the language {target.language}, not {languages[0]}.")
        units = source.units
        if keeps_entries and not target.is_new:
            units = units | {unit.key: unit for unit in target.units() if unit.key not in units}
        if not self.record.is_text:
            self.record.versions = migrated_versions(target, units)
        # If a translation and its source have both changed, only this says whether they changed together.
        predates = bool(
            self.stamp and source.stamp and source.stamp.time - self.stamp.time > EDITED_TOGETHER_NS
        )
        self.merges: dict[str, Merge] = {}
        for language in languages:
            history = History(self.record.history(language))
            found = align(target, language, units, history) if target.positional else target.found(language)
            supplied = {} if self.in_place else source.supplied(language)
            self.merges[language] = Merge(
                target, language, units, found, history, supplied, predates, approves
            )

    def relative(self, path: Path) -> str:
        """How the record names another file."""
        return Path(os.path.relpath(path.resolve(), self.path.parent.resolve())).as_posix()

    def note(self, language: str, versions: Sequence[Version]) -> None:
        """Put versions into the record on disk at once, so that an interrupted run has not lost them."""
        history = self.merges[language].history
        self.record.append(self._recorded_as(language), versions)
        for version in versions:
            history.versions.setdefault(version.key, []).append(version)

    def _recorded_as(self, language: str) -> str:
        return spelling_of(language, self.record.versions) or language

    def is_saved(self, outcomes: Outcomes) -> bool:
        """Whether `save` would change nothing."""
        return self.record.holds(self._versions(outcomes)) and self._content(outcomes) is None

    def save(self, outcomes: Outcomes) -> bool:
        """Write the file and its record.

        The record learns every text before the file is replaced, and forgets none until after, so a run may
        be killed at any point.

        Returns:
            Whether the file has changed.
        """
        self.record.check_unchanged()
        content = self._content(outcomes)
        check_unchanged(self.path, self.stamp)
        if self.target.streams:  # Its source has just been read again.
            check_unchanged(self.source.path, self.source.stamp)
        if content is not None:
            for language, outcome in outcomes.items():
                self.note(language, list(unrecorded(self.merges[language], outcome)))
        self._list_unplaced(outcomes)
        if content is not None:
            with atomic_path(self.path, [] if self.stamp else [self.source.path]) as draft:
                draft.write_bytes(content)
        if self.path.exists():
            self.record.save(self._versions(outcomes))
        return content is not None

    def _versions(self, outcomes: Outcomes) -> dict[str, list[Version]]:
        return self.record.versions | {
            self._recorded_as(language): list(recorded_versions(merge, outcomes.get(language, merge.held)))
            for language, merge in self.merges.items()
        }

    def _content(self, outcomes: Outcomes) -> bytes | None:
        """The file's new bytes, or None if they are the same."""
        changes = {language: self.merges[language].changes(outcome) for language, outcome in outcomes.items()}
        # A bilingual file also takes new entries and rows from its source.
        if not changes or not (any(changes.values()) or self.target.bilingual or self.target.is_new):
            return None
        self.target.write(file := io.BytesIO(), changes)
        return None if self.stamp and file.getvalue() == self.path.read_bytes() else file.getvalue()

    def _list_unplaced(self, outcomes: Outcomes) -> None:
        if (path := self.unplaced_path) and (rows := list(self._unplaced_rows(outcomes))):
            earlier = path.read_bytes().splitlines() if path.exists() else []
            with atomic_path(path, [self.source.path, self.path]) as draft:
                draft.write_bytes(b"".join(line + b"\n" for line in dict.fromkeys([*earlier, *rows])))

    def _unplaced_rows(self, outcomes: Outcomes) -> Iterator[bytes]:
        for language, outcome in outcomes.items():
            for each in self.merges[language].removed(outcome):
                row = {"language": language, "key": each.key, "source": each.source, "text": each.text}
                yield json.dumps(row, ensure_ascii=False).encode("utf-8", "backslashreplace")


class Group(NamedTuple):
    """The outputs that translate the same strings. Those of languages other than `targets` only guide.

    Attributes:
        files: A way to open each language's output. One that holds all the languages is under "".
    """

    source: SourceFile
    targets: list[str]
    files: Mapping[str, Callable[[], Output]]

    def open_targets(self) -> Iterator[tuple[str, Output, list[Merge]]]:
        """Read each output that holds a target: its name in `files`, itself, and its targets' merges."""
        for name, open_output in self.files.items():
            if not name or spelling_of(name, self.targets):
                output = open_output()
                merges = [merge for code, merge in output.merges.items() if spelling_of(code, self.targets)]
                if merges:
                    yield name, output, merges
