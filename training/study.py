"""Train the systems of a study alike, and print its table for docs/results.md.

Models and translations are kept in the output folder, so studies share them, and a stopped one resumes.
"""

import argparse
from pathlib import Path

from studies import fusions, listening, many_languages, paper_size, partial_rows, published, word_order
from studies.systems import Study

STUDIES = {
    "paper-size": paper_size,
    "listening": listening,
    "fusions": fusions,
    "partial-rows": partial_rows,
    "word-order": word_order,
    "many-languages": many_languages,
    "published": published,
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="study", required=True)
    for name, module in STUDIES.items():
        part = parts.add_parser(name, help=str(module.__doc__).partition("\n")[0])
        part.add_argument("--data", required=True)
        part.add_argument("--output", type=Path, default=Path("runs/studies"))
        part.add_argument("--seed", type=int, default=1)
        part.add_argument("--split", choices=["valid", "test"], default="test", help="search on valid")
        part.add_argument("--set", action="append", default=[], help="change the recipe of every system")
        part.add_argument("--jobs", type=int, default=1, help="systems to train at once")
    options = parser.parse_args(arguments)
    module = STUDIES[options.study]
    options.output.mkdir(parents=True, exist_ok=True)
    changes = [*options.set, f"training.seed={options.seed}"]
    print(
        module.table(Study(module.RECIPE, changes, options.data, options.output, options.split, options.jobs))
    )


if __name__ == "__main__":
    main()
