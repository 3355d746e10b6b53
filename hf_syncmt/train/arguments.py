"""Transformers' training arguments, with those that synchronous training adds."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import Seq2SeqTrainingArguments

from hf_syncmt.inference.hardware import has_fast_bf16
from hf_syncmt.model.errors import SyncMTError

SHARES = (
    "fusion_stage",
    "pretraining_share",
    "given_rate",
    "placeholder_rate",
    "respelling_rate",
    "subword_dropout",
    "label_smoothing_factor",
)
JOINT_WEIGHT = 0.7  # The synchronous task's weight in joint training, unless it is set.


def _option(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass
class SyncMTTrainingArguments(Seq2SeqTrainingArguments):
    """See docs/training.md for what each of the added arguments is for."""

    batch_tokens: int = _option(4096, "Target tokens in a batch, on each device, over all languages.")
    max_sentence_tokens: int = _option(256, "Longer sentences are left out, never cut short.")
    sampling_temperature: float = _option(1.0, "1 keeps the corpus's mix of directions; higher evens it out.")

    fusion_stage: float = _option(0.15, "The length of the fusion stage, as a share of max_steps.")
    # Setting either of these trains the base and the fusion jointly instead, as the other fusions always are.
    pretraining_share: float = _option(0.0, "The share of joint training in which every language is alone.")
    synchronous_weight: float | str | None = _option(
        None, "The synchronous task's weight in joint training, or rising for Wang et al.'s Eq. 14."
    )
    given_rate: float = _option(0.7, "The share of synchronous examples in which some languages are given.")

    placeholder_rate: float = _option(0.02, "The share of examples that get synthetic placeholders.")
    respelling_rate: float = _option(
        0.0, "The share of examples with varied contractions, case and full stops."
    )
    subword_dropout: float = _option(0.0, "The share of the source's tokens that are split in two.")

    muon: bool = _option(False, "Train the weight matrices with Muon.")
    eval_sentences: int = _option(1000, "The most sources that a validation translates.")
    early_stopping_patience: int | None = _option(
        None, "Stop after this many validations without a better score."
    )
    average_checkpoints: int = _option(1, "syncmt train also tries the mean of this many last checkpoints.")

    # Transformers' own, with defaults that suit translation.
    bf16: bool | None = None  # None: wherever the hardware gains from it.
    learning_rate: float = 7e-4
    adam_beta2: float = 0.98
    warmup_steps: float = 0.05
    label_smoothing_factor: float = 0.1
    use_cpu: bool = False  # It is also used where there is no accelerator.
    remove_unused_columns: bool = False
    ddp_find_unused_parameters: bool | None = True  # A batch of lone languages skips the fusion weights.
    hub_strategy: str = "end"

    def __post_init__(self) -> None:
        for name in SHARES:
            if not 0 <= getattr(self, name) <= 1:
                raise SyncMTError(f"{name} is {getattr(self, name)}; it must be from 0 to 1.")
        if isinstance(self.synchronous_weight, str):
            with suppress(ValueError):  # HfArgumentParser passes it as text.
                self.synchronous_weight = float(self.synchronous_weight)
        weight = self.synchronous_weight
        if not (weight == "rising" if isinstance(weight, str) else weight is None or 0 < weight <= 1):
            raise SyncMTError(f"synchronous_weight is {weight}; it must be above 0 and up to 1, or rising.")
        for name in ("batch_tokens", "sampling_temperature", "eval_sentences", "average_checkpoints"):
            if getattr(self, name) < 1:
                raise SyncMTError(f"{name} is {getattr(self, name)}; it must be at least 1.")
        accelerator = None if self.use_cpu else torch.accelerator.current_accelerator(check_available=True)
        if accelerator is None:
            self.use_cpu, self.dataloader_pin_memory = True, False
            if "LOCAL_RANK" in os.environ:
                self.ddp_backend: str | None = self.ddp_backend or "gloo"
        if self.bf16 is None:
            self.bf16 = not self.fp16 and has_fast_bf16(accelerator or torch.device("cpu"))
        if self.save_total_limit is not None:
            # At 1, Transformers would delete the last checkpoint before the final model is written.
            self.save_total_limit: int | None = max(self.save_total_limit, self.average_checkpoints, 2)
        super().__post_init__()
