"""One translated file with its record: reading what people have done to it, and replacing it safely."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hf_syncmt.atomic import atomic_path, locked, remove_abandoned_drafts, restrict
from hf_syncmt.documents.alignment import align, keyed_by_source
from hf_syncmt.documents.authorship import History
from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.migration import migrated_versions, remove_migrated
from hf_syncmt.documents.patterns import LANGUAGE
from hf_syncmt.documents.recording import recorded_versions, unrecorded
from hf_syncmt.formats.base import Changes, Document, Translation, Unit
from hf_syncmt.formats.files import plain_name
from hf_syncmt.languages import distinct_languages, same_language, spelling_of
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Record, Version, check_unchanged, encode_json, file_stamp


def tidy(output: Path, source: Path) -> None:
    """Clear away what killed runs and earlier releases left beside a saved output, and guard its record."""
    if (record := Record.path_for(output)).exists():
        restrict(record, [output, source])
        remove_abandoned_drafts(output.parent)
        remove_migrated(output)


class SourceFile:
    """A source, read once for all its outputs.

    Attributes:
        units: By the keys under which records know them.
    """

    def __init__(self, document: Document) -> None:
        self.document, self.path, self.stamp = document, document.path, file_stamp(document.path)
        if document.positional:
            keyed = keyed_by_source(document.units(), document.new_dict())
        else:
            keyed = ((unit.key, unit) for unit in document.units())
        self.units: Mapping[str, Unit] = document.new_dict(keyed)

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
        found: For each language, the translations that the file holds, by key.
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
        self.record = Record(path, source.path, source.document.new_list)
        self.target = target = source.document if self.in_place else source.document.open_target(path)
        if target.multilingual:
            own = [] if target.is_new else target.languages()
            languages = distinct_languages([*languages, *source.document.languages(), *own])
        elif target.language and not same_language(languages[0], target.language):
            raise SyncMTError(f"{path} declares the language {target.language}, not {languages[0]}.")
        self.units, self.approves = source.units, approves
        if keeps_entries and not target.is_new:
            own_units = {unit.key: unit for unit in target.units() if unit.key not in source.units}
            self.units = {**source.units, **own_units}
        if not self.record.is_text:
            self.record.versions = migrated_versions(target, self.units)
        self.histories = {code: History(self.record.history(code), target.new_dict) for code in languages}
        self.found = {
            code: align(target, code, self.units, history) if target.positional else target.found(code)
            for code, history in self.histories.items()
        }

    @cached_property
    def merges(self) -> dict[str, Merge]:
        """One for each language. Of a large file, only the parts have them."""
        merges = {}
        for code, history in self.histories.items():
            found, supplied = self.found[code], {} if self.in_place else self.source.supplied(code)
            merges[code] = Merge(self.target, code, self.units, found, history, supplied, self.approves)
        return merges

    def relative(self, path: Path) -> str:
        """How the record names another file."""
        return Path(os.path.relpath(path.resolve(), self.path.parent.resolve())).as_posix()

    @property
    def missing(self) -> int:
        """How many translations this run makes for it."""
        return sum(len(merge.wanted or ()) for merge in self.merges.values())

    @cached_property
    def filled(self) -> list[Merge]:
        """The languages that this run may change. Ask only once its targets are planned."""
        merges = list(self.merges.values())
        if self.in_place or not self.target.multilingual:
            return [merge for merge in merges if merge.wanted is not None]
        for merge in merges:  # A table that is a copy of its input follows that in all its languages.
            if merge.wanted is None:
                merge.plan()
        return merges

    def note(self, merge: Merge, versions: list[Version]) -> None:
        """Put versions into the record on disk at once, so that an interrupted run has not lost them."""
        if versions:
            self.record.append(merge.language, versions)
        for version in versions:
            merge.history.add(version)

    def is_saved(self) -> bool:
        """Whether writing it would change nothing. A part of a large file cannot tell."""
        if self.missing or self.target.scratch:
            return False
        return self.record.holds(self.versions()) and self._holds(self._changes())

    def prepare(self) -> Changes:
        """Return the changes to write, once every text that they involve is safe in the record.

        The record forgets nothing until the file has been replaced, so a run may be killed at any point.
        """
        changes = self._changes()
        for merge in self.filled:
            if changes[merge.language]:
                self.note(merge, list(unrecorded(merge)))
        self._list_unplaced()
        return changes

    def write(self, changes: Changes, versions: Mapping[str, list[Version]]) -> bool:
        """Replace the file and its record, and return whether the file has changed."""
        if is_changed := not self._holds(changes):
            with atomic_path(self.path, [] if self.stamp else [self.source.path]) as draft:
                with draft.open("wb") as file:
                    self.target.write(file, changes)
                self.record.check_unchanged()
                check_unchanged(self.path, self.stamp)
                if self.target.streams:  # Its source has just been read again.
                    check_unchanged(self.source.path, self.source.stamp)
        if self.path.exists():
            self.record.save(versions)
        return is_changed

    def _changes(self) -> Changes:
        return {merge.language: merge.changes() for merge in self.filled}

    def versions(self) -> dict[str, list[Version]]:
        """What the record is to hold for each language, once the changes are written."""
        return {
            language: list(recorded_versions(merge, merge.outcome if merge in self.filled else merge.held))
            for language, merge in self.merges.items()
        }

    def _holds(self, changes: Changes) -> bool:
        """Whether the file would have the same bytes after `changes`."""
        if not changes or not self.stamp:
            return not changes
        # A bilingual file also takes new entries and rows from its source.
        if not (any(changes.values()) or self.target.bilingual or self.target.is_new):
            return True
        with self.path.open("rb") as file:
            parts = self.target.saved_style().encode(self.target.edited(changes))
            return all(file.read(len(part)) == part for part in parts) and not file.read(1)

    def _list_unplaced(self) -> None:
        if not (path := self.unplaced_path):
            return
        rows = [
            {"language": merge.language, "key": each.key, "source": each.source, "text": each.text}
            for merge in self.filled
            for each in merge.removed()
        ]
        if rows:
            lines = path.read_bytes().splitlines() if path.exists() else []
            lines += (encode_json(row).encode("utf-8", "backslashreplace") for row in rows)
            with atomic_path(path, [self.source.path, self.path]) as draft:
                draft.write_bytes(b"".join(line + b"\n" for line in dict.fromkeys(lines)))


@contextmanager
def writing(patterns: Iterable[Path]) -> Iterator[None]:
    """Refuse other runs that would write the files of these patterns, until the block ends."""
    locks = set()
    for pattern in patterns:
        # A lock is an open file, so all the files in `locales/{lang}/` share one.
        varying = next((each for each in reversed(pattern.parents) if LANGUAGE in each.name), pattern)
        locks.add(varying.parent.resolve() / f".{varying.name.replace(LANGUAGE, 'xx')}.syncmt.lock")
    with ExitStack() as stack:
        for path in sorted(locks):
            refusal = f"Another run is writing the translations in {path.parent}. Wait until it ends."
            stack.enter_context(locked(path, refusal))
        yield


class Group(NamedTuple):
    """The outputs that translate the same strings. Those of languages other than `targets` only guide.

    Attributes:
        files: A way to open each language's output. One that holds all the languages is under "".
        pattern: Their path, with `{lang}` for the language.
    """

    source: SourceFile
    targets: list[str]
    files: Mapping[str, Callable[[], Output]]
    pattern: Path

    def is_target(self, name: str) -> bool:
        return not name or bool(spelling_of(name, self.targets))

    def open_targets(self) -> Iterator[tuple[str, Output, list[Merge]]]:
        """Read each output that holds a target: its name in `files`, itself, and its targets' merges."""
        for name, open_output in self.files.items():
            if self.is_target(name):
                output = open_output()
                merges = [merge for code, merge in output.merges.items() if spelling_of(code, self.targets)]
                if merges:
                    yield name, output, merges
