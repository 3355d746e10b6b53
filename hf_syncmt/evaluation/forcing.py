"""Teacher forcing for analysis: how likely a model finds known translations, a bounded batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from hf_syncmt.batching.collator import Encoded, SyncMTCollator
from hf_syncmt.batching.examples import Example
from hf_syncmt.model.network import IGNORED

# The logits are [batch, language, time, vocab]: 128 MB of them at a time, and no more tokens than this.
LOGITS_PER_BATCH = 2**25
TOKENS_PER_BATCH = 4096


class TeacherForcer:
    """One model and one source language. Codes are the model's own."""

    def __init__(self, model: Any, tokenizer: Any, source: str) -> None:
        self.model = model.clone()  # It shares the weights, and is in evaluation mode.
        self.tokenizer, self.source = tokenizer, source
        self.collator = SyncMTCollator(tokenizer, model.config, source, model.config.codes)

    def encode(self, rows: Sequence[Mapping[str, str]]) -> list[Encoded]:
        """Translations that the model's positions cannot hold are left out."""
        examples = [Example(self.source, dict(row)) for row in rows]
        return [row.fitting(self.model.config.max_sentence_tokens) for row in self.collator.encode(examples)]

    def batches(
        self, rows: Sequence[Encoded], codes: Sequence[str]
    ) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        """The indices and the inputs of rows of about one length."""
        lengths = [max(len(row.source), *(len(row.targets.get(code, ())) for code in codes)) for row in rows]
        order = sorted(range(len(rows)), key=lambda row: -lengths[row])
        tokens = min(TOKENS_PER_BATCH, LOGITS_PER_BATCH // self.model.config.target_vocab_size)
        start = 0
        while start < len(order):
            indices = order[start : start + max(1, tokens // (len(codes) * lengths[order[start]]))]
            start += len(indices)
            inputs = self.collator.pad([rows[index] for index in indices], codes)
            yield indices, {name: tensor.to(self.model.device) for name, tensor in inputs.items()}

    @torch.inference_mode()
    def run(self, inputs: dict[str, Tensor], **options: Any) -> tuple[Tensor, Tensor | None]:
        """Each translation's summed loss, [batch, language], and who listened to whom, if asked for."""
        output, labels = self.model(**inputs, **options), inputs["labels"]
        losses = functional.cross_entropy(
            output.logits.flatten(0, 2).float(), labels.flatten(), ignore_index=IGNORED, reduction="none"
        )
        return losses.view_as(labels).sum(dim=-1).cpu(), output.listening

    def log_probs(self, sources: Sequence[str], translations: Sequence[str], target: str) -> list[float]:
        """Of each translation, given its source. NaN where either is too long for the model."""
        rows = self.encode([{self.source: s, target: t} for s, t in zip(sources, translations, strict=True)])
        fitting = [index for index, row in enumerate(rows) if row.targets]
        scores = [float("nan")] * len(rows)
        for indices, inputs in self.batches([rows[index] for index in fitting], [target]):
            losses, _ = self.run(inputs)
            for index, loss in zip(indices, losses[:, 0].tolist(), strict=True):
                scores[fitting[index]] = -loss
        return scores
