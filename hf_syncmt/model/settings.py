"""From a `GenerationConfig` and keyword arguments to the settings of one search."""

from dataclasses import dataclass, fields
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from .errors import SyncMTError

Lengths = int | list[int] | Tensor | None

# Settings that we lack, with the values at which they do nothing.
NEUTRAL = {
    "typical_p": 1.0,
    "encoder_repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "num_beam_groups": 1,
    "diversity_penalty": 0.0,
    "output_attentions": False,
    "output_hidden_states": False,
    "output_logits": False,
    "synced_gpus": False,
}
# The scores of whole sequences always come with `return_dict_in_generate`, and the model knows its own start.
# The cache is always on, though Trainer leaves `use_cache=False` in a config.
WITHOUT_EFFECT = {
    "output_scores",
    "bos_token_id",
    "decoder_start_token_id",
    "use_cache",
    "transformers_version",
}


@dataclass
class SearchSettings:
    eos_token_id: int
    pad_token_id: int
    num_beams: int = 1
    num_return_sequences: int = 1
    length_penalty: float = 1.0
    early_stopping: bool | str = False
    partner: str = "rank"
    min_new_tokens: Lengths = None
    max_new_tokens: Lengths = None
    min_length: Lengths = None
    max_length: Lengths = None
    no_repeat_ngram_size: int = 0
    suppress_tokens: list[int] | None = None
    forced_eos_token_id: int | None = None
    renormalize_logits: bool = False
    repetition_penalty: float = 1.0
    logits_processor: list[Any] | None = None
    stopping_criteria: list[Any] | None = None
    do_sample: bool = False
    temperature: float = 1.0
    top_k: int = 50  # 0 is the whole vocabulary.
    top_p: float = 1.0
    min_p: float = 0.0
    return_dict_in_generate: bool = False

    @classmethod
    def gather(cls, *layers: GenerationConfig | dict[str, Any] | None) -> "SearchSettings":
        """Later layers win over earlier ones."""
        values: dict[str, Any] = {}
        for layer in layers:
            given = layer.to_dict() if isinstance(layer, GenerationConfig) else layer or {}
            given = {name: value for name, value in given.items() if value is not None and name[0] != "_"}
            for bound in ("min", "max"):
                if f"{bound}_length" in given:
                    values.pop(f"{bound}_new_tokens", None)
            if given.get("do_sample"):
                values.pop("num_beams", None)  # A model's own beam must not keep a caller from sampling.
            values |= given
        supported = {field.name for field in fields(cls)}
        for name, value in values.items():
            if name not in supported | WITHOUT_EFFECT and not (name in NEUTRAL and NEUTRAL[name] == value):
                raise SyncMTError(f"generate() does not support the option {name}.")
        return cls(**{name: value for name, value in values.items() if name in supported})

    def __post_init__(self) -> None:
        if self.do_sample and self.num_beams != 1:
            raise SyncMTError("Sampling does not use beams, so with do_sample, num_beams must be 1.")
        if self.num_return_sequences < 1 or (
            self.num_return_sequences > self.num_beams and not self.do_sample
        ):
            raise SyncMTError(
                f"num_beams ({self.num_beams}) must be at least num_return_sequences "
                f"({self.num_return_sequences}), and both at least 1."
            )
        if self.partner not in ("rank", "best"):
            raise SyncMTError(f"partner is {self.partner!r}; choose from rank, best.")
        if self.early_stopping not in (True, False, "never"):
            raise SyncMTError(f"early_stopping is {self.early_stopping!r}; choose from True, False, 'never'.")
        for name in ("eos_token_id", "forced_eos_token_id"):
            if isinstance(tokens := getattr(self, name), list | tuple):  # Transformers' trainer makes a list.
                if len(tokens) != 1:
                    raise SyncMTError(f"generate() supports one {name}, not several.")
                setattr(self, name, tokens[0])
        if self.num_beams == 1:
            self.early_stopping = True  # Greedy search is a beam of one that stops at its first ending.

    def length_bounds(self, source_lengths: Tensor, ceiling: int) -> tuple[Tensor, Tensor]:
        """The fewest and most new tokens for each sentence. By default, the most follows the source."""

        def per_sentence(new_tokens: Lengths, length: Lengths, default: Tensor) -> Tensor:
            if new_tokens is None and length is None:
                return default
            # As in Transformers, a length counts the decoder's first token, which is not new.
            bound = torch.as_tensor(length) - 1 if new_tokens is None else torch.as_tensor(new_tokens)
            if bound.dim() and bound.shape != default.shape:
                raise SyncMTError(f"There are {len(bound)} length limits for {len(default)} sentences.")
            return bound.to(default).expand_as(default)

        min_length = per_sentence(self.min_new_tokens, self.min_length, torch.zeros_like(source_lengths))
        max_length = per_sentence(
            self.max_new_tokens, self.max_length, min_length.maximum(3 * source_lengths + 16)
        )
        if (max_length < 1).any():
            raise SyncMTError("The maximum length leaves no room for a new token.")
        return min_length, max_length.clamp(max=ceiling)
