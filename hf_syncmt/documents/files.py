"""Translating a file into a folder, keeping all that people and earlier runs have done there."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from hf_syncmt.atomic import atomic_path
from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.models import LazyModel
from hf_syncmt.documents.opening import output_name
from hf_syncmt.documents.output import Output, fingerprint, identified, open_earlier
from hf_syncmt.documents.record import Record, open_record
from hf_syncmt.documents.requests import Notice, Setup, Task, given_pieces, translate_tasks, windows
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.formats.json_lines import json_line
from hf_syncmt.formats.registry import open_document
from hf_syncmt.languages import distinct_languages, spelling_of
from hf_syncmt.loading import load_translator
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.glossary import Entries
from hf_syncmt.translation.arguments import open_glossary


@dataclass
class Summary:
    """The counts are of translations: one for each unit in each language."""

    outputs: dict[str, Path] = field(default_factory=dict)
    translated: int = 0
    reused: int = 0
    """The machine's, from an earlier run."""
    kept: int = 0
    """People's."""
    warnings: list[Notice] = field(default_factory=list)


def translate_file(
    path: str | Path,
    output: str | Path,
    *,
    pipeline: Any = None,
    src_lang: str | None = None,
    tgt_lang: str | Sequence[str] | None = None,
    glossary: Entries | str | Path | None = None,
    input_format: str | None = None,
    retranslate: bool = False,
    **options: Any,
) -> Summary:
    """Translate the file at `path` into the folder `output`: a file for each language, or one filled table.

    `pipeline` is a "sync-translation" pipeline, by default the starter's. `options` go to it as they are.
    """
    document = open_document(Path(path), input_format)
    model = (
        LazyModel.loaded(pipeline.translator, options)
        if pipeline
        else LazyModel(None, load_translator, options)
    )
    document.source_language = src_lang or document.source_language or model.default_source
    setup = Setup(model, open_glossary(glossary, document.source_language))
    targets = setup.targets(document, [tgt_lang] if isinstance(tgt_lang, str) else tgt_lang)
    return FileRun(document, targets, setup, Path(output), retranslate).run()


class FileRun:
    """Check the input, read the earlier outputs, translate what is missing, and only then write."""

    def __init__(
        self,
        document: Document,
        targets: list[str],
        setup: Setup,
        folder: Path,
        retranslate: bool = False,
        warn: Callable[[Notice], None] | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self.document, self.targets, self.setup, self.folder = document, targets, setup, folder
        self.retranslate, self.progress = retranslate, progress
        self.summary = Summary({language: self.path_for(language) for language in targets})
        self.warn = warn or self.summary.warnings.append
        self.shared_name = output_name(self.document, "xx")
        if folder.exists() and not folder.is_dir():
            raise SyncMTError(f"the output {folder} must be a folder")
        if any(map(self.is_input, self.summary.outputs.values())):
            raise SyncMTError(
                f"an output would overwrite the input {self.document.path}; choose another folder"
            )

    def path_for(self, language: str) -> Path:
        return self.folder / output_name(self.document, language)

    def is_input(self, path: Path) -> bool:
        return path.exists() and path.samefile(self.document.path)

    def run(self) -> Summary:
        original = fingerprint(self.document.path)
        total, supplied = survey(self.document)
        if "" in supplied:
            message = "its translations are not used, because it does not declare their language"
            self.warn(Notice(str(self.document.path), "", message))
        self.folder.mkdir(parents=True, exist_ok=True)
        with open_record(self.folder / f".{self.shared_name}.syncmt") as record:
            outputs = self.open_outputs(record, supplied)
            merges = [merge for output in outputs for merge in output.merges.values()]
            by_target = {self.target_of(merge): merge for merge in merges}
            work = self.tasks(record, merges + list(self.other_merges(record)), total)
            for window in windows(work, self.setup.window):
                tasks = [each for _, own in window for each in own]
                made = translate_tasks([task for _, task in tasks], self.setup)
                for (identity, task), translation in zip(tasks, made, strict=True):
                    by_target[task.language].finish(identity, translation, self.setup.digest(*task[:3]))
                self.summary.translated += len(made)
                record.commit()
            if fingerprint(self.document.path) != original:
                raise SyncMTError(f"{self.document.path} was edited during the run; run again")
            for output in outputs:
                self.write(output)
        self.summary.reused -= self.summary.translated
        return self.summary

    def open_outputs(self, record: Record, supplied: list[str]) -> list[Output]:
        if self.document.multilingual:
            # Languages that are not asked for this time stay in the table, under its own spellings.
            path = self.folder / self.shared_name
            earlier = open_earlier(self.document, path)
            languages = distinct_languages(
                [*supplied, *(survey(earlier)[1] if earlier else []), *self.targets]
            )
            outputs = [Output(self.document, path, languages, record)]
        else:
            outputs = [
                Output(self.document, path, [code], record) for code, path in self.summary.outputs.items()
            ]
            for language in self.targets:
                record.section("languages").put(language, True)
        for output in outputs:
            output.read()
        return outputs

    def other_merges(self, record: Record) -> Iterator[Merge]:
        """Those of earlier runs' other languages, whose reviewed translations guide this run too."""
        for language, _ in list(record.section("languages").items()):
            if not spelling_of(language, self.targets) and self.setup.model.writes(language):
                with suppress(SyncMTError):  # This run does not write that file, so may do without it.
                    output = Output(self.document, self.path_for(language), [language], record)
                    output.read()
                    yield output.merges[language]

    def target_of(self, merge: Merge) -> str:
        return spelling_of(merge.language, self.targets) or ""

    def tasks(
        self, record: Record, merges: list[Merge], total: int
    ) -> Iterator[tuple[Unit, list[tuple[str, Task]]]]:
        for done, (identity, unit) in enumerate(identified(self.document.units(), record)):
            self.progress(done, total)
            human, wanted = {}, []
            for merge in merges if unit.pieces else ():
                target = self.target_of(merge)
                chosen = merge.choose(identity, unit, self.settings(unit, target))
                if chosen and not chosen.by_machine:
                    human[merge.language] = chosen
                elif target and (self.retranslate or not chosen):
                    wanted.append(target)
            if wanted:
                supplied = {
                    code: each for code, each in unit.existing.items() if not spelling_of(code, human)
                }
                given = given_pieces(self.document, unit, human | supplied)
                yield unit, [(identity, Task(self.document, unit, target, given)) for target in wanted]

    def settings(self, unit: Unit, target: str) -> str | None:
        return self.setup.digest(self.document, unit, target) if target else None

    def write(self, output: Output) -> None:
        with output.replacing() as file:
            self.document.write(file, list(output.merges), partial(self.translations, output))
            self.set_aside(output)

    def translations(self, output: Output, units: Iterable[Unit]) -> Iterator[dict[str, Translation]]:
        for identity, unit in output.track(units):
            row = {}
            for language, merge in output.merges.items():
                target = self.target_of(merge)
                chosen = merge.choose(identity, unit, self.settings(unit, target))
                if chosen is None:  # There was nothing to translate.
                    if target and not self.document.marks_review:
                        row[language] = Translation(unit.source)
                    continue
                merge.write(identity, unit, chosen, self.settings(unit, target))
                if chosen.value:
                    row[language] = chosen
                if target:
                    self.summary.reused += chosen.by_machine
                    self.summary.kept += not chosen.by_machine
                    for message in chosen.warnings:
                        self.warn(Notice(f"{self.document.path}, {unit.place}", target, message))
            yield row

    def set_aside(self, output: Output) -> None:
        """Add the translations that have lost their place to a file that people can read."""
        rows = (row for merge in output.merges.values() for row in merge.set_aside())
        if (first := next(rows, None)) is None:
            return
        path = output.path.with_name(f"{output.path.name}.unplaced.jsonl")
        with atomic_path(path) as draft:
            if path.exists():
                shutil.copyfile(path, draft)
            with draft.open("a", encoding="utf-8") as file:
                for row in chain([first], rows):
                    file.write(json_line(row))
                    message = f"a person's translation of {row['source'][:60]!r} no longer fits the input"
                    self.warn(
                        Notice(str(output.path), row["language"], f"{message}; it is now in {path.name}")
                    )


def survey(document: Document) -> tuple[int, list[str]]:
    """Read it all, so that a fault in the last row comes before the slow work: its size and languages."""
    total = 0
    languages: dict[str, Translation] = {}
    for unit in document.units():
        total += 1
        languages |= unit.existing
        try:
            "".join([unit.key, unit.source, *(each.value for each in unit.existing.values())]).encode()
        except UnicodeEncodeError as error:
            raise SyncMTError(f"{document.path}, {unit.place}: half of a \\u surrogate pair") from error
    return total, list(languages)
