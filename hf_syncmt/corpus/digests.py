"""Digests of data and of the code that reads it, by which results are cached."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from xxhash import xxh3_64, xxh3_128

from hf_syncmt.corpus.readers.rows import Input
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Record


def inputs_digest(inputs: Sequence[Input], settings: object) -> str:
    """Changes with whatever could change the rows, and not with the files' folder or times."""

    def digests(files: list[Path]) -> list[str]:
        return list(map(file_digest, [*files, *filter(Path.exists, map(Record.path_for, files))]))

    described = [(item.split, item.identity, digests(item.files)) for item in inputs]
    return xxh3_128(json.dumps([settings, described]).encode()).hexdigest()


def file_digest(path: Path) -> str:
    if not path.is_file():
        raise SyncMTError(f"{path} is not a regular file. Save its text in a file first.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


@cache
def code_digest() -> str:
    """A release that reads files differently must not be served what an earlier one made of them."""
    package = Path(__file__).parents[1]
    files = [*package.glob("corpus/**/*.py"), *package.glob("formats/*.py"), package / "languages.py"]
    return xxh3_64("".join(map(file_digest, sorted(files))).encode()).hexdigest()
