"""Measure what a translation memory gains, for the tables in docs/results.md.

    python training/measure_memory.py projects/{nautilus,apt,mastodon-android}.tsv.gz \\
        --seen software --to de,fr,ru,ja --fine-tune 100

Each file is one program's catalog, in order. Every fifth run of ten rows is held out, and the rest is the
memory. Neighbouring strings are often variants of each other, so a random split would flatter the memory.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from rapidfuzz import fuzz, process

from hf_syncmt import STARTER, load_pipeline
from hf_syncmt.corpus.pairs import reviewed_pairs
from hf_syncmt.evaluation.metrics import score
from hf_syncmt.memory import Memory
from hf_syncmt.translation.request import Request

RUN, EVERY = 10, 5
FUZZY = 75  # The similarity, in percent, from which translation tools usually offer a match.
PAIRS = Path(__file__).parents[1] / "tests/memory/meaning_pairs.tsv"

Rows = list[dict[str, Any]]
Translations = list[dict[str, str]]


def read_rows(path: str) -> Rows:
    return [{"en": pair.source, **pair.translations} for pair in reviewed_pairs([path], "en")]


def hold_out(rows: Rows, seen: set[str], limit: int | None) -> tuple[Rows, Rows]:
    """The memory, and the held-out rows that are new to both it and the model."""
    memory = [row for n, row in enumerate(rows) if n // RUN % EVERY]
    known = seen | {row["en"] for row in memory}
    test = [row for n, row in enumerate(rows) if not n // RUN % EVERY and row["en"] not in known]
    return memory, test[:: -(-len(test) // limit) if limit else 1]


def translate(
    pipeline: Any, rows: Rows, targets: list[str], memory: Iterable[Any] | None = None
) -> Translations:
    outputs = pipeline([row["en"] for row in rows], tgt_lang=targets, memory=memory)
    return [output["translation"] for output in outputs]


def copy_fuzzy(plain: Translations, test: Rows, memory: Rows, targets: list[str]) -> Translations:
    """The translation of the most similar source if it is similar enough, and otherwise the model's."""
    copied = [dict(row) for row in plain]
    for target in targets:
        known = {row["en"]: row[target] for row in memory if row.get(target)}
        for row, translations in zip(test, copied, strict=True):
            if best := process.extractOne(row["en"], list(known), scorer=fuzz.ratio, score_cutoff=FUZZY):
                translations[target] = known[best[0]]
    return copied


def mean_scores(translations: Translations, test: Rows, targets: list[str]) -> str:
    """BLEU / chrF, each a mean over the languages."""
    scores = [score([row[t] for row in translations], [row.get(t) for row in test], t) for t in targets]
    return f"{fmean(each.bleu for each in scores):.1f} / {fmean(each.chrf for each in scores):.1f}"


def dragged(pipeline: Any) -> tuple[int, int, list[str]]:
    """How many meaning pairs come out right without and with their memory, and those that it made wrong."""
    with PAIRS.open(encoding="utf-8") as file:
        pairs = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    requests = [Request(pair["changed"], "en", ("de", "fr")) for pair in pairs]
    memories = [Memory([{code: pair[code] for code in ("en", "de", "fr")}]) for pair in pairs]
    plain = pipeline.translator.translate(requests)
    guided = pipeline.translator.translate(
        replace(r, memory=m) for r, m in zip(requests, memories, strict=True)
    )
    before, after, spoilt = 0, 0, []
    for pair, *both in zip(pairs, plain, guided, strict=True):
        for code in ("de", "fr"):
            pattern, texts = pair[f"{code}_pattern"], [results[code].text for results in both]
            # A pattern that starts with "!" must not be found.
            was, stays = (
                bool(re.search(pattern.lstrip("!"), text, re.I)) != (pattern[0] == "!") for text in texts
            )
            before, after = before + was, after + stays
            if was and not stays:
                spoilt.append(f"{pair['changed']}: {' -> '.join(texts)}")
    return before, after, spoilt


def fine_tune(model: str, memory: Rows, targets: list[str], steps: int) -> tuple[Any, float]:
    """A pipeline for the model after `syncmt train` on the memory's rows, and the CPU seconds that took."""
    with tempfile.TemporaryDirectory() as scratch:
        data, output = Path(scratch, "train.jsonl"), Path(scratch, "run")
        data.write_text("\n".join(map(json.dumps, memory)))
        options = ["--model", model, "--data", str(data), "--to", ",".join(targets), "--output", str(output)]
        start = os.times()
        subprocess.run(
            [sys.executable, "-m", "hf_syncmt", "train", *options, "--max-steps", str(steps)],
            check=True,
            stdout=sys.stderr,
        )
        return load_pipeline(output), sum(os.times()[2:4]) - sum(start[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", nargs="+", help="each one's unrelated memory is that of the next")
    parser.add_argument("--model", default=str(STARTER))
    parser.add_argument("--to", default="de,fr")
    parser.add_argument("--seen", help="the model's training data, whose sources are not scored")
    parser.add_argument("--limit", type=int, help="the most rows to score for each program")
    parser.add_argument("--fine-tune", type=int, metavar="STEPS", help="also train on each memory")
    options = parser.parse_args()
    pipeline, targets = load_pipeline(options.model), options.to.split(",")
    seen = {pair.source for pair in reviewed_pairs([options.seen], "en")} if options.seen else set()
    splits = [hold_out(read_rows(path), seen, options.limit) for path in options.programs]

    tuned = " Fine-tuned | Its CPU time | Fine-tuned, with memory |" if options.fine_tune else ""
    header = (
        f"| Program | Memory rows | Test rows | No memory | Fuzzy copy | Memory | Unrelated memory |{tuned}"
    )
    print(header, "|---" + "|--:" * (header.count("|") - 2) + "|", sep="\n")
    for number, (path, (memory, test)) in enumerate(zip(options.programs, splits, strict=True)):
        plain, unrelated = translate(pipeline, test, targets), splits[(number + 1) % len(splits)][0]
        systems = [plain, copy_fuzzy(plain, test, memory, targets)]
        systems += [translate(pipeline, test, targets, rows) for rows in (memory, unrelated)]
        cells = [mean_scores(each, test, targets) for each in systems]
        if options.fine_tune:
            trained, seconds = fine_tune(options.model, memory, targets, options.fine_tune)
            alone, both = (
                mean_scores(translate(trained, test, targets, m), test, targets) for m in (None, memory)
            )
            cells += [alone, f"{seconds:.0f} s", both]
        name = Path(path).name.partition(".")[0]
        print(f"| {name} | {len(memory):,} | {len(test)} | {' | '.join(cells)} |", flush=True)
    before, after, spoilt = dragged(pipeline)
    print(
        f"\nChanged meanings: {before} right without the memory, {after} with it. Made wrong: {len(spoilt)}."
    )
    print(*spoilt, sep="\n")


if __name__ == "__main__":
    main()
