"""Choosing a corpus's languages, and dropping the rows that are of no use."""

from collections.abc import Collection, Sequence
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_syncmt.corpus.keys import filled
from hf_syncmt.corpus.report import SplitReport
from hf_syncmt.languages import matching_languages, resolve_language, same_language
from hf_syncmt.model.errors import SyncMTError


def column_languages(column_sets: Collection[Sequence[str]]) -> dict[str, str]:
    """A name for each column: `de_DE` in one file is the `de` of another, unless some file has both."""
    names = {code: code for columns in column_sets for code in columns}
    for code, regional in permutations(names, 2):
        is_same = regional.startswith(f"{code}_") and same_language(code, regional)
        if is_same and not any(code in columns and regional in columns for columns in column_sets):
            names[regional] = code
    return names


def choose_languages(found: Sequence[str], source: str | None, wanted: Sequence[str] | None) -> list[str]:
    """The corpus's languages, with the source first."""
    chosen = [resolve_language(code, found) for code in wanted] if wanted else list(found)
    first = [resolve_language(source, found)] if source else matching_languages("en", tuple(chosen))[:1]
    languages = list(dict.fromkeys([*first, *chosen]))
    if len(languages) < 2:
        raise SyncMTError(f"A corpus needs two languages, but this one has {', '.join(languages) or 'none'}.")
    return languages


def clean(
    table: pa.Table, languages: Sequence[str], max_length: int | None, report: SplitReport
) -> tuple[pa.Table, np.ndarray]:
    """The table without texts that are too long, and which of its rows still have two languages.

    `max_length` is None for text that will be scored, which stays exactly as it is.
    """
    present = [language for language in languages if language in table.column_names]
    declared, texts, long_texts = np.zeros((3, len(table)), np.int32)
    long_source = np.zeros(len(table), bool)
    for language in present:
        column = table[language]
        declared += column.is_valid().to_numpy()
        texts += filled(column)
        if max_length is None:
            continue
        column = pc.utf8_trim_whitespace(column)
        too_long = pc.greater(pc.utf8_length(column), max_length).fill_null(False).to_numpy()
        long_texts += too_long
        if language == languages[0]:
            long_source = too_long
        elif too_long.any():
            column = pc.if_else(too_long, "", column)
        table = table.set_column(table.column_names.index(language), language, column)
    usable = (texts - long_texts > 1) & ~long_source
    report.drop("fewer than two of the languages", (declared < 2).sum())
    report.drop("empty", ((declared > 1) & (texts < 2)).sum())
    report.drop("too long", ((texts > 1) & ~usable).sum())
    report.long_cells += int(long_texts[usable].sum())
    return table, usable
