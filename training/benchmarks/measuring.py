"""Time and memory of a command or a function. Linux only."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import psutil

Result = TypeVar("Result")


def private_bytes(process: psutil.Process) -> int:
    """Anonymous memory, with that of any children. Pages of mapped files belong to the system's cache."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in (process, *process.children(recursive=True)):
            memory = member.memory_info()
            total += memory.rss - memory.shared
    return total


def measure(arguments: list[object], cache: Path) -> tuple[float, int]:
    """Seconds and peak private bytes, sampled twenty times a second."""
    command = [sys.executable, "-m", "hf_syncmt", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"SYNCMT_CACHE": str(cache)})
    while process.poll() is None:
        peak = max(peak, private_bytes(process))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak


def process_memory(field: str) -> int:
    """A figure of this process in bytes, such as VmRSS."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def apart(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function in a process of its own, which has its own threads and its own peak memory."""
    context = get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.decoding", "benchmarks.text", "transformers.pipelines"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()
