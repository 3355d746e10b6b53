"""One view of training rows, whether they are a memory-mapped `datasets.Dataset` or a list of dicts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

CHUNK = 2**16


def texts_of(row: Mapping[str, Any]) -> dict[str, str]:
    """The filled cells of `{code: text}` or `{"translation": {code: text}}`."""
    return {
        code: text for code, text in row.get("translation", row).items() if text and isinstance(text, str)
    }


def take(rows: Any, indices: Sequence[int]) -> list[dict[str, str]]:
    fetch = getattr(rows, "__getitems__", None)  # A Dataset reads many rows far faster than one at a time.
    return [
        texts_of(row)
        for row in (fetch(list(indices)) if fetch and indices else map(rows.__getitem__, indices))
    ]


def presence(rows: Any, codes: Sequence[str]) -> Iterator[NDArray[np.bool_]]:
    """Which languages each row has, [row, language], a chunk of rows at a time."""
    if not hasattr(rows, "with_format"):
        for start in range(0, len(rows), CHUNK):
            chunk = take(rows, range(start, min(start + CHUNK, len(rows))))
            yield np.array([[code in row for code in codes] for row in chunk])
        return
    from pyarrow import compute

    for table in rows.with_format("arrow").iter(CHUNK):
        table = table.flatten()
        filled = np.zeros((len(table), len(codes)), dtype=bool)
        for name in table.column_names:
            code = name.removeprefix("translation.")
            if code in codes and table[name].null_count < len(table):
                filled[:, codes.index(code)] = compute.not_equal(table[name], "").fill_null(False)
        yield filled
