"""The twins of the encoder and the decoder."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from hf_syncmt.inference.cpu.attention import NO_BIAS, KeyLists
from hf_syncmt.inference.cpu.layers import (
    KERNEL_FUSIONS,
    Keep,
    KernelFeedForward,
    KernelResidual,
    KernelSelfAttention,
    KernelSourceAttention,
    Readable,
)
from hf_syncmt.inference.cpu.linear import KernelLinear, KernelNorm
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.decoder import DecoderInputs
from hf_syncmt.model.packing import Packing


class Sequences(NamedTuple):
    """The keys and values of whole sequences: of sources, or of given translations."""

    caches: list[ndarray]  # For each layer, [slot, key + value].
    slots: ndarray  # [batch, language, time], with -1 as padding.


def token_slots(packing: Packing) -> tuple[ndarray, tuple[ndarray, ...]]:
    """Each token's index, [batch, language, time] with -1 as padding, and its sentence, time and language."""
    real = packing.real.numpy()
    slots = np.full(real.shape, -1)
    slots[real] = np.arange(real.sum())
    return np.ascontiguousarray(slots.transpose(0, 2, 1)), tuple(map(np.ascontiguousarray, real.nonzero()))


class KernelStack(nn.Module):
    """What comes before and after the layers."""

    def __init__(self, config: SyncMTConfig, plain: Any) -> None:
        super().__init__()
        positions, length = plain.positions, config.max_position_embeddings
        self.check_length = positions.check_length
        self.scale = np.float32(math.sqrt(config.d_model) if config.scale_embedding else 1)
        self.first_norm = KernelNorm(config, positions.norm) if config.normalize_embedding else None
        self.final_norm = KernelNorm(config, plain.final_norm) if config.normalize_before else None
        self.signals, self.position_bias = None, NO_BIAS
        if config.positions == "relative":
            offsets = torch.arange(-length, length).roll(length)
            bias = positions.attention_bias(offsets[:1], offsets)
            self.position_bias = bias[:, 0].T.float().contiguous().numpy()
        else:
            self.signals = positions.signals(torch.arange(length)).float().numpy()

    def begin(self, embeddings: ndarray, times: ndarray) -> ndarray:
        hidden = embeddings * self.scale
        if self.signals is not None:
            hidden += self.signals[times]
        return self.first_norm(hidden) if self.first_norm else hidden

    def end(self, hidden: ndarray) -> ndarray:
        return self.final_norm(hidden) if self.final_norm else hidden


class KernelEncoder(KernelStack):
    def __init__(self, config: SyncMTConfig, plain: Any, int8: bool) -> None:
        super().__init__(config, plain)
        self.layers = [
            (
                KernelResidual(config, layer.self_attn_residual, KernelSelfAttention(layer.self_attn, int8)),
                KernelResidual(config, layer.ffn_residual, KernelFeedForward(config, layer.ffn, int8)),
            )
            for layer in plain.layers
        ]

    def forward(self, embeddings: Tensor, packing: Packing) -> ndarray:
        self.check_length(packing.real.shape[1])
        slots, (sentence, times, language) = token_slots(packing)
        readable = Readable(KeyLists(slots[sentence, language, None], self.position_bias, times, times))
        hidden = self.begin(embeddings.numpy(), times)
        for self_attn, ffn in self.layers:
            hidden = ffn(self_attn(hidden, readable, None))
        return self.end(hidden)


class KernelDecoder(KernelStack):
    def __init__(self, config: SyncMTConfig, plain: Any, int8: bool) -> None:
        super().__init__(config, plain)
        fusion = KERNEL_FUSIONS[config.fusion]
        self.layers = [
            (
                KernelResidual(config, layer.self_attn_residual, fusion(layer.self_attn, int8)),
                KernelResidual(
                    config, layer.source_attn_residual, KernelSourceAttention(layer.source_attn, int8)
                ),
                KernelResidual(config, layer.ffn_residual, KernelFeedForward(config, layer.ffn, int8)),
            )
            for layer in plain.layers
        ]
        self.source_kv_projs = [KernelLinear.of(projection, int8) for projection in plain.source_kv_projs]
        self.output_scale = np.float32(config.d_model**-0.5 if config.scale_decoder_outputs else 1)

    def project_source(self, hidden: ndarray, packing: Packing) -> Sequences:
        return Sequences([projection(hidden) for projection in self.source_kv_projs], token_slots(packing)[0])

    def run(
        self,
        hidden: ndarray,
        readable: Readable,
        keeps: Sequence[Keep | None],
        source: Sequences,
        sentence: ndarray,
        language: ndarray,
    ) -> ndarray:
        """Take tokens, each of a `sentence` and a `language`, through one layer for each of `keeps`."""
        lists = KeyLists(source.slots[sentence, language if source.slots.shape[1] > 1 else 0, None])
        for n, keep in enumerate(keeps):
            self_attn, source_attn, ffn = self.layers[n]
            hidden = ffn(source_attn(self_attn(hidden, readable, keep), source.caches[n], lists))
        return hidden

    def states(self, hidden: ndarray) -> Tensor:
        return torch.from_numpy(self.end(hidden) * self.output_scale)

    def read_whole(
        self, inputs: DecoderInputs, source: Sequences, keeps: Sequence[Keep | None]
    ) -> tuple[ndarray, ndarray]:
        """`run` over whole translations, each alone. Also returns their slots, as `token_slots` does."""
        self.check_length(inputs.packing.real.shape[1])
        slots, (sentence, times, language) = token_slots(inputs.packing)
        past = np.where(np.arange(slots.shape[2]) <= times[:, None], slots[sentence, language], -1)
        readable = Readable(KeyLists(past[:, None], self.position_bias, times, times))
        hidden = self.begin(inputs.embeddings.numpy(), times)
        return self.run(hidden, readable, keeps, source, sentence, language), slots

    def read_given(self, inputs: DecoderInputs, source: Sequences) -> Sequences:
        """Only the keys and values are wanted, so the last layer stops at them."""
        projected: list[ndarray] = []

        def keep(rows: ndarray) -> ndarray:
            projected.append(rows)
            return rows

        hidden, slots = self.read_whole(inputs, source, [keep] * (len(self.layers) - 1))
        last: Any = self.layers[-1][0]
        keep(last.sublayer.qkv_proj(last.inputs(hidden)))
        return Sequences([rows[:, rows.shape[1] // 3 :] for rows in projected], slots)
