"""Linear layers and norms, on arrays of [token, feature].

A row's result depends on that row alone, to the last bit, so a translation does not depend on its batch.
"""

import math
from typing import Any

import numpy as np
import torch
from numba import prange, types
from numba.extending import overload
from numpy import ndarray
from torch import Tensor, nn
from torch.nn import functional

from hf_syncmt.inference.cpu.compiling import OPTIONS, kernel, share_out, thread_count
from hf_syncmt.inference.cpu.simd import maximum, minimum
from hf_syncmt.inference.cpu.tiles import HOST, WORDS_AT_ONCE, multiply_tile
from hf_syncmt.model.configuration import SyncMTConfig

PANEL, TILE_ROWS, LOWEST_INPUT = HOST.panel, HOST.rows, HOST.lowest_input
BLOCK_ROWS = 96  # The tokens that stay in the cache while the weights stream past.
ROWS_FOR_A_THREAD = 32  # With fewer, the threads share out the columns instead.
PACKED_AT_ONCE = 512  # Rows of weights, so that packing needs little memory.


class KernelLinear:
    """A linear layer in fp32, or in int8 with a scale for each output and a range for each token."""

    def __init__(self, weight: Any, bias: Tensor | None, int8: bool) -> None:
        """`weight` is [output, input]: a tensor, or anything with a `shape` whose slices are tensors."""
        self.width, self.depth = width, depth = weight.shape
        per_word, panels = 4 if int8 else 1, -(-width // PANEL)
        more = -depth % (WORDS_AT_ONCE * per_word)
        dtype = torch.int32 if int8 else torch.float32
        # From torch, whose memory starts at a cache line.
        words = torch.empty(panels, (depth + more) // per_word, PANEL, dtype=dtype)
        terms = torch.zeros(panels * PANEL, 3)  # See `Tile.column_terms`.
        for start in range(0, self.width, PACKED_AT_ONCE):
            rows = slice(start, start + PACKED_AT_ONCE)
            block = weight[rows].float()
            block = functional.pad(block, (0, more, 0, -len(block) % PANEL))
            terms[rows, 0] = scales = _weight_scales(block) if int8 else torch.ones(len(block))
            if int8:
                rounded = (block / scales[:, None]).round_()
                terms[rows, 1] = rounded.sum(dim=1) * scales
                block = rounded.to(torch.int8).view(torch.int32)
            words[rows.start // PANEL : rows.stop // PANEL] = _in_panels(block)
        if bias is not None:
            terms[: self.width, 2] = bias
        self.panels, self.terms = words.numpy(), _in_panels(terms).contiguous().numpy()

    @classmethod
    def of(cls, linear: Any, int8: bool) -> "KernelLinear":
        return cls(linear.weight, linear.bias, int8)

    def __call__(self, tokens: ndarray, floor: float = -math.inf) -> ndarray:
        """No result is below `floor`, so 0 applies a ReLU."""
        outputs = self.padded(tokens, floor)
        return np.ascontiguousarray(outputs[:, : self.width]) if self.width % PANEL else outputs

    def padded(self, tokens: ndarray, floor: float = -math.inf) -> ndarray:
        """The results, and after them as many columns as fill the last panel."""
        outputs = np.empty((len(tokens), len(self.panels) * PANEL), np.float32)
        self._multiply(tokens, outputs, floor, accumulates=False)
        return outputs

    def shift(self, amount: float) -> None:
        """Add to every bias."""
        self.terms[:, 2] += amount

    def add_to(self, outputs: ndarray, tokens: ndarray) -> None:
        if self.width % PANEL:
            outputs += self(tokens)
        else:
            self._multiply(tokens, outputs, -math.inf, accumulates=True)

    def _multiply(self, tokens: ndarray, outputs: ndarray, floor: float, accumulates: bool) -> None:
        if tokens.shape[1:] != (self.depth,):  # A kernel checks no bounds.
            raise ValueError(f"Expected [token, {self.depth}], not {list(tokens.shape)}.")
        threads = thread_count(tokens.size * self.width)
        words = np.empty((threads, BLOCK_ROWS, self.panels.shape[1]), self.panels.dtype)
        ranges = np.empty((threads, BLOCK_ROWS, 2), np.float32)
        arguments = tokens, self.panels, self.terms, floor, accumulates, words, ranges, outputs
        share_out(_multiply_share, _multiply_shares, threads, *arguments)


class KernelNorm:
    def __init__(self, config: SyncMTConfig, norm: nn.Module) -> None:
        gain: Any = norm.weight
        bias = getattr(norm, "bias", None)
        self.terms = torch.stack([gain, torch.zeros_like(gain) if bias is None else bias]).float().numpy()
        self.centres, self.eps = config.norm == "layer", float(config.layer_norm_eps)

    def __call__(self, tokens: ndarray) -> ndarray:
        outputs = np.empty_like(tokens)
        _normalise(tokens, self.terms, self.centres, self.eps, outputs)
        return outputs


def _weight_scales(weight: Tensor) -> Tensor:
    """The finest step for each row of `weight` at which the products cannot overflow."""
    sizes = weight.abs()
    scales = sizes.amax(dim=1) / 127
    if HOST.adds_in_16_bits:
        # Two neighbouring bytes of each of two words meet in a 16-bit sum. Inputs reach 255, so the weights
        # of one sign may add up to 128, less what rounding adds.
        def sums(values: Tensor) -> Tensor:
            pairs = values.view(len(values), -1, 2, 2, 2)
            return pairs[:, :, 0, :, 0] + pairs[:, :, 0, :, 1] + pairs[:, :, 1, :, 0] + pairs[:, :, 1, :, 1]

        of_one_sign = (sums(sizes) + sums(weight).abs()) / 2
        scales = scales.maximum(of_one_sign.flatten(1).amax(dim=1) / 126)
    return scales.clamp_(min=1e-20)


def _in_panels(rows: Tensor) -> Tensor:
    """[output, n] to [panel, n, column]."""
    return rows.unflatten(0, (-1, PANEL)).mT


@kernel(parallel=True)
def _multiply_shares(threads: int, *arguments: Any) -> None:
    for thread in prange(threads):
        _multiply_share(np.int64(thread), threads, *arguments)


@kernel()
def _multiply_share(
    thread: int,
    threads: int,
    tokens: ndarray,
    panels: ndarray,
    terms: ndarray,
    floor: float,
    accumulates: bool,
    all_words: ndarray,
    all_ranges: ndarray,
    outputs: ndarray,
) -> None:
    """One thread's part of the outputs. The parts form a grid, `down` the rows and `across` the columns."""
    down = threads
    while down > 1 and (threads % down or len(tokens) < down * ROWS_FOR_A_THREAD):
        down -= 1
    across, y, x = threads // down, thread % down, thread // down
    first, last = len(tokens) * y // down, len(tokens) * (y + 1) // down
    words, ranges = all_words[thread], all_ranges[thread]
    for start in range(first, last, BLOCK_ROWS):
        rows = min(last - start, BLOCK_ROWS)
        for row in range(rows):
            ranges[row, 0], ranges[row, 1] = _to_words(tokens[start + row], words[row])
        for panel in range(len(panels) * x // across, len(panels) * (x + 1) // across):
            for row in range(0, rows, TILE_ROWS):
                place = row, start + row, min(rows - row, TILE_ROWS), panel
                multiply_tile(words, ranges, panels, terms, outputs, place, floor, accumulates)


def _to_words(token: ndarray, words: ndarray) -> Any:
    """Fill `words`, and return the scale and the offset that turn their values back into `token`."""


@overload(_to_words, jit_options=OPTIONS, strict=False)
def _to_words_by_type(token: Any, words: Any) -> Any:
    return _copy_floats if words.dtype == types.float32 else _round_to_bytes


def _copy_floats(token: ndarray, words: ndarray) -> Any:
    words[-1] = 0  # Padding meets weights of zero, which would not cancel a NaN.
    for n in range(len(token)):
        words[n] = token[n]
    return np.float32(1), np.float32(0)


def _round_to_bytes(token: ndarray, words: ndarray) -> Any:
    low = high = token[0]
    for n in range(len(token)):
        low, high = minimum(low, token[n]), maximum(high, token[n])
    step = maximum((high - low) / np.float32(255), 1e-20)
    levels, inverse = words.view(np.uint8), np.float32(1) / step
    for n in range(len(token)):
        levels[n] = np.int32((token[n] - low) * inverse + np.float32(0.5)) + LOWEST_INPUT
    return step, low - np.float32(LOWEST_INPUT) * step


@kernel()
def _normalise(tokens: ndarray, terms: ndarray, centres: bool, eps: float, outputs: ndarray) -> None:
    width = tokens.shape[1]
    for row in range(len(tokens)):
        mean = square = np.float32(0)
        if centres:
            for n in range(width):
                mean += tokens[row, n]
            mean /= np.float32(width)
        for n in range(width):
            square += (tokens[row, n] - mean) * (tokens[row, n] - mean)
        scale = np.float32(1 / math.sqrt(square / width + eps))
        for n in range(width):
            outputs[row, n] = (tokens[row, n] - mean) * scale * terms[0, n] + terms[1, n]
