"""Count the translations of a test set whose placeholders are exactly their source's.

syncmt evaluate --data LIBREOFFICE_FOLDER --save starter.jsonl
python training/check_placeholders.py starter.jsonl
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from hf_syncmt.text.placeholders import placeholders_in
from hf_syncmt.text.reading import Reading


def counted(text: str) -> Counter[str]:
    """As the pipeline sees them: an entity in a word is a character, and no placeholder."""
    return Counter(placeholders_in(Reading(text).passage.text, literals=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("translations", type=Path)
    parser.add_argument("--from", dest="source", default="en")
    options = parser.parse_args()
    with options.translations.open(encoding="utf-8") as file:
        rows = [json.loads(line)["translation"] for line in file]
    intact = total = marked = 0
    for row in rows:
        source = row.pop(options.source)
        expected = counted(source)
        marked += bool(expected)
        for code, text in row.items():
            total += 1
            if counted(text) == expected:
                intact += 1
            else:
                print(f"{code}: {source!r} became {text!r}")
    print(
        f"{intact:,} of {total:,} translations are intact; {marked} of {len(rows):,} rows have placeholders."
    )


if __name__ == "__main__":
    main()
