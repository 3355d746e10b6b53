"""Who wrote what in one language of one output, and so which translation each unit gets next."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from hf_syncmt.documents.record import Record
from hf_syncmt.formats.base import Translation, Unit


class Merge:
    """Every section is keyed by a unit's identity, which changes whenever its source does."""

    def __init__(self, record: Record, output: str, language: str) -> None:
        self.language = language
        name = f"{output} {language}"
        # What the output was last written with: the machine's text, or the translation in the input.
        self.written = record.section(f"written {name}")
        # The same for the output that is being written.
        self.next = record.section(f"next {name}")
        # The machine's work that no output holds yet. An interrupted job starts again from here.
        self.finished = record.section(f"finished {name}")
        # People's translations: those that lost their source earlier, and those in the output now.
        self.unplaced = record.section(f"shelf {name}")
        self.found = record.scratch(f"found {name}")

    def observe(self, identity: str, unit: Unit, found: Translation | None, marks_review: bool) -> None:
        """Note what the output holds for a unit. Anything but the machine's untouched text is a person's."""
        self.unplaced.discard(identity)
        if found is None:
            return
        before = self.written.get(identity) or {}
        if found.value == before.get("machine") and not (marks_review and found.reviewed):
            return
        person: dict[str, Any] = {"key": unit.key, "source": unit.source, "translation": asdict(found)}
        person["copied"] = before.get("input") == [found.value, found.reviewed]
        if before:
            person["input"] = before.get("input", [None])[0]
        self.found.put(identity, person)

    def choose(self, identity: str, unit: Unit, settings: str | None) -> Translation | None:
        """A person's translation, or else the machine's if it was made with `settings` (None for any)."""
        supplied = unit.translation(self.language)
        person = self.found.get(identity) or self.unplaced.get(identity)
        if person and not (supplied and supersedes(supplied, person)):
            return Translation(**person["translation"])
        if supplied:
            return supplied
        for entry in (self.finished.get(identity), self.written.get(identity)):
            if entry and "machine" in entry and settings in (None, entry["settings"]):
                return Translation(entry["machine"], by_machine=True, warnings=entry.get("warnings", []))
        return None

    def finish(self, identity: str, translation: Translation, settings: str) -> None:
        self.finished.put(identity, machine_entry(translation, settings))

    def write(self, identity: str, unit: Unit, translation: Translation, settings: str | None) -> None:
        """Note what goes into the next output."""
        if translation.by_machine:
            settings = settings or (self.finished.get(identity) or self.written.get(identity))["settings"]
            self.next.put(identity, machine_entry(translation, settings))
            return
        supplied = unit.translation(self.language)
        self.next.put(identity, {"input": [supplied.value, supplied.reviewed] if supplied else [None, None]})
        person = self.found.get(identity)
        if person and person["translation"]["value"] == translation.value:
            self.found.discard(identity)

    def set_aside(self) -> Iterator[dict[str, Any]]:
        """Once the next output is complete: set aside people's translations that it has no place for."""
        for identity, person in self.found.items():
            if not person["copied"]:
                self.unplaced.put(identity, person)
                text = person["translation"]["value"]
                yield {
                    "language": self.language,
                    "key": person["key"],
                    "source": person["source"],
                    "text": text,
                }

    def advance(self) -> None:
        """The next output has replaced the last."""
        self.written.replace_with(self.next)
        self.finished.clear()


def machine_entry(translation: Translation, settings: str) -> dict[str, Any]:
    warnings = {"warnings": translation.warnings} if translation.warnings else {}
    return {"machine": translation.value, "settings": settings, **warnings}


def supersedes(supplied: Translation, person: dict[str, Any]) -> bool:
    """Whether the input's translation is newer than the one that the output holds."""
    changed = supplied.value != person.get("input", supplied.value)
    return person["copied"] or (supplied.reviewed and changed)
