"""Attention fusion with its chains of projections multiplied out once."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.fusion import AttentionFusion


class FoldedAttentionFusion(AttentionFusion):
    def __init__(self, config: SyncMTConfig, plain: AttentionFusion) -> None:
        with torch.device("meta"):
            super().__init__(config, plain.heads)
        del self.fusion_q, self.fusion_k, self.fusion_v
        self.qkv_proj = plain.qkv_proj
        like = plain.out_proj.weight
        self.probe_proj = as_linear(plain.probe, plain.width, like)
        self.out_proj = as_linear(plain.project, plain.width, like)

    def probe(self, own: Tensor) -> Tensor:
        return self.probe_proj(own)

    def project(self, read: Tensor) -> Tensor:
        return self.out_proj(read)


def as_linear(affine: Callable[[Tensor], Tensor], width: int, like: Tensor) -> nn.Linear:
    """An affine function is known by what it does to zero and to each unit vector."""
    bias = affine(like.new_zeros(1, width))
    weight = affine(torch.eye(width).to(like)) - bias
    linear = nn.Linear(width, weight.shape[1], device="meta")
    linear.load_state_dict({"weight": weight.T.contiguous(), "bias": bias[0]}, assign=True)
    return linear
