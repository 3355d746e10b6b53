"""The encoder as Transformers' users call it: from a tokenizer's batch to padded states."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

from .errors import SyncMTError
from .network import IGNORED, Sources
from .recording import Recorded, RecordedStack, recording


@dataclass
class SyncMTEncoderOutput(ModelOutput):
    """If the tag is in the source, each tensor has a language axis after the batch, and room for the tag."""

    last_hidden_state: Tensor  # [batch, source, d_model]
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None  # For each layer, [batch, head, source, source].
    attention_mask: Tensor | None = None  # [batch, source]: the positions that hold a token.
    language_ids: Tensor | None = None  # [batch, language]: whose tags were read, if any were.


class SourceEncoder(nn.Module):
    """What `model.get_encoder()` returns. It shares the model's weights."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.training, self.config = model.training, model.config
        self.embed_tokens = model.embedding
        for name, module in model.encoder.named_children():
            self.add_module(name, module)
        self.model = lambda: model  # As an attribute, it would make the decoder a part of this module.

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        tgt_lang: str | Sequence[str] | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool | None = None,
    ) -> SyncMTEncoderOutput | tuple:
        """Encode `input_ids`, [batch, source]: once, or if the tag is in the source, for each `tgt_lang`."""
        model = self.model()
        language_ids = model.language_grid(tgt_lang, input_ids)
        everyone = torch.ones_like(language_ids, dtype=torch.bool)
        ids = model.source_ids(read_sources(model, input_ids, attention_mask), language_ids, everyone)
        everything = output_attentions or output_hidden_states
        with recording(model.encoder if everything else model.encoder.final_norm) as recorded:
            model.run_encoder(ids)
        output = encoder_output(model, recorded, ids, language_ids, output_attentions, output_hidden_states)
        return output.to_tuple() if return_dict is False else output


def read_sources(model: Any, ids: Tensor | None, mask: Tensor | None, encoder_outputs: Any = None) -> Sources:
    """Check a caller's `input_ids`, `attention_mask` and `encoder_outputs`, of which some may be missing."""
    tagged = model.config.tag_position == "source"
    if tagged and encoder_outputs is not None and getattr(encoder_outputs, "language_ids", None) is None:
        raise SyncMTError("This model encodes for each language, so pass get_encoder()'s whole result.")
    if ids is None:
        if encoder_outputs is None:
            raise SyncMTError("The model needs input_ids, or encoder_outputs in their place.")
        mask = _encoded_mask(model, encoder_outputs) if mask is None else mask
        ids = mask.long()  # Only the places of the tokens matter now.
    if ids.dim() != 2 or not ids.numel():
        raise SyncMTError(f"input_ids must be [batch, source], not {list(ids.shape)}.")
    real = ids != model.config.pad_token_id if mask is None else mask.bool()
    if real.shape != ids.shape:
        raise SyncMTError(f"attention_mask is {list(real.shape)}, but input_ids is {list(ids.shape)}.")
    if (real & ((ids < 0) | (ids >= model.config.vocab_size))).any():
        raise SyncMTError("A source has token ids outside the model's vocabulary.")
    if not real.any(dim=1).all():
        raise SyncMTError("A source has no tokens, though even an empty text has an end-of-sentence token.")
    return Sources(ids.masked_fill(~real, IGNORED), encoder_outputs)


def _encoded_mask(model: Any, encoder_outputs: Any) -> Tensor:
    """The attention mask of the sources that were encoded, [batch, source], without their tags."""
    if (mask := getattr(encoder_outputs, "attention_mask", None)) is None:
        return torch.ones_like(encoder_outputs[0][..., 0], dtype=torch.bool)
    if model.config.tag_position == "decoder":
        return mask
    return mask[:, 0, model.tags(encoder_outputs.language_ids, "source").shape[1] :]


def encoder_output(
    model: Any,
    outputs: Recorded,
    ids: Tensor,
    language_ids: Tensor,
    attentions: bool | None,
    hidden_states: bool | None,
) -> SyncMTEncoderOutput:
    """What the encoder computed for `ids`, [batch, position, language], given its recorded `outputs`."""
    stack = RecordedStack(model.encoder, outputs, (ids != IGNORED).mT)
    tagged = model.config.tag_position == "source"

    def shaped(grid: Tensor) -> Tensor:
        return grid if tagged else grid[:, 0]

    return SyncMTEncoderOutput(
        shaped(stack.unpack(outputs[model.encoder.final_norm])),
        tuple(map(shaped, stack.hidden_states())) if hidden_states else None,
        tuple(map(shaped, stack.attentions(causal=False))) if attentions else None,
        shaped(stack.real.long()),
        language_ids if tagged else None,
    )
