"""Choosing the translation that each string gets in one language, so that no one's work is lost."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from hf_syncmt.documents.authorship import Attribution, History, identity
from hf_syncmt.formats.base import FORM_BREAK, Document, Translation, Unit
from hf_syncmt.record import Version

STALE_WARNING = "source changed: a person translated an earlier source, so this needs review"
LIST_ITEM = re.compile(r"\W\d+\W*$|^\d+$")
MIN_SIMILARITY = 60  # Of a source to its earlier wording, in percent. msgmerge has the same threshold.


class Merge:
    """One language of one translated file.

    Args:
        target: The translated file.
        units: The source's units, by key.
        found: The translations that `target` holds, by key.
        supplied: Those that the input holds, if it is another file.
        approves: Whether the user accepts a unit's translation as it stands.

    Attributes:
        held: What the file holds now.
        chosen: What it is to hold. Human translations are chosen at once, the rest by `plan` and `finish`.
        displaced: The human translations whose source has changed or gone.
        moved: The human translations that have found their source under another key, or found it again.
        wanted: The keys that this run translates. It is None if the language is not one of its targets.
    """

    def __init__(
        self,
        target: Document,
        language: str,
        units: Mapping[str, Unit],
        found: Mapping[str, Translation],
        history: History,
        supplied: Mapping[str, Translation],
        approves: Callable[[Unit, str], bool] | None = None,
    ) -> None:
        self.target, self.language, self.units, self.found = target, language, units, found
        self.history, self.supplied = history, supplied
        self.held = Attribution(target, units, found, history).versions()
        for key, version in self.held.items():
            if approves and key in units and approves(units[key], language):
                self.held[key] = Version(key, units[key].source, version.text, "human", "pending")
        self.displaced = {
            key: version
            for key, version in (history.last | self.held).items()
            if version.author == "human" and not self.fits(version)
        }
        self.chosen: dict[str, Version] = {}
        self.moved: set[Version] = set()
        self.wanted: list[str] | None = None
        for key, unit in units.items():
            if choice := self._human_choice(key, unit):
                self.chosen[key] = choice
        self._needs_review = self._follow_changed_sources()

    def fits(self, version: Version) -> bool:
        """Whether it translates the source that its key has now."""
        unit = self.units.get(version.key)
        return unit is not None and unit.source == version.source

    def _human_choice(self, key: str, unit: Unit) -> Version | None:
        held, last, supplied = self.held.get(key), self.history.last.get(key), self.supplied.get(key)
        own = held if held and held.author != "machine" and held.source == unit.source else None
        is_new = last is None or last.source != unit.source
        if own is None and is_new and (home := self.unplaced.get(identity(key, unit.source))):
            self.moved.add(home)
            own = home._replace(key=key, status="pending")
        if supplied is None:
            return own
        copy = Version(key, unit.source, supplied.value, "input", "pending", draft=not supplied.reviewed)
        if own is None or own.author == "input":
            return copy
        earlier = [each.text for each in self.history.versions.get(key, ()) if each.author == "input"]
        is_newer = last is not None and supplied.reviewed and supplied.value not in [own.text, *earlier]
        return copy if is_newer else own

    @cached_property
    def unplaced(self) -> dict[tuple[str, str], Version]:
        """The human translations that go back into the file if their source turns up."""
        unplaced = [v for own in self.history.versions.values() for v in own if v.status == "unplaced"]
        return {identity(each.key, each.source): each for each in [*unplaced, *self.displaced.values()]}

    def _follow_changed_sources(self) -> set[str]:
        """The keys whose machine translation takes the place of a person's, for a source that has changed."""
        stale = {key: each for key, each in self.history.last.items() if each.stale}
        former = [each for each in (stale | self.displaced).values() if each not in self.moved]
        keys = {each.key for each in former}
        # Where the key is made of the source, as in gettext, only likeness says which string has changed.
        gone = [each for each in former if each.key not in self.units and self._is_keyed_by_source(each)]
        if not gone:
            return keys
        from rapidfuzz.fuzz import ratio  # Few runs need it, and it takes 30 ms to import.
        from rapidfuzz.process import extractOne

        new = {key: unit.source for key, unit in self.units.items() if key not in self.history.last}
        for version in gone:
            if match := extractOne(version.source, new, scorer=ratio, score_cutoff=MIN_SIMILARITY):
                source, _, key = match
                keys.add(key)
                if key not in self.chosen and self._was_edited_for(key, version):
                    self.moved.add(version)
                    self.chosen[key] = version._replace(key=key, source=source, stale=True)
        return keys

    def _was_edited_for(self, key: str, version: Version) -> bool:
        """Whether a translation under an old key is new, or a killed run was moving it to `key`."""
        known = self.history.with_text(version.text)
        is_moving = any(each.key == key and each.status == "pending" for each in known)
        return not self.target.marks_review and (is_moving or not known)

    def _is_keyed_by_source(self, version: Version) -> bool:
        return self.target.positional or version.source.partition(FORM_BREAK)[0] in version.key

    def plan(self, settings: Callable[[Unit], str] | None = None, reuse: bool = True) -> list[str]:
        """Choose the machine translations that are still good.

        Args:
            settings: Gives the digest that a unit's translation must have been made with. None accepts any.
            reuse: False redoes them all.

        Returns:
            The keys that need translating.
        """
        wanted = []
        for key, unit in self.units.items():
            if key in self.chosen:
                continue
            for version in self._machine_versions(key, unit) if reuse else ():
                digest = settings(unit) if settings else version.settings
                if version.settings in (digest, ""):  # A migrated record does not know them.
                    self._choose_machine(key, version, digest)
                    break
            else:
                if self.target.needs(unit, self.language):
                    wanted.append(key)
                elif self.target.positional:
                    self.chosen[key] = Version(key, unit.source, unit.source, "machine")
        return wanted

    def _machine_versions(self, key: str, unit: Unit) -> Iterator[Version]:
        own = [*self.history.versions.get(key, ()), *filter(None, [self.held.get(key)])]
        yield from (each for each in reversed(own) if each.author == "machine" and each.source == unit.source)
        if moved := self._moved_machine_versions.get(identity(key, unit.source)):
            yield moved

    @cached_property
    def _moved_machine_versions(self) -> dict[tuple[str, str], Version]:
        versions = (each for each in self.history.last.values() if not self.fits(each))
        return {identity(each.key, each.source): each for each in versions if each.author == "machine"}

    def _choose_machine(self, key: str, version: Version, settings: str) -> None:
        stale = version.stale or key in self._needs_review
        if (version.key, version.settings, version.stale) != (key, settings, stale):  # Copying is slow.
            version = version._replace(key=key, settings=settings, stale=stale)
        self.chosen[key] = version

    def finish(self, key: str, made: Translation, settings: str) -> Version:
        """Choose a new translation, which is a human's if it is an approved one from the memory."""
        source = self.units[key].source
        if made.by_machine:
            version = Version(key, source, made.value, "machine", "pending", warnings=tuple(made.warnings))
            self._choose_machine(key, version, settings)
        else:
            self.chosen[key] = Version(key, source, made.value, "human", "pending")
        return self.chosen[key]

    @cached_property
    def outcome(self) -> dict[str, Version]:
        """What the file will hold once all is chosen: that, and human translations of keys that have gone."""
        left = {key: each for key, each in self.held.items() if key not in self.chosen and self._stays(each)}
        return {key: self.chosen[key] for key in self.units if key in self.chosen} | left

    def _stays(self, version: Version) -> bool:
        is_named = not (self.target.bilingual or self.target.positional or LIST_ITEM.search(version.key))
        return version.author == "human" and is_named

    def changes(self) -> dict[str, Translation | None]:
        """What to write, by key, for the file to hold `outcome`."""
        if self.target.positional:  # It is rebuilt from the source.
            return {self.units[key].key: Translation(each.text) for key, each in self.outcome.items()}
        changes: dict[str, Translation | None] = {key: None for key in self.held if key not in self.outcome}
        for key, version in self.outcome.items():
            if self._is_written(version):
                continue
            if version.author == "input":
                changes[key] = self.supplied.get(key) or Translation(version.text, reviewed=version.reviewed)
            elif version.text:
                by_machine, warnings = version.author == "machine", warnings_of(version)
                changes[key] = Translation(version.text, by_machine, version.reviewed, warnings=warnings)
            elif key in self.held:
                changes[key] = None
        return changes

    def _is_written(self, version: Version) -> bool:
        """Whether the file holds it already, with the right review mark and comments."""
        held = self.held.get(version.key)
        if held is None or held.text != version.text:
            return False
        if self.target.marks_review and self.found[version.key].reviewed != version.reviewed:
            return False
        is_by_person = held.author == version.author and version.author != "machine"
        return is_by_person or warnings_of(held) == warnings_of(version)

    def removed(self) -> list[Version]:
        """The human translations that `outcome` leaves out, or that an older copy of the file has undone."""
        undone = {
            key: last
            for key, held in self.held.items()
            if held.author == "machine" and (last := self.history.last.get(key)) and last.author == "human"
        }
        kept = {(key, each.source, each.text) for key, each in self.outcome.items()}
        return [
            version
            for key, version in (self.held | undone).items()
            if version.author == "human"
            and version not in self.moved
            and (key, version.source, version.text) not in kept
        ]


def warnings_of(version: Version) -> list[str]:
    """What a reviewer is told about a translation."""
    return [*version.warnings, STALE_WARNING] if version.stale else list(version.warnings)
