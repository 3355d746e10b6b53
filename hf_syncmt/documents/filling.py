"""Filling outputs: translate what they lack in shared batches, and only then write them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from hf_syncmt.documents.guidance import given_translations, memory_entries
from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.outputs import Group, Output, tidy, writing
from hf_syncmt.documents.requests import (
    Made,
    MissingTranslation,
    Setup,
    is_variety,
    translate_missing,
    windows,
)
from hf_syncmt.documents.summary import Summary
from hf_syncmt.languages import spelling_of
from hf_syncmt.memory import MemoryEntry
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Version, check_unchanged


class Filling:
    """One run. Making it decides what to translate, without loading the model or writing anything.

    Args:
        retranslate: Whether to redo all machine translations.
        summary: The one to add to.

    Attributes:
        unsaved: The outputs that need saving. Only they stay in memory.
    """

    def __init__(self, groups: Iterable[Group], setup: Setup, retranslate: bool, summary: Summary) -> None:
        self.setup, self.summary = setup, summary
        self._groups: list[tuple[Group, dict[str, Output]]] = []
        self._paths: list[tuple[Path, Path]] = []
        for group in groups:
            unsaved = {}
            for name, output, merges in group.open_targets():
                self._paths.append((output.path, output.source.path))
                for merge in merges:
                    self._plan(merge, retranslate)
                if output.is_saved():
                    self.summary.add(output)
                else:
                    unsaved[name] = output
            self._groups.append((group, unsaved))
        self.unsaved = [output for _, own in self._groups for output in own.values()]

    def _plan(self, merge: Merge, retranslate: bool) -> None:
        language, source = merge.language, merge.target.source_language
        keys = merge.plan(partial(self.setup.digest, merge.target, language), reuse=not retranslate)
        # A project's file for `en-GB` lists only the strings that differ from `en`.
        is_sparse = self.summary.is_project and is_variety(language, source)
        if not keys or (self.setup.model.writes(language) and not is_sparse):
            merge.wanted = keys
        elif not spelling_of(language, self.summary.skipped):
            self.summary.skipped.append(language)

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Summary:
        """Translate and write. `progress` gets the number of translations made so far, and their total."""
        with writing(group.pattern for group, unsaved in self._groups if unsaved):
            self.translate(progress)
            for output in self.unsaved:
                check_unchanged(output.path, output.stamp)
                check_unchanged(output.source.path, output.source.stamp)
            for output in self.unsaved:
                self.summary.add(output)
                if output.write(output.prepare(), output.versions()):
                    self.summary.changed[output.path] = output.missing
        for path, source in self._paths:
            tidy(path, source)
        return self.summary

    def translate(self, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
        """Make the missing translations, and put each window of them into the records."""
        if total := sum(output.missing for output in self.unsaved):
            progress(0, total)
            for window in windows(self._missing_strings(), self.setup.window, lambda gaps: gaps[0].unit):
                gaps = list(chain.from_iterable(window))
                self._finish(gaps, translate_missing(gaps, self.setup))
                progress(self.summary.translated, total)

    def _finish(self, gaps: list[MissingTranslation], translations: list[Made]) -> None:
        outputs = {output.target: output for output in self.unsaved}
        finished: dict[tuple[Output, str], list[Version]] = {}
        for gap, made in zip(gaps, translations, strict=True):
            output, settings = outputs[gap.document], self.setup.digest(gap.document, gap.language, gap.unit)
            version = output.merges[gap.language].finish(gap.key, made.translation, settings)
            finished.setdefault((output, gap.language), []).append(version)
            self.summary.translated += 1
            self.summary.from_memory += made.is_exact
        for (output, language), versions in finished.items():
            output.note(output.merges[language], versions)

    def _missing_strings(self) -> list[list[MissingTranslation]]:
        """The gaps of each string. The reviewed translations that are read on the way become the memory."""
        strings: list[list[MissingTranslation]] = []
        entries: list[MemoryEntry] = []
        for group, unsaved in self._groups:
            guides = self._guides(group, unsaved) if unsaved or self.setup.uses_memory else []
            strings += _gaps_in(group, unsaved.values(), guides)
            if self.setup.uses_memory:
                entries += chain.from_iterable(map(memory_entries, guides))
        self.setup.remember(entries)
        return strings

    def _guides(self, group: Group, unsaved: dict[str, Output]) -> list[Merge]:
        """The group's languages that the model can read, whether or not this run fills them."""
        writes, outputs = self.setup.model.writes, list(unsaved.values())
        for name, open_output in group.files.items():
            if name not in unsaved and (not name or writes(name)):
                with suppress(SyncMTError, OSError):  # This run does not write it, so may do without it.
                    outputs.append(open_output())
        return [merge for output in outputs for code, merge in output.merges.items() if writes(code)]


def _gaps_in(group: Group, outputs: Iterable[Output], guides: list[Merge]) -> list[list[MissingTranslation]]:
    """Each string that needs translating, in the source's order, with all the languages that lack it."""
    strings: dict[tuple[str, str], list[MissingTranslation]] = {}
    for output in outputs:
        for language, merge in output.merges.items():
            for key in merge.wanted or ():
                unit = merge.units[key]
                gaps = strings.setdefault((key, unit.source), [])
                given = gaps[0].given if gaps else given_translations(output, key, unit.source, guides)
                gaps.append(MissingTranslation(merge.target, key, unit, language, given))
    order = {key: at for at, key in enumerate(group.source.units)}
    return sorted(strings.values(), key=lambda gaps: order.get(gaps[0].key, len(order)))
