"""SentencePiece's text normalisation, rebuilt from the steps that `tokenizers` offers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import Any

from tokenizers import Regex, normalizers

# A noncharacter, which no text holds. Nothing is composed or reordered across it.
BARRIER = "\uffff"


def sentencepiece_normalizer(rules: Any) -> normalizers.Normalizer:
    """The normaliser that does what a SentencePiece model's `normalizer_spec` says."""
    steps: list[normalizers.Normalizer] = []
    if rules.precompiled_charsmap:
        steps = [normalizers.Precompiled(rules.precompiled_charsmap)]
    if "nfkc" in rules.name:
        # `tokenizers` looks up no more than a letter and one accent in the table, so NFC does the composing.
        # But SentencePiece never reorders accents, and composes only a letter that is decomposed in full.
        barriers = normalizers.Replace(Regex(_before_loose_marks()), BARRIER)
        steps = [barriers, normalizers.NFC(), *steps, normalizers.NFC(), normalizers.Replace(BARRIER, "")]
    if rules.remove_extra_whitespaces:
        steps.append(normalizers.Replace(Regex(r"\A +| +\z|(?<= ) +"), ""))
    return normalizers.Sequence(steps)


def unknown_run_normalizer(alphabet: Collection[str], known_runs: Collection[str]) -> normalizers.Normalizer:
    """Makes one unknown character of several in a row that are not in `alphabet`, unless they are known.

    SentencePiece returns such a run as one piece, even if the model has an id for each of its characters.
    """
    other = f"[^ {re.escape(''.join(sorted(alphabet)))}]"
    known = "|".join(map(re.escape, sorted(known_runs))) or BARRIER
    return normalizers.Replace(Regex(f"(?<!{other})(?!(?:{known})(?!{other})){other}{{2,}}"), BARRIER)


@cache
def _before_loose_marks() -> str:
    """A pattern for the place before each mark that does not end the decomposition of some letter."""
    endings = defaultdict(list)
    for letter in map(chr, range(0xC0, 0x3100)):  # Later letters are Hangul, or are never composed.
        parts = unicodedata.normalize("NFD", letter)
        if len(parts) > 1 and unicodedata.normalize("NFC", parts) == letter:
            endings[parts[-1]].append(re.escape(parts))
    composing = "|".join(f"{mark}(?<={'|'.join(spellings)})" for mark, spellings in endings.items())
    return rf"(?<=.)(?=[\p{{M}}\u200c\u200d])(?!{composing})|(?<=[가-힣])(?=[\u11a8-\u11c2])"
