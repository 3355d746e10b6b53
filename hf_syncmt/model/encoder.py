"""The encoder: one memory per sentence, or one per language when the tag is in the source."""

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

from .attention import SelfAttention
from .configuration import SyncMTConfig
from .layers import FeedForward, Residual, make_norm
from .masks import AttentionMasks, attention_dtype
from .packing import Packing
from .positions import Positions


class EncoderLayer(GradientCheckpointingLayer):
    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__()
        self.self_attn = SelfAttention(config, config.encoder_attention_heads)
        self.self_attn_residual = Residual(config)
        self.ffn = FeedForward(config, config.encoder_ffn_dim)
        self.ffn_residual = Residual(config)

    def forward(self, hidden: Tensor, masks: AttentionMasks) -> Tensor:
        hidden = self.self_attn_residual(hidden, self.self_attn, masks)
        return self.ffn_residual(hidden, self.ffn)


class Encoder(nn.Module):
    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__()
        self.gradient_checkpointing = False
        self.heads = config.encoder_attention_heads
        self.positions = Positions(config, self.heads, causal=False)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.final_norm = make_norm(config) if config.normalize_before else nn.Identity()

    def forward(self, embeddings: Tensor, packing: Packing) -> Tensor:
        """Both the input and the result are [token, d_model]."""
        length = packing.real.shape[1]
        self.positions.check_length(length)
        times = torch.arange(length, device=embeddings.device)
        hidden = self.positions(embeddings, packing.pack(times[:, None].expand_as(packing.real)))
        masks = AttentionMasks(
            packing,
            own=packing.real.mT[:, :, None].expand(-1, -1, length, -1),
            others=None,
            heads=self.heads,
            position_bias=self.positions.attention_bias(times, times),
            dtype=attention_dtype(hidden),
        )
        for layer in self.layers:
            hidden = layer(hidden, masks)
        return self.final_norm(hidden)
