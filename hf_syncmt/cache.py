"""The cache on disk: private to the user, bounded in size, and safe to share between processes."""

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from filelock import BaseFileLock, FileLock, Timeout
from xxhash import xxh3_128

from hf_syncmt.atomic import atomic_path
from hf_syncmt.model.errors import SyncMTError

Kind = Literal["corpora", "memories", "weights"]
DEFAULT_LIMIT_GB = 20
# SYNCMT_CACHE may name a folder that holds other things too. Only what has such a name is ever deleted.
ENTRY_NAME = re.compile(r"[0-9a-f]{32}(-[0-9a-f]{16})?")


def cached_folder(kind: Kind, key: str, build: Callable[[Path], object]) -> Path:
    """Find an entry of the cache, or build it. It is not deleted while this process lives.

    Args:
        kind: What sort of thing is cached.
        key: Everything that the entry depends on, such as digests of its inputs and a format version.
        build: Fills the empty folder that it is given. Of several processes, one builds and the others wait.

    Returns:
        The entry's folder, which is complete.
    """
    limit = _limit()
    entry = _kind_folder(kind) / xxh3_128(key.encode()).hexdigest()
    folder = entry / "content"
    with FileLock(f"{entry}.lock"):
        entry.mkdir(exist_ok=True)
        _lease(entry, os.getpid()).acquire()
        os.utime(entry)
        if folder.is_dir():
            return folder
        with atomic_path(folder) as draft:
            draft.mkdir()
            build(draft)
    _evict(limit)
    return folder


@contextmanager
def scratch_folder(kind: Kind) -> Iterator[Path]:
    """Yield a private temporary folder on the cache's disk, since the system's own is often in memory."""
    # It is laid out like an entry, so that it is deleted in its turn if this process is killed.
    entry = _kind_folder(kind) / uuid.uuid4().hex
    try:
        (entry / "content").mkdir(parents=True)
        with FileLock(entry / f"{os.getpid()}.lease"):
            yield entry / "content"
    finally:
        shutil.rmtree(entry, ignore_errors=True)


def _root() -> Path:
    from huggingface_hub import cached_assets_path

    return Path(os.environ.get("SYNCMT_CACHE") or cached_assets_path("hf_syncmt")).expanduser()


def _kind_folder(kind: Kind) -> Path:
    folder = _root() / kind
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise SyncMTError(
            f"The cache folder {folder} cannot be used: {error.strerror}. "
            "Set SYNCMT_CACHE to a folder of your own."
        ) from error
    return folder


def _limit() -> float:
    """The most bytes to keep."""
    setting = os.environ.get("SYNCMT_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    if not re.fullmatch(r"\d*\.?\d+", setting):
        raise SyncMTError(f"SYNCMT_CACHE_GB must be a number of gigabytes, not {setting!r}.")
    return float(setting) * 1e9


@cache
def _lease(entry: Path, process: int) -> BaseFileLock:
    """A lock that says that the entry is in use: training reopens a corpus days after it was prepared."""
    return FileLock(entry / f"{process}.lease", thread_local=False)


def _evict(limit: float) -> None:
    """Delete the entries that were used longest ago, until the rest fit or are in use."""
    entries = []
    for kind in get_args(Kind):
        for entry in _root().glob(f"{kind}/*"):
            if ENTRY_NAME.fullmatch(entry.name):
                with suppress(FileNotFoundError):  # Another process is building or deleting it.
                    size = sum(file.stat().st_size for file in entry.rglob("*") if file.is_file())
                    entries.append((entry.stat().st_mtime, size, entry))
    total = sum(size for _, size, _ in entries)
    for _, size, entry in sorted(entries):
        if total <= limit:
            return
        with suppress(Timeout, FileNotFoundError), FileLock(f"{entry}.lock", timeout=0):
            for lease in entry.glob("*.lease"):
                with FileLock(lease, timeout=0):
                    pass
            # If this process is killed half-way, what is left must not pass for a whole entry.
            with suppress(FileNotFoundError):
                (entry / "content").rename(entry / ".partial-deleted")
            shutil.rmtree(entry)
            total -= size
