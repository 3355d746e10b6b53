"""Check everything on a GPU in under ten minutes, and write a report.

It runs the test suite with the GPU in view, so that pipelines and trainers take it. tests/gpu covers every
precision, CUDA graphs, `accelerate launch`, a resume and LoRA. Then it runs the benchmark alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import torch

ROOT = Path(__file__).parents[1]
TEST_SECONDS, BENCHMARK_SECONDS = 390, 180
BENCHMARK = ["training/benchmark.py", "decoding", "--sentences", "64"]


def run(arguments: list[str], seconds: float, **variables: str) -> tuple[bool, str]:
    """Whether the command passed in time, and what it printed."""
    try:
        done = subprocess.run(
            [sys.executable, "-u", *arguments],
            cwd=ROOT,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as late:
        return False, f"{(late.stdout or b'').decode()}\nIt was stopped after {seconds} seconds."
    return done.returncode == 0, done.stdout.decode()


def outcomes(junit: Path) -> str:
    """A table with a row for each folder of tests, and for each test in tests/gpu."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case in ElementTree.parse(junit).iter("testcase"):
        folder, tags = (
            case.attrib["classname"].removeprefix("tests.").split(".")[0],
            {child.tag for child in case},
        )
        row = case.attrib["name"].partition("[")[0] if folder == "gpu" else f"tests/{folder}"
        counts[row][
            "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
        ] += 1
    rows = [
        f"| {row} | {n['passed']} | {n['failed']} | {n['skipped']} |" for row, n in sorted(counts.items())
    ]
    return "\n".join(["| Tests | Passed | Failed | Skipped |", "|---|--:|--:|--:|", *rows])


def check_tests(paths: list[str], jobs: int, rehearse: bool) -> tuple[bool, str]:
    with tempfile.TemporaryDirectory() as folder:
        junit = Path(folder, "junit.xml")
        arguments = [
            "-m",
            "pytest",
            "-q",
            "--tb=short",
            "--dist=worksteal",
            f"-n{jobs}",
            f"--junitxml={junit}",
        ]
        variables = {"OMP_NUM_THREADS": "1", "SYNCMT_REHEARSE": "1" * rehearse}
        passed, log = run([*arguments, *paths], TEST_SECONDS, **variables)
        return passed, (outcomes(junit) if junit.exists() else "") + (
            "" if passed else f"\n\n```\n{log}\n```"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path, default=Path("runs/gpu-check.md"))
    parser.add_argument("--only", choices=["tests", "benchmark"])
    parser.add_argument("--tests", nargs="+", default=["tests"], help="the files or folders of tests to run")
    parser.add_argument("--jobs", type=int, default=min(12, os.cpu_count() or 1), help="tests to run at once")
    parser.add_argument("--rehearse", action="store_true", help="run without a GPU, to try the check itself")
    options = parser.parse_args()
    has_gpu = torch.cuda.is_available()
    if not (has_gpu or options.rehearse):
        parser.error("PyTorch sees no GPU. To try the check on the CPU, pass --rehearse.")
    parts = {
        "tests": lambda: check_tests(options.tests, options.jobs, options.rehearse),
        "benchmark": lambda: run([*BENCHMARK, "--device", "cuda" if has_gpu else "cpu"], BENCHMARK_SECONDS),
    }
    hardware = f"{torch.cuda.device_count()} x {torch.cuda.get_device_name()}" if has_gpu else "No GPU"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "accelerate"))
    report, all_passed = f"# GPU check\n\n{hardware}; {libraries}.\n", True
    options.report.parent.mkdir(parents=True, exist_ok=True)
    for name in [options.only] if options.only else parts:
        start = time.monotonic()
        passed, text = parts[name]()
        all_passed &= passed
        verdict = f"{'Passed' if passed else 'FAILED'} in {time.monotonic() - start:.0f} seconds."
        report += f"\n## The {name}\n\n{verdict}\n\n{text}\n"
        options.report.write_text(report, encoding="utf-8")
    print(report)
    sys.exit(0 if all_passed else 1)


if __name__ == "__main__":
    main()
