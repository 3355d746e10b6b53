"""Transformers' training arguments, with those that synchronous training adds."""

import os
from dataclasses import dataclass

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


@dataclass
class SyncMTTrainingArguments(Seq2SeqTrainingArguments):
    """See docs/training.md for what each of the added arguments is for."""

    batch_tokens: int = 4096  # Target tokens in a batch, on each device, over all languages.
    max_sentence_tokens: int = 256  # Longer sentences are left out, never cut short.
    sampling_temperature: float = 1.0  # 1 keeps the corpus's mix of directions; higher evens it out.

    # Gated fusion is trained in a stage of its own, on the frozen base, for this share of max_steps more.
    fusion_stage: float = 0.15
    # Setting either of these trains the base and the fusion jointly instead, as the other fusions always are.
    pretraining_share: float = 0.0  # Of the steps, in which every language is alone.
    synchronous_weight: float | str | None = None  # Afterwards; "rising" is Wang et al.'s Eq. 14.
    given_rate: float = 0.7  # Of the synchronous examples, in which some languages are read whole.

    placeholder_rate: float = 0.02  # Of the examples, which get synthetic placeholders.
    respelling_rate: float = 0.0  # Of the examples, whose contractions, capitals and full stops are varied.
    subword_dropout: float = 0.0  # Of the source's tokens, which are split in two.

    muon: bool = False  # Orthogonalised updates for the weight matrices.
    eval_sentences: int = 1000  # The most sources that a validation translates.
    early_stopping_patience: int | None = None  # Validations without a better BLEU before training stops.
    average_checkpoints: int = 1  # The mean of this many last checkpoints competes to be the final model.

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
