"""The `sync-translation` pipeline: Transformers' calling convention on top of the `Translator`."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from hf_syncmt.languages import matching_languages
from hf_syncmt.memory import Memory, open_memory, provenance
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.pipeline import SentencePipeline, as_output
from hf_syncmt.text.syntax import read_syntax
from hf_syncmt.translation.arguments import (
    is_stream,
    open_glossary,
    read_targets,
    read_texts,
    with_contexts,
    with_translations,
)
from hf_syncmt.translation.request import Request, Result
from hf_syncmt.translation.scoring import score_translations
from hf_syncmt.translation.translator import Translator

# The arguments that go into requests. All others are search options.
REQUEST_ARGUMENTS = {"src_lang", "tgt_lang", "given", "glossary", "memory", "context", "protect", "keep"}
# A stream is read in windows that double in size: the first answer comes soon, and later batches are full.
FIRST_WINDOW, LARGEST_WINDOW = 8, 1024


class SyncTranslationPipeline(SentencePipeline):
    """Translates texts into many languages at once. See docs/translating.md.

    ```python
    translate("Save the file?", src_lang="en", tgt_lang=["de", "ja"], given={"fr": "Enregistrer ?"})
    # [{"translation": {"de": "...", "ja": "..."}, "warnings": {}}]
    ```
    """

    @classmethod
    def from_remote_code(cls, model: Any, *arguments: Any, **options: Any) -> "SyncTranslationPipeline":
        """The pipeline for a model that was loaded with the code in its checkpoint, and not with ours."""
        own = SyncMTForConditionalGeneration.from_weights(
            SyncMTConfig.from_dict(model.config.to_dict(), name_or_path=model.name_or_path),
            model.state_dict(),
        )
        own.generation_config = model.generation_config
        return cls(own, *arguments, **options)

    @cached_property
    def translator(self) -> Translator:
        """The `Translator` behind this pipeline, with the pipeline's search options as its defaults."""
        return Translator(self.engine, self.tokenizer, **_search_options(self._forward_params))

    def __call__(self, inputs: Any, **options: Any) -> Any:
        """Translate texts.

        Args:
            inputs: A text, or a list, generator or dataset of texts.
            options: `src_lang`, `tgt_lang`, `given`, `glossary`, `memory`, `context`, `protect`, `keep`,
                and search options such as `num_beams`.

        Returns:
            A list with `{"translation": {language: text}, "warnings": {language: [message]}}` for each text.
            For a generator or a dataset, an iterator of the same, which reads its input as it goes.
        """
        # A default memory is opened once, so that its index serves every call.
        self._forward_params["memory"] = open_memory(self._forward_params.get("memory"))
        options = self._forward_params | options
        memory = options["memory"] = open_memory(options["memory"])
        requests = self._requests(
            inputs, **{name: options[name] for name in REQUEST_ARGUMENTS & set(options)}
        )
        search, lazy = _search_options(options), is_stream(inputs)
        found = (
            self._stream(requests, search) if lazy else self.translator.translate(list(requests), **search)
        )
        outputs = (_output(results, options.get("tgt_lang"), memory is not None) for results in found)
        return outputs if lazy else list(outputs)

    def score(self, texts: Any, translations: Any, src_lang: str | None = None) -> list[dict[str, float]]:
        """How likely the model finds existing translations.

        Args:
            texts: A text, or several.
            translations: `{language: translation}`, or a list with one of those for each text.
            src_lang: The language of the texts. The default is the pipeline's, or else the model's.

        Returns:
            For each text, `{language: mean log-probability per token}`. Closer to 0 is likelier.
        """
        source = src_lang or self._forward_params.get("src_lang")
        requests = (Request(text, source, ()) for text in read_texts(texts))
        return score_translations(self.translator, with_translations(requests, translations, "translations"))

    def _requests(
        self,
        inputs: Any,
        src_lang: Any = None,
        tgt_lang: Any = None,
        given: Any = None,
        glossary: Any = None,
        memory: Memory | None = None,
        context: Any = None,
        protect: Any = None,
        keep: Any = None,
    ) -> Iterator[Request]:
        """Checks at once all that is the same for every text."""
        translator, config = self.translator, self.model.config
        if not isinstance(src_lang, str | None):
            raise SyncMTError(f"src_lang must be one language code, not {src_lang!r}.")
        source = translator.source_code(src_lang)
        targets = read_targets(config.targets(source) if tgt_lang is None else tgt_lang)
        if not src_lang and all(
            matching_languages(code, tuple(config.codes)) == (source,) for code in targets
        ):
            raise SyncMTError(f"The text is taken to be in {source} already; name its source language.")
        terms, syntax = open_glossary(glossary, src_lang or source), read_syntax(protect, keep)
        plain = (
            Request(text, src_lang, targets, glossary=terms, syntax=syntax, memory=memory)
            for text in read_texts(inputs)
        )
        requests = with_contexts(plain, context)
        if given is not None and not (isinstance(given, dict) and not given):
            return with_translations(requests, given, "given")  # The model need not know a given language.
        for target in targets:
            translator.target_code(target)
        return requests

    def _stream(self, requests: Iterator[Request], options: dict[str, Any]) -> Iterator[dict[str, Result]]:
        size = options.get("batch_size") or FIRST_WINDOW
        while window := list(islice(requests, max(1, size))):
            yield from self.translator.translate(window, **options)
            size = max(size, min(2 * size, LARGEST_WINDOW))


def _search_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in REQUEST_ARGUMENTS}


def _output(results: dict[str, Result], tgt_lang: Any, with_memory: bool) -> dict[str, Any]:
    texts = {target: result.text for target, result in results.items()}
    warnings = {target: list(map(str, result.warnings)) for target, result in results.items()}
    output = as_output(texts, warnings, tgt_lang)
    if with_memory:
        output["memory"] = {target: provenance(result.match) for target, result in results.items()}
    return output
