"""Taking a request apart into sentences, and putting their translations together again."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hf_syncmt.languages import matching_languages, resolve_language, spelling_of
from hf_syncmt.memory import Memory
from hf_syncmt.text.glossary import Glossary
from hf_syncmt.text.masking import Span
from hf_syncmt.text.reading import Reading
from hf_syncmt.text.sentences import Passage, find_sentences, join
from hf_syncmt.translation.request import Request, Result, TranslationWarning, WarningCode

if TYPE_CHECKING:
    from hf_syncmt.model.configuration import SyncMTConfig

Guides = tuple[tuple[str, str], ...]  # Given translations that the model reads: (its language code, text).
ZERO_SHOT = TranslationWarning(WarningCode.ZERO_SHOT, "the model was not trained on this direction")


class Sentence(NamedTuple):
    """One sentence to translate. Equal ones are done once."""

    passage: Passage
    source: str  # The model's code.
    targets: tuple[str, ...]  # As the caller spelt them.
    guides: Guides
    glossary: Glossary | None
    memory: Memory | None


class TextPlan:
    """How one request is translated.

    `source` is the model's code for its language, and `reused` has the memory's exact matches.
    """

    def __init__(
        self, request: Request, source: str, config: "SyncMTConfig", reused: dict[str, Result]
    ) -> None:
        self.request, self.source, self.config = request, source, config
        self.given = {language: Result(text) for language, text in request.given.items() if text.strip()}
        self.given |= reused
        self.ready: dict[str, Result] = {}  # The targets that need no search.
        self.codes: dict[str, str] = {}  # The others, with the model's code for each.
        for target in request.targets:
            if spelling := spelling_of(target, self.given):
                self.ready[target] = self.given[spelling]
            elif not request.text.strip() or (code := resolve_language(target, config.codes)) == source:
                self.ready[target] = Result(request.text)
            else:
                self.codes[target] = code
        self.reading = Reading(request.text, request.syntax)
        self.spans = find_sentences(self.reading.passage, source) if self.codes else []
        self.sentences = [
            Sentence(
                self.reading.passage.part(*span),
                source,
                tuple(self.codes),
                guides,
                request.glossary,
                request.memory,
            )
            for span, guides in zip(self.spans, self._guides(self.spans), strict=True)
        ]

    def _guides(self, spans: Sequence[Span]) -> list[Guides]:
        """For each sentence, its counterparts in the given translations that the model can read."""
        guides: dict[str, list[str]] = {}
        taken = {self.source, *self.codes.values()}
        for language, given in self.given.items() if spans and self.config.fusion != "none" else ():
            matches = matching_languages(language, tuple(self.config.languages))
            if len(matches) == 1 and matches[0] not in taken:
                passage = Reading(given.text, self.request.syntax).passage
                if len(own := find_sentences(passage, language)) == len(spans):
                    guides.setdefault(matches[0], [passage.text[start:end] for start, end in own])
        return [tuple((code, guides[code][index]) for code in sorted(guides)) for index in range(len(spans))]

    def assemble(self, translated: Mapping[Sentence, Mapping[str, Result]]) -> dict[str, Result]:
        """The whole text in each target, from the translations of its sentences."""
        results = dict(self.ready)
        for target, code in self.codes.items():
            parts = [translated[sentence][target] for sentence in self.sentences]
            whole = join_results(self.reading.passage.text, self.spans, parts, target)
            zero_shot = (ZERO_SHOT,) if parts and self.config.is_zero_shot(self.source, code) else ()
            text = self.reading.write(whole.text, target) if parts else self.request.text
            results[target] = Result(text, whole.warnings + zero_shot)
        return {target: results[target] for target in self.request.targets}


def join_results(text: str, spans: Sequence[Span], parts: Sequence[Result], language: str) -> Result:
    """`text` with each span replaced by its translation, and each of their warnings once."""
    warnings = dict.fromkeys(warning for part in parts for warning in part.warnings)
    return Result(join(text, spans, [part.text for part in parts], language), tuple(warnings))
