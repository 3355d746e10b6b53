"""The pipeline that a checkpoint carries: one sentence in, one translation per language out."""

import re
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from transformers import Pipeline
from transformers.utils import logging

from .batching import SourceRow, search_in_batches
from .devices import usable_device
from .errors import SyncMTError

# Only the package can keep placeholders. This is broad, as it serves only to warn.
SYNTAX = re.compile(
    r"%(?:\(\w*\)|\d+\$)?[-+#.\d]{0,9}[\w@%]+|\$\(?\w+|\{[^{}]*\}|<[^<>\s][^<>]*>|&#?\w+;|`[^`]*`|\\\w|://\S*\w"
)
UNNUMBERED = re.compile(r"%[-+#.\d]*[a-z@]+|\{\}")
DAMAGED = (
    "placeholder changed: this pipeline cannot keep placeholders or markup; install hf-syncmt, which does"
)


class SentencePipeline(Pipeline):
    """What `pipeline("translation", trust_remote_code=True)` gives where hf-syncmt is not installed."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = _load_video_processor = False

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        # A checkpoint's copy of this file hands over to the package's full pipeline, if that is installed.
        if __package__ != "hf_syncmt.model" and (arguments or options) and find_spec("hf_syncmt"):
            full = import_module("hf_syncmt").SyncTranslationPipeline
            if hasattr(full, "from_remote_code"):  # Release 0.1 lacks it.
                return full.from_remote_code(*arguments, **options)
        return super().__new__(cls)

    def __init__(
        self, model: Any, tokenizer: Any = None, precision: str = "auto", device: Any = None, **options: Any
    ) -> None:
        stays = None if getattr(model, "hf_device_map", None) else model.device
        super().__init__(model, tokenizer, device=stays, **options)
        self.device = model.device if device is None and model.device.type != "cpu" else usable_device(device)
        # Only the tuned copy goes to the device, which would otherwise hold the weights twice.
        self.engine = model.for_inference(precision, self.device)
        if self._batch_size is not None:
            self._forward_params["batch_size"] = self._batch_size

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        # What `transformers.pipeline` passes on for every task is of no use here.
        unused = ("trust_remote_code", "video_processor")
        return {}, {name: value for name, value in options.items() if name not in unused}, {}

    def __call__(self, inputs: Any, **options: Any) -> list[dict[str, Any]]:
        """Translate a text or several. They run as one input, so that they can be batched by length."""
        return self._forward(self.preprocess(inputs), **self._forward_params | options)

    def preprocess(self, inputs: Any) -> list[str]:
        is_one = isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable)
        texts = [inputs] if is_one else list(inputs)
        for text in texts:
            if not isinstance(text, str):
                raise SyncMTError(f"The input must be text, not {type(text).__name__}.")
        return texts

    def _forward(
        self, texts: list[str], src_lang: str | None = None, tgt_lang: Any = None, **options: Any
    ) -> list[dict[str, Any]]:
        config = self.model.config
        source = src_lang or config.default_source
        if source not in config.source_languages:
            known = ", ".join(config.source_languages)
            raise SyncMTError(f"Unknown source language {source!r}; the model has {known}.")
        targets = config.target_codes(config.targets(source) if tgt_lang is None else tgt_lang)
        filled = {n: text for n, text in enumerate(texts) if text.strip()}
        sources = self.tokenizer(list(filled.values()), src_lang=source)["input_ids"] if filled else []
        rows = [SourceRow(ids, targets) for ids in sources]
        found = dict(zip(filled, search_in_batches(self.engine, rows, **options), strict=True))
        outputs = []
        for n, text in enumerate(texts):
            translations, warnings = dict.fromkeys(targets, text), {}
            for code, one in found.get(n, {}).items():
                translations[code] = self.tokenizer.decode(one.ids, skip_special_tokens=True)
                warnings[code] = ["The length limit was reached."] if one.cut_off else []
                if _placeholders(translations[code]) != _placeholders(text):
                    warnings[code].append(DAMAGED)
                    logging.get_logger("transformers").warning_once(DAMAGED)
            outputs.append(as_output(translations, warnings, tgt_lang))
        return outputs

    def postprocess(self, results: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return results


def _placeholders(text: str) -> tuple[list[str], list[str]]:
    """All of them, and in their order those that must keep it."""
    found = SYNTAX.findall(text)
    return sorted(found), list(filter(UNNUMBERED.fullmatch, found))


def as_output(translations: dict[str, str], warnings: dict[str, list[str]], tgt_lang: Any) -> dict[str, Any]:
    """What a pipeline returns for one text."""
    output = {"translation": translations, "warnings": {code: own for code, own in warnings.items() if own}}
    return output | {"translation_text": translations[tgt_lang]} if isinstance(tgt_lang, str) else output
