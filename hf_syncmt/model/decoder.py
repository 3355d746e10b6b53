"""The decoder, whose languages read the source, themselves and each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

from .attention import SourceAttention, Store, split_heads
from .configuration import SyncMTConfig
from .fusion import FUSIONS
from .layers import FeedForward, Residual, make_norm
from .masks import AttentionMasks, as_bias, attention_dtype
from .packing import Packing
from .positions import Positions


@dataclass
class EncoderStates:
    """The encoded source. Its language axis has length 1 unless the tag is in the source."""

    keys: list[Tensor]  # For each layer, [batch, head, language, source, dim].
    values: list[Tensor]
    bias: Tensor  # [batch, head * language, 1, source]

    def select(self, rows: Tensor) -> "EncoderStates":
        return EncoderStates(
            [key[rows] for key in self.keys], [value[rows] for value in self.values], self.bias[rows]
        )


@dataclass
class DecoderInputs:
    """Whole translations, packed."""

    embeddings: Tensor  # [token, d_model]
    times: Tensor  # [token]
    packing: Packing
    predictors: Tensor  # For each of `labels[labels != -100]`, the token whose state predicts it.


class DecoderLayer(GradientCheckpointingLayer):
    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__()
        self.self_attn = FUSIONS[config.fusion](config, config.decoder_attention_heads)
        self.self_attn_residual = Residual(config)
        self.source_attn = SourceAttention(config)
        self.source_attn_residual = Residual(config)
        self.ffn = FeedForward(config, config.decoder_ffn_dim)
        self.ffn_residual = Residual(config)

    def forward(self, hidden: Tensor, masks: AttentionMasks, store: Store | None, *source: Tensor) -> Tensor:
        hidden = self.self_attn_residual(hidden, self.self_attn, masks, store)
        hidden = self.source_attn_residual(hidden, self.source_attn, masks.packing, *source)
        return self.ffn_residual(hidden, self.ffn)


class Decoder(nn.Module):
    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__()
        self.config = config
        self.gradient_checkpointing = False
        self.heads = config.decoder_attention_heads
        self.head_dim = config.d_kv or config.d_model // self.heads
        self.positions = Positions(config, self.heads, causal=True)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        # Each layer's keys and values for the source. They run only once, so they stand apart.
        self.source_kv_projs = nn.ModuleList(
            nn.Linear(config.d_model, 2 * self.heads * self.head_dim, config.bias) for _ in self.layers
        )
        self.final_norm = make_norm(config) if config.normalize_before else nn.Identity()

    def project_source(self, hidden: Tensor, packing: Packing) -> EncoderStates:
        keys, values = [], []
        for projection in self.source_kv_projs:
            key, value = split_heads(projection(hidden), packing, self.heads, self.head_dim)
            keys.append(key)
            values.append(value)
        bias = as_bias(packing.real.mT[:, :, None], attention_dtype(hidden))
        return EncoderStates(keys, values, bias.repeat(1, self.heads, 1, 1))

    def masks(
        self,
        packing: Packing,
        own: Tensor,
        others: Tensor | None,
        given: Tensor | None,
        times: tuple[Tensor, Tensor],
        like: Tensor,
    ) -> AttentionMasks:
        """`times` holds the time of each query and of each key."""
        return AttentionMasks(
            packing,
            own,
            others,
            given=given if self.config.reads_ahead else None,
            pooled=FUSIONS[self.config.fusion].pooled,
            heads=self.heads,
            position_bias=self.positions.attention_bias(*times),
            dtype=attention_dtype(like),
        )

    def teacher_forced_masks(
        self, inputs: DecoderInputs, synchronous: Tensor | bool = False, given: Tensor | None = None
    ) -> AttentionMasks:
        """Who reads what in whole sentences. `synchronous` is [batch] and `given` is [batch, language]."""
        packing, like = inputs.packing, inputs.embeddings
        batch, length, languages = packing.real.shape
        synchronous = torch.as_tensor(synchronous, device=like.device).expand(batch)
        given = packing.real.new_zeros(batch, languages) if given is None else given
        self.positions.check_length(length)
        times = torch.arange(length, device=like.device)
        past = times <= times[:, None]  # [query, key]
        own = past.expand(batch, languages, -1, -1)
        others = None
        shown = given | self.config.reads_partners  # [batch, language]: those that the others may read.
        if self.config.fusion != "none" and languages > 1 and (synchronous[:, None] & shown).any():
            in_reach = past[:, None] | (given & self.config.reads_ahead)[:, None, :, None]
            # [batch, query, language, key]
            readable = (packing.real.mT & shown[..., None])[:, None] & in_reach
            # A given translation reads no partner: it would pass their future back to them.
            listens = synchronous[:, None] & ~given
            others = readable[:, None] & listens[:, :, None, None, None]
        return self.masks(packing, own, others, given if given.any() else None, (times, times), like)

    def forward(
        self,
        embeddings: Tensor,
        times: Tensor,
        masks: AttentionMasks,
        encoded: EncoderStates,
        stores: Sequence[Store] | None = None,
    ) -> Tensor:
        """Both the embeddings and the result are [token, d_model]."""
        hidden = self.positions(embeddings, times)
        for n, layer in enumerate(self.layers):
            source = encoded.keys[n], encoded.values[n], encoded.bias
            hidden = layer(hidden, masks, stores[n] if stores else None, *source)
        hidden = self.final_norm(hidden)
        return hidden * self.config.d_model**-0.5 if self.config.scale_decoder_outputs else hidden
