"""Setting validation rows aside from a corpus that has none."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from hf_syncmt.corpus.keys import hashes, row_keys
from hf_syncmt.corpus.store import Draft

LARGEST_SHARE = 0.1


def hold_out(draft: Draft, rows: int) -> Draft:
    """Move up to `rows` training rows to `valid`: those whose sources have the lowest hashes.

    The choice depends on the texts alone, and all rows of one source go the same way.
    """
    if rows < 1 or "train" not in draft.splits or any(map(len, draft.splits.get("valid", list)())):
        return draft
    chosen, moved = lowest_sources(draft, rows)
    if not moved:
        return draft

    def side(held: bool) -> Iterator[pa.Table]:
        for table in draft.splits["train"]():
            yield table.filter(np.isin(hashes(row_keys(table, draft.languages)), chosen) == held)

    draft.report.split("train").drop("held out for validation", moved)
    draft.report.split("valid").read += moved
    return replace(draft, splits=draft.splits | {"train": partial(side, False), "valid": partial(side, True)})


def lowest_sources(draft: Draft, rows: int) -> tuple[np.ndarray, int]:
    """The hashes of the sources to hold out, and how many rows they have."""
    lowest, sizes, total = np.zeros(0, np.uint64), np.zeros(0, np.int64), 0
    spare = 4 * rows  # Sources with more rows than there is room for are passed over.
    for table in draft.splits["train"]():
        total += len(table)
        found = hashes(row_keys(table, draft.languages))
        found = found[found <= lowest[-1]] if len(lowest) == spare else found
        lowest, inverse = np.unique(np.concatenate([lowest, found]), return_inverse=True)
        sizes = np.bincount(inverse, np.concatenate([sizes, np.ones(len(found))]))
        lowest, sizes = lowest[:spare], sizes[:spare]
    if len(lowest) < 2:
        return lowest[:0], 0
    room = max(min(rows, int(total * LARGEST_SHARE)), int(sizes.min()))
    chosen, moved = [], 0
    for source, size in zip(lowest, sizes, strict=True):
        if moved + size <= room:
            chosen.append(source)
            moved += int(size)
    return np.array(chosen, np.uint64), moved
