"""An endless, shuffled stream of examples in which any stretch can be read without reading what precedes it.

A row yields an example for each source that it has and each group of that source's targets. Over one epoch,
every translation pair is seen once, as in Aharoni et al.'s concatenation of all pairs.
"""

import copy
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_syncmt.batching.rows import presence, take
from hf_syncmt.model.errors import SyncMTError

Directions = Mapping[str, Sequence[str]]


@dataclass
class Example:
    source: str
    texts: dict[str, str]  # The source's text, and the targets'.

    @property
    def targets(self) -> list[str]:
        return sorted(self.texts.keys() - {self.source})


class ExampleStream:
    """`row_weights`, [row], says how often each row's pairs are seen in an epoch, if not once."""

    def __init__(
        self,
        rows: Any,
        directions: Directions,
        group_size: int | None,
        temperature: float,
        seed: int,
        row_weights: NDArray[np.float64] | None = None,
    ) -> None:
        self.rows = rows
        self.row_weights = row_weights
        self.min_targets = 1
        self.directions = {
            source: sorted(set(directions[source]) - {source}) for source in sorted(directions)
        }
        self.seed = seed
        self.codes = sorted(set(directions).union(*directions.values()))
        self.group_size = group_size or len(self.codes)
        trained = np.array([[t in self.directions.get(s, ()) for t in self.codes] for s in self.codes])
        pairs = sum((part.T.astype(float) @ part for part in presence(rows, self.codes)), 0.0) * trained
        if not pairs.any():
            raise SyncMTError(
                f"No training row has both a source and a target; wanted: {', '.join(self.codes)}."
            )
        self.pairs: NDArray[np.float64] = pairs  # [source, target]: rows in each direction.
        # How often a pair is seen in an epoch: 1 for the largest direction, more for the smaller ones.
        self.repeats = np.where(pairs > 0, (pairs.clip(min=1) / pairs.max()) ** (1 / temperature - 1), 0.0)
        self.ends = self._ends()

    def __len__(self) -> int:
        """The examples in an epoch."""
        return int(self.ends[-1])

    def with_partners(self) -> "ExampleStream | None":
        """The stream of the examples that have several targets, or None if there are none."""
        stream = copy.copy(self)
        stream.min_targets = 2
        stream.ends = stream._ends()
        return stream if self.group_size > 1 and len(stream) else None

    def _ends(self) -> NDArray[np.int64]:
        """How many examples of an epoch come from the rows up to and including each."""
        counts = np.zeros(len(self.rows), dtype=np.int64)
        start = 0
        for present in presence(self.rows, self.codes):
            for source in map(self.codes.index, self.directions):
                rows = present[:, source].nonzero()[0]
                repeats = present[rows] * self.repeats[source]  # [row, target]
                if self.row_weights is not None:
                    repeats *= self.row_weights[start + rows, None]
                targets = (repeats > 0).sum(axis=1)
                groups = np.ceil(targets / self.group_size) * (targets >= self.min_targets)
                counts[start + rows] += (groups * np.ceil(repeats.max(axis=1))).astype(np.int64)
            start += len(present)
        return counts.cumsum()

    def read(self, start: int, stop: int) -> list[Example]:
        epochs, places = np.divmod(np.arange(start, stop), len(self))
        for epoch in np.unique(epochs):
            places[epochs == epoch] = shuffled(places[epochs == epoch], len(self), [self.seed, epoch])
        rows = self.ends.searchsorted(places, side="right")
        nths = places - np.where(rows > 0, self.ends[rows - 1], 0)
        found = zip(
            take(self.rows, rows.tolist()), nths.tolist(), epochs.tolist(), rows.tolist(), strict=True
        )
        examples = (self._example(*each) for each in found)
        return [example for example in examples if len(example.texts) > self.min_targets]

    def _example(self, texts: dict[str, str], nth: int, epoch: int, row: int) -> Example:
        weight = 1.0 if self.row_weights is None else self.row_weights[row]
        for source in filter(texts.__contains__, self.directions):
            by_target = dict(
                zip(self.codes, (weight * self.repeats[self.codes.index(source)]).tolist(), strict=True)
            )
            repeats = {target: by_target[target] for target in self.directions[source] if target in texts}
            groups = -(-len(repeats) // self.group_size) if len(repeats) >= self.min_targets else 0
            rounds = math.ceil(max(repeats.values(), default=0))
            if nth < groups * rounds:
                break
            nth -= groups * rounds
        turn, group = divmod(nth, groups)
        # The examples of one round draw the same order, so together they have each target once.
        rng = random.Random(f"{self.seed} {epoch} {row} {source} {turn}")
        targets = rng.sample(list(repeats), len(repeats))[group::groups]
        kept = [target for target in targets if rng.random() * rounds < repeats[target]]
        return Example(source, {code: texts[code] for code in (source, *kept)})


def shuffled(places: NDArray[np.int64], size: int, seed: Sequence[int]) -> NDArray[np.int64]:
    """Where a random permutation of range(size) sends `places`, without holding it.

    Each round permutes the integers of `bits` bits. A result past the end goes round until it is inside.
    """
    bits = max(2, (size - 1).bit_length())
    keys = np.random.default_rng(seed).integers(2**62, size=(6, 2), dtype=np.uint64)
    values = places.astype(np.uint64)
    moving = np.ones(len(values), dtype=bool)
    while moving.any():
        mixed = values[moving]
        for factor, offset in keys:
            mixed = (mixed * (factor | np.uint64(1)) + offset) & np.uint64(2**bits - 1)
            mixed ^= mixed >> np.uint64(bits // 2)
        values[moving] = mixed
        moving = values >= size
    return values.astype(np.int64)
