"""The model that `AutoModel` loads."""

import copy
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor
from transformers import GenerationMixin
from transformers.utils import ModelOutput

from .checkpoint import add_code_entries, load_whole, save_code
from .configuration import SyncMTConfig
from .errors import SyncMTError
from .generation import SynchronousGeneration
from .loss import cross_entropy
from .masks import AttentionMasks
from .network import IGNORED


@dataclass
class SyncMTOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None  # [batch, language, time, vocab], in line with the labels.
    listening: Tensor | None = None  # [layer, batch, language, time, language]: whom each token read.


class SyncMTForConditionalGeneration(SynchronousGeneration, GenerationMixin):
    """Translates a source into many languages at once, the languages reading each other."""

    # Importing hf_syncmt sets these. A checkpoint carries only the plain model.
    inference_builder: ClassVar[Callable[..., Any] | None] = None
    publisher: ClassVar[Callable[..., Any] | None] = None

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        tgt_lang: str | Sequence[str] | None = None,
        language_ids: Tensor | None = None,
        synchronous: Tensor | bool = True,
        given: Tensor | None = None,
        row_weights: Tensor | None = None,
        label_smoothing: float = 0.0,
        output_logits: bool | None = None,
        output_listening: bool = False,
    ) -> SyncMTOutput:
        """Score translations of `input_ids`, [batch, source].

        Args:
            labels: [batch, language, time], without tags, ending with EOS and padded with -100. A language
                that is all padding is missing from its row.
            tgt_lang: The languages of the labels; by default, all that `generate` would write.
            language_ids: [batch, language]: each row's own languages, as indices into `config.codes`.
            synchronous: [batch], or one value: whether a row's languages read each other.
            given: [batch, language]: the translations that the others read whole.
            row_weights: [batch]: the weight of each of a row's tokens in the loss; by default, the mean.
            output_logits: Defaults to true in evaluation mode. The loss never needs them.
        """
        if labels is None or labels.dim() != 3:
            raise SyncMTError(
                "forward() needs labels as [batch, language, time]; to translate, use generate()."
            )
        if language_ids is None:
            language_ids = labels.new_tensor(self.config.language_ids(self.target_codes(tgt_lang)))
            language_ids = language_ids.expand(len(input_ids), -1)
        if language_ids.shape != labels.shape[:2]:
            raise SyncMTError(
                f"labels are {list(labels.shape)}, but there are {len(language_ids)} sources "
                f"and {language_ids.shape[1]} target languages."
            )
        present = (labels != IGNORED).any(dim=-1)
        if not present.any():
            raise SyncMTError("The labels hold nothing but padding.")
        hidden, targets, masks = self.teacher_force(
            self.encode(input_ids, attention_mask, language_ids, present),
            labels,
            language_ids,
            torch.as_tensor(synchronous, device=labels.device).expand(len(labels)),
            torch.zeros_like(present) if given is None else given,
            listen=output_listening,
        )
        scored = targets != IGNORED
        if row_weights is None:
            row_weights = (1 / scored.sum()).expand(len(labels))
        token_weights = masks.packing.pack(row_weights[:, None, None].expand_as(masks.packing.real))
        hidden = hidden[scored]
        loss = cross_entropy(
            hidden,
            self.output_weight,
            self.logits_bias,
            targets[scored],
            token_weights[scored],
            label_smoothing,
        )
        output = SyncMTOutput(loss)
        if not self.training if output_logits is None else output_logits:
            output.logits = _like_labels(self.logits(hidden), scored, masks, labels)
        if output_listening:
            output.listening = self._listening(scored, masks, labels)
        return output

    def _listening(self, scored: Tensor, masks: AttentionMasks, labels: Tensor) -> Tensor:
        if masks.listening:
            return torch.stack(
                [_like_labels(shares[scored], scored, masks, labels) for shares in masks.listening]
            )
        alone = torch.eye(labels.shape[1], device=labels.device)[:, None] * (labels != IGNORED)[..., None]
        return alone.expand(self.config.decoder_layers, *alone.shape)

    @classmethod
    def from_weights(
        cls, config: SyncMTConfig, weights: dict[str, Tensor]
    ) -> "SyncMTForConditionalGeneration":
        """A model in evaluation mode that uses these very tensors, without first filling its own."""
        with torch.device("meta"):
            model = cls(config)
        model.load_state_dict(weights, assign=True)
        return model.eval()

    def clone(self, kind: "type[SyncMTForConditionalGeneration] | None" = None) -> Any:
        """The same weights under modules and settings of their own, which can be changed freely."""
        clone = (kind or SyncMTForConditionalGeneration).from_weights(
            copy.deepcopy(self.config), self.state_dict()
        )
        clone.generation_config = copy.deepcopy(self.generation_config)
        return clone

    def for_inference(self, precision: str = "auto", **options: Any) -> "SyncMTForConditionalGeneration":
        """A tuned copy that only generates. Without hf_syncmt installed, this model in evaluation mode."""
        inference_builder = type(self).inference_builder
        if inference_builder is not None:
            return inference_builder(self, precision, **options)
        if precision != "auto" or options:
            raise SyncMTError("Choosing a precision needs the hf-syncmt package: import hf_syncmt first.")
        return self.eval()

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *arguments: Any, **options: Any) -> Any:
        return load_whole(super().from_pretrained, name, *arguments, **options)

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *arguments: Any, **options: Any
    ) -> None:
        """Also saves the code, so that the folder loads where the package is not installed."""
        add_code_entries(self.config)
        save_code(save_directory)
        super().save_pretrained(save_directory, *arguments, **options)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """With the package, the tokenizer and a card go along, and a new repository is private."""
        publisher = type(self).publisher
        return publisher(self, repo_id, **options) if publisher else super().push_to_hub(repo_id, **options)


def _like_labels(values: Tensor, scored: Tensor, masks: AttentionMasks, labels: Tensor) -> Tensor:
    """From the scored tokens, [token, n] in time-major order, to [batch, language, time, n]."""
    order = masks.packing.unpack(scored.cumsum(dim=0) * scored).mT  # Counts from 1; 0 is no token.
    grid = values.new_zeros(*labels.shape, values.shape[1])
    grid[labels != IGNORED] = values[order[order > 0] - 1]
    return grid
