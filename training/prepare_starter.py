"""Make the starter's corpus, and that of the paper-size study, from a table of translations for each program.

A table has a header of language codes, with English first, and no quoting. The starter learns from the
programs in SOFTWARE, and is scored on those in PROJECTS, on the rows whose English it has never seen.
"""

import argparse
import gzip
import lzma
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from counts.rows import count_rows

VALIDATION_PROGRAMS = ("audacity", "django")
HELP = "libreoffice-help"
COMMON = 3  # A string that this many programs have is in a file of its own, so that it can be weighted.
PAPER_LANGUAGES = ["en", "es", "nl", "pt_BR", "ro", "ru", "zh_CN"]
PAPER_HELD_OUT = 1000

Row = dict[str, str]


def read_programs(folder: Path) -> dict[str, list[Row]]:
    programs = {}
    for path in sorted(folder.glob("*.tsv.*")):
        text = (lzma if path.suffix == ".xz" else gzip).decompress(path.read_bytes()).decode()
        header, *lines = (line.split("\t") for line in text.rstrip("\n").split("\n"))
        programs[path.name.partition(".")[0]] = [dict(zip(header, line, strict=True)) for line in lines]
    return programs


def write_rows(path: Path, codes: Sequence[str], rows: Iterable[Row]) -> None:
    lines = ["\t".join(codes), *("\t".join(row[code] for code in codes) for row in rows)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"{path}: {len(lines) - 1:,} rows")


def agreed(versions: list[Row]) -> Row:
    """Each language's commonest translation. Untranslated English loses a tie."""
    if len(versions) == 1:
        return versions[0]
    row = {}
    for code in versions[0]:
        votes = Counter(version[code] for version in versions if version[code])
        row[code] = max(votes, key=lambda text: (votes[text], text != versions[0]["en"]), default="")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("software", "projects", "output"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()

    by_source: dict[str, dict[str, Row]] = defaultdict(dict)
    for program, rows in read_programs(options.software).items():
        for row in rows:
            by_source[row["en"]][program] = row
    parts = defaultdict(list)
    for versions in by_source.values():
        part = "help" if versions.keys() == {HELP} else "common" if len(versions) >= COMMON else "interface"
        parts[f"train-{part}"].append(agreed(list(versions.values())))
    training = [row for rows in parts.values() for row in rows]
    for name, rows in count_rows(training).items():
        parts[f"train-count-{name}"] = rows

    seen = {source.casefold() for source in by_source}
    for program, rows in read_programs(options.projects).items():
        split = "valid" if program in VALIDATION_PROGRAMS else "test"
        parts[f"{split}-{program}"] = [row for row in rows if row["en"].casefold() not in seen]
    for name, rows in parts.items():
        write_rows(options.output / "starter" / f"{name}.tsv", list(training[0]), rows)

    # Case alone does not make a held-out row new.
    complete = {row["en"].casefold(): row for row in training if all(row[code] for code in PAPER_LANGUAGES)}
    rows = random.Random(0).sample(list(complete.values()), len(complete))
    valid, test, train = (
        rows[:PAPER_HELD_OUT],
        rows[PAPER_HELD_OUT : 2 * PAPER_HELD_OUT],
        rows[2 * PAPER_HELD_OUT :],
    )
    for name, rows in {"train": train, "valid": valid, "test": test}.items():
        write_rows(options.output / "paper-size" / f"{name}.tsv", PAPER_LANGUAGES, rows)


if __name__ == "__main__":
    main()
