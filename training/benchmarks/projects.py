"""Time and memory of `syncmt check`, and of `syncmt update` with nothing to do, at two sizes of project."""

import argparse
import json
import os
import random
import tempfile
from pathlib import Path

from benchmarks.measuring import measure
from hf_syncmt.record import Record, Version

LANGUAGES = "ar cs da de el es fi fr he hu it ja ko nl pl pt ro ru sv tr".split()  # noqa: SIM905
WORDS = "open save close delete the a file folder window list row user {name} now again all".split()  # noqa: SIM905
FILES = 5


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strings", type=int, default=50_000, help="in each of the 20 languages")
    parser.add_argument("--format", choices=["json", "po"], default="json")


def write_project(folder: Path, strings: int, suffix: str) -> None:
    """A finished project, in which every second translation is recorded as the machine's."""
    choices = random.Random(0).choices
    for number in range(FILES):
        sources = [f"{' '.join(choices(WORDS, k=6))} {at}" for at in range(strings // FILES)]
        keys = sources if suffix == "po" else [f"message_{at}" for at in range(len(sources))]
        for language in ["en", *LANGUAGES]:
            path = folder / language / f"part{number}.{suffix}"
            path.parent.mkdir(exist_ok=True)
            texts = [source if language == "en" else f"{language} {source}" for source in sources]
            rows = list(zip(keys, sources, texts, strict=True))
            if suffix == "po":
                entries = (f'msgid "{source}"\nmsgstr "{text}"\n\n' for _, source, text in rows)
                path.write_text("".join("#, fuzzy\n" * (at % 2) + entry for at, entry in enumerate(entries)))
            else:
                path.write_text(json.dumps({key: text for key, _, text in rows}, indent=2))
            if language != "en":
                Record(path).save({language: [Version(*row, "machine") for row in rows[1::2]]})


def run(options: argparse.Namespace) -> None:
    print("| Format | Strings | Command | CPU seconds | Peak private memory |\n|---|--:|---|--:|--:|")
    for strings in (options.strings // 10, options.strings):
        with tempfile.TemporaryDirectory() as scratch:
            write_project(Path(scratch), strings, options.format)
            pattern, cache = f"{scratch}/{{lang}}/*.{options.format}", Path(scratch, "cache")
            measure(["update", pattern], cache)  # It records the human translations.
            for command in ("check", "update"):
                before = sum(os.times()[2:4])  # That of child processes. Both commands use one core.
                _, peak = measure([command, pattern], cache)
                seconds = sum(os.times()[2:4]) - before
                row = [
                    options.format,
                    f"{strings:,}",
                    f"`{command}`",
                    f"{seconds:.1f}",
                    f"{peak / 1e6:,.0f} MB",
                ]
                print(f"| {' | '.join(row)} |", flush=True)
