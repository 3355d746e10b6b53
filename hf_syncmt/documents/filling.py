"""Filling outputs: translate what they lack in shared batches, and only then write them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from hf_syncmt.documents.guidance import given_translations, memory_entries
from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.outputs import Group, Outcomes, Output, check_unchanged, tidy
from hf_syncmt.documents.requests import (
    MissingTranslation,
    Setup,
    is_variety,
    translate_missing,
    windows,
)
from hf_syncmt.documents.summary import Summary
from hf_syncmt.formats.base import Unit
from hf_syncmt.languages import spelling_of
from hf_syncmt.memory import MemoryEntry
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Version

Work = list[tuple[Output, str, MissingTranslation]]
"""The gaps of one string, each with its output and its key there."""


class Filling:
    """One run. Making it decides what to translate, without loading the model or writing anything.

    Args:
        retranslate: Whether to redo all machine translations.
        is_project: As for `Summary.add_chosen`.

    Attributes:
        wanted: The keys to translate, for each target language of each output that needs saving.
    """

    def __init__(
        self, groups: Iterable[Group], setup: Setup, retranslate: bool = False, is_project: bool = False
    ) -> None:
        self.setup, self.is_project, self.summary = setup, is_project, Summary()
        self.wanted: dict[Merge, list[str]] = {}
        # Only the outputs that need saving stay in memory.
        self._unsaved: list[tuple[Group, dict[str, Output]]] = []
        self._saved: list[tuple[Path, Path]] = []
        for group in groups:
            self._unsaved.append((group, unsaved := {}))
            for name, output, merges in group.open_targets():
                for merge in merges:
                    self._plan(merge, retranslate)
                if any(map(self.wanted.get, merges)) or not output.is_saved(
                    outcomes := self._outcomes(output)
                ):
                    unsaved[name] = output
                    continue
                self._report(output, outcomes)
                self._saved.append((output.path, output.source.path))
                for merge in merges:
                    self.wanted.pop(merge, None)

    def _plan(self, merge: Merge, retranslate: bool) -> None:
        language, source = merge.language, merge.target.source_language
        keys = merge.plan(partial(self.setup.digest, merge.target, language), reuse=not retranslate)
        if not keys or (self.setup.model.writes(language) and not is_variety(language, source)):
            self.wanted[merge] = keys
        elif not spelling_of(language, self.summary.skipped):
            self.summary.skipped.append(language)

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Summary:
        """Translate and write. `progress` gets the number of translations made so far, and their total."""
        work: list[tuple[Unit, Work]] = []
        if total := sum(map(len, self.wanted.values())):
            progress(0, total)
            entries: list[MemoryEntry] = []
            for group, unsaved in self._unsaved:
                guides = self._guides(group, unsaved) if unsaved or self.setup.uses_memory else []
                entries += (
                    entry for merge in guides if self.setup.uses_memory for entry in memory_entries(merge)
                )
                work += self._work(group, unsaved.values(), guides)
            self.setup.remember(entries)
        for window in windows(work, self.setup.window):
            gaps = list(chain.from_iterable(own for _, own in window))
            finished: dict[tuple[Output, str], list[Version]] = {}
            translations = translate_missing([gap for _, _, gap in gaps], self.setup)
            for (output, key, gap), made in zip(gaps, translations, strict=True):
                settings = self.setup.digest(gap.document, gap.language, gap.unit)
                version = output.merges[gap.language].finish(key, made.translation, settings)
                finished.setdefault((output, gap.language), []).append(version)
                self.summary.from_memory += made.is_exact
            for (output, language), versions in finished.items():
                output.note(language, versions)
            self.summary.translated += len(gaps)
            progress(self.summary.translated, total)
        self._save([output for _, unsaved in self._unsaved for output in unsaved.values()])
        return self.summary

    def _guides(self, group: Group, unsaved: dict[str, Output]) -> list[Merge]:
        """The group's languages that the model can read, whether or not this run fills them."""
        writes, outputs = self.setup.model.writes, list(unsaved.values())
        for name, open_output in group.files.items():
            if name not in unsaved and (not name or writes(name)):
                with suppress(SyncMTError, OSError):  # This run does not write it, so may do without it.
                    outputs.append(open_output())
        return [merge for output in outputs for code, merge in output.merges.items() if writes(code)]

    def _work(
        self, group: Group, outputs: Iterable[Output], guides: list[Merge]
    ) -> Iterator[tuple[Unit, Work]]:
        """Each string that needs translating, in the source's order, with all the languages that lack it."""
        lacking: dict[tuple[str, str], list[tuple[Output, Merge]]] = {}
        for output in outputs:
            for merge in output.merges.values():
                for key in self.wanted.get(merge, ()):
                    lacking.setdefault((key, merge.units[key].source), []).append((output, merge))
        order = {key: at for at, key in enumerate(group.source.units)} if lacking else {}
        for key, source in sorted(lacking, key=lambda each: order.get(each[0], len(order))):
            given = given_translations(lacking[key, source][0][0], key, source, guides)
            gaps = [
                (output, key, MissingTranslation(merge.target, merge.units[key], merge.language, given))
                for output, merge in lacking[key, source]
            ]
            yield gaps[0][2].unit, gaps

    def _outcomes(self, output: Output) -> Outcomes:
        """What the output is to hold in the languages that this run may change."""
        # A table that is a copy of its input follows that in all its languages.
        is_copy = output.target.multilingual and not output.in_place
        for merge in output.merges.values():
            if is_copy and merge not in self.wanted:
                merge.plan()
        return {
            code: merge.outcome() for code, merge in output.merges.items() if is_copy or merge in self.wanted
        }

    def _report(self, output: Output, outcomes: Outcomes) -> None:
        for language, outcome in outcomes.items():
            if (merge := output.merges[language]) in self.wanted:
                self.summary.add_chosen(output, merge, set(self.wanted[merge]), self.is_project)
            self.summary.add_removed(output, merge, outcome)

    def _save(self, outputs: list[Output]) -> None:
        for output in outputs:
            check_unchanged(output.path, output.stamp)
            check_unchanged(output.source.path, output.source.stamp)
        for output in outputs:
            self._report(output, outcomes := self._outcomes(output))
            if output.save(outcomes):
                made = (self.wanted.get(merge, ()) for merge in output.merges.values())
                self.summary.changed[output.path] = sum(map(len, made))
        for path, source in [*self._saved, *((output.path, output.source.path) for output in outputs)]:
            tidy(path, source)
