"""From any number of inputs to aligned splits, in constant memory and linear time.

Rows are dealt into partitions by the hash of their source, so that each partition can be joined on its own.
The joined rows are then dealt by position, which puts them back in the order of the files.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from hf_syncmt.corpus.cleaning import choose_languages, clean, column_languages
from hf_syncmt.corpus.joining import POSITION, USABLE, join_partition
from hf_syncmt.corpus.keys import filled, hashes, language_keys, row_keys
from hf_syncmt.corpus.readers.rows import CONTEXT, Input, ReadContext
from hf_syncmt.corpus.report import SPLITS, Report, SplitReport
from hf_syncmt.corpus.spill import Partitions, Spill, blocks, partition_count
from hf_syncmt.corpus.store import Draft


@dataclass(frozen=True)
class Options:
    """Those of `load_corpus`. Their names and order are part of a prepared corpus's digest."""

    source: str | None
    languages: Sequence[str]
    columns: Sequence[str]
    max_length: int
    hold_out: int
    verbatim: bool = False  # Treat training rows as valid and test rows are treated.
    encoding: str | None = None


def align(inputs: Sequence[Input], options: Options, report: Report, scratch: Path) -> Draft:
    staged, column_sets = stage(inputs, options, report, scratch)
    if not column_sets:
        raise report.nothing_usable()
    names = column_languages(column_sets)
    languages = choose_languages(list(dict.fromkeys(names.values())), options.source, options.languages)
    splits: dict[str, Callable[[], Iterator[pa.Table]]] = {}
    scored = np.zeros(0, np.uint64)
    # Training rows come last, so that they can be compared with the rest.
    for split in sorted(staged, key=SPLITS.index, reverse=True):
        training, counts = split == "train" and not options.verbatim, report.split(split)
        tables = blocks((select(table, names, languages) for table in staged[split].drain()), len(languages))
        count = partition_count(staged[split], len(languages))
        partitions = Partitions(scratch / f"{split}-by-source", count)
        max_length, unwanted = (options.max_length, scored) if training else (None, scored[:0])
        deal_by_source(tables, partitions, languages, max_length, unwanted, counts)
        joined = (join_partition(table, languages, training, counts) for table in partitions.drain())
        result = in_order(joined, count, scratch / f"{split}-by-position")
        splits[split] = result.__iter__
        if split != "train" and "train" in staged:
            scored = np.unique(np.concatenate([scored, *text_hashes(result, languages[0])]))
    return Draft(languages, splits, report, options.max_length)


def stage(
    inputs: Sequence[Input], options: Options, report: Report, scratch: Path
) -> tuple[dict[str, Spill], list[tuple[str, ...]]]:
    """Read everything once. Only then are the languages known, and how many partitions are needed."""
    staged: dict[str, Spill] = {}
    column_sets: dict[tuple[str, ...], None] = {}
    for item in inputs:
        split = item.split or "train"
        if split not in staged:
            staged[split] = Spill(scratch / f"{split}-as-read")
        counts = report.split(split)
        read_before = counts.read
        reading = ReadContext(options.columns, counts, report.ignored, options.source, options.encoding)
        for table in item.read(reading):
            staged[split].append(table)
            counts.read += len(table)
            column_sets[tuple(name for name in table.column_names if name != CONTEXT)] = None
        if counts.read == read_before and item.files:
            report.ignored.append(f"{item.files[0].name} (no rows)")
    return staged, list(column_sets)


def select(table: pa.Table, names: dict[str, str], languages: Sequence[str]) -> pa.Table:
    table = table.rename_columns([names.get(name, name) for name in table.column_names])
    # A table that has none of the languages would lose its rows with its last column.
    table = table.append_column(USABLE, pa.nulls(len(table), pa.bool_()))
    return table.select([name for name in (*languages, CONTEXT, USABLE) if name in table.column_names])


def deal_by_source(
    tables: Iterable[pa.Table],
    partitions: Partitions,
    languages: Sequence[str],
    max_length: int | None,
    unwanted: np.ndarray,
    report: SplitReport,
) -> None:
    """Clean the rows and deal them, except those whose source has one of the sorted hashes `unwanted`."""
    position = 0
    for table in tables:
        table, usable = clean(table, languages, max_length, report)
        table = table.set_column(table.column_names.index(USABLE), USABLE, pa.array(usable))
        table = table.append_column(POSITION, pa.array(np.arange(position, position + len(table))))
        position += len(table)
        source_hash = hashes(row_keys(table, languages))
        wanted = usable | filled(table[languages[0]]) if languages[0] in table.column_names else usable
        if len(unwanted):
            leaked = unwanted[np.searchsorted(unwanted, source_hash) % len(unwanted)] == source_hash
            report.drop("source in valid or test", (leaked & usable).sum())
            wanted = wanted & ~leaked
        partition = (source_hash % np.uint64(len(partitions.spills))).astype(np.int32)
        partitions.deal(table if wanted.all() else table.filter(wanted), partition[wanted])


def in_order(tables: Iterable[pa.Table], count: int, path: Path) -> Spill:
    partitions, bounds = Partitions(path, count), None
    for table in filter(len, tables):
        position = table[POSITION].to_numpy()
        if bounds is None:  # A hash partition is a fair sample, so its quantiles cut the whole evenly.
            bounds = np.quantile(position, np.arange(1, count) / count)
        partitions.deal(table, np.searchsorted(bounds, position))
    result = Spill(path)
    for table in partitions.drain():
        result.append(table.sort_by(POSITION).drop_columns(POSITION))
    return result


def text_hashes(tables: Iterable[pa.Table], source: str) -> Iterator[np.ndarray]:
    """Every text as a key, since a training row that lacks the source goes by another language."""
    for table in tables:
        for language in table.column_names:
            yield hashes(language_keys(table[language].drop_null(), language, source))
