"""The `sync-translation` pipeline: Transformers' calling convention on top of the `Translator`."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from hf_syncmt.languages import spelling_of
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.pipeline import SentencePipeline, as_output
from hf_syncmt.translation.arguments import open_glossary, read_given, read_targets, read_texts
from hf_syncmt.translation.request import Request
from hf_syncmt.translation.translator import Translator

REQUEST_ARGUMENTS = {"src_lang", "tgt_lang", "given", "glossary"}


class SyncTranslationPipeline(SentencePipeline):
    """Translates texts into many languages at once. See docs/translating.md.

    ```python
    translate("Save the file?", src_lang="en", tgt_lang=["de", "ja"], given={"fr": "Enregistrer ?"})
    # [{"translation": {"de": "...", "ja": "..."}, "warnings": {}}]
    ```
    """

    @cached_property
    def translator(self) -> Translator:
        """The `Translator` behind this pipeline, with the pipeline's search options as its defaults."""
        options = {
            name: value for name, value in self._forward_params.items() if name not in REQUEST_ARGUMENTS
        }
        return Translator(self.engine, self.tokenizer, **options)

    def preprocess(self, inputs: Any) -> list[str]:
        return read_texts(inputs)

    def _forward(
        self,
        texts: list[str],
        src_lang: str | None = None,
        tgt_lang: str | Iterable[str] | None = None,
        given: Any = None,
        glossary: Any = None,
        **options: Any,
    ) -> list[dict[str, Any]]:
        translator = self.translator
        if not isinstance(src_lang, str | None):
            raise SyncMTError(f"src_lang must be one language code, not {src_lang!r}.")
        source = translator.source_code(src_lang)
        targets = tuple(translator.config.targets(source) if tgt_lang is None else read_targets(tgt_lang))
        rows = read_given(given, len(texts))
        codes = {translator.target_code(t) for t in targets if not any(spelling_of(t, row) for row in rows)}
        if not src_lang and codes == {source}:
            raise SyncMTError(f"The text is taken to be in {source} already; name its source language.")
        terms = open_glossary(glossary, src_lang or source)
        requests = (
            Request(text, src_lang, targets, row, terms) for text, row in zip(texts, rows, strict=True)
        )
        return [
            as_output(
                {target: result.text for target, result in results.items()},
                {target: list(map(str, result.warnings)) for target, result in results.items()},
                tgt_lang,
            )
            for results in translator.translate(requests, **options)
        ]
