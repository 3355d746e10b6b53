"""What a translation memory costs: translating with it, and indexing it, at up to a million rows.

Times are CPU seconds on one thread.
"""

import argparse
import json
import os
import random
import resource
import tempfile
import time
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch

from hf_syncmt import load_pipeline
from hf_syncmt.corpus.pairs import reviewed_pairs
from hf_syncmt.memory import Memory
from hf_syncmt.translation.request import Request
from hf_syncmt.translation.translator import Translator

STRINGS, OWN_ROWS, RUN = 1000, 2000, 10


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model")
    parser.add_argument("--data", required=True, help="a program's strings and translations: 3,000 or more")
    parser.add_argument("--filler", help="a corpus whose rows are joined in pairs to fill larger memories")
    parser.add_argument("--rows", type=int, nargs="+", default=[2000, 100_000, 1_000_000])
    parser.add_argument("--to", default="de,fr,ru")
    parser.add_argument("--repeats", type=int, default=3)


def read_rows(data: str, targets: tuple[str, ...]) -> list[dict[str, str]]:
    pairs = (pair for pair in reviewed_pairs([data], "en") if pair.translations.keys() >= set(targets))
    return [{"en": pair.source, **{code: pair.translations[code] for code in targets}} for pair in pairs]


def write_memory(path: Path, own: list[dict[str, str]], filler: list[dict[str, str]], rows: int) -> None:
    draw = random.Random(0).choices
    pairs = (draw(filler, k=2) for _ in range(rows))
    joined = ({code: f"{first[code]} {second[code]}" for code in first} for first, second in pairs)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(
            json.dumps(row, ensure_ascii=False) + "\n" for row in islice(chain(own, joined), rows)
        )


def seconds(pipeline: Any, texts: list[str], targets: tuple[str, ...], path: Path | None) -> float:
    """With a new translator and a newly opened memory, so that nothing but the index on disk is reused."""
    translator = Translator(pipeline.engine, pipeline.tokenizer)
    start, memory = time.process_time(), Memory(path) if path else None
    translator.translate(Request(text, "en", targets, memory=memory) for text in texts)
    return time.process_time() - start


def run(options: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    targets = tuple(options.to.split(","))
    rows = read_rows(options.data, targets)
    own = [row for n, row in enumerate(rows) if n // RUN % 3][:OWN_ROWS]
    known = {row["en"] for row in own}  # An exact match would save a search, and hide the cost.
    texts = [row["en"] for n, row in enumerate(rows) if not n // RUN % 3 and row["en"] not in known][:STRINGS]
    filler = read_rows(options.filler, targets) if options.filler else []
    pipeline = load_pipeline(options.model)
    print("| Rows | Indexing | Without | With | Ratio | Peak memory |\n|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SYNCMT_CACHE"] = scratch
        for size in options.rows:
            write_memory(path := Path(scratch, f"{size}.jsonl"), own, filler, size)
            start = time.process_time()
            Memory(path).indexes("en")
            indexing = time.process_time() - start
            seconds(pipeline, texts[:50], targets, path)  # Kernels are compiled at their first call.
            runs = [
                [seconds(pipeline, texts, targets, each) for each in (None, path)]
                for _ in range(options.repeats)
            ]
            plain, guided = map(min, zip(*runs, strict=True))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
            times = " | ".join(f"{each:.2f} s" for each in (indexing, plain, guided))
            print(f"| {size:,} | {times} | {guided / plain:.2f} | {peak:,.0f} MB |", flush=True)
