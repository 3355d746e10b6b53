"""What each precision, with its approximations, costs in quality through the whole pipeline."""

import argparse
import time

from benchmarks.text import chrf, sample
from hf_syncmt import load_pipeline


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="by default, the starter")
    parser.add_argument("--data", required=True)
    parser.add_argument("--device")
    parser.add_argument("--strings", type=int, default=300)
    parser.add_argument("--precisions", nargs="+", default=["fp32", "auto"])


def run(options: argparse.Namespace) -> None:
    source, rows = sample(options.data, options.strings)
    print("| Precision | Mean chrF | Seconds |\n|---|--:|--:|")
    for precision in options.precisions:
        pipeline = load_pipeline(options.model, device=options.device, precision=precision)
        start = time.perf_counter()
        results = pipeline([row[source] for row in rows], src_lang=source)
        seconds, quality = time.perf_counter() - start, chrf([row["translation"] for row in results], rows)
        print(f"| {pipeline.engine.precision} | {quality:.2f} | {seconds:.1f} |", flush=True)
