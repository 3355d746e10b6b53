"""Joining the rows that share a source (Wang et al., section V-A), within one partition.

Most sources have at most one text in each language, and their rows simply become one. The rest are paired by
`pair_rows`, which never guesses: rows that nothing connects stay separate, partial rows.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_syncmt.corpus.keys import filled, row_keys
from hf_syncmt.corpus.readers.rows import CONTEXT
from hf_syncmt.corpus.report import SplitReport

POSITION = "#position"  # Of the row in its split.
USABLE = "#usable"  # False for an untranslated occurrence of a source, which only holds its place.


@dataclass(slots=True)
class Occurrence:
    languages: tuple[str, ...]  # Those that its file speaks of, even if it left them blank.
    context: str
    texts: dict[str, str]  # Empty if it only holds a place.
    members: list[int]  # The rows of the partition that make it up.


def join_partition(
    table: pa.Table, languages: Sequence[str], deduplicate: bool, report: SplitReport
) -> pa.Table:
    """One row for each set of rows that belong together, at the position of the first of them."""
    source_of_row = codes_of(row_keys(table, languages))
    present = [language for language in languages if language in table.column_names]
    targets = [language for language in present if language != languages[0]]
    usable = table[USABLE].to_numpy()
    contested = np.flatnonzero(contested_sources(table, targets, source_of_row)[source_of_row])
    contested = contested[np.argsort(source_of_row[contested], kind="stable")]
    # Rows with one label become one row, and -1 is dropped.
    label = np.where(np.bincount(source_of_row, usable)[source_of_row] > 0, source_of_row, -1)
    label[contested] = -1
    members, labels = [], []
    for rows in rows_by_source(table, targets, contested, source_of_row[contested]):
        paired = pair_rows(rows, deduplicate)
        for row in without_duplicates(paired) if deduplicate else paired:
            members += row.members
            labels += [len(table) + row.members[0]] * len(row.members)
    label[members] = labels
    report.drop("duplicate", (usable & (label < 0)).sum())
    return assemble(table, present, label)


def codes_of(column: pa.ChunkedArray) -> np.ndarray:
    """A number for each distinct value, counting from 0; -1 for null."""
    return pc.dictionary_encode(column.combine_chunks()).indices.fill_null(-1).to_numpy().astype(np.int64)


def contested_sources(table: pa.Table, targets: Sequence[str], source_of_row: np.ndarray) -> np.ndarray:
    """Which sources have one language in several rows, or rows in several contexts."""
    contested = np.zeros(len(table), bool)
    for language in targets:
        declared = table[language].is_valid().to_numpy()
        contested |= np.bincount(source_of_row[declared], minlength=len(table)) > 1
    if CONTEXT in table.column_names:
        context = codes_of(table[CONTEXT])
        sources, context = source_of_row[context >= 0], context[context >= 0]
        some_context = np.zeros(len(table), np.int64)
        some_context[sources] = context
        contested[sources[some_context[sources] != context]] = True
    return contested


def rows_by_source(
    table: pa.Table, targets: Sequence[str], indices: np.ndarray, sources: np.ndarray
) -> Iterator[list[Occurrence]]:
    """The rows at `indices`, which are sorted by source, as one list for each source."""
    table = table.take(indices)
    cells: list[dict[str, str]] = [{} for _ in indices]
    for language in targets:
        declared = np.flatnonzero(table[language].is_valid().to_numpy()).tolist()
        for row, text in zip(declared, table[language].drop_null().to_numpy(), strict=True):
            cells[row][language] = text
    contexts = table[CONTEXT].to_numpy() if CONTEXT in table.column_names else [None] * len(table)
    ends = np.diff(sources, append=-1).astype(bool).tolist()
    rows = []
    for index, texts, context, usable, end in zip(
        indices.tolist(), cells, contexts, table[USABLE].to_numpy().tolist(), ends, strict=True
    ):
        kept = {language: text for language, text in texts.items() if usable and text.strip()}
        rows.append(Occurrence(tuple(texts), context or "", kept, [index]))
        if end:
            yield rows
            rows = []


def pair_rows(rows: list[Occurrence], deduplicate: bool) -> list[Occurrence]:
    """Join the occurrences of one source.

    A series is its occurrences in one context and one set of languages. Series of equal length are joined
    first to first, second to second: [Öffnen, Offen] and [Ouvrir, Ouvert]. Nothing says which of the two a
    lone [Ouvert] goes with, so it stays apart.
    """
    series: dict[tuple[str, tuple[str, ...]], list[Occurrence]] = defaultdict(list)
    for row in rows:
        series[row.context, row.languages].append(row)
    uneven = len(set(map(len, series.values()))) > 1
    joined: dict[tuple[str, int], list[list[Occurrence]]] = defaultdict(list)
    for (context, _), occurrences in series.items():
        if deduplicate and uneven:
            distinct = without_duplicates([row for row in occurrences if row.texts])
            occurrences = distinct if len(distinct) < 2 else occurrences  # Mere repeats leave no doubt.
        alike = joined[context, len(occurrences)]
        partner = next((other for other in alike if series_agree(other, occurrences)), None)
        if partner is None:
            alike.append(occurrences)
            continue
        for row, addition in zip(partner, occurrences, strict=True):
            row.texts |= addition.texts
            row.members += addition.members
    return [row for alike in joined.values() for occurrences in alike for row in occurrences if row.texts]


def series_agree(first: list[Occurrence], second: list[Occurrence]) -> bool:
    return all(
        row.texts.get(language, text) == text
        for row, other in zip(first, second, strict=True)
        for language, text in other.texts.items()
    )


def without_duplicates(rows: list[Occurrence]) -> list[Occurrence]:
    """The rows that no other row repeats in full."""
    kept: list[Occurrence] = []
    holders: dict[tuple[str, str], set[int]] = defaultdict(set)
    for row in sorted(rows, key=lambda row: -len(row.texts)):
        holding = sorted((holders[cell] for cell in row.texts.items()), key=len)
        if not any(all(index in others for others in holding) for index in holding[0]):
            for indices in holding:
                indices.add(len(kept))
            kept.append(row)
    return kept


def assemble(table: pa.Table, languages: Sequence[str], label: np.ndarray) -> pa.Table:
    rows = np.flatnonzero(label >= 0)
    _, first, output_row = np.unique(label[rows], return_index=True, return_inverse=True)
    columns = {POSITION: table[POSITION].take(rows[first])}
    for language in languages:
        has_text = filled(table[language])[rows]
        giver = np.full(len(first), len(table))  # For each output row, the first of its rows with this text.
        np.minimum.at(giver, output_row[has_text], rows[has_text])
        columns[language] = table[language].take(pa.array(giver, mask=giver == len(table)))
    return pa.table(columns)
