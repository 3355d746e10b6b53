"""Pairing the lines of a translated text or subtitle file with their sources, which it does not name."""

from collections import Counter
from collections.abc import Iterable, Mapping

from xxhash import xxh3_64_intdigest

from hf_syncmt.documents.authorship import History
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import STATUSES


def keyed_by_source(units: Iterable[Unit]) -> dict[str, Unit]:
    """The units under keys that, unlike their positions, stay the same when lines are added."""
    seen: Counter[str] = Counter()
    keyed = {}
    for unit in units:
        seen[unit.source] += 1
        keyed[f"{xxh3_64_intdigest(unit.source.encode())}-{seen[unit.source]}"] = unit
    return keyed


def align(
    target: Document, language: str, units: Mapping[str, Unit], history: History
) -> dict[str, Translation]:
    """The target's lines, under the keys of the sources that they translate.

    Raises:
        SyncMTError: It holds text that cannot be paired with certainty.
    """
    if target.is_new or not (found := target.found(language)):
        return {}
    lines = [found.get(unit.key) for unit in target.units()]
    if history.last or any(history.with_text(line.value) for line in found.values()):
        # A run that was killed, or a person, may have brought the file in line with the source already.
        layouts = [list(history.last), *[list(units)] * _has_anchor(list(units), lines, history)]
        fault = "has lost or gained lines or cues"
    else:
        layouts = [list(units)] * _has_same_timings(target, language, list(units.values()), lines)
        fault = "exists, and no record says which source each of its lines translates"
    for layout in layouts:
        if len(layout) == len(lines) and _agrees(layout, lines, history):
            return {key: line for key, line in zip(layout, lines, strict=True) if line}
    known = [history.with_text(line.value) for line in found.values()]
    if all(known) and any(all(each.status != "current" for each in versions) for versions in known):
        # It is an older copy, or a killed run's. Nothing in it is new, so each line's text tells its source.
        likeliest = (min(versions, key=lambda each: STATUSES.index(each.status)) for versions in known)
        held = history.last | {each.key: each for each in likeliest if each.author == "human"}
        return {key: Translation(each.text, reviewed=True) for key, each in held.items() if each.text}
    raise SyncMTError(
        f"{target.path} {fault}, so its edits cannot be placed. Nothing was changed. "
        f"Move the file away to have it translated afresh, or leave {language} out."
    )


def _is_known(key: str, line: Translation | None, history: History) -> bool:
    return line is not None and any(each.text == line.value for each in history.versions.get(key, ()))


def _has_anchor(layout: list[str], lines: list[Translation | None], history: History) -> bool:
    return any(_is_known(key, line, history) for key, line in zip(layout, lines, strict=False))


def _agrees(layout: list[str], lines: list[Translation | None], history: History) -> bool:
    """Whether no line has come from another place.

    It is an edit, not a move, to copy a line that is still in its place, or to take back an unplaced one.
    """
    placed = {key for key, line in zip(layout, lines, strict=True) if _is_known(key, line, history)}
    for key, line in zip(layout, lines, strict=True):
        origins = history.with_text(line.value) if line and key not in placed else []
        if origins and not any(each.key in placed or each.status == "unplaced" for each in origins):
            return False
    return True


def _has_same_timings(
    target: Document, language: str, units: list[Unit], lines: list[Translation | None]
) -> bool:
    copied = [
        line is not None and line.value == unit.source
        for unit, line in zip(units, lines, strict=False)
        if unit.source.strip() and not target.needs(unit, language)
    ]
    return bool(copied) and all(copied)
