"""Reading the weights of layers that PEFT has wrapped, without importing PEFT."""

import torch
from torch import Tensor, nn


def weight_of(layer: nn.Module) -> Tensor:
    """The matrix that a linear or embedding layer applies, with any adapter, which gets its gradient."""
    if isinstance(layer, nn.Linear | nn.Embedding):
        return layer.weight
    base = next(module for module in layer.modules() if isinstance(module, nn.Linear | nn.Embedding))
    if isinstance(base, nn.Embedding):
        return layer(torch.arange(base.num_embeddings, device=base.weight.device))
    # An affine layer is known by what it does to each unit vector and to zero, which is the last row.
    size, like = base.in_features, base.weight
    images = layer(torch.eye(size + 1, size, dtype=like.dtype, device=like.device))
    return (images[:-1] - images[-1]).T
