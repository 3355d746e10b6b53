"""Telling who wrote each translation that a file holds, and for which source."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from hf_syncmt.formats.base import FORM_BREAK, Document, Translation, Unit
from hf_syncmt.record import Version

NUMBERS = re.compile(r" \(\d+\)|\d+")


def identity(key: str, source: str) -> tuple[str, str]:
    """What a string keeps when it moves within a list, or when ids are numbered afresh."""
    return NUMBERS.sub("", key), source


class History:
    """The record's versions in one language.

    Attributes:
        versions: Those of each key, oldest first.
        last: What the file held under each key when the last run ended.
        elsewhere: If this is a part of a history, versions from the rest that `with_text` is to find too.
    """

    def __init__(self, versions: Iterable[Version], new_dict: Callable[[], Any] = dict) -> None:
        self.versions: dict[str, list[Version]] = new_dict()
        self.last: dict[str, Version] = new_dict()
        self.elsewhere: list[Version] = []
        for version in versions:
            self.add(version)

    def add(self, version: Version) -> None:
        self.versions[version.key] = [*self.versions.get(version.key, ()), version]
        if version.status == "current":
            self.last[version.key] = version

    @cached_property
    def _by_form(self) -> dict[str, list[Version]]:
        index: dict[str, list[Version]] = {}
        for versions in [self.elsewhere, *self.versions.values()]:
            for version in versions:
                for form in set(version.text.split(FORM_BREAK)):
                    index.setdefault(form, []).append(version)
        return index

    def with_text(self, text: str) -> list[Version]:
        """The versions of any key that have this text, or all of its plural forms."""
        forms = text.split(FORM_BREAK)
        candidates = self._by_form.get(forms[0], [])
        return [
            each for each in candidates if each.text == text or set(forms) <= set(each.text.split(FORM_BREAK))
        ]


class Attribution:
    """Matches the texts in a file against its history. A text that the history lacks is a human's.

    Args:
        target: The file.
        units: The source's units, by key.
        found: The file's translations, by key.
    """

    def __init__(
        self, target: Document, units: Mapping[str, Unit], found: Mapping[str, Translation], history: History
    ) -> None:
        self.units, self.found, self.history, self.marks_review = units, found, history, target.marks_review

    def versions(self) -> dict[str, Version]:
        """A version for each translation, except under keys that the source has never had."""
        keys = (key for key in self.found if key in self.units or key in self.history.versions)
        return {key: self._version(key, self.found[key]) for key in keys}

    def _version(self, key: str, found: Translation) -> Version:
        last, unit = self.history.last.get(key), self.units.get(key)
        own = self.history.versions.get(key, [])
        source = unit.source if unit else found.source or (last or own[-1]).source
        is_as_marked = last and (not self.marks_review or last.reviewed == found.reviewed)
        if last and is_as_marked and (last.text, last.source) == (found.value, source):
            return last
        human = Version(key, source, found.value, "human", "pending", draft=not found.reviewed)
        same_text = [each for each in reversed(own) if each.text == found.value]
        known = max(same_text, key=lambda each: (each is last, each.source == source), default=None)
        if known is None or known.source != source:
            known = self._moved_here(human) or known or self._copied_here(human)
        if known is None:
            return self._new_text(human, found, last)
        approved = self.marks_review and found.reviewed
        if known.author == "machine" and approved:
            return human._replace(source=known.source or found.source or source)
        if known.author == "machine" or (known.author == "input" and known.draft == human.draft):
            return known._replace(key=key)
        if known.source == source:
            return human._replace(stale=known.stale and not approved)
        was_replaced = last is not None and last.source == source and found.source in (None, source)
        if known.key == key and not was_replaced:
            return known
        # Someone has put an old translation under the new source: on purpose, or from an old copy.
        return human._replace(stale=not approved)

    def _moved_here(self, human: Version) -> Version | None:
        """The version that the same string had at another place in its list."""
        own = identity(human.key, human.source)
        for other in reversed(self.history.with_text(human.text)):
            if other.text == human.text and identity(other.key, other.source) == own:
                return other
        return None

    def _copied_here(self, human: Version) -> Version | None:
        """The version of another string, if a tool or an older copy of the file has put its text here."""
        others, is_new = self.history.with_text(human.text), human.key not in self.history.last
        if human.draft and any(is_new or other.author == "machine" for other in others):
            return Version(human.key, "", human.text, "machine", "pending")  # It is a guess by msgmerge.
        if self.marks_review:
            return None
        for other in others:
            was_renamed = is_new and other.status == "current" and other.key not in self.found
            is_near = other.key not in self.units or NUMBERS.sub("", other.key) == NUMBERS.sub("", human.key)
            is_retired = other.author == "human" and other.status in ("unplaced", "earlier")
            if was_renamed or (is_near and is_retired):
                return other
        return None

    def _new_text(self, human: Version, found: Translation, last: Version | None) -> Version:
        """The version for a text that no run has seen."""
        if last and last.source != human.source:
            if self._has_shifted(last, human):
                return human._replace(source=last.source)
            if not self.marks_review:  # Nothing says whether the text or the source changed first.
                return human._replace(stale=True)
        if found.source in (None, human.source):
            # A draft that replaces none of ours is most often what a merging tool has left for review.
            return human._replace(stale=human.draft and (last is None or last.stale))
        if last or human.draft:  # Its author may have seen only the old source, which the file still shows.
            return human._replace(stale=True)
        return human._replace(source=found.source or "")

    def _has_shifted(self, last: Version, human: Version) -> bool:
        """Whether items have moved out of or into this place in the source's list, but not in the file's."""
        if went_to := self._keys.get(identity(last.key, last.source)):
            return went_to not in self.found or self.found[went_to].value != last.text
        return self._left_behind.get(identity(human.key, human.source)) in self.found

    @cached_property
    def _keys(self) -> dict[tuple[str, str], str]:
        return {identity(key, unit.source): key for key, unit in self.units.items()}

    @cached_property
    def _left_behind(self) -> dict[tuple[str, str], str]:
        """The keys that sources had before they moved."""
        before = {key: identity(key, each.source) for key, each in self.history.last.items()}
        return {own: key for key, own in before.items() if self._keys.get(own) != key}
