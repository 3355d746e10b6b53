"""Which task each update trains: every language alone, or the languages reading each other.

Staged training, the default for gated fusion, trains the base on the first task only, and then the fusion
on the second with the base frozen. Joint training is the multi-task objective of Wang et al. (section IV-D),
`w * synchronous + (1 - w) * multilingual`. Scoring every batch under both tasks would double the cost, so a
share `w` of the updates goes to the synchronous task, and draws only on rows that have several targets.
"""

import numpy as np
import torch
from torch import Tensor

from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.network import IGNORED
from hf_syncmt.train.arguments import JOINT_WEIGHT, SyncMTTrainingArguments


class Objective:
    """`fusion_only` says that nothing else learns, and `has_partners` that some row has several targets."""

    def __init__(
        self,
        config: SyncMTConfig,
        args: SyncMTTrainingArguments,
        steps: int,
        *,
        fusion_only: bool,
        has_partners: bool,
    ) -> None:
        self.steps = steps
        self.fusion_only = fusion_only
        # A model that reads only given translations learns nothing from a row that has none.
        self.given_rate = args.given_rate if config.reads_partners else float(args.given_rate > 0)
        can_fuse = config.fusion != "none" and has_partners
        asks_for_joint = args.synchronous_weight is not None or args.pretraining_share > 0
        is_joint = asks_for_joint or config.fusion != "gated"
        self.is_staged = can_fuse and not is_joint and not fusion_only
        self.validates_partners = self.is_staged or fusion_only
        self.pretraining_steps = 0
        self.weights = np.full(steps, float(fusion_only))  # [step]: the synchronous task's weight.
        if can_fuse and is_joint and not fusion_only:
            self.pretraining_steps = round(args.pretraining_share * steps)
            # Eq. 14 prints this as the other task's weight, but the paper's text has this one grow.
            rising = 1 / (1 + np.exp(-np.linspace(0, 10, steps - self.pretraining_steps, endpoint=False)))
            weight = args.synchronous_weight or JOINT_WEIGHT
            self.weights[self.pretraining_steps :] = rising if weight == "rising" else weight
        # The tasks take turns as evenly as their weights allow.
        self.is_synchronous = np.diff(np.floor(self.weights.cumsum() + 0.5), prepend=0) > 0  # [step]
        # At a weight of 1, no other update would ever read the rows that have one target.
        self.needs_partners = self.is_synchronous & (fusion_only or args.synchronous_weight != 1)

    def is_pretraining(self, step: int) -> bool:
        """Whether joint training has had no synchronous update once `step` updates are done."""
        return 0 < self.pretraining_steps < self.steps and step <= self.pretraining_steps

    def stage_name(self, step: int) -> str:
        return "fusion" if self.fusion_only else "multi-task" if self.weights[step] else "multilingual"

    def assign_tasks(self, batch: dict[str, Tensor], step: int, rng: torch.Generator) -> dict[str, Tensor]:
        """Add `synchronous`, [batch], and `given`, [batch, language], to a batch."""

        def draw(*shape: int) -> Tensor:
            return torch.rand(shape, generator=rng)

        present = batch["labels"][..., 0] != IGNORED  # [batch, language]
        rows, languages = len(present), present.sum(dim=1)
        synchronous = (languages > 1) & bool(self.is_synchronous[step])
        # Most often few languages are given, and never all: someone must be left to read them.
        count = (1 + draw(rows) ** 2 * (languages - 1) / 2).long()
        count *= synchronous & (draw(rows) < self.given_rate)
        rank = draw(*present.shape).masked_fill(~present, 2).argsort(dim=1).argsort(dim=1)
        return batch | {"synchronous": synchronous, "given": rank < count[:, None]}
