"""From a file's units to the translator's requests, and from its results to the file's values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from hf_syncmt.documents.models import LazyModel
from hf_syncmt.documents.record import digest
from hf_syncmt.formats.base import Damaged, Document, Translation, Unit
from hf_syncmt.languages import distinct_languages, same_language
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.glossary import Glossary
from hf_syncmt.text.sentences import Passage
from hf_syncmt.translation.request import Request, Result

# Enough for the translator to fill its batches with sentences of like length, and little to lose to Ctrl-C.
WINDOW_UNITS = 256
WINDOW_CHARACTERS = 50_000
Item = TypeVar("Item")
Given = Mapping[str, Mapping[str, str]]
"""Reviewed translations of a unit: for each of its pieces, the text in each language."""


class Notice(NamedTuple):
    """A warning, with where it applies. The language is empty if it applies to all."""

    place: str
    language: str
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))


class Task(NamedTuple):
    """One unit to translate into one language."""

    document: Document
    unit: Unit
    language: str
    given: Given


@dataclass
class Setup:
    """What a run translates with."""

    model: LazyModel
    glossary: Glossary | None = None

    @property
    def window(self) -> int:
        """How many units are translated at a time."""
        return max(WINDOW_UNITS, self.model.options.get("batch_size") or 0)

    def targets(self, document: Document, wanted: Sequence[str] | None) -> list[str]:
        """The languages asked for, or else a table's columns, or else all of the model's targets."""
        source = document.source_language
        self.model.source_code(source)
        columns = [language for language in document.languages() if self.model.writes(language)]
        targets = distinct_languages(wanted or columns or self.model.targets(source))
        for language in targets:
            self.model.target_code(language)
            if same_language(language, source):
                raise SyncMTError(f"{language} is the source language. Leave it out of the targets.")
        return targets

    def digest(self, document: Document, unit: Unit, language: str) -> str:
        """A digest of everything that, if it changes, puts a machine translation out of date."""
        options = sorted(each for each in self.model.options.items() if each[0] != "batch_size")
        terms = self.glossary and self.glossary.find(Passage(" ".join(unit.pieces), []), language)
        # A table's filled cells say what the row means. In a catalog, a new one is no reason to redo work.
        cells = {code: each.value for code, each in unit.existing.items() if document.multilingual}
        return digest(self.model.fingerprint, repr(options), terms or [], cells, document.grammar(language))


def windows(items: Iterable[tuple[Unit, Item]], size: int) -> Iterator[list[tuple[Unit, Item]]]:
    """Runs of at most `size` units, and fewer if they are long."""
    window, characters = [], 0
    for item in items:
        window.append(item)
        characters += len(item[0].source)
        if len(window) >= size or characters >= WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window


def given_pieces(document: Document, unit: Unit, translations: Mapping[str, Translation]) -> Given:
    """The reviewed ones of `translations`, where they line up with the unit's pieces."""
    given: dict[str, dict[str, str]] = {}
    for language, translation in translations.items():
        texts = (
            document.guidance(unit, language, translation.value) if language and translation.reviewed else []
        )
        if len(texts) == len(unit.pieces):
            for piece, text in zip(unit.pieces, texts, strict=True):
                given.setdefault(piece, {})[language] = text
    return given


def translate_tasks(tasks: Sequence[Task], setup: Setup) -> list[Translation]:
    """A machine translation for each task. The languages of a unit share a search, and all share batches."""
    targets: dict[tuple[int, str], dict[str, None]] = {}
    first: dict[tuple[int, str], Task] = {}
    for task in tasks:
        for piece in task.unit.pieces:
            first.setdefault((id(task.given), piece), task)
            targets.setdefault((id(task.given), piece), {})[task.language] = None
    requests = [
        Request(key[1], document.source_language, tuple(targets[key]), given.get(key[1], {}), setup.glossary)
        for key, (document, _, _, given) in first.items()
    ]
    translated = setup.model.translator.translate(requests, **setup.model.options) if tasks else []
    results = dict(zip(first, translated, strict=True))
    return [
        _compose(task, [results[id(task.given), piece][task.language] for piece in task.unit.pieces])
        for task in tasks
    ]


def _compose(task: Task, results: list[Result]) -> Translation:
    warnings = [str(warning) for result in results for warning in result.warnings]
    try:
        value = task.document.compose(task.unit, task.language, [result.text for result in results])
    except Damaged as reason:
        value = "" if task.document.bilingual else task.unit.source
        warnings = [f"left untranslated: {reason}"]
    return Translation(value, by_machine=True, warnings=list(dict.fromkeys(warnings)))
