"""Attention over lists of slots, so that a token reads only the keys that it can see, wherever they lie."""

from typing import NamedTuple

import numpy as np
from numba import prange
from numpy import ndarray

from hf_syncmt.inference.cpu.compiling import kernel, thread_count
from hf_syncmt.inference.cpu.simd import add_scaled, dot, exp, maximum

NO_BIAS = np.zeros((0, 0), np.float32)
NO_TIMES = np.zeros(0, np.int64)
NO_BOOSTS = np.zeros(0, np.float32)


class KeyLists(NamedTuple):
    """What each token reads. Every list has a softmax of its own, and an empty one reads zeros."""

    slots: ndarray  # [token, list, n]: rows of the cache, with -1 for none.
    position_bias: ndarray = (
        NO_BIAS  # [key's time - token's time, head], counting back from the end if negative.
    )
    token_times: ndarray = NO_TIMES  # [token]
    key_times: ndarray = NO_TIMES  # [slot]
    boosts: ndarray = NO_BOOSTS  # [slot]: added to a key's logits.


def attend(
    queries: ndarray, cache: ndarray, lists: KeyLists, heads: int, width: int, scale: float
) -> ndarray:
    """What each token finds in each of its lists, [token, list * width].

    A row of `queries` starts with a query, and one of `cache` ends with a key and a value, all `width` wide.
    """
    read = np.zeros((len(queries), lists.slots.shape[1] * width), np.float32)
    _attend(
        queries,
        cache,
        np.ascontiguousarray(lists.slots),
        *lists[1:],
        heads,
        scale,
        read,
        thread_count(4 * lists.slots.size * width),
    )
    return read


@kernel(parallel=True)
def _attend(
    queries: ndarray,
    cache: ndarray,
    slots: ndarray,
    position_bias: ndarray,
    token_times: ndarray,
    key_times: ndarray,
    boosts: ndarray,
    heads: int,
    scale: float,
    read: ndarray,
    threads: int,
) -> None:
    if threads == 1:
        _attend_share(
            queries,
            cache,
            slots,
            position_bias,
            token_times,
            key_times,
            boosts,
            heads,
            scale,
            read,
            threads - 1,
            threads,
        )
        return
    for thread in prange(threads):
        _attend_share(
            queries,
            cache,
            slots,
            position_bias,
            token_times,
            key_times,
            boosts,
            heads,
            scale,
            read,
            np.int64(thread),
            threads,
        )


@kernel(inner=True)
def _attend_share(
    queries: ndarray,
    cache: ndarray,
    slots: ndarray,
    position_bias: ndarray,
    token_times: ndarray,
    key_times: ndarray,
    boosts: ndarray,
    heads: int,
    scale: float,
    read: ndarray,
    thread: int,
    threads: int,
) -> None:
    width = read.shape[1] // slots.shape[1]
    dim, keys, values = width // heads, cache.shape[1] - 2 * width, cache.shape[1] - width
    seen = np.empty(slots.shape[2], np.int64)
    weights = np.empty((heads, slots.shape[2]), np.float32)
    for token in range(len(queries) * thread // threads, len(queries) * (thread + 1) // threads):
        for part in range(slots.shape[1]):
            count = 0
            for n in range(slots.shape[2]):
                seen[count] = slots[token, part, n]
                count += slots[token, part, n] >= 0
            for n in range(count):
                slot = seen[n]
                for head in range(heads):
                    logit = dot(
                        queries, (token, head * dim), cache, (slot, keys + head * dim), dim
                    ) * np.float32(scale)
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
