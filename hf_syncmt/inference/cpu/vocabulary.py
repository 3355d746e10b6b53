"""Tables with a row for each token, and choosing the next tokens without scoring all of them exactly."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numba import prange
from numpy import ndarray
from torch import Tensor, nn

from hf_syncmt.inference.cpu.beams import insert
from hf_syncmt.inference.cpu.compiling import kernel, share_out, thread_count
from hf_syncmt.inference.cpu.linear import PACKED_AT_ONCE, KernelLinear
from hf_syncmt.inference.cpu.simd import CACHE_LINE, at_least, dot, exp, maximum, prefetch, trailing_zeros
from hf_syncmt.model.candidates import Selection

SHORTLIST = 256  # The tokens that are scored exactly, of those that a low rank favours.
GROUPS = 1000  # The shortlist's threshold is found among the best tokens of this many groups.
SCREENED_BYTES = 2**23  # Rough logits are held for as many hypotheses as the cache takes.


class ByteTable(nn.Module):
    """An embedding or an output projection in int8: a row is `mean + spread * scale * its bytes`.

    Pretrained models have features that are huge and the same for every token. They would use up the range of
    a byte, so each feature is first rescaled by how much it tells the tokens apart.
    """

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.shape = weight.shape
        blocks = weight.split(PACKED_AT_ONCE)
        mean = torch.stack([block.float().sum(dim=0) for block in blocks]).sum(dim=0) / len(weight)
        squares = torch.stack([(block - mean).square_().sum(dim=0) for block in blocks]).sum(dim=0)
        spread = (squares / len(weight)).sqrt().clamp(min=1e-12)
        self.mean, self.spread = mean.numpy(), spread.numpy()
        self.rows = torch.empty(weight.shape, dtype=torch.int8).numpy()  # Torch's starts at a cache line.
        self.scales = np.empty((len(weight), 1), np.float32)
        for start in range(0, len(weight), PACKED_AT_ONCE):
            rows = slice(start, start + PACKED_AT_ONCE)
            standard = (weight[rows] - mean).div_(spread)
            scales = standard.abs().amax(dim=1, keepdim=True).clamp_(min=1e-20) / 127
            self.rows[rows], self.scales[rows] = standard.div_(scales).round_().numpy(), scales.numpy()

    def __getitem__(self, tokens: slice) -> Tensor:
        """Standardised rows, which go with states times `spread`."""
        return torch.from_numpy(self.rows[tokens] * self.scales[tokens])

    def look_up(self, tokens: ndarray) -> ndarray:
        return self.rows[tokens] * self.scales[tokens] * self.spread + self.mean

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.from_numpy(self.look_up(tokens.numpy()))


class FloatTable(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.rows = weight.to(torch.float32, copy=True).numpy()

    def look_up(self, tokens: ndarray) -> ndarray:
        return self.rows[tokens]

    forward = ByteTable.forward


class ScreenedOutput:
    """The output projection in int8. Rough logits pick a shortlist, and only that is scored exactly."""

    def __init__(self, table: ByteTable, bias: Tensor | None) -> None:
        self.table = table
        self.bias = np.zeros(table.shape[0], np.float32) if bias is None else bias.float().numpy().copy()
        # From the states to few features, and from those to rough logits. See `screening.py`.
        self.low_rank: tuple[KernelLinear, KernelLinear] | None = None

    @cached_property
    def whole(self) -> KernelLinear:
        return KernelLinear(self.table, torch.from_numpy(self.bias), int8=True)

    def __call__(self, states: ndarray) -> ndarray:
        """The logits of the whole vocabulary."""
        logits = self.whole(states * self.table.spread)
        logits += (states * self.table.mean).sum(axis=1, keepdims=True)
        return logits

    def best_tokens(self, states: Tensor, selection: Selection) -> tuple[Tensor, Tensor]:
        """The twin of `candidates.best_tokens`."""
        scaled = states.numpy() * self.table.spread
        proposed, banned = selection.proposed.numpy().copy(), selection.banned.numpy().copy()
        tokens = np.empty((len(scaled), selection.best + proposed.shape[1]), np.int64)
        log_probs = np.empty(tokens.shape, np.float32)
        if self.low_rank is None:
            reduced, rough, shortlist = scaled, self.whole, 2 * selection.best
        else:
            down, rough = self.low_rank
            reduced, shortlist = down(scaled), 2 * selection.best + SHORTLIST
        size = max(32, SCREENED_BYTES // (4 * rough.width))
        threads = thread_count(16 * len(scaled) * rough.width)
        scratch = np.empty((threads, rough.width + 1), np.int64), np.empty((threads, GROUPS), np.float32)
        exact = self.table.rows, self.table.scales, self.bias
        for start in range(0, len(scaled), size):
            rows = slice(start, start + size)
            wanted = shortlist, proposed[rows], banned[rows], selection.renormalize
            inputs = rough.padded(reduced[rows]), scaled[rows], *exact, *wanted
            outputs = tokens[rows], log_probs[rows]
            share_out(_choose_share, _choose_shares, threads, *inputs, *scratch, *outputs)
        return torch.from_numpy(tokens), torch.from_numpy(log_probs)


@kernel(parallel=True)
def _choose_shares(threads: int, *arguments: Any) -> None:
    for thread in prange(threads):
        _choose_share(np.int64(thread), threads, *arguments)


@kernel()
def _choose_share(
    thread: int,
    threads: int,
    rough: ndarray,
    states: ndarray,
    table: ndarray,
    scales: ndarray,
    bias: ndarray,
    shortlist: int,
    proposed: ndarray,
    banned: ndarray,
    renormalize: bool,
    all_listed: ndarray,
    all_maxima: ndarray,
    tokens: ndarray,
    log_probs: ndarray,
) -> None:
    """Overwrites `rough`. The normaliser takes the rough logits of the tokens off the shortlist."""
    listed, best = all_listed[thread], tokens.shape[1] - proposed.shape[1]
    for row in range(len(states) * thread // threads, len(states) * (thread + 1) // threads):
        logits, lost = rough[row, : len(table)], np.float32(-np.inf)
        for token in banned[row]:
            if 0 <= token < len(logits) and logits[token] > -np.inf:
                if not renormalize:
                    lost = np.logaddexp(lost, _logit(states, row, table, scales, bias, token))
                logits[token] = -np.inf

        for n in range(tokens.shape[1]):
            tokens[row, n], log_probs[row, n] = -1, -np.inf
        count, threshold = _shortlist(logits, shortlist, all_maxima[thread], listed)
        for n in range(count):
            for column in range(0, table.shape[1], CACHE_LINE):
                prefetch(table, (listed[min(n + 4, count - 1)], column))
            logits[listed[n]] = logit = _logit(states, row, table, scales, bias, listed[n])
            if logit > log_probs[row, best - 1]:
                insert(tokens[row, :best], log_probs[row, :best], listed[n], logit)
        normaliser = np.logaddexp(lost, _log_sum_exp(logits, max(threshold, log_probs[row, 0])))

        for n in range(best):  # From here on, minus infinity also marks the tokens that are already chosen.
            if tokens[row, n] >= 0:
                logits[tokens[row, n]] = -np.inf
        for n in range(proposed.shape[1]):
            token = proposed[row, n]
            if 0 <= token < len(logits) and logits[token] > -np.inf:
                tokens[row, best + n], logits[token] = token, -np.inf
                log_probs[row, best + n] = _logit(states, row, table, scales, bias, token)
        for n in range(tokens.shape[1]):
            log_probs[row, n] -= normaliser


@kernel(inner=True)
def _logit(
    states: ndarray, row: int, table: ndarray, scales: ndarray, bias: ndarray, token: int
) -> np.float32:
    return dot(states, (row, 0), table, (token, 0), table.shape[1]) * scales[token, 0] + bias[token]


@kernel(inner=True)
def _shortlist(logits: ndarray, size: int, maxima: ndarray, listed: ndarray) -> tuple[int, np.float32]:
    """List the `size` highest logits or a few more, without sorting. Returns how many, and their threshold.

    Tokens fall into groups by their remainder. If `size` groups reach a threshold, so do that many tokens.
    """
    groups = min(GROUPS, len(logits))
    for group in range(groups):
        maxima[group] = -1e30
    for start in range(0, len(logits), groups):
        stripe = logits[start : start + groups]
        for group in range(len(stripe)):
            maxima[group] = maximum(maxima[group], stripe[group])
    high = np.float32(-1e30)
    for group in range(groups):
        high = maximum(high, maxima[group])
    low = high - np.float32(64)
    for _ in range(12):
        middle, reached = (low + high) * np.float32(0.5), np.float32(0)
        for group in range(groups):
            reached += np.float32(maxima[group] >= middle)
        low, high = (middle, high) if reached >= size else (low, middle)
    count, whole = 0, len(logits) // 64 * 64
    for start in range(0, whole, 64):
        bits = at_least(logits, start, low)
        while bits:
            listed[count] = start + trailing_zeros(bits)
            count, bits = count + 1, bits & (bits - 1)
    for token in range(whole, len(logits)):
        listed[count] = token
        count += logits[token] >= low
    return count, low


@kernel(inner=True)
def _log_sum_exp(logits: ndarray, highest: float) -> np.float32:
    total = np.float32(0)
    for n in range(len(logits)):
        total += exp(logits[n] - highest)
    return highest + np.float32(math.log(total))
