"""Muon (Jordan et al. 2024) for the weight matrices, and AdamW for everything else.

Muon replaces a matrix's momentum with the nearest semi-orthogonal matrix, so that rare directions learn as
fast as common ones. `torch.optim.Muon` takes only matrices, one at a time; a trainer needs one optimiser for
all parameters, and small matrices are much faster in a stack.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from hf_syncmt.inference.hardware import has_fast_bf16

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5


def muon_optimizer(model: nn.Module, args: Any) -> "MuonAdamW":
    """The optimiser for the weights of `model` that learn, with the settings of the training `args`."""
    # Embeddings and the output projection are tables of rows, which suit AdamW.
    modules = (module for name, module in model.named_modules() if name != "lm_head")
    matrices = {module.weight for module in modules if isinstance(module, nn.Linear)}
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [w for w in weights if w in matrices], "muon": True},
        {"params": [w for w in weights if w not in matrices and w.dim() > 1]},
        {"params": [w for w in weights if w.dim() <= 1], "weight_decay": 0.0},
    ]
    return MuonAdamW(
        groups,
        lr=args.learning_rate,
        betas=(args.adam_beta1, args.adam_beta2),
        eps=args.adam_epsilon,
        weight_decay=args.weight_decay,
        fused=not args.fp16,  # A fused optimiser is handed fp16's gradients still scaled.
    )


class MuonAdamW(torch.optim.AdamW):
    """Groups with `muon=True` take Muon's update, scaled to AdamW's so that one learning rate suits both."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            if group.get("muon"):
                by_shape = defaultdict(list)
                for weight in group["params"]:
                    if weight.grad is not None:
                        by_shape[weight.shape].append(weight)
                for weights in by_shape.values():
                    self._update(weights, group["lr"], group["weight_decay"])
        return super().step(closure)

    def _update(self, weights: list[Tensor], rate: float, decay: float) -> None:
        dtype = torch.bfloat16 if has_fast_bf16(weights[0].device) else torch.float32
        directions = weights[0].new_empty(len(weights), *weights[0].shape, dtype=dtype)
        for weight, direction in zip(weights, directions, strict=True):
            assert weight.grad is not None
            if not self.state[weight]:
                # AdamW expects a step count in any state that it loads.
                self.state[weight] = {"step": torch.zeros(()), "momentum": torch.zeros_like(weight)}
            momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
            direction.copy_(weight.grad.lerp_(momentum, MOMENTUM))
            weight.grad = None  # AdamW skips weights that have no gradient.
        size = 0.2 * max(weights[0].shape) ** 0.5
        for weight, update in zip(weights, orthogonalise(directions), strict=True):
            weight.mul_(1 - rate * decay).add_(update, alpha=-rate * size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each of [matrix, rows, columns] near to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT.contiguous()).mT
    linear, cubic, quintic = NEWTON_SCHULZ
    matrices = matrices / torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        polynomial.diagonal(dim1=1, dim2=2).add_(linear)
        matrices = polynomial @ matrices
    return matrices
