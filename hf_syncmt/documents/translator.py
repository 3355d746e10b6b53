"""Units through the pipeline: a window of them at a time, and all languages in one call."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import regex

from hf_syncmt.documents.record import digest
from hf_syncmt.formats.base import Damaged, Document, Translation, Unit, spelling_of
from hf_syncmt.formats.glossary import read_glossary
from hf_syncmt.languages import matching_languages, resolve_language
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.glossary import Entries
from hf_syncmt.text.placeholders import WORD_CHARACTER

# Enough for the pipeline to fill its batches with sentences of like length, and little to lose to Ctrl-C.
WINDOW_UNITS = 256
WINDOW_CHARACTERS = 50_000
WORD = regex.compile(rf"{WORD_CHARACTER}+|\S")
Item = TypeVar("Item")


@dataclass
class Notice:
    """A warning, with where it applies."""

    place: str
    language: str
    message: str

    def __str__(self) -> str:
        return (
            f"{self.place}: {self.language}: {self.message}"
            if self.language
            else f"{self.place}: {self.message}"
        )


@dataclass
class Request:
    unit: Unit
    wanted: list[str]
    given: dict[str, Translation]
    identity: str = ""
    made: dict[str, Translation] = field(default_factory=dict)


def windows(items: Iterable[Item], size: int, weight: Callable[[Item], int]) -> Iterator[list[Item]]:
    window: list[Item] = []
    characters = 0
    for item in items:
        window.append(item)
        characters += weight(item)
        if len(window) >= size or characters >= WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window


class Translator:
    """A pipeline, set up for one document. It settles the document's source language and the targets."""

    def __init__(
        self,
        pipeline: Any,
        document: Document,
        src_lang: str | None = None,
        tgt_lang: Sequence[str] | None = None,
        glossary: Entries | str | Path | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.pipeline, self.document = pipeline, document
        self.options = dict(options or {})
        self.window = max(WINDOW_UNITS, self.options.get("batch_size") or 0)
        self.config = config = pipeline.model.config
        self.source = document.source_language = src_lang or document.source_language or config.default_source
        if not self.source:
            raise SyncMTError("this model reads several languages; name the source with --from")
        self.model_source = resolve_language(self.source, config.source_languages)
        self.glossary = read_glossary(glossary, self.source) if isinstance(glossary, str | Path) else glossary
        headed = document.languages()
        self.targets = distinct(
            tgt_lang or [code for code in headed if self.code(code)] or config.targets(self.model_source)
        )
        for language in self.targets:
            resolve_language(language, config.languages)
            if spelling_of(language, [self.source]):
                raise SyncMTError(f"{language} is the source language; leave it out of the targets")
        name = Path(config.name_or_path)
        # The bundled model is the same one wherever the package is installed.
        model = name.name if name.parent.name == "hf_syncmt" else config.name_or_path
        search = {option: value for option, value in self.options.items() if option != "batch_size"}
        self.setup = digest(model, self.model_source, repr(sorted(search.items())))
        self.terms: dict[str, list[tuple[set[str], str, dict[str, str]]]] = {}  # By their first word.
        for term, versions in sorted((self.glossary or {}).items()):
            if words := words_in(term):
                self.terms.setdefault(words[0], []).append((set(words), term, dict(versions)))

    def code(self, language: str) -> str | None:
        """The model's own code for a language that it writes."""
        matches = matching_languages(language, tuple(self.config.languages))
        return matches[0] if len(matches) == 1 else None

    def settings(self, unit: Unit) -> dict[str, str]:
        """For each target, a digest of what, if changed, puts the machine's translation out of date."""
        words = set(words_in(" ".join(unit.pieces)) if self.terms else ())
        terms = [
            term for word in sorted(words) for needs, *term in self.terms.get(word, ()) if needs <= words
        ]
        supplied = {code: each.value for code, each in unit.existing.items() if each.reviewed}
        # A table's filled cells say what the row means. In a catalog, a new one is no reason to redo work.
        shared = digest(self.setup, terms, supplied if self.document.multilingual else None)
        return {language: shared + self.document.grammar(language) for language in self.targets}

    def run(self, requests: Sequence[Request]) -> None:
        """Fill in what each request has `made`."""
        requests = [request for request in requests if request.wanted]
        if not requests:
            return
        asked = [code for code in self.targets if any(code in request.wanted for request in requests)]
        texts = [piece for request in requests for piece in request.unit.pieces]
        given = [guides for request in requests for guides in self.guides(request, asked)]
        try:
            results = iter(
                self.pipeline(
                    texts,
                    src_lang=self.source,
                    tgt_lang=asked,
                    given=given if any(given) else None,
                    glossary=self.glossary,
                    **self.options,
                )
            )
        except SyncMTError as error:
            places = " to ".join(dict.fromkeys([requests[0].unit.place, requests[-1].unit.place]))
            raise SyncMTError(f"{self.document.path}, {places}: {error}") from error
        for request in requests:
            own = [next(results) for _ in request.unit.pieces]
            request.made = {code: self.compose(request.unit, code, own) for code in request.wanted}

    def guides(self, request: Request, asked: list[str]) -> list[dict[str, str]]:
        """The reviewed translations that the model can read, for each of the unit's pieces."""
        pieces: list[dict[str, str]] = [{} for _ in request.unit.pieces]
        taken = {None, self.model_source, *map(self.code, request.wanted)}
        for language, translation in request.given.items():
            if translation.reviewed and self.code(language) not in taken:
                texts = self.document.guidance(request.unit, language, translation.value)
                if len(texts) == len(pieces) and all(text.strip() for text in texts):
                    taken.add(code := self.code(language))
                    # Under the spelling that is asked for, so that the model meets each language once.
                    name = next((each for each in asked if self.code(each) == code), language)
                    for piece, text in zip(pieces, texts, strict=True):
                        piece[name] = text
        return pieces

    def compose(self, unit: Unit, language: str, results: list[dict[str, Any]]) -> Translation:
        warnings = [warning for result in results for warning in result["warnings"].get(language, [])]
        try:
            value = self.document.compose(unit, language, [each["translation"][language] for each in results])
        except Damaged as reason:
            value = "" if self.document.bilingual else unit.source
            warnings = [f"left untranslated: {reason}"]
        return Translation(value, by_machine=True, warnings=list(dict.fromkeys(warnings)))

    def stream(self, units: Iterable[Unit]) -> Iterator[tuple[Unit, dict[str, Translation]]]:
        """Each unit of a line-based document with every target, without a record."""
        for window in windows(units, self.window, lambda unit: len(unit.source)):
            requests = [
                Request(
                    unit,
                    [code for code in self.targets if unit.pieces and not unit.translation(code)],
                    unit.existing,
                )
                for unit in window
            ]
            self.run(requests)
            for request in requests:
                unit = request.unit
                yield (
                    unit,
                    {
                        code: request.made.get(code) or unit.translation(code) or Translation(unit.source)
                        for code in self.targets
                    },
                )


def words_in(text: str) -> list[str]:
    return WORD.findall(text.casefold().replace("’", "'"))


def distinct(languages: Iterable[str]) -> list[str]:
    """The first spelling of each language."""
    kept: list[str] = []
    for language in languages:
        if not spelling_of(language, kept):
            kept.append(language)
    return kept
