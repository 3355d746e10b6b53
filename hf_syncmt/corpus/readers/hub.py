"""Datasets on the Hugging Face Hub."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from hf_syncmt.corpus.naming import split_in
from hf_syncmt.corpus.readers.records import read_batches
from hf_syncmt.corpus.readers.rows import BATCH_ROWS, Input, ReadContext
from hf_syncmt.model.errors import SyncMTError


def open_dataset(name: str, ignored: list[str]) -> Iterator[Input]:
    """Each split of each configuration of `OWNER/NAME`, `OWNER/NAME:A,B` or `OWNER/NAME:*-en`."""
    import datasets

    repository, _, wanted = name.partition(":")
    try:
        configs: list[Any] = wanted.split(",") if wanted else [None]
        if "*" in wanted:
            known = datasets.get_dataset_config_names(repository)
            configs = [config for config in known if any(fnmatchcase(config, pattern) for pattern in configs)]
        loaded = [datasets.load_dataset(repository, config) for config in configs]
    except Exception as error:  # The Hub's client, HTTP and `datasets` have no error class in common.
        raise SyncMTError(f"{name} is not a file, a folder or a dataset on the Hub: {error}") from error
    for splits in loaded:
        for split, dataset in splits.items():
            if split_in(split) or not any(map(split_in, splits)):
                yield Input(split_in(split), partial(read_dataset, dataset, name), [], dataset._fingerprint)
            else:
                ignored.append(f"split {split!r} of {name} (not train, validation or test)")


def read_dataset(dataset: Any, name: str, reading: ReadContext) -> Iterator[pa.Table]:
    tables = dataset.with_format("arrow").iter(BATCH_ROWS)
    batches = (batch for table in tables for batch in table.combine_chunks().to_batches())
    return read_batches(batches, Path(name), reading)
