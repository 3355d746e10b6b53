"""Tags that the model does not see, and the words of its translation that they go round.

A model takes tagged words for the name of something. That suits a button's label, but it leaves the "old" of
"the <i>old</i> value" in English. So such words are translated without their tags.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from hf_syncmt.text.kinds import WORD_CHARACTER, Role
from hf_syncmt.text.masking import MASK, MASKS, Slot

# An apostrophe parts the words of "l'ancien", but not the word "об’єкт". Japanese is parted where its script
# changes, and Chinese between any two characters.
_WORD_OR_SIGN = regex.compile(
    rf"""{WORD_CHARACTER}++(?:(?:-|(?<=\p{{Cyrillic}})['’]){WORD_CHARACTER}++)*+ | \p{{Hangul}}++
       | [\p{{Katakana}}ー]++ | \p{{Hiragana}}++ | \p{{Han}}{{1,4}}+(?=\p{{Hiragana}}) | (?!\s)\X""",
    regex.VERBOSE,
)
# In nats. No one word may outweigh its neighbours, and a word with no evidence stays outside the tags.
MOST_EVIDENCE, WORD_COST = 4.0, 0.3


class TagPair(NamedTuple):
    """A pair of tags in a masked sentence."""

    opening: str  # Its mask.
    closing: str
    inside: str
    outside: str  # The sentence without the pair and its words.


def pairs_round_words(masked: str, slots: Sequence[Slot]) -> Iterator[TagPair]:
    """The pairs that stand in no other, hold no placeholder, and start and end with a word."""
    for (first, opening), (second, closing) in pairwise(zip(slots, MASKS, strict=False)):
        before, _, rest = masked.partition(opening)
        inside, _, after = rest.partition(closing)
        is_pair = (first.role, second.role) == (Role.OPEN, Role.CLOSE)
        if is_pair and inside[:1].isalnum() and inside[-1].isalnum() and not _open_tags(before, slots):
            yield TagPair(opening, closing, inside, " ".join((before + after).split()))


def put_pair(translation: str, pair: TagPair, slots: Sequence[Slot], evidence: Sequence[float]) -> str:
    """Put the pair round the run of words that has the most evidence, clear of all other masks.

    Args:
        translation: A masked sentence without the pair.
        pair: The pair. If no word is free for it, it goes at the end, empty.
        slots: Those of the source.
        evidence: For each character of `translation`, how much it seems to render the pair's words.
    """
    best, start, end = -math.inf, len(translation), len(translation)
    total, run_start = -math.inf, 0  # Of the best run that ends here.
    for word in _WORD_OR_SIGN.finditer(translation):
        if MASK.search(word[0]) or _open_tags(translation[: word.start()], slots):
            total = -math.inf
            continue
        is_word = word[0][0].isalnum()
        if is_word and total <= 0:
            total, run_start = 0.0, word.start()
        total += max(-MOST_EVIDENCE, min(sum(evidence[word.start() : word.end()]), MOST_EVIDENCE)) - WORD_COST
        if is_word and total > best:
            best, start, end = total, run_start, word.end()
    return translation[:start] + pair.opening + translation[start:end] + pair.closing + translation[end:]


def _open_tags(masked: str, slots: Sequence[Slot]) -> int:
    """How many tags are still open at the end of a text."""
    roles = [slots[MASKS.index(mask)].role for mask in MASK.findall(masked)]
    return roles.count(Role.OPEN) - roles.count(Role.CLOSE)
