"""Attention within a language, across languages, and from the decoder to the source."""

from collections.abc import Callable
from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from .configuration import SyncMTConfig
from .layers import Dropout
from .masks import AttentionMasks
from .packing import Packing

# All but cuDNN's, which plans anew for every shape, and sentences come in every shape.
CUDA_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

# Takes a layer's new keys and values, and returns all that the layer may read.
Store = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def split_heads(tokens: Tensor, packing: Packing, heads: int, dim: int) -> tuple[Tensor, ...]:
    """[token, n * head * dim] to n grids of [batch, head, language, position, dim]."""
    parts = packing.unpack(tokens).unflatten(-1, (-1, heads, dim))
    return parts.permute(3, 0, 4, 2, 1, 5).contiguous().unbind()


def join_heads(grid: Tensor, packing: Packing) -> Tensor:
    """[batch, head, language, position, dim] to [token, head * dim]."""
    return packing.pack(grid.transpose(1, 3)).flatten(1)


class Attention(nn.Module):
    """Multi-head attention over grids: [batch, head, language, position, dim]."""

    def __init__(self, config: SyncMTConfig, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.head_dim = config.d_kv or config.d_model // heads
        self.width = heads * self.head_dim
        self.scale = self.head_dim**-0.5 if config.scale_attention else 1.0
        self.dropout = Dropout(config.attention_dropout)
        self.out_proj = nn.Linear(self.width, config.d_model, config.bias)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        """Plain attention on [batch, head, position, dim]; `bias` is [batch, head, query, key]."""
        if query.is_cpu and (self.training or query.dtype == torch.bfloat16):
            # At sentence lengths the fused CPU kernel is slower: twice in bf16, and far more backwards.
            scores = query @ key.mT
            if key.shape[2] < 64:  # A bf16 softmax is vectorised only over longer rows.
                scores = scores.float()
            weights = torch.add(bias, scores, alpha=self.scale).softmax(dim=-1)
            return self.dropout(weights.to(value.dtype)) @ value
        dropout = self.dropout.p if self.training else 0.0
        with sdpa_kernel(CUDA_BACKENDS) if query.is_cuda else nullcontext():
            return functional.scaled_dot_product_attention(query, key, value, bias, dropout, scale=self.scale)

    def read_apart(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        """Each language reads its own keys. The result is shaped as the query."""
        languages = query.shape[2]
        if key.shape[2] > languages:
            key, value = key[:, :, :languages], value[:, :, :languages]
        read = self.attend(query.flatten(1, 2), key.flatten(1, 2), value.flatten(1, 2), bias)
        return read.unflatten(1, query.shape[1:3])

    def read_pooled(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        """Each language reads all keys under one softmax. The result is shaped as the query."""
        read = self.attend(query.flatten(2, 3), key.flatten(2, 3), value.flatten(2, 3), bias)
        return read.unflatten(2, query.shape[2:4])

    def read_pairs(self, query: Tensor, key: Tensor, value: Tensor, masks: AttentionMasks) -> Tensor:
        """Eq. 7, a softmax for each pair of languages: [token, language, width]."""
        everyone = query.flatten(2, 3)[:, :, None].expand(-1, -1, key.shape[2], -1, -1)
        read = self.read_apart(everyone, key, value, masks.pair_bias).unflatten(3, query.shape[2:4])
        # [batch, head, language, reader, position, dim] to [batch, position, reader, language, head, dim]
        return masks.packing.pack(read.permute(0, 4, 3, 2, 1, 5)).flatten(2)


class SelfAttention(Attention):
    """Each language reads itself. The fusions override `mix` to read the others too."""

    pooled = False

    def __init__(self, config: SyncMTConfig, heads: int) -> None:
        super().__init__(config, heads)
        self.qkv_proj = nn.Linear(config.d_model, 3 * self.width, config.bias)

    def forward(self, hidden: Tensor, masks: AttentionMasks, store: Store | None = None) -> Tensor:
        query, key, value = split_heads(self.qkv_proj(hidden), masks.packing, self.heads, self.head_dim)
        if store is not None:
            key, value = store(key, value)
        if masks.partners is None:
            return self.project(self.read_own(query, key, value, masks))
        return self.mix(hidden, query, key, value, masks)

    def read_own(self, query: Tensor, key: Tensor, value: Tensor, masks: AttentionMasks) -> Tensor:
        return join_heads(self.read_apart(query, key, value, masks.own_bias), masks.packing)

    def as_given(self, value: Tensor) -> Tensor:
        """The values that the others find in a translation that they read whole."""
        return value

    def project(self, read: Tensor) -> Tensor:
        return self.out_proj(read)

    def mix(self, hidden: Tensor, query: Tensor, key: Tensor, value: Tensor, masks: AttentionMasks) -> Tensor:
        raise NotImplementedError("Without fusion, every language is alone.")


class SourceAttention(Attention):
    """The decoder reads the source. All languages and beams query one copy of its keys as a block."""

    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__(config, config.decoder_attention_heads)
        self.q_proj = nn.Linear(config.d_model, self.width, config.bias)

    def forward(self, hidden: Tensor, packing: Packing, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        (query,) = split_heads(self.q_proj(hidden), packing, self.heads, self.head_dim)
        read = self.read_pooled if key.shape[2] == 1 else self.read_apart
        return self.out_proj(join_heads(read(query, key, value, bias), packing))
