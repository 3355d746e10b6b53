"""Choosing the few entries of a memory that say most about how to translate a sentence."""

from collections.abc import Iterable, Sequence

import numpy as np
from rapidfuzz import fuzz

from hf_syncmt.languages import matching_languages
from hf_syncmt.memory.entries import MemoryEntry
from hf_syncmt.memory.index import MemoryIndex, terms_of, words_of

NEAR_MATCHES = 4  # Each costs a pass through the model.
PAIR_WEIGHT = 0.5  # Of two neighbouring words, beside one word.
COVERED_WEIGHT = 0.3  # What is left of a term's weight once a chosen entry has it.
LENGTH_PENALTY = 0.15  # The power of the number of an entry's terms that the sentence lacks.
MIN_GAIN = 0.05  # The share of the sentence's weight that an entry must add.


def similarity(text: str, other: str) -> float:
    """The share of their characters that two texts have in common, in order."""
    return fuzz.ratio(text, other) / 100


def same_words(
    indexes: Sequence[MemoryIndex], text: str, targets: Iterable[str]
) -> dict[str, list[MemoryEntry]]:
    """For each target that has any, the entries whose source has the words of `text` and no others."""
    words, found = words_of(text), dict[str, list[MemoryEntry]]()
    for index in indexes:
        if group := index.same_words(words):
            for target in targets:
                for code in matching_languages(target, index.languages):
                    if code in group:
                        found.setdefault(target, []).extend(group[code])
    return found


def near_matches(
    indexes: Sequence[MemoryIndex], text: str, targets: tuple[str, ...]
) -> dict[str, list[list[MemoryEntry]]]:
    """For each target, a few groups of entries that between them cover the rare words of `text`.

    The most similar entries tend to be similar to each other, and to leave the same words unexplained. So
    they are chosen one by one, and the terms that one has count less for the next.
    """
    chosen: dict[str, list[list[MemoryEntry]]] = {target: [] for target in targets}
    stems, pairs = terms_of(words_of(text))
    terms = np.array([*sorted(stems), *sorted(pairs)], np.uint64)
    groups, tables, frequencies = zip(*(index.find(terms) for index in indexes), strict=True)
    if not len(has := np.concatenate(tables)):  # [candidate, term]
        return chosen
    found = list(zip(indexes, groups, strict=True))
    sizes = np.concatenate([index.arrays.sizes[own] for index, own in found], dtype=np.float32)
    usable = np.concatenate([index.arrays.translated[own] @ index.columns(targets) for index, own in found])
    factors = (usable.T > 0) * (1 + (sizes - has.sum(1)).clip(0)) ** -LENGTH_PENALTY  # [target, candidate]

    total = sum(len(index.arrays.sizes) for index in indexes)
    rarity = np.log1p(total / np.maximum(sum(frequencies), 1), dtype=np.float32)
    rarity[len(stems) :] *= PAIR_WEIGHT
    weights = np.tile(rarity, (len(targets), 1))  # [target, term]
    least, each = MIN_GAIN * rarity.sum(), np.arange(len(targets))
    for _ in range(NEAR_MATCHES):
        gains = weights @ has.T * factors
        best = gains.argmax(1)
        for target, candidate, gain in zip(targets, best.tolist(), gains[each, best].tolist(), strict=True):
            if gain > least:
                chosen[target].append(_entries(found, candidate, target))
        factors[each, best] = 0
        weights *= COVERED_WEIGHT ** has[best]
    return chosen


def _entries(found: list[tuple[MemoryIndex, np.ndarray]], candidate: int, target: str) -> list[MemoryEntry]:
    """Candidates are numbered through the groups that each index found, in turn."""
    (index, groups), *rest = found
    if candidate >= len(groups):
        return _entries(rest, candidate - len(groups), target)
    group = index.entries(int(groups[candidate]))
    return [entry for code in matching_languages(target, index.languages) for entry in group.get(code, ())]
