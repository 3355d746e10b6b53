"""`syncmt`, which also says which of Gloo's threads outlive the call that destroys their process group."""

import sys
from pathlib import Path

from torch import distributed

from hf_syncmt.cli.main import main

destroy = distributed.destroy_process_group


def count_workers():
    return sum("gloo_runloop" in name.read_text() for name in Path("/proc/self/task").glob("*/comm"))


def destroy_and_report(*arguments):
    had_workers = count_workers() > 0
    destroy(*arguments)
    print(f"Had workers: {had_workers}. Left: {count_workers()}.", file=sys.stderr)


distributed.destroy_process_group = destroy_and_report
main()
