"""Tables that wait on disk, so that memory holds one block of a corpus at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

BLOCK_BYTES = 64 << 20


class Spill:
    """Tables in the order in which they were appended. Their columns may differ."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = 0
        self.bytes = 0
        path.touch()

    def append(self, table: pa.Table) -> None:
        # Opened for each table, since there can be more spills than a process may have open files.
        with pa.OSFile(str(self.path), "ab") as file, pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
        self.rows += len(table)
        self.bytes += table.nbytes

    def __iter__(self) -> Iterator[pa.Table]:
        with pa.OSFile(str(self.path)) as file:
            while file.tell() < file.size():
                yield pa.ipc.open_stream(file).read_all()

    def drain(self) -> Iterator[pa.Table]:
        """Read the tables for the last time, and give their space back."""
        yield from self
        self.path.unlink()


class Partitions:
    """Spills among which rows are dealt. Within each, rows keep their order."""

    def __init__(self, prefix: Path, count: int) -> None:
        self.spills = [Spill(prefix.with_name(f"{prefix.name}-{index}")) for index in range(count)]

    def deal(self, table: pa.Table, partition_of_row: np.ndarray) -> None:
        table = table.take(np.argsort(partition_of_row, kind="stable"))
        sizes = np.bincount(partition_of_row, minlength=len(self.spills))
        for spill, end, size in zip(self.spills, sizes.cumsum(), sizes, strict=True):
            if size:
                spill.append(table.slice(end - size, size))

    def drain(self) -> Iterator[pa.Table]:
        """Each partition that has rows, whole."""
        return (merge(spill.drain()) for spill in self.spills if spill.rows)


def merge(tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default").combine_chunks()


def blocks(tables: Iterable[pa.Table], width: int) -> Iterator[pa.Table]:
    """Gather tables into blocks. A missing cell still takes four bytes, in each of `width` columns."""
    waiting, size = [], 0
    for table in tables:
        waiting.append(table)
        size += table.nbytes + 4 * width * len(table)
        if size >= BLOCK_BYTES:
            yield merge(waiting)
            waiting, size = [], 0
    if waiting:
        yield merge(waiting)


def partition_count(spill: Spill, width: int) -> int:
    return 1 + (spill.bytes + 4 * width * spill.rows) // BLOCK_BYTES
