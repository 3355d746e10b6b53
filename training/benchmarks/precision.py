"""What each precision costs in BLEU on a trained model, through the whole pipeline."""

import argparse
import time

from hf_syncmt import evaluate_pipeline, load_pipeline
from hf_syncmt.corpus.loading import load_test_set


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="by default, the starter")
    parser.add_argument("--data", required=True)
    parser.add_argument("--precisions", nargs="+", default=["fp32", "int8", "mixed"])


def run(options: argparse.Namespace) -> None:
    (rows,) = load_test_set(options.data).splits.values()
    print("| Precision | Mean BLEU | Seconds, with scoring |\n|---|--:|--:|")
    for precision in options.precisions:
        pipeline = load_pipeline(options.model, precision=precision)
        start = time.perf_counter()
        mean = evaluate_pipeline(pipeline, rows).mean
        assert mean is not None
        print(
            f"| {pipeline.engine.precision} | {mean.bleu:.2f} | {time.perf_counter() - start:.1f} |",
            flush=True,
        )
