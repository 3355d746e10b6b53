"""Time and memory of `syncmt translate` as it prints a text file, and one ten times as long."""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.measuring import measure
from hf_syncmt import STARTER, load_corpus


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=STARTER)
    parser.add_argument("--data", required=True, help="a corpus whose training sources are translated")
    parser.add_argument("--lines", type=int, default=100)


def run(options: argparse.Namespace) -> None:
    corpus = load_corpus(options.data)
    sources = sorted({" ".join(text.split()) for text in corpus.splits["train"][corpus.source] if text})
    random.Random(0).shuffle(sources)
    print("| Lines | Seconds | Peak private memory |\n|--:|--:|--:|")
    for lines in (1, options.lines, 10 * options.lines):  # One line shows the cost of starting.
        with tempfile.TemporaryDirectory() as scratch:
            text = Path(scratch, "input.txt")
            text.write_text("\n".join(sources[:lines]) + "\n", encoding="utf-8")
            command = ["translate", "--model", options.model, "--input", text]
            seconds, peak = measure(command, Path(scratch, "cache"))
        print(f"| {len(sources[:lines]):,} | {seconds:.1f} | {peak / 1e6:,.0f} MB |", flush=True)
