"""What the endpoints do, apart from HTTP."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from hf_syncmt.languages import spelling_of
from hf_syncmt.memory import Memory
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.server.codes import LanguageCodes
from hf_syncmt.server.markup import prepare
from hf_syncmt.server.schemas import (
    Detection,
    SourceBody,
    TextAnswer,
    TranslateAnswer,
    TranslateBody,
    TranslateManyAnswer,
    TranslateManyBody,
    WarningAnswer,
)
from hf_syncmt.server.worker import Results, Worker, call_size
from hf_syncmt.text.syntax import NO_SYNTAX, Syntax
from hf_syncmt.translation.arguments import open_glossary
from hf_syncmt.translation.request import Request, Result

if TYPE_CHECKING:
    from hf_syncmt.translation.translator import Translator


class Service:
    """A translator, with the glossary, memory and protected text that apply to every request."""

    def __init__(
        self,
        translator: "Translator",
        glossary: Path | None = None,
        memory: Memory | None = None,
        syntax: Syntax = NO_SYNTAX,
        encoding: str | None = None,
    ) -> None:
        self.translator, self.memory, self.syntax = translator, memory, syntax
        self.worker = Worker(translator)
        self.codes = LanguageCodes(translator.config)
        self.glossary = cache(lambda source: open_glossary(glossary, source, encoding))

    async def warm_up(self) -> None:
        """Translate once, so that a bad option or file stops the start, and no client waits for it."""
        source = self.translator.default_source
        self.glossary(source)
        await self.translate_many(TranslateManyBody.model_validate({"q": "Open %s now.", "source": source}))

    def detect(self) -> Detection:
        return Detection(language=self.codes.public[self.codes.source("auto")])

    async def translate(self, body: TranslateBody) -> TranslateAnswer:
        found = await self._translate(body, [body.target], [{}] * len(body.texts))
        texts, single = [results[body.target].text for results in found], isinstance(body.q, str)
        answer = TranslateAnswer(translatedText=texts[0] if single else texts)
        if body.source == "auto":
            answer.detectedLanguage = self.detect() if single else [self.detect()] * len(texts)
        if body.alternatives:
            answer.alternatives = [] if single else [[] for _ in texts]
        return answer

    async def translate_many(self, body: TranslateManyBody) -> TranslateManyAnswer:
        trained = self.translator.config.targets(self.codes.source(body.source))
        given = [body.given] if isinstance(body.given, dict) else body.given or []
        if not any(given):
            given = [{}] * len(body.texts)
        if len(given) != len(body.texts):
            raise SyncMTError(
                f"given needs one entry for each text, but has {len(given)} for {len(body.texts)}."
            )
        targets = body.targets or [self.codes.public[code] for code in trained]
        found = await self._translate(body, targets, given, body.context)
        return TranslateManyAnswer(results=list(map(_text_answer, found)))

    async def _translate(
        self, body: SourceBody, targets: list[str], given: list[dict[str, str]], context: str = ""
    ) -> Results:
        source, spell = self.codes.source(body.source), self.codes.spelling
        codes = tuple(dict.fromkeys(map(spell, targets)))
        size = call_size(body.texts, len(codes), given)
        given = [{spell(language): text for language, text in row.items()} for row in given]
        for code in set(codes) - {source}:  # Refused now, it costs the other callers' batch nothing.
            if not any(spelling_of(code, row) for row in given):
                self.translator.target_code(code)
        try:
            glossary = self.glossary(source)
        except SyncMTError as error:  # Its message names a file of the server.
            raise SyncMTError(f"The server's glossary cannot be used for the source {source}.") from error
        requests = []
        for written, row in zip(body.texts, given, strict=True):
            text, syntax = prepare(written, body.format, self.syntax)
            row |= {source: written} if source in codes else {}
            requests.append(
                Request(
                    text, source, codes, row, glossary, context=context, syntax=syntax, memory=self.memory
                )
            )
        found = await self.worker.translate(requests, size)
        return [{target: results[spell(target)] for target in targets} for results in found]


def _text_answer(results: dict[str, Result]) -> TextAnswer:
    return TextAnswer(
        translation={language: result.text for language, result in results.items()},
        warnings={
            language: [WarningAnswer(code=each.code, message=str(each)) for each in result.warnings]
            for language, result in results.items()
            if result.warnings
        },
        memory={language: result.match._asdict() for language, result in results.items() if result.match},
    )
