"""Turning a memory's near matches into examples that the model can read."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA

from hf_syncmt.memory import Match, MemoryEntry
from hf_syncmt.memory.datastore import MemoryExample
from hf_syncmt.memory.index import MemoryIndex, words_of
from hf_syncmt.memory.retrieval import near_matches, similarity
from hf_syncmt.text.pieces import Piece, PieceCutter
from hf_syncmt.text.reading import Reading
from hf_syncmt.text.sentences import find_sentences
from hf_syncmt.translation.plan import Sentence

# Words that an edit can add or remove without changing what an English sentence says.
FILLERS = {"a", "an", "the", "please"}
CLOSE = 0.6  # The similarity from which a match can pull a whole translation into its own.
_ESCAPE = re.compile("[&_~{]")  # Without one of these, a text has no accelerator mark or escape to take out.


class NearMatch(NamedTuple):
    """One sentence of an entry."""

    entry: MemoryEntry
    source: str
    translation: str
    example: MemoryExample

    def dragged(self, text: str, translation: str) -> bool:
        """Whether `text` has other words than this match, and yet its translation shows nothing of that."""
        if similarity(text, self.source) < CLOSE:
            return False
        written, approved = set(words_of(translation)), set(words_of(self.translation))
        if not written <= approved:
            return False
        new, old = set(words_of(text)), set(words_of(self.source))
        return _has_more(new, old) or (written == approved and _has_more(old, new))


NearMatches = dict[str, list[NearMatch]]  # By target.


def _has_more(words: set[str], others: set[str]) -> bool:
    """Whether one of `words` is not among `others`, even in another spelling."""
    return any(
        not any(_respelt(word, other) for other in others - words) for word in words - others - FILLERS
    )


def _respelt(word: str, other: str) -> bool:
    """As "colour" and "color" are, but not "folder" and "folders", or "typical" and "atypical"."""
    same_ends = (word[0], word[-1]) == (other[0], other[-1])
    return same_ends and len(word) >= 5 and word.isalpha() and OSA.distance(word, other) == 1


def closest_match(text: str, matches: Iterable[NearMatch]) -> Match | None:
    """Of the entries that guided the sentences of `text` in one language, the most similar to it."""
    entries = {match.entry: similarity(text, match.entry.source) for match in matches}
    if not entries:
        return None
    best = max(entries, key=entries.__getitem__)
    return Match("guided", best.source, best.translation, round(entries[best], 3), best.context, True)


class NearMatchFinder:
    """Finds the near matches for sentences in the source language of `cutter`."""

    def __init__(self, tokenizer: Any, cutter: PieceCutter, code: Callable[[str], str]) -> None:
        """`code` gives the model's code for a target."""
        self.cutter, self.table, self.code = cutter, cutter.table, cache(code)
        *self.tag, _ = tokenizer("", src_lang=cutter.language)[
            "input_ids"
        ]  # What some families start a source with.
        # The sentences of one project keep drawing on the same entries.
        self.pieces = lru_cache(maxsize=2**13)(self._pieces)
        self.sentences = lru_cache(maxsize=2**16)(self._sentences)

    def find(self, sentence: Sentence, indexes: Sequence[MemoryIndex]) -> NearMatches:
        if not indexes:
            return {}
        text, found = sentence.passage.text, NearMatches()
        for target, groups in near_matches(indexes, text, sentence.targets).items():
            code, found[target] = self.code(target), []
            for group in groups:
                entry = max(group, key=lambda entry: similarity(text, entry.source))
                if matches := self.sentences(entry, code):
                    found[target].append(max(matches, key=lambda match: similarity(text, match.source)))
        return found

    def _sentences(self, entry: MemoryEntry, code: str) -> list[NearMatch]:
        """The entry by sentences, or whole if its two sides have different numbers of them."""
        pieces, translation, table = self.pieces(entry.source, False), entry.translation, self.table
        texts = [(Reading(translation).passage.text if _ESCAPE.search(translation) else translation).strip()]
        if len(pieces) != 1 or pieces[0][0].text != entry.source:
            passage = Reading(translation).passage
            if len(spans := find_sentences(passage, entry.language)) == len(pieces):
                texts = [passage.text[start:end] for start, end in spans]
            elif len(pieces := self.pieces(entry.source, True)) != 1:
                return []
        return [
            NearMatch(
                entry, piece.text, text, MemoryExample(ids, code, (*table.encode_target(masked), table.eos))
            )
            for (piece, ids), text in zip(pieces, texts, strict=True)
            if (masked := self.cutter.mask_given(text, piece))
        ]

    def _pieces(self, text: str, whole: bool) -> list[tuple[Piece, tuple[int, ...]]]:
        """A source's pieces, each with its token ids."""
        passage = Reading(text).passage
        spans = [(0, len(passage.text))] if whole else find_sentences(passage, self.cutter.language)
        pieces = [piece for span in spans for piece in self.cutter.cut(passage.part(*span))]
        return [
            (piece, (*self.tag, *self.table.encode(piece.source.text), self.table.eos)) for piece in pieces
        ]
