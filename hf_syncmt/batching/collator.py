"""From rows of text to the model's inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hf_syncmt.batching.examples import Example
from hf_syncmt.batching.rows import texts_of
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.network import IGNORED
from hf_syncmt.model.tokenization import SyncMTTokenizer


@dataclass
class Encoded:
    source: list[int]
    targets: dict[str, list[int]]

    @property
    def tokens(self) -> int:
        return sum(map(len, self.targets.values()))

    def fitting(self, limit: int) -> "Encoded":
        """Without the translations that are too long, and without any if the source is."""
        fits = len(self.source) <= limit
        return Encoded(
            self.source, {code: ids for code, ids in self.targets.items() if fits and len(ids) <= limit}
        )


class SyncMTCollator:
    """Turns rows, `{code: text}`, into `input_ids`, `attention_mask`, `labels` and `language_ids`.

    The labels are [batch, language, time], with a column for each of `tgt_lang`: by default, all that the
    model writes from `src_lang`. A language that a row lacks is all padding.
    """

    def __init__(
        self,
        tokenizer: SyncMTTokenizer,
        config: SyncMTConfig,
        src_lang: str | None = None,
        tgt_lang: Sequence[str] | None = None,
    ) -> None:
        self.tokenizer = tokenizer
        self.config = config
        self.src_lang = src_lang or config.default_source
        self.tgt_lang = list(tgt_lang or config.targets(self.src_lang))
        config.language_ids(self.tgt_lang)

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        examples = []
        for texts in map(texts_of, rows):
            if self.src_lang not in texts:
                raise SyncMTError(
                    f"A row has no {self.src_lang} text to translate from, only {', '.join(texts)}."
                )
            codes = [code for code in (self.src_lang, *self.tgt_lang) if code in texts]
            examples.append(Example(self.src_lang, {code: texts[code] for code in codes}))
        return self.pad(self.encode(examples), self.tgt_lang)

    def encode(self, examples: Sequence[Example]) -> list[Encoded]:
        quietly: dict[str, Any] = {"return_attention_mask": False, "verbose": False}
        sources = {}
        for source in {example.source for example in examples}:
            texts = [example.texts[source] for example in examples if example.source == source]
            sources[source] = iter(self.tokenizer(texts, src_lang=source, **quietly)["input_ids"])
        texts = [example.texts[code] for example in examples for code in example.targets]
        targets = iter(self.tokenizer(text_target=texts, **quietly)["input_ids"] if texts else [])
        return [
            Encoded(next(sources[example.source]), {code: next(targets) for code in example.targets})
            for example in examples
        ]

    def pad(self, examples: Sequence[Encoded], columns: Sequence[str] | None = None) -> dict[str, Tensor]:
        """Without `columns`, each row has its own languages, so that a mixed batch stays narrow."""
        rows = [columns or list(example.targets) for example in examples]
        longest = max((len(ids) for example in examples for ids in example.targets.values()), default=1)
        input_ids = np.full((len(rows), max(len(example.source) for example in examples)), IGNORED)
        labels = np.full((len(rows), max(map(len, rows)), longest), IGNORED)
        language_ids = np.zeros(labels.shape[:2], dtype=np.int64)
        index = {code: n for n, code in enumerate(self.config.codes)}
        for row, (example, codes) in enumerate(zip(examples, rows, strict=True)):
            input_ids[row, : len(example.source)] = example.source
            for column, code in enumerate(codes):
                ids = example.targets.get(code, [])
                labels[row, column, : len(ids)] = ids
                language_ids[row, column] = index[code]
        real = input_ids != IGNORED
        arrays = {
            "input_ids": np.where(real, input_ids, self.config.pad_token_id),
            "attention_mask": real,
            "labels": labels,
            "language_ids": language_ids,
        }
        return {name: torch.from_numpy(array).long() for name, array in arrays.items()}
