"""Time and peak private memory of preparing a generated corpus and training its first steps. Linux only.

Each size is two bilingual files of that many rows, English-German and English-French, in different orders.
One source in twenty occurs twice. Ten million rows need several times their 3 GB on disk.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.measuring import measure

RECIPE = Path(__file__).parents[1] / "recipes" / "multi30k.yaml"
# An untrained model writes to the length limit, so validating it at length would hide all other costs.
FIRST_STEPS = ["--max-steps=10", "--set=training.eval_steps=10", "--set=training.eval_sentences=10"]
LETTERS = {"en": "etaoinshrdlu", "de": "enisratdhuäß", "fr": "esaitnruloéç"}
PHRASES = 1 << 12
CHUNK_ROWS = 200_000


def make_phrases(language: str) -> pa.Array:
    rng = np.random.default_rng(list(language.encode()))
    words = ["".join(rng.choice(list(LETTERS[language]), rng.integers(2, 8))) for _ in range(5000)]
    return pa.array(" ".join(words[index] for index in row) for row in rng.integers(5000, size=(PHRASES, 4)))


def make_sentences(phrases: pa.Array, numbers: np.ndarray) -> pa.Array:
    """Twelve words for each number. Multiplying by an odd number keeps different numbers different."""
    mixed = numbers * 2_654_435_761
    parts = [phrases.take(mixed // PHRASES**place % PHRASES) for place in range(3)]
    return pc.binary_join_element_wise(*parts, " ")


def generate(folder: Path, rows: int) -> None:
    folder.mkdir()
    english = make_phrases("en")
    for target in ("de", "fr"):
        phrases = make_phrases(target)
        order = np.random.default_rng(list(target.encode())).permutation(rows)
        with (folder / f"train.en-{target}.tsv").open("w", encoding="utf-8") as file:
            file.write(f"en\t{target}\n")
            for numbers in np.array_split(order, 1 + rows // CHUNK_ROWS):
                sources = make_sentences(english, numbers - (numbers % 20 == 1))
                lines = pc.binary_join_element_wise(sources, make_sentences(phrases, numbers), "\t")
                file.write("\n".join(lines.to_pylist()) + "\n")


def benchmark(rows: int, steps: list[str], scratch: Path | None) -> dict[str, tuple[float, int]]:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        raw, prepared, model, cache = (Path(folder, name) for name in ("raw", "prepared", "model", "cache"))
        generate(raw, rows)
        commands: dict[str, list[object]] = {
            "prepare": ["prepare", raw, "--output", prepared],
            "train": ["train", RECIPE, "--data", prepared, "--output", model, *FIRST_STEPS],
        }
        return {step: measure(commands[step], cache) for step in steps}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--prepare-only", action="store_true")
    parser.add_argument("--scratch", type=Path, help="a folder on a disk with room")


def run(options: argparse.Namespace) -> None:
    steps = ["prepare"] if options.prepare_only else ["prepare", "train"]
    results = {rows: benchmark(rows, steps, options.scratch) for rows in options.rows}
    print("| Command | Rows | Seconds | Time ratio | Peak private memory |\n|---|--:|--:|--:|--:|")
    for step in steps:
        for rows, result in results.items():
            seconds, peak = result[step]
            ratio = seconds / results[options.rows[0]][step][0]
            print(f"| `{step}` | {rows:,} | {seconds:.1f} | {ratio:.1f} | {peak / 1e9:.2f} GB |")
