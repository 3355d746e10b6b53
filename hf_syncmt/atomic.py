"""Writes that either happen whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or folder, which becomes `target` if the block succeeds.

    A file replaces an existing file and keeps its permissions. A folder replaces only an empty folder.
    """
    target = target.resolve()  # Write through a symbolic link rather than replace it.
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if target.is_file():
            shutil.copymode(target, draft)
        flush_to_disk(draft)
        draft.replace(target)


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut can leave the new name on empty files."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb+") as handle:
            os.fsync(handle.fileno())
