"""Reading the SQLite records of format 1, of which one served all the outputs of an input."""

import hashlib
import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import cycle
from pathlib import Path
from typing import Any

from hf_syncmt.documents.alignment import keyed_by_source
from hf_syncmt.formats.base import FORM_BREAK, Document, Unit
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Record, Version, is_sqlite

Sections = dict[str, dict[str, Any]]


def old_records(output: Path) -> list[Path]:
    """The records of format 1 that may speak of `output`. Their names have `xx` for the language."""
    candidates = [*output.parent.glob(".*xx*.syncmt"), Record.path_for(output)]
    return sorted(set(filter(is_sqlite, candidates)))


def migrated_versions(target: Document, units: Mapping[str, Unit]) -> dict[str, list[Version]]:
    """Each language's versions in the file `target`, whose source has `units`."""
    versions = {}
    for path in old_records(target.path):
        sections = _read(path)
        for name in list(sections):
            if match := re.fullmatch(rf"(?:written|finished) {re.escape(target.path.name)} (\S+)", name):
                try:
                    versions[match[1]] = list(_versions(sections, target, match[1], units))
                except (KeyError, TypeError, ValueError, AttributeError) as error:
                    raise _damaged(path, error) from error
    return versions


def remove_migrated(output: Path) -> None:
    """Delete the old records beside `output` whose outputs all have new ones."""
    for path in old_records(output):
        sections = (re.fullmatch(r"written (.+) \S+", name) for name in _read(path))
        names = {match[1] for match in sections if match}
        outputs = filter(Path.exists, map(output.with_name, names))
        if output.name in names and all(Record.path_for(each).exists() for each in outputs):
            path.unlink()


def _read(path: Path) -> Sections:
    sections: Sections = defaultdict(dict)
    try:
        with closing(sqlite3.connect(path)) as database:
            for section, key, value in database.execute("SELECT section, key, value FROM entries"):
                sections[section][key] = json.loads(value)
    except (sqlite3.Error, ValueError) as error:
        raise _damaged(path, error) from error
    return sections


def _damaged(path: Path, error: Exception) -> SyncMTError:
    return SyncMTError(f"The record {path} is damaged ({error}). Restore it from version control.")


def _versions(
    sections: Sections, target: Document, language: str, units: Mapping[str, Unit]
) -> Iterator[Version]:
    name = f"{target.path.name} {language}"
    written = _written_units(sections[f"sources {target.path.name}"], target, units)
    found = target.found(language)
    if target.positional:
        lines = zip(written, target.units(), strict=False)
        found = {key: found[line.key] for key, line in lines if line.key in found}
    for key, identity, source in _identities(written, units):
        entry, held = sections[f"written {name}"].get(identity, {}), found.get(key)
        if "machine" in entry:
            yield Version(key, source, entry["machine"], "machine", warnings=tuple(entry.get("warnings", ())))
            continue
        text, reviewed = entry.get("input", (None, None))
        if text is not None:
            yield Version(key, source, text, "input", draft=not reviewed)
        elif entry and held:
            yield Version(key, source, held.value, "human", draft=not held.reviewed)
        elif target.positional:
            yield Version(key, source, source, "machine")
    unwritten = sections[f"next {name}"] | sections[f"finished {name}"]
    for key, identity, source in _identities(units, units):
        if "machine" in (entry := unwritten.get(identity, {})):
            yield Version(key, source, entry["machine"], "machine", "pending")
    for entry in sections[f"shelf {name}"].values():
        key, source, translation = entry["key"], entry["source"], entry["translation"]
        if target.positional:
            key, _ = next(keyed_by_source([Unit("", source)], {}))
        elif not key or target.name == "po":
            key += source.partition(FORM_BREAK)[0]
        is_draft = not translation["reviewed"]
        yield Version(key, source, translation["value"], "human", "unplaced", draft=is_draft)


def _written_units(
    sources: Mapping[str, str], target: Document, units: Mapping[str, Unit]
) -> dict[str, Unit]:
    """The source's units as they were when `target` was last written."""
    if target.bilingual:
        return {} if target.is_new else {unit.key: unit for unit in target.units()}
    if target.positional:
        # A subtitle file's units were timings and texts in turn.
        names = cycle([""] if target.name == "txt" else ["timing", ""])
        lines = (Unit("", sources[slot], name=next(names)) for slot in sorted(sources, key=int))
        return dict(keyed_by_source(lines, {}))
    keys = {json.JSONDecoder().raw_decode(slot.removeprefix("key "))[0]: slot for slot in sources}
    return {
        key: Unit(key, sources[slot], name=units[key].name if key in units else re.sub(r"\.\d+\b", "", key))
        for key, slot in keys.items()
    }


def _identities(old: Mapping[str, Unit], units: Mapping[str, Unit]) -> Iterable[tuple[str, str, str]]:
    """Each unit's key, the digest under which format 1 knew it, and its source in today's notation."""
    seen: Counter[str] = Counter()
    for key, unit in old.items():
        digest = hashlib.blake2b(json.dumps((unit.name, unit.source)).encode(), digest_size=10).hexdigest()
        # A plural key of a JSON file now has all the source's forms as its source.
        is_form = key in units and unit.source in units[key].source.split(FORM_BREAK)
        yield key, f"{digest}{seen[digest] or ''}", units[key].source if is_form else unit.source
        seen[digest] += 1
