"""From a file's units to the translator's requests, and from its results to the file's values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from xxhash import xxh3_64_hexdigest

from hf_syncmt.documents.models import LazyModel
from hf_syncmt.formats.base import FORM_BREAK, Damaged, Document, Translation, Unit
from hf_syncmt.languages import distinct_languages, matching_languages, same_language
from hf_syncmt.memory import Match, Memory, MemoryEntry, open_memory
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.glossary import Entries
from hf_syncmt.text.sentences import Passage
from hf_syncmt.text.syntax import read_syntax
from hf_syncmt.translation.arguments import open_glossary
from hf_syncmt.translation.request import Request, Result

# Enough for the translator to fill its batches with sentences of like length, and little to lose to Ctrl-C.
WINDOW_UNITS = 256
WINDOW_CHARACTERS = 50_000
UNTRANSLATED = "left untranslated"
Item = TypeVar("Item")
Given = dict[str, dict[str, str]]
"""The reviewed translations of a unit: for each of its pieces, the text in each language."""


class MissingTranslation(NamedTuple):
    """A gap in `document`: one unit in one language. The gaps of one string share one `given`."""

    document: Document
    key: str
    unit: Unit
    language: str
    given: Given


class Made(NamedTuple):
    """A gap's translation, and the memory's match for each of its pieces."""

    translation: Translation
    matches: Sequence[Match | None] = ()

    @property
    def is_exact(self) -> bool:
        return bool(self.matches) and all(match and match.origin == "exact" for match in self.matches)


class Setup:
    """What a run translates with. The arguments are those of `translate_file`."""

    def __init__(
        self,
        model: LazyModel,
        source_language: str,
        glossary: Entries | str | Path | None = None,
        memory: Any = None,
        protect: str | Sequence[str] | None = None,
        keep: str | Sequence[str] | None = None,
        encoding: str | None = None,
    ) -> None:
        self.model, self.syntax = model, read_syntax(protect, keep)
        self.glossary = open_glossary(glossary, source_language, encoding)
        self.uses_memory = memory is not False
        self.memory = self._users_memory = open_memory(memory or None, encoding)
        self._options = repr(sorted(each for each in model.options.items() if each[0] != "batch_size"))
        self.window = max(WINDOW_UNITS, model.options.get("batch_size") or 0)

    def remember(self, entries: list[MemoryEntry]) -> None:
        """Put the files' own reviewed translations ahead of the user's memory."""
        self.memory = Memory(entries, *filter(None, [self._users_memory])) if entries else self._users_memory

    def targets(self, document: Document, wanted: Sequence[str] | None) -> list[str]:
        """The languages asked for, or else a table's columns, or else all of the model's targets."""
        source = document.source_language
        trained = self.model.languages.targets(self.model.source_code(source))
        columns = filter(self.model.writes, document.languages() if document.multilingual else [])
        targets = distinct_languages(wanted or list(columns) or trained)
        for language in targets:
            self.model.target_code(language)
            if same_language(language, source):
                raise SyncMTError(f"{language} is the source language. Leave it out of the targets.")
        return targets

    def digest(self, document: Document, language: str, unit: Unit) -> str:
        """A digest of everything that, if it changes, puts a machine translation out of date."""
        parts = [self.model.fingerprint, self._options, document.source_language, document.grammar(language)]
        if self.glossary:
            terms = self.glossary.find(Passage(" ".join(document.pieces(unit, language)), []), language)
            parts += [f"{term.source}={term.target}" for term in terms]
        parts += [name for name in self.syntax.keep if name in unit.source] + list(self.syntax.protect)
        # A table's filled cells say what the row means. In a catalog, a new one is no reason to redo work.
        if document.multilingual and document.path != document.template.path:
            parts += sorted(each.value for each in unit.translations.values() if each.reviewed)
        return xxh3_64_hexdigest(ascii(parts).encode())[:8]


def is_variety(language: str, source_language: str) -> bool:
    """Whether a language is the source language, or that with a region added or left out."""
    return bool(matching_languages(language, (source_language,)))


def windows(items: Iterable[Item], size: int, unit_of: Callable[[Item], Unit]) -> Iterator[list[Item]]:
    """Runs of at most `size` items, and fewer if their units are long."""
    window, characters = [], 0
    for item in items:
        window.append(item)
        characters += len(unit_of(item).source)
        if len(window) >= size or characters >= WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window


def given_pieces(document: Document, unit: Unit) -> Given:
    """The reviewed translations that an input holds for one of its units."""
    given: Given = {}
    for language, translation in unit.translations.items():
        if language and translation.reviewed:
            for piece, text in document.guidance(unit, language, translation.value).items():
                given.setdefault(piece, {})[language] = text
    return given


def translate_missing(gaps: Sequence[MissingTranslation], setup: Setup) -> list[Made]:
    """Translate each gap. The languages of a string share a search, and all strings share batches."""
    pieces = [gap.document.pieces(gap.unit, gap.language) for gap in gaps]
    sharing: dict[tuple[int, str], list[MissingTranslation]] = {}
    for gap, own in zip(gaps, pieces, strict=True):
        for piece in dict.fromkeys(own):
            sharing.setdefault((id(gap.given), piece), []).append(gap)
    requests = [_request(piece, own, setup) for (_, piece), own in sharing.items()]
    translated = setup.model.translator.translate(requests, **setup.model.options) if requests else []
    results = dict(zip(sharing, translated, strict=True))
    return [
        _compose(gap, [results[id(gap.given), piece][gap.language] for piece in own])
        for gap, own in zip(gaps, pieces, strict=True)
    ]


def _request(piece: str, gaps: list[MissingTranslation], setup: Setup) -> Request:
    document, _, unit, _, given = gaps[0]
    targets = tuple(dict.fromkeys(gap.language for gap in gaps))
    # A language can have one plural form by a person and lack another with the same source text.
    others = {code: text for code, text in given.get(piece, {}).items() if code not in targets}
    return Request(
        piece,
        document.source_language,
        targets,
        others,
        setup.glossary,
        key=unit.name,
        context=unit.context,
        syntax=setup.syntax._replace(hints=unit.syntax),
        memory=setup.memory,
    )


def _compose(gap: MissingTranslation, results: list[Result]) -> Made:
    document, _, unit, language, _ = gap
    try:
        value = document.compose(unit, language, [result.text for result in results])
    except Damaged as reason:
        value = "" if document.bilingual else unit.source.rpartition(FORM_BREAK)[2]
        return Made(Translation(value, by_machine=True, warnings=[f"{UNTRANSLATED}: {reason}"]))
    warnings = list(dict.fromkeys(str(warning) for result in results for warning in result.warnings))
    matches = [result.match for result in results]
    approved = bool(matches) and not warnings and all(match and not match.needs_review for match in matches)
    return Made(Translation(value, by_machine=not approved, reviewed=approved, warnings=warnings), matches)
