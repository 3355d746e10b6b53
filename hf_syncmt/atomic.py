"""Writes that either happen whole or not at all, and by one run at a time."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hf_syncmt.model.errors import SyncMTError

DRAFT_PREFIX = ".partial-"


@contextmanager
def atomic_path(target: Path, private_as: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a path at which to build a file or folder, which becomes `target` if the block succeeds.

    Args:
        target: A file replaces an existing file and keeps its mode. A folder replaces only an empty folder.
        private_as: No one may read the result who may not read all of these.
    """
    target = target.resolve()  # Write through a symbolic link rather than replace it.
    with explaining_full_disk(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned_drafts(target.parent)
        with (
            _folder_lock(target.parent, exclusive=False),
            tempfile.TemporaryDirectory(dir=target.parent, prefix=DRAFT_PREFIX) as scratch,
        ):
            draft = Path(scratch, target.name)
            yield draft
            flush_to_disk(draft)
            if target.is_file():
                shutil.copymode(target, draft)
            restrict(draft, private_as)
            draft.replace(target)


@contextmanager
def replacing_folder(target: Path, check: Callable[[], object]) -> Iterator[Path]:
    """`atomic_path` for a folder that may have content, which goes only once the draft has its place.

    Args:
        check: Raises if the content must stay. It runs after the block, in which `target` may have changed.
    """
    target = target.resolve()
    # It holds the earlier folder for a moment, so it must not look like a draft to be cleared away.
    earlier = target.with_name(f".{target.name}.replaced-{os.getpid()}")
    try:
        with atomic_path(target) as draft:
            yield draft
            check()
            if target.exists():
                target.rename(earlier)
    finally:
        if earlier.exists() and target.exists():
            shutil.rmtree(earlier)
        elif earlier.exists():
            earlier.rename(target)


def restrict(path: Path, private_as: Iterable[Path]) -> None:
    """Take the right to use `path` from whoever may not read one of `private_as`."""
    own = path.stat()
    mode = own.st_mode
    for other in (each.stat() for each in private_as if each.exists()):
        if not other.st_mode & stat.S_IROTH:
            is_shared = other.st_mode & stat.S_IRGRP and other.st_gid == own.st_gid
            mode &= ~(stat.S_IRWXO if is_shared else stat.S_IRWXO | stat.S_IRWXG)
    if mode != own.st_mode:
        path.chmod(mode)


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete what killed runs left in `folder`, unless a live run is writing there."""
    if drafts := list(folder.glob(f"{DRAFT_PREFIX}*")):
        with _folder_lock(folder, exclusive=True) as locked:
            for draft in drafts if locked else ():
                shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Hold the lock file `path`, or raise `SyncMTError(refusal)`. A run that is killed frees it."""
    from filelock import FileLock, Timeout  # A run that writes nothing should not wait for this import.

    try:
        lock = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise SyncMTError(refusal) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows deletes no open file, and there the library removes it.
                path.unlink()


@contextmanager
def _folder_lock(folder: Path, exclusive: bool) -> Iterator[bool]:
    """Yield whether the lock was taken. Writers share it, and the system frees it when one is killed."""
    with ExitStack() as stack:
        locked = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # It is taken, or the file system has no locks.
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
                locked = True
        yield locked


@contextmanager
def explaining_full_disk(target: Path) -> Iterator[None]:
    """Turn running out of space in the block into a `SyncMTError` that names `target`."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise SyncMTError(
            f"There is no room on the disk to write {target} ({error.strerror}). Free some and run again."
        ) from error


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut can leave the new name on empty files."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb+") as handle:
            os.fsync(handle.fileno())
