"""Look for a text that takes more than linear time to read and split into sentences.

python training/check_linear_time.py

It repeats each beginning of each kind's examples, and a few other signs, and prints the worst growth.
"""

import re
import string
import time

from hf_syncmt.text.kinds import LITERALS, SYNTAX
from hf_syncmt.text.reading import Reading
from hf_syncmt.text.sentences import find_sentences

SHORT, LONG = 1000, 8000


def seconds(text: str) -> float:
    start = time.process_time()
    find_sentences(Reading(text).passage, "en")
    return time.process_time() - start


def main() -> None:
    examples = [re.sub("[⟦⟧]", "", example) for kind in SYNTAX + LITERALS for example in kind.examples]
    units = {example[:length] for example in examples for length in (2, 3, 5, len(example) - 1)}
    units |= {f"{sign}{rest}" for sign in string.punctuation + "“«(「 a1A" for rest in ("", "a", "1", " ")}
    rows = []
    for unit in filter(None, units):
        short, long = (f"%s a {unit * (size // len(unit))}x/" for size in (SHORT, LONG))
        seconds(short)  # The first text of a kind compiles its pattern.
        taken = seconds(short)
        rows.append(((whole := seconds(long)) / taken, whole, unit))
    print(f"{len(rows)} texts, made {LONG // SHORT} times as long. The worst growth, and the slowest:")
    for growth, whole, unit in sorted(rows)[-8:] + sorted(rows, key=lambda row: row[1])[-8:]:
        print(f"{unit!r}: {growth:.1f} times, {whole / LONG * 1e6:.1f} µs a character")


if __name__ == "__main__":
    main()
