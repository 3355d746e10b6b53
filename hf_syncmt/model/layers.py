"""The parts of a Transformer layer that treat each token on its own."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import ACT2FN

from .configuration import SyncMTConfig

# T5's feed-forward outputs exceed fp16's range. They are computed this much smaller, and added up in fp32.
FP16_HEADROOM = 256


class Dropout(nn.Dropout):
    """On a CPU, drawing the mask is most of dropout's cost, so each 64-bit draw decides four elements."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p:
            return values
        if not values.is_cpu:
            return super().forward(values)
        draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        noise = draws.view(torch.int16)[: values.numel()].view(values.shape)
        threshold = round(self.p * 2**16) - 2**15
        kept = torch.ge(noise, threshold, out=noise).to(values.dtype)
        return (values * kept).mul_(1 / (1 - self.p))


class RMSNorm(nn.RMSNorm):
    """Also takes the fp32 residual stream of a model in fp16."""

    def forward(self, hidden: Tensor) -> Tensor:
        weight = self.weight.to(hidden.dtype)
        return functional.rms_norm(hidden, self.normalized_shape, weight, self.eps).to(self.weight.dtype)


def make_norm(config: SyncMTConfig) -> nn.Module:
    norm = RMSNorm if config.norm == "rms" else nn.LayerNorm
    return norm(config.d_model, eps=config.layer_norm_eps)


class Residual(nn.Module):
    """The norm, dropout and skip connection around a sublayer."""

    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__()
        self.norm = make_norm(config)
        self.dropout = Dropout(config.dropout)
        self.normalize_before = config.normalize_before

    def forward(self, hidden: Tensor, sublayer: Callable[..., Tensor], *context: object) -> Tensor:
        if self.normalize_before:
            return hidden + self.dropout(sublayer(self.norm(hidden), *context))
        return self.norm(hidden + self.dropout(sublayer(hidden, *context)))


class FeedForward(nn.Module):
    def __init__(self, config: SyncMTConfig, width: int) -> None:
        super().__init__()
        self.gated = config.gated_ffn  # Then fc1 holds the gate's rows, followed by the value's.
        self.like_t5 = config.norm == "rms" and not config.bias
        self.fc1 = nn.Linear(config.d_model, 2 * width if self.gated else width, config.bias)
        self.activation = ACT2FN[config.activation_function]
        self.dropout = Dropout(config.activation_dropout)
        self.fc2 = nn.Linear(width, config.d_model, config.bias)

    def forward(self, hidden: Tensor) -> Tensor:
        inner = self.fc1(hidden)
        if self.gated:
            gate, value = inner.chunk(2, dim=-1)
            inner = self.activation(gate) * value
        else:
            inner = self.activation(inner)
        if self.like_t5 and inner.dtype == torch.float16:
            return self.fc2(self.dropout(inner / FP16_HEADROOM)).float() * FP16_HEADROOM
        return self.fc2(self.dropout(inner))
