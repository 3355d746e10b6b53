"""Attention over lists of slots, so that a token reads only the keys that it can see, wherever they lie."""

from typing import Any, NamedTuple

import numpy as np
from numba import prange
from numpy import ndarray

from hf_syncmt.inference.cpu.compiling import kernel, share_out, thread_count
from hf_syncmt.inference.cpu.simd import add_scaled, dot, exp, maximum

NO_BIAS = np.zeros((0, 0), np.float32)
NO_TIMES = np.zeros(0, np.int64)
NO_BOOSTS = np.zeros(0, np.float32)


class KeyLists(NamedTuple):
    """What each token reads. Every list has a softmax of its own, and an empty one reads zeros."""

    slots: ndarray  # [token, list, n]: rows of the cache, with -1 for none.
    # [key's time - token's time, head], counting back from the end if negative.
    position_bias: ndarray = NO_BIAS
    token_times: ndarray = NO_TIMES  # [token]
    key_times: ndarray = NO_TIMES  # [slot]
    boosts: ndarray = NO_BOOSTS  # [slot]: added to a key's logits.


def attend(
    queries: ndarray, cache: ndarray, lists: KeyLists, heads: int, width: int, scale: float
) -> ndarray:
    """What each token finds in each of its lists, [token, list * width].

    A row of `queries` starts with a query, and one of `cache` ends with a key and a value, all `width` wide.
    """
    slots, threads = np.ascontiguousarray(lists.slots), thread_count(4 * lists.slots.size * width)
    read = np.empty((len(queries), slots.shape[1] * width), np.float32)
    room = slots.shape[2] + 16  # So that no two threads write to one cache line.
    seen, weights = np.empty((threads, room), np.int64), np.empty((threads, heads, room), np.float32)
    arguments = queries, cache, slots, *lists[1:], scale, seen, weights, read
    share_out(_attend_share, _attend_shares, threads, *arguments)
    return read


@kernel(parallel=True)
def _attend_shares(threads: int, *arguments: Any) -> None:
    for thread in prange(threads):
        _attend_share(np.int64(thread), threads, *arguments)


@kernel()
def _attend_share(
    thread: int,
    threads: int,
    queries: ndarray,
    cache: ndarray,
    slots: ndarray,
    position_bias: ndarray,
    token_times: ndarray,
    key_times: ndarray,
    boosts: ndarray,
    scale: float,
    all_seen: ndarray,
    all_weights: ndarray,
    read: ndarray,
) -> None:
    seen, weights, heads = all_seen[thread], all_weights[thread], all_weights.shape[1]
    width = read.shape[1] // slots.shape[1]
    dim, keys, values = width // heads, cache.shape[1] - 2 * width, cache.shape[1] - width
    for token in range(len(queries) * thread // threads, len(queries) * (thread + 1) // threads):
        for n in range(read.shape[1]):
            read[token, n] = 0
        for part in range(slots.shape[1]):
            count = 0
            for n in range(slots.shape[2]):
                seen[count] = slots[token, part, n]
                count += slots[token, part, n] >= 0
            for n in range(count):
                slot = seen[n]
                for head in range(heads):
                    query, key = (token, head * dim), (slot, keys + head * dim)
                    logit = dot(queries, query, cache, key, dim) * np.float32(scale)
                    if len(position_bias):
                        logit += position_bias[key_times[slot] - token_times[token], head]
                    if len(boosts):
                        logit += boosts[slot]
                    weights[head, n] = logit
            for head in range(heads):
                _softmax(weights, head, count)
            for n in range(count):
                for head in range(heads):
                    target, value = (token, part * width + head * dim), (seen[n], values + head * dim)
                    add_scaled(read, target, cache, value, dim, weights[head, n])


@kernel(inner=True)
def _softmax(weights: ndarray, row: int, count: int) -> None:
    highest, total = np.float32(-1e30), np.float32(0)
    for n in range(count):
        highest = maximum(highest, weights[row, n])
    for n in range(count):
        weights[row, n] = exp(weights[row, n] - highest)
        total += weights[row, n]
    for n in range(count):
        weights[row, n] /= total
