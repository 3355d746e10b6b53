"""The key on which rows are joined, deduplicated and kept out of each other's splits."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest


def filled(column: pa.ChunkedArray) -> np.ndarray:
    """Which cells hold more than white space."""
    has_text = pc.and_(pc.greater(pc.binary_length(column), 0), pc.invert(pc.utf8_is_space(column)))
    return has_text.fill_null(False).to_numpy()


def language_keys(column: pa.ChunkedArray, language: str, source: str) -> pa.ChunkedArray:
    """Texts that differ only in the space around them, or in how accents are encoded, get the same key."""
    keys = pc.utf8_normalize(pc.utf8_trim_whitespace(column), "NFD")
    return keys if language == source else pc.binary_join_element_wise(language, keys, "\0")


def row_keys(table: pa.Table, languages: Sequence[str]) -> pa.ChunkedArray:
    """Each row's source, which is the first language. A row without one goes by its first text."""
    keys = pa.chunked_array([pa.nulls(len(table), pa.string())])
    for language in languages:
        if not keys.null_count:
            break
        if language in table.column_names:
            texts = pc.if_else(filled(table[language]), table[language], None)
            keys = pc.coalesce(keys, language_keys(texts, language, languages[0]))
    return keys.fill_null("")


def hashes(keys: pa.ChunkedArray) -> np.ndarray:
    """64 bits for each key, the same in every process and on every machine."""
    return np.fromiter(map(xxh3_64_intdigest, keys.cast(pa.binary()).to_numpy()), np.uint64, len(keys))
