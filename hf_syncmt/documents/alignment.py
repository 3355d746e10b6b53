"""Pairing the lines of a translated text or subtitle file with their sources, which it does not name."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from itertools import chain, zip_longest

from xxhash import xxh3_64_intdigest

from hf_syncmt.documents.authorship import History
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import STATUSES

Lines = Mapping[str, Translation]
"""A file's lines that are not blank, under the keys of their sources."""


def keyed_by_source(units: Iterable[Unit], seen: MutableMapping[str, int]) -> Iterator[tuple[str, Unit]]:
    """The units with keys that, unlike their positions, stay the same when lines are added.

    `seen` counts the repeats of each source.
    """
    for unit in units:
        digest = str(xxh3_64_intdigest(unit.source.encode()))
        count = seen[digest] = seen.get(digest, 0) + 1
        yield f"{digest}-{count}", unit


def align(target: Document, language: str, units: Mapping[str, Unit], history: History) -> Lines:
    """The target's lines, under the keys of the sources that they translate.

    Raises:
        SyncMTError: It holds text that cannot be paired with certainty.
    """
    if target.is_new or not any(unit.source.strip() for unit in target.units()):
        return {}
    if (lines := _paired(target, history.last)) and _agrees(target, lines, history):
        return lines
    # A run that was killed, or a person, may have brought the file in line with the source already.
    if lines := _paired(target, units):
        has_anchor = any(_is_known(key, lines, history) for key in lines)
        is_confirmed = has_anchor or (not history.last and _has_same_timings(target, language, units, lines))
        if is_confirmed and _agrees(target, lines, history):
            return lines
    if (lines := _older_copy(target, history)) is not None:
        return lines
    fault = "has lost, gained or moved lines or cues"
    if not history.last:
        fault = "exists, and no record says which source each of its lines translates"
    raise SyncMTError(
        f"{target.path} {fault}, so its edits cannot be placed. Nothing was changed. "
        f"Move the file away to have it translated afresh, or leave {language} out."
    )


def _paired(target: Document, keys: Iterable[str]) -> Lines | None:
    """The lines under `keys`, in order. None if there are more or fewer."""
    lines = target.new_dict()
    for key, unit in zip_longest(keys, target.units()):
        if key is None or unit is None:
            return None
        if unit.source.strip():
            lines[key] = Translation(unit.source, reviewed=True, line=unit.line)
    return lines


def _is_known(key: str, lines: Lines, history: History) -> bool:
    line = lines.get(key)
    return line is not None and any(each.text == line.value for each in history.versions.get(key, ()))


def _agrees(target: Document, lines: Lines, history: History) -> bool:
    """Whether no line has come from another place.

    It is an edit, not a move, to copy a line that is still in its place, or to take back an unplaced one.
    """
    edits = target.new_dict((lines[key].value, None) for key in lines if not _is_known(key, lines, history))
    is_copy = target.new_dict()  # For each of those texts that the history has under some key.
    for key, versions in history.versions.items() if edits else ():
        for each in versions:
            if each.text in edits and not is_copy.get(each.text):
                is_copy[each.text] = each.status == "unplaced" or _is_known(key, lines, history)
    return all(is_copy.values())


def _has_same_timings(target: Document, language: str, units: Mapping[str, Unit], lines: Lines) -> bool:
    timings = [key for key, unit in units.items() if unit.source.strip() and not target.needs(unit, language)]
    return bool(timings) and all(key in lines and lines[key].value == units[key].source for key in timings)


def _older_copy(target: Document, history: History) -> Lines | None:
    """In an older copy or a killed run's, nothing is new, so each line's text tells its source."""
    likeliest = target.new_dict()  # For each text, the version whose status comes first.
    for each in chain.from_iterable(history.versions.values()):
        best = likeliest.get(each.text)
        if best is None or STATUSES.index(each.status) < STATUSES.index(best.status):
            likeliest[each.text] = each
    lines = target.new_dict(
        (key, Translation(each.text, reviewed=True)) for key, each in history.last.items() if each.text
    )
    is_older = False
    for text in (unit.source for unit in target.units() if unit.source.strip()):
        if not (version := likeliest.get(text)):
            return None
        is_older |= version.status != "current"
        if version.author == "human":
            lines[version.key] = Translation(text, reviewed=True)
    return lines if is_older else None
