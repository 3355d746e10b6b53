"""The multi-task objective of Wang et al. (section IV-D), and the training of given translations.

The loss is `w * synchronous + (1 - w) * multilingual`, each term a mean over its own tokens. Scoring every
example under both tasks would double the cost, so each is drawn for one: the synchronous task with
probability `w` if it has several targets, and otherwise the multilingual task.
"""

import math

import torch
from torch import Tensor

from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.network import IGNORED
from hf_syncmt.train.arguments import SyncMTTrainingArguments


class Objective:
    def __init__(self, config: SyncMTConfig, args: SyncMTTrainingArguments, steps: int) -> None:
        self.config = config
        self.args = args
        self.steps = steps
        self.pretraining_steps = round(args.pretraining_share * steps) if config.fusion != "none" else 0

    def is_pretraining(self, step: int) -> bool:
        """Whether the model has had no synchronous update once `step` updates are done."""
        return 0 < self.pretraining_steps >= step and self.pretraining_steps < self.steps

    def synchronous_weight(self, step: int) -> float:
        if self.config.fusion == "none" or step < self.pretraining_steps:
            return 0.0
        if not isinstance(self.args.synchronous_weight, str):
            return self.args.synchronous_weight
        # Eq. 14 prints this as the other task's weight, but the paper's text has the synchronous one grow.
        progress = (step - self.pretraining_steps) / (self.steps - self.pretraining_steps)
        return 1 / (1 + math.exp(-10 * progress))

    def assign_tasks(self, batch: dict[str, Tensor], step: int, rng: torch.Generator) -> dict[str, Tensor]:
        """Add `synchronous` and `given` to a batch."""

        def draw(*shape: int) -> Tensor:
            return torch.rand(shape, generator=rng)

        present = batch["labels"][..., 0] != IGNORED  # [batch, language]
        rows, languages = len(present), present.sum(dim=1)
        synchronous = (languages > 1) & (draw(rows) < self.synchronous_weight(step))
        # Most often one language is given, and never all: someone must be left to read them.
        count = (1 + draw(rows) ** 2 * (languages - 1) / 2).long()
        count *= synchronous & (draw(rows) < self.args.given_rate)
        rank = draw(*present.shape).masked_fill(~present, 2).argsort(dim=1).argsort(dim=1)
        return batch | {"synchronous": synchronous, "given": rank < count[:, None]}

    @staticmethod
    def count_tokens(batch: dict[str, Tensor]) -> Tensor:
        """The multilingual task's tokens, and the synchronous task's."""
        tokens = (batch["labels"] != IGNORED).sum(dim=(1, 2))
        return torch.stack([(tokens * ~batch["synchronous"]).sum(), (tokens * batch["synchronous"]).sum()])

    def row_weights(self, synchronous: Tensor, counts: Tensor, step: int) -> Tensor:
        """The weight of each row's tokens, given the two tasks' token `counts` over the whole update."""
        weight = self.synchronous_weight(step)
        total = counts.sum()
        if weight == 1 or not counts.all():
            # One task alone is a plain mean. So is a weight of 1, which would otherwise waste bilingual rows.
            return (1 / total).expand(len(synchronous))
        return torch.where(synchronous, weight / counts[1], (1 - weight) / counts[0])
