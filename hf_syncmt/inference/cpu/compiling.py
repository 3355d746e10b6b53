"""How kernels are compiled, and how many threads they run on."""

import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import torch

OPTIONS: Any = {
    # Sums may be reordered, which is done the same way for every row. Infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    # Kernels allocate nothing, so they need not count references, for which the threads would contend.
    "_nrt": False,
}
WORK_FOR_THREADS = 2**16  # Multiplications. Fewer are done before another thread has started.

# Numba notices a change in a kernel's own file only, so the others' contents go into its name in the cache.
SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))

_local = threading.local()


def kernel(parallel: bool = False, inner: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Compile on first use, and keep the result on disk. Only other kernels can call an `inner` one."""

    def compiled(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{SOURCES:x}"
        options = OPTIONS | {"_nrt": parallel, "no_cfunc_wrapper": True, "no_cpython_wrapper": inner}
        # Left apart, an inner kernel has two copies that add in different orders: the process that compiles
        # it would call one, and those that load it from disk the other.
        dispatcher = numba.njit(function, parallel=parallel, nogil=True, forceinline=inner, **options)
        if not inner:
            with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
                dispatcher.enable_caching()
        return dispatcher

    return compiled


def thread_count(work: int) -> int:
    """How many threads to give this many multiplications. The kernels follow `torch.set_num_threads`."""
    count = torch.get_num_threads()
    if count == 1 or work < WORK_FOR_THREADS:
        return 1
    if count != getattr(_local, "count", None):
        numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        torch.set_num_threads(count)  # Starting Numba's threads resets a setting of OpenMP that they share.
        _local.count = count
    return count


def share_out(one_share: Any, all_shares: Any, threads: int, *arguments: object) -> None:
    """Run a kernel on `threads`. One thread does without OpenMP, which a forked process cannot use."""
    if threads == 1:
        one_share(0, 1, *arguments)
    else:
        all_shares(threads, *arguments)
