"""Training rows in which words agree with a number.

Catalogs write a count as a placeholder, so a model that learns from them never sees which form follows 3 or
21. These rows fill that gap with CLDR's units and relative times, and with sentences made from the tables
beside this file, which are model-written.
"""

import csv
import math
import random
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from babel.dates import TIMEDELTA_UNITS, format_timedelta
from babel.units import format_unit

from counts.grammar import CASES, Count
from counts.mining import mined_nouns

Row = dict[str, str]

# Most are the samples that stand in for a count when a plural form is translated.
NUMBERS = (1, 1, 21, 21, 3, 3, 3, 2, 4, 22, 5, 5, 11, 20, 100)
OTHER_NUMBERS = (*range(2, 60), 31, 41, 51, 101, 102, 120, 200, 1000)
UNITS = (
    *(
        f"duration-{name}"
        for name in ("millisecond", "second", "minute", "hour", "day", "week", "month", "year")
    ),
    *(f"digital-{name}" for name in ("bit", "byte", "kilobyte", "megabyte", "gigabyte")),
    *(f"length-{name}" for name in ("millimeter", "centimeter", "meter", "kilometer", "inch", "mile")),
    "graphics-pixel",
    "angle-degree",
)
ADJECTIVE_RATE = 0.3


def count_rows(corpus: Sequence[Row]) -> dict[str, list[Row]]:
    """Sentences and short phrases, with the columns of `corpus`. Most have only the tables' languages."""
    rng, codes = random.Random(0), list(corpus[0])
    frames, adjectives = _table("noun_sentences"), _table("adjectives")
    mined, nouns, durations = list(mined_nouns(corpus)), _table("nouns"), _table("durations")
    alone = [dict.fromkeys(frames[0], "{nom}")]
    parts = {
        "sentences": [
            *_sentences(frames, mined, adjectives, 15_000, rng),
            *_sentences(frames, nouns, adjectives, 10_000, rng),
        ],
        "phrases": [
            *_sentences(alone, mined, adjectives, 7000, rng),
            *_sentences(alone, nouns, adjectives, 3000, rng),
            *_sentences(alone, durations, [], 1000, rng),
            *_sentences(_table("duration_sentences"), durations, [], 800, rng),
            *_cldr_rows(codes, 300, rng),
        ],
    }
    return {
        name: list({row["en"]: {code: row.get(code, "") for code in codes} for row in rows}.values())
        for name, rows in parts.items()
    }


def _table(name: str) -> list[Row]:
    with Path(__file__).with_name(f"{name}.tsv").open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def _number(rng: random.Random) -> int:
    return rng.choice(NUMBERS if rng.random() < 0.8 else OTHER_NUMBERS)


def _sentences(
    frames: list[Row], nouns: list[Row], adjectives: list[Row], size: int, rng: random.Random
) -> Iterator[Row]:
    pairs = zip(rng.choices(frames, k=size), rng.choices(nouns, k=size), strict=True)
    for frame, noun in pairs:
        number = _number(rng)
        is_plain = not adjectives or noun["ru"].startswith("p") or rng.random() >= ADJECTIVE_RATE
        adjective = dict.fromkeys(frame, "") if is_plain else rng.choice(adjectives)
        yield {
            code: _filled(frame[code], Count(code, number, noun[code], adjective[code]))
            for code in adjective
            if noun.get(code)
        }


def _filled(frame: str, count: Count) -> str:
    """A frame has a slot named after each case, `{a}` for a participle's ending, and `[is/are]`."""
    slots = {case: f"{count.number} {words}" for case in CASES if (words := count.noun(case))}
    slots |= {"n": str(count.number), "noun": count.noun("nom") or ""}
    if "{a}" in frame:
        slots["a"] = count.participle_ending()
    if not slots.keys() >= set(re.findall(r"\{(\w+)\}", frame)):
        return ""
    return re.sub(r"\[(.*?)\]", lambda options: count.choose(options[1].split("/")), frame).format(**slots)


def _cldr_rows(codes: Sequence[str], size: int, rng: random.Random) -> Iterator[Row]:
    name: Any  # Babel types its own table's names as str, and the argument as a Literal.
    for _ in range(size):
        number, unit, (name, seconds) = _number(rng), rng.choice(UNITS), rng.choice(TIMEDELTA_UNITS)
        delta = timedelta(seconds=rng.choice((-1, -1, 1)) * number * seconds)
        rows = (
            {code: format_unit(number, unit, "long", "0", code) for code in codes},
            # With no threshold, Babel stays with the unit that it is given.
            {code: format_timedelta(delta, name, math.inf, True, locale=code) for code in codes},
        )
        # Arabic and others write "two days" as one word, and our search must find the number.
        yield from ({code: text for code, text in row.items() if str(number) in text} for row in rows)
