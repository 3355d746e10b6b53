"""The twins of the model's layers. They add to the hidden states, [token, d_model], in place."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray

from hf_syncmt.inference.cpu.attention import KeyLists, attend
from hf_syncmt.inference.cpu.linear import KernelLinear, KernelNorm
from hf_syncmt.model.configuration import SyncMTConfig


class Readable(NamedTuple):
    """What the tokens of one pass through a stack read in their own stack."""

    own: KeyLists
    partners: KeyLists | None = None  # A list for each language, or one for all if the fusion pools them.


# Takes a layer's new [token, query + key + value], and returns the cache that the lists point into.
Keep = Callable[[ndarray], ndarray]


class KernelAttention:
    def __init__(self, plain: Any, int8: bool) -> None:
        self.shape = plain.heads, plain.width, float(plain.scale)
        self.out_proj = KernelLinear.of(plain.out_proj, int8)


class KernelSourceAttention(KernelAttention):
    def __init__(self, plain: Any, int8: bool) -> None:
        super().__init__(plain, int8)
        self.q_proj = KernelLinear.of(plain.q_proj, int8)

    def __call__(self, hidden: ndarray, inputs: ndarray, source: ndarray, lists: KeyLists) -> None:
        self.out_proj.add_to(hidden, attend(self.q_proj(inputs), source, lists, *self.shape))


class KernelSelfAttention(KernelAttention):
    """Each language reads itself. A fusion that reads each other language apart overrides `mix`."""

    def __init__(self, plain: Any, int8: bool) -> None:
        super().__init__(plain, int8)
        self.qkv_proj = KernelLinear.of(plain.qkv_proj, int8)

    def __call__(self, hidden: ndarray, inputs: ndarray, readable: Readable, keep: Keep | None) -> None:
        queries = self.qkv_proj(inputs)
        cache = keep(queries) if keep else queries
        read = attend(queries, cache, readable.own, *self.shape)
        if (partners := readable.partners) is not None:
            pairs = attend(queries, cache, partners, *self.shape).reshape(*partners.slots.shape[:2], -1)
            read = self.mix(read, pairs, present=partners.slots.max(axis=2) >= 0)
        self.out_proj.add_to(hidden, read)

    def mix(self, own: ndarray, pairs: ndarray, present: ndarray) -> ndarray:
        """What to project, in the place of what the tokens read in their `own` language.

        `pairs` is what they found in each language, [token, language, width], where that is `present`.
        """
        raise NotImplementedError("Without fusion, every language is alone.")


class KernelInterpolatedFusion(KernelSelfAttention):
    def __init__(self, plain: Any, int8: bool) -> None:
        super().__init__(plain, int8)
        self.partner_weight, self.activation = np.float32(plain.partner_weight), plain.activation

    def mix(self, own: ndarray, pairs: ndarray, present: ndarray) -> ndarray:
        if self.activation:
            pairs = self.activation(torch.from_numpy(pairs)).numpy() * present[..., None]
        return own + self.partner_weight * pairs.sum(axis=1)


class KernelAttentionFusion(KernelSelfAttention):
    """From a `FoldedAttentionFusion`. Weighing the languages is itself attention, with one head."""

    def __init__(self, plain: Any, int8: bool) -> None:
        super().__init__(plain, int8)
        self.probe_proj, self.own_logit = KernelLinear.of(plain.probe_proj, int8), plain.own_logit

    def mix(self, own: ndarray, pairs: ndarray, present: ndarray) -> ndarray:
        tokens, languages, width = pairs.shape
        both = np.empty((tokens, 1 + languages, 2, width), np.float32)  # Each serves as key and as value.
        both[:, 0], both[:, 1:] = own[:, None], pairs[:, :, None]
        slots = np.arange(tokens * (1 + languages)).reshape(tokens, 1, -1)
        slots[:, 0, 1:][~present] = -1
        boosts = np.zeros(slots.size, np.float32)
        boosts[:: 1 + languages] = self.own_logit
        lists = KeyLists(slots, boosts=boosts)
        return attend(self.probe_proj(own), both.reshape(slots.size, -1), lists, 1, width, 1.0)


class KernelGatedFusion(KernelSelfAttention):
    def __init__(self, plain: Any, int8: bool) -> None:
        super().__init__(plain, int8)
        # One product gives the gates and the query, which is the token's key plus a correction.
        qkv, query, gate = plain.qkv_proj, plain.partner_q, plain.partner_gate
        key = slice(plain.width, 2 * plain.width)
        bias = query.bias if qkv.bias is None else query.bias + qkv.bias[key]
        weight = torch.cat([query.weight + qkv.weight[key], gate.weight])
        self.partner_in = KernelLinear(weight, torch.cat([bias, gate.bias]), int8)
        self.partner_out = KernelLinear.of(plain.partner_out, int8)

    def __call__(self, hidden: ndarray, inputs: ndarray, readable: Readable, keep: Keep | None) -> None:
        queries = self.qkv_proj(inputs)
        cache = keep(queries) if keep else queries
        if readable.partners is not None:
            heads, width, _ = self.shape
            projected = self.partner_in.padded(inputs)
            read = attend(projected, cache, readable.partners, *self.shape)
            gates = 0.5 + 0.5 * np.tanh(0.5 * projected[:, width : width + heads, None])  # The sigmoid.
            read.reshape(len(read), heads, -1)[...] *= gates
            self.partner_out.add_to(hidden, read)
        self.out_proj.add_to(hidden, attend(queries, cache, readable.own, *self.shape))


KERNEL_FUSIONS: dict[str, type[KernelSelfAttention]] = {
    "none": KernelSelfAttention,
    "linear": KernelInterpolatedFusion,
    "nonlinear": KernelInterpolatedFusion,
    "attention": KernelAttentionFusion,
    "gated": KernelGatedFusion,
}


class KernelFeedForward:
    def __init__(self, config: SyncMTConfig, plain: Any, int8: bool) -> None:
        self.fc1, self.fc2 = KernelLinear.of(plain.fc1, int8), KernelLinear.of(plain.fc2, int8)
        self.gated, self.activation = plain.gated, plain.activation
        self.is_relu = config.activation_function == "relu" and not self.gated

    def __call__(self, hidden: ndarray, inputs: ndarray) -> None:
        if self.is_relu:
            self.fc2.add_to(hidden, self.fc1(inputs, floor=0.0))
            return
        inner = torch.from_numpy(self.fc1(inputs))
        gate, value = inner.chunk(2, dim=1) if self.gated else (inner, 1)
        self.fc2.add_to(hidden, self.activation(gate).mul_(value).contiguous().numpy())


class KernelResidual:
    """A sublayer with its norm and its skip connection."""

    def __init__(self, config: SyncMTConfig, plain: Any, sublayer: Callable[..., None]) -> None:
        self.norm, self.normalize_before = KernelNorm(config, plain.norm), config.normalize_before
        self.sublayer = sublayer

    def __call__(self, hidden: ndarray, *context: object) -> ndarray:
        if self.normalize_before:
            self.sublayer(hidden, self.norm(hidden), *context)
            return hidden
        self.sublayer(hidden, hidden.copy(), *context)
        return self.norm(hidden)

    def inputs(self, hidden: ndarray) -> ndarray:
        return self.norm(hidden) if self.normalize_before else hidden
