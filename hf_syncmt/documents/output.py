"""One output file: reading what people have done to it, and replacing it safely."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from hf_syncmt.atomic import atomic_path
from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.record import Record, digest
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.languages import spelling_of
from hf_syncmt.model.errors import SyncMTError


def identified(units: Iterable[Unit], record: Record) -> Iterator[tuple[str, Unit]]:
    """A unit's identity is its key, its source and how many like it came before. It survives a move."""
    seen = record.scratch("seen")
    seen.clear()
    for unit in units:
        name = digest(unit.key, unit.source)
        count = seen.get(name) or 0
        seen.put(name, count + 1)
        yield f"{name}{count or ''}", unit


def fingerprint(path: Path) -> str | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def open_earlier(document: Document, path: Path) -> Document | None:
    if not path.exists() or not path.stat().st_size:
        return None
    earlier = type(document)(path)
    earlier.source_language = document.source_language
    return earlier


class Output:
    def __init__(self, document: Document, path: Path, languages: list[str], record: Record) -> None:
        self.document, self.path, self.record = document, path, record
        self.merges = {language: Merge(record, path.name, language) for language in languages}
        # The source of each place, for formats whose outputs do not hold it.
        self.sources = record.section(f"sources {path.name}")
        self.next_sources = record.section(f"next sources {path.name}")
        self.pending = record.section("pending")
        self.fingerprint = fingerprint(path)
        self.settle()

    def settle(self) -> None:
        """Bring the record in line with the file, whether or not the last run got as far as replacing it."""
        pending = self.pending.get(self.path.name)
        if pending is None:
            return
        merges = [Merge(self.record, self.path.name, language) for language in pending["languages"]]
        if self.fingerprint == pending["after"] or self.fingerprint != pending["before"]:
            self.sources.replace_with(self.next_sources)
            for merge in merges:
                merge.advance()
        else:
            for section in [self.next_sources, *(merge.next for merge in merges)]:
                section.clear()
        self.pending.discard(self.path.name)
        self.record.commit()

    def slot(self, position: int, unit: Unit) -> str:
        return str(position) if self.document.positional else unit.place

    def read(self) -> None:
        """Find people's work in the file as it is now."""
        earlier = open_earlier(self.document, self.path)
        if earlier is None:
            return
        if earlier.multilingual:
            units = earlier.units()
        else:
            (language,) = self.merges
            if earlier.language and not spelling_of(language, [earlier.language]):
                raise SyncMTError(f"{self.path} declares the language {earlier.language}, not {language}")
            self.document.earlier[language] = earlier
            units = earlier.units() if earlier.bilingual else self.with_sources(earlier, language)
        for identity, unit in identified(units, self.record):
            for language, merge in self.merges.items():
                found = unit.translation(language) or unit.existing.get("")
                merge.observe(identity, unit, found, earlier.marks_review)

    def with_sources(self, earlier: Document, language: str) -> Iterator[Unit]:
        """The units of an output that holds only translations, each with the source that it was made for."""
        current = self.record.scratch("sources")
        if not len(current):
            for position, unit in enumerate(self.document.units()):
                current.put(self.slot(position, unit), unit.source)
        recorded = len(self.sources)
        expected, count = recorded or len(current), 0
        for position, unit in enumerate(earlier.units()):
            slot, text = self.slot(position, unit), unit.source
            source = self.sources.get(slot)
            if source is None and not (recorded and earlier.positional):
                source = current.get(slot)
            if source is None and (not text.strip() or self.document.adopt(language, unit)):
                continue
            count += 1
            is_theirs = text.strip() and (unit.pieces or text != source)
            existing = {language: Translation(text, reviewed=True)} if is_theirs else {}
            yield replace(unit, source=source or "", existing=existing)
        if earlier.positional and count != expected:
            raise SyncMTError(
                f"{self.path} has {'more' if count > expected else 'fewer'} lines or cues than its source, "
                f"so its edits cannot be placed; move it away, or leave {language} out"
            )

    def track(self, units: Iterable[Unit]) -> Iterator[tuple[str, Unit]]:
        """The units that are being written, with their identities."""
        for position, (identity, unit) in enumerate(identified(units, self.record)):
            if not self.document.bilingual:
                self.next_sources.put(self.slot(position, unit), unit.source)
            yield identity, unit

    @contextmanager
    def replacing(self) -> Iterator[TextIO]:
        with atomic_path(self.path) as draft:
            with draft.open("w", encoding=self.document.encoding, newline="") as file:
                yield file
            if fingerprint(self.path) != self.fingerprint:
                raise SyncMTError(f"{self.path} was edited during the run; run again to take in the edits")
            written = fingerprint(draft)
            pending = {"before": self.fingerprint, "after": written, "languages": list(self.merges)}
            self.pending.put(self.path.name, pending)
            self.record.commit()
        self.fingerprint = written
        self.settle()
