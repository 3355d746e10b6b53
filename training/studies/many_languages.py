"""Aharoni et al.'s three kinds of model at 5, 25 and 52 languages, with zero-shot scores. MASSIVE.

As in their Tables 7 and 8, each set of languages holds the smaller ones, every model has the same size and
updates, and all are scored on the smallest set.
"""

import random
from typing import Any

from hf_syncmt import load_corpus
from hf_syncmt.languages import resolve_language
from studies.systems import Study, System
from studies.tables import cost, markdown

RECIPE = "study-massive"
SCORED = ["ar", "es", "fr", "ru"]
COUNTS = (5, 25, 52)  # With English.
CLASSIC = ["model.fusion=none", "model.tag_position=source", "model.group_size=1", "model.vocab_size=8000"]
TESTS: dict[str, dict[str, Any]] = {
    "From English": {"src_lang": "en", "tgt_lang": SCORED},
    "Into English": {"src_lang": SCORED, "tgt_lang": "en"},
    "Zero-shot": {"src_lang": SCORED, "tgt_lang": SCORED},
}
KINDS = {"one-to-many": ["From English"], "many-to-one": ["Into English"], "many-to-many": list(TESTS)}


def in_order_of_joining(study: Study) -> list[str]:
    codes = load_corpus(study.data).languages
    english, *scored = (resolve_language(code, codes) for code in ["en", *SCORED])
    others = sorted(set(codes) - {english, *scored})
    return [*scored, *random.Random(0).sample(others, len(others))]


def bleu(system: System | None) -> str:
    return f"{system.scores.mean.bleu:.1f}" if system and system.scores.mean else ""


def table(study: Study) -> str:
    languages, rows = in_order_of_joining(study), []
    for count in COUNTS:
        for kind, tests in KINDS.items():
            changes = [*CLASSIC, f"data.directions={kind}", f"data.targets={languages[: count - 1]}"]
            found = {test: study.system(test, changes, **TESTS[test]) for test in tests}
            scores = [bleu(found.get(test)) for test in TESTS]
            rows.append([f"{count} languages, {kind}", *scores, *cost(found[tests[0]])])
    return markdown(["", *TESTS, "Parameters", "Minutes"], rows)
