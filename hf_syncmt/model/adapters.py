"""Reading the weights of layers that PEFT has wrapped, without importing PEFT."""

import copy
from collections.abc import Iterable
from functools import cache
from typing import Any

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


@torch.no_grad()
def merged_weights(model: nn.Module, names: Iterable[str]) -> dict[str, Tensor]:
    """The weights `names`, as a model without adapters calls them, with the active adapters merged in.

    `model` is left as it is, and a weight that has no adapter is not copied.
    """

    @cache
    def merged(layer: Any) -> nn.Module:
        if not hasattr(layer, "get_base_layer") or layer.merged == (not layer.disable_adapters):
            return layer
        layer = copy.deepcopy(layer)
        layer.unmerge() if layer.merged else layer.merge()
        return layer.get_base_layer()

    weights = {}
    for name in names:
        holder: Any = model
        for part in name.split("."):
            holder = getattr(merged(holder), part)
        weights[name] = holder.detach()
    return weights
