"""Time and memory of a command. Linux only."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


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
    process = psutil.Popen(command, stdout=sys.stderr, env=os.environ | {"SYNCMT_CACHE": str(cache)})
    while process.poll() is None:
        peak = max(peak, private_bytes(process))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak
