"""Attention within a language, across languages, and from the decoder to the source."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration import SyncMTConfig
from .layers import Dropout
from .packing import Packing
from .sight import Sight

# Takes a layer's new keys and values, and returns all that the layer may read.
Store = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


class Attention(nn.Module):
    """Multi-head attention over grids: [batch, position, language, head, dim]."""

    def __init__(self, config: SyncMTConfig, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.head_dim = config.d_kv or config.d_model // heads
        self.width = heads * self.head_dim
        self.scale = self.head_dim**-0.5 if config.scale_attention else 1.0
        self.dropout = Dropout(config.attention_dropout)
        self.out_proj = nn.Linear(self.width, config.d_model, config.bias)

    def split_heads(self, tokens: Tensor, packing: Packing) -> tuple[Tensor, ...]:
        """[token, n * width] to n grids."""
        return packing.unpack(tokens).unflatten(-1, (-1, self.heads, self.head_dim)).unbind(3)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        """Plain attention on [batch, position, head, dim]; `bias` is [batch, head, query, key]."""
        query, key, value = query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2)
        if query.is_cpu and self.training:
            # At sentence lengths, the fused CPU kernel's bf16 backward pass is several times slower.
            weights = torch.add(bias, query @ key.mT, alpha=self.scale).softmax(dim=-1)
            return (self.dropout(weights) @ value).transpose(1, 2)
        dropout = self.dropout.p if self.training else 0.0
        return functional.scaled_dot_product_attention(
            query, key, value, bias, dropout, scale=self.scale
        ).transpose(1, 2)

    def read_apart(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        """Each language reads the keys in its own column: [batch, query, language, width]."""
        batch, queries, languages = query.shape[:3]
        key, value = key[:, :, :languages], value[:, :, :languages]
        read = self.attend(query.flatten(2, 3), key.flatten(2, 3), value.flatten(2, 3), bias)
        return read.reshape(batch, queries, languages, -1)

    def read_pooled(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        """Each language reads all columns under one softmax: [batch, query, language, width]."""
        read = self.attend(query.flatten(1, 2), key.flatten(1, 2), value.flatten(1, 2), bias)
        return read.reshape(*query.shape[:3], -1)

    def read_pairs(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        """Eq. 7, a softmax for each pair of languages: [batch, query, reader, language, width]."""
        everyone = query.flatten(1, 2)[:, :, None].expand(-1, -1, key.shape[2], -1, -1)
        return self.read_apart(everyone, key, value, bias).unflatten(1, query.shape[1:3])


class SelfAttention(Attention):
    """Each language reads itself. The fusions override `mix` to read the others too."""

    pooled = False

    def __init__(self, config: SyncMTConfig, heads: int) -> None:
        super().__init__(config, heads)
        self.qkv_proj = nn.Linear(config.d_model, 3 * self.width, config.bias)

    def forward(self, hidden: Tensor, sight: Sight, store: Store | None = None) -> Tensor:
        query, key, value = self.split_heads(self.qkv_proj(hidden), sight.packing)
        if store is not None:
            key, value = store(key, value)
        if sight.heard is None:
            return self.project(self.read_own(query, key, value, sight))
        return self.mix(hidden, query, key, value, sight)

    def read_own(self, query: Tensor, key: Tensor, value: Tensor, sight: Sight) -> Tensor:
        return sight.packing.pack(self.read_apart(query, key, value, sight.own_bias))

    def project(self, read: Tensor) -> Tensor:
        return self.out_proj(read)

    def mix(self, hidden: Tensor, query: Tensor, key: Tensor, value: Tensor, sight: Sight) -> Tensor:
        raise NotImplementedError("Without fusion, every language is alone.")


class SourceAttention(Attention):
    """The decoder reads the source. All languages and beams query one copy of its keys as a block."""

    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__(config, config.decoder_attention_heads)
        self.q_proj = nn.Linear(config.d_model, self.width, config.bias)

    def forward(self, hidden: Tensor, packing: Packing, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        (query,) = self.split_heads(self.q_proj(hidden), packing)
        read = self.read_pooled if key.shape[2] == 1 else self.read_apart
        return self.out_proj(packing.pack(read(query, key, value, bias)))
