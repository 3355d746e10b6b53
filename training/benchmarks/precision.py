"""What each precision, with its approximations, costs in quality through the whole pipeline."""

import argparse
import time

from hf_syncmt import evaluate_pipeline, load_pipeline
from hf_syncmt.corpus.loading import load_test_set


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="by default, the starter")
    parser.add_argument("--data", required=True)
    parser.add_argument("--device")
    parser.add_argument("--precisions", nargs="+", default=["fp32", "auto"])


def run(options: argparse.Namespace) -> None:
    (rows,) = load_test_set(options.data).splits.values()
    print("| Precision | Mean BLEU | Mean chrF | Seconds, with scoring |\n|---|--:|--:|--:|")
    for precision in options.precisions:
        pipeline = load_pipeline(options.model, device=options.device, precision=precision)
        start = time.perf_counter()
        mean = evaluate_pipeline(pipeline, rows).mean
        assert mean is not None
        seconds = time.perf_counter() - start
        print(
            f"| {pipeline.engine.precision} | {mean.bleu:.2f} | {mean.chrf:.2f} | {seconds:.1f} |", flush=True
        )
