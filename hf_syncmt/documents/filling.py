"""Filling outputs: translate what they lack in shared batches, and only then write them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hf_syncmt.documents.merging import STALE_WARNING, Merge
from hf_syncmt.documents.outputs import Output, check_unchanged
from hf_syncmt.documents.requests import (
    Given,
    Notice,
    Setup,
    Task,
    given_pieces,
    is_variety,
    translate_tasks,
    windows,
)
from hf_syncmt.formats.base import FORM_BREAK, Unit
from hf_syncmt.languages import spelling_of
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Version

LONGEST_QUOTE = 100


@dataclass
class Summary:
    """What a run did. The counts are of translations: one for each string in each language.

    Attributes:
        outputs: The file of each language that `translate_file` was asked for.
        translated: New translations.
        from_memory: How many of those are exact matches from the translation memory.
        reused: Machine translations from an earlier run.
        kept: Human translations.
        changed: The files that were written, each with its number of new translations.
        skipped: The languages that lack translations, but that the model does not write.
    """

    outputs: dict[str, Path] = field(default_factory=dict)
    translated: int = 0
    from_memory: int = 0
    reused: int = 0
    kept: int = 0
    warnings: list[Notice] = field(default_factory=list)
    changed: dict[Path, int] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


class Group(NamedTuple):
    """The outputs that translate the same strings into `targets`.

    `others` gives a way to open the file of each other language. Those only guide, so they are read only if
    something needs translating.
    """

    outputs: list[Output]
    targets: list[str]
    others: Mapping[str, Callable[[], Output]]

    def filled_outputs(self) -> dict[Output, list[Merge]]:
        """The outputs that hold a target language, each with its merges for those."""
        merges = {
            output: [merge for code, merge in output.merges.items() if spelling_of(code, self.targets)]
            for output in self.outputs
        }
        return {output: own for output, own in merges.items() if own}


class Gap(NamedTuple):
    """A string that one language of one output lacks."""

    output: Output
    key: str
    task: Task


class Filling:
    """One run. Making it decides what to translate, without loading the model or writing anything.

    Args:
        retranslate: Whether to redo all machine translations.

    Attributes:
        wanted: The keys to translate, for each language of each output that is filled.
    """

    def __init__(self, groups: Sequence[Group], setup: Setup, retranslate: bool = False) -> None:
        self.groups, self.setup, self.summary = groups, setup, Summary()
        self.wanted: dict[Merge, list[str]] = {}
        self.outputs = {output: own for group in groups for output, own in group.filled_outputs().items()}
        for merge in chain.from_iterable(self.outputs.values()):
            language = merge.language
            keys = merge.plan(partial(setup.digest, merge.target, language), reuse=not retranslate)
            if not keys or (
                setup.model.writes(language) and not is_variety(language, merge.target.source_language)
            ):
                self.wanted[merge] = keys
            elif not spelling_of(language, self.summary.skipped):
                self.summary.skipped.append(language)

    def run(
        self, progress: Callable[[int, int], None] = lambda done, total: None, is_project: bool = False
    ) -> Summary:
        """Translate and write.

        Args:
            progress: Called with the number of translations made so far, and their total.
            is_project: Report only the warnings of new translations, and under their keys, not their lines.
        """
        guides: list[list[Merge]] = []
        if total := sum(map(len, self.wanted.values())):
            progress(0, total)
            guides = [list(self._guides(group)) for group in self.groups]
            self.setup.remember(entry for merge in chain(*guides) for entry in merge.memory_entries())
        gaps_by_string = chain.from_iterable(map(self._gaps, self.groups, guides))
        for window in windows(gaps_by_string, self.setup.window):
            gaps = [gap for _, own in window for gap in own]
            finished: dict[tuple[Output, str], list[Version]] = {}
            for gap, made in zip(gaps, translate_tasks([gap.task for gap in gaps], self.setup), strict=True):
                document, unit, language, _ = gap.task
                settings = self.setup.digest(document, language, unit)
                version = gap.output.merges[language].finish(gap.key, made.translation, settings)
                finished.setdefault((gap.output, language), []).append(version)
                self.summary.from_memory += made.is_exact
            for (output, language), versions in finished.items():
                output.note(language, versions)
            self.summary.translated += len(gaps)
            progress(self.summary.translated, total)
        for output in self.outputs:
            check_unchanged(output.path, output.stamp)
            check_unchanged(output.source.path, output.source.stamp)
        for output in self.outputs:
            self._save(output, is_project)
        return self.summary

    def _guides(self, group: Group) -> Iterator[Merge]:
        """The group's languages that the model can read, whether or not this run fills them."""
        writes = self.setup.model.writes
        outputs = list(group.outputs)
        for language, open_output in group.others.items():
            with suppress(SyncMTError, OSError):  # This run does not write that file, so may do without it.
                outputs += [open_output()] if writes(language) else []
        return (merge for output in outputs for code, merge in output.merges.items() if writes(code))

    def _gaps(self, group: Group, guides: list[Merge]) -> Iterator[tuple[Unit, list[Gap]]]:
        """Each string that needs translating, in the source's order, with all the languages that lack it."""
        lacking: dict[tuple[str, str], list[tuple[Output, Merge]]] = {}
        for output in group.outputs:
            for merge in output.merges.values():
                for key in self.wanted.get(merge, ()):
                    lacking.setdefault((key, merge.units[key].source), []).append((output, merge))
        order = {key: at for at, key in enumerate(group.outputs[0].source.units)} if lacking else {}
        for key, source in sorted(lacking, key=lambda each: order.get(each[0], len(order))):
            given = _given(key, source, guides, group.outputs[0])
            gaps = [
                Gap(output, key, Task(merge.target, merge.units[key], merge.language, given))
                for output, merge in lacking[key, source]
            ]
            yield gaps[0].task.unit, gaps

    def _save(self, output: Output, is_project: bool) -> None:
        outcomes = {}
        for language, merge in output.merges.items():
            # A table that is a copy of its input follows that in all its languages.
            if merge in self.wanted or (output.target.multilingual and not output.in_place):
                if merge not in self.wanted:
                    merge.plan()
                outcomes[language] = outcome = merge.outcome()
                self._report(output, merge, outcome, is_project)
        if output.save(outcomes):
            self.summary.changed[output.path] = sum(
                len(self.wanted.get(each, ())) for each in output.merges.values()
            )

    def _report(self, output: Output, merge: Merge, outcome: dict[str, Version], is_project: bool) -> None:
        summary, made = self.summary, set(self.wanted.get(merge, ()))
        for key, version in merge.chosen.items() if merge in self.wanted else ():
            unit = merge.units[key]
            if key not in made and (not merge.target.positional or merge.target.needs(unit, merge.language)):
                summary.reused += version.author == "machine"
                summary.kept += version.author != "machine"
            # The file shows a draft itself, and a machine translation for a changed source is reported below.
            is_unmarked = version.stale and version.author == "human" and not version.draft
            if (version.warnings or is_unmarked) and (not is_project or version.status == "pending"):
                place = (
                    f"{output.path}, {quoted(key)}" if is_project else f"{output.source.path}, {unit.place}"
                )
                messages = version.warnings or [STALE_WARNING]
                summary.warnings += [Notice(place, merge.language, message) for message in messages]
        kept_in = (output.unplaced_path or output.record.path).name
        for version in merge.removed(outcome):
            message = (
                f"The human translation of {quoted(version.source)} is no longer "
                f"in the file. It is kept in {kept_in}."
            )
            summary.warnings.append(Notice(str(output.path), merge.language, message))


def quoted(text: str) -> str:
    """A key or a source as a message shows it: on one line, and without its context mark or plural."""
    text = text.partition(FORM_BREAK)[0].replace("\x04", "|")
    return json.dumps(text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…", ensure_ascii=False)


def _given(key: str, source: str, merges: list[Merge], first: Output) -> Given:
    """The reviewed translations of a string, in all the files of its group."""
    unit = first.source.units.get(key)
    given = given_pieces(first.source.document, unit) if unit and not first.in_place else {}
    for merge in merges:
        version = merge.chosen.get(key)
        if version and version.source == source:
            for piece, text in merge.guidance(version).items():
                others = given.get(piece, {})
                given[piece] = others | {spelling_of(merge.language, others) or merge.language: text}
    return given
