"""Hidden states and attention weights for `output_hidden_states` and `output_attentions`.

The layers work on packed tokens and never hold their attention weights. So hooks record what the layers and
their projections return, and the weights are computed from that.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from .masks import as_bias
from .packing import packed_indices, spread

Recorded = dict[nn.Module, Tensor]


@contextmanager
def recording(*roots: nn.Module) -> Iterator[Recorded]:
    """Yield a dictionary that receives the output of each module in `roots` as it runs."""
    outputs: Recorded = {}
    with ExitStack() as hooks:
        for module in {module for root in roots for module in root.modules()}:
            hooks.enter_context(module.register_forward_hook(lambda m, _, out: outputs.__setitem__(m, out)))
        yield outputs


@dataclass
class RecordedStack:
    """One pass through the encoder or the decoder. Results have an entry for each layer, and zero padding."""

    stack: Any
    outputs: Recorded
    real: Tensor  # [batch, language, position]: where the caller wants the tokens, gaps and all.

    def hidden_states(self) -> tuple[Tensor, ...]:
        """The input of each layer, and the stack's output: [batch, language, position, d_model]."""
        modules = [self.stack.positions, *self.stack.layers[:-1], self.stack.final_norm]
        return tuple(self.unpack(self.outputs[module]) for module in modules)

    def attentions(self, causal: bool) -> tuple[Tensor, ...]:
        """Each language's attention to itself: [batch, language, head, query, key]."""
        times = (self.real.cumsum(dim=2) - 1).clamp(min=0)
        every_time = torch.arange(times.shape[2], device=times.device)
        visible = self.real[:, :, None] & (times[..., None] >= times[:, :, None] if causal else True)
        bias = as_bias(visible, torch.float32)[:, :, None]
        if (relative := self.stack.positions.attention_bias(every_time, every_time)) is not None:
            bias = bias + relative[:, times[..., None], times[:, :, None]].movedim(0, 2)
        return tuple(
            self._weights(attention, query, key, bias)
            for attention in (layer.self_attn for layer in self.stack.layers)
            for query, key, _ in [self._heads(attention.qkv_proj, attention)]
        )

    def cross_attentions(self, source: "RecordedStack") -> tuple[Tensor, ...]:
        """The decoder's attention to the source: [batch, language, head, query, source]."""
        bias = as_bias(source.real, torch.float32)[:, :, None, None]
        attentions = (layer.source_attn for layer in self.stack.layers)
        return tuple(
            self._weights(each, self._heads(each.q_proj, each)[0], source._heads(projection, each)[0], bias)
            for each, projection in zip(attentions, self.stack.source_kv_projs, strict=True)
        )

    def unpack(self, tokens: Tensor) -> Tensor:
        """From packed tokens, [token, n], to [batch, language, position, n]."""
        real = self.real
        closed = torch.arange(real.shape[2], device=real.device) < real.sum(dim=2, keepdim=True)
        return spread(tokens[packed_indices(closed.mT)[closed]], real)

    def _heads(self, projection: nn.Module, attention: Any) -> tuple[Tensor, ...]:
        """The parts of a projection's output, each [batch, language, head, position, dim]."""
        parts = self.unpack(self.outputs[projection]).unflatten(3, (-1, attention.heads, attention.head_dim))
        return parts.float().permute(3, 0, 1, 4, 2, 5).unbind()

    def _weights(self, attention: Any, query: Tensor, key: Tensor, bias: Tensor) -> Tensor:
        return (query @ key.mT * attention.scale + bias).softmax(dim=-1) * self.real[:, :, None, :, None]
