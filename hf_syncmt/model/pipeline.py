"""The pipeline that a checkpoint carries: one sentence in, one translation per language out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from transformers import Pipeline

from .errors import SyncMTError
from .rules import Constraint

# A search's hypotheses times its source length. Beyond this, a batch gains no speed and only takes memory.
CPU_BUDGET, GPU_BUDGET = 2**14, 2**17


@dataclass
class Found:
    """One sentence in one language."""

    ids: list[int]  # Without tag, EOS or padding.
    log_prob: float  # The mean per token.
    cut_off: bool


class SentencePipeline(Pipeline):
    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = _load_video_processor = False

    def __init__(self, model: Any, tokenizer: Any = None, precision: str = "auto", **options: Any) -> None:
        super().__init__(model, tokenizer, **options)
        self.engine = self.model.for_inference(precision)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        # What `transformers.pipeline` passes on for every task is of no use here.
        unused = ("trust_remote_code", "video_processor")
        return {}, {name: value for name, value in options.items() if name not in unused}, {}

    def __call__(self, inputs: Any, **options: Any) -> list[dict[str, Any]]:
        """Translate a text or several. They run as one input, so that they can be batched by length."""
        return self.postprocess(self._forward(self.preprocess(inputs), **self._forward_params | options))

    def preprocess(self, inputs: Any) -> list[str]:
        texts = (
            [inputs] if isinstance(inputs, str | bytes) or not hasattr(inputs, "__iter__") else list(inputs)
        )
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
        targets = self.model.target_codes(config.targets(source) if tgt_lang is None else tgt_lang)
        results: list[dict[str, Any]] = [
            {"translation": dict.fromkeys(targets, text), "warnings": {}} for text in texts
        ]
        rows = [n for n, text in enumerate(texts) if text.strip()]
        sources = self.tokenizer([texts[n] for n in rows], src_lang=source)["input_ids"] if rows else []
        for n, found in zip(rows, self.search(sources, targets, **options), strict=True):
            for code, one in found.items():
                results[n]["translation"][code] = self.tokenizer.decode(one.ids, skip_special_tokens=True)
                if one.cut_off:
                    results[n]["warnings"][code] = ["The length limit was reached."]
        if isinstance(tgt_lang, str):
            for result in results:
                result["translation_text"] = result["translation"][tgt_lang]
        return results

    def postprocess(self, results: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return results

    def search(
        self,
        sources: Sequence[list[int]],
        targets: list[str],
        *,
        given_ids: Sequence[dict[str, list[int]]] | None = None,
        limits: Sequence[int] | None = None,
        constrain: Callable[[list[int]], Constraint | None] | None = None,
        batch_size: int | None = None,
        **options: Any,
    ) -> list[dict[str, Found]]:
        """Translate tokenised sources in batches of similar length, and return the results in their order.

        `given_ids` and `limits` (the most new tokens) have an entry per source. `constrain` makes the
        constraint for a batch from the indices of its sources.
        """
        if options.get("num_return_sequences", 1) != 1:
            raise SyncMTError(
                "The pipeline returns one translation; for n-best lists, call model.generate()."
            )
        results: list[dict[str, Found]] = [{} for _ in sources]
        beams = options.get("num_beams") or self.engine.generation_config.num_beams or 1
        width = beams * max(map(len, self.model.config.groups(targets)))
        for rows in self._batches([len(ids) for ids in sources], width, batch_size or self._batch_size):
            batch = self.tokenizer.pad({"input_ids": [sources[n] for n in rows]}, return_tensors="pt")
            given = [given_ids[n] if given_ids else {} for n in rows]
            settings = {"return_dict_in_generate": True, "num_return_sequences": 1} | options
            if limits is not None and not options.keys() & {"max_new_tokens", "max_length"}:
                settings["max_new_tokens"] = [limits[n] for n in rows]
            output = self.engine.generate(
                **batch.to(self.device),
                tgt_lang=targets,
                given={code: [row.get(code) for row in given] for code in set().union(*given)},
                constraint=constrain(rows) if constrain else None,
                **settings,
            )
            columns = output.sequences.tolist(), output.log_probs.tolist(), output.cut_off.tolist()
            for n, *row in zip(rows, *columns, strict=True):
                for code, ids, log_prob, cut_off in zip(targets, *row, strict=True):
                    results[n][code] = Found(self._text_ids(ids, code), log_prob, cut_off)
        return results

    def _batches(self, lengths: list[int], width: int, batch_size: int | None) -> Iterator[list[int]]:
        """Longest first, so that a source that is too long is refused before any work is done."""
        if batch_size is not None and batch_size < 1:
            raise SyncMTError(f"batch_size is {batch_size}; it must be at least 1.")
        order = sorted(range(len(lengths)), key=lambda n: -lengths[n])
        budget = CPU_BUDGET if self.device.type == "cpu" else GPU_BUDGET
        start = 0
        while start < len(order):
            size = batch_size or max(1, budget // (width * max(16, lengths[order[start]])))
            yield order[start : start + size]
            start += size

    def _text_ids(self, ids: list[int], code: str) -> list[int]:
        config = self.model.config
        tag_length = len(config.tag(code)) if config.tag_position == "decoder" else 1
        return [
            token for token in ids[tag_length:] if token not in (config.eos_token_id, config.pad_token_id)
        ]
