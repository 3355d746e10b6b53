"""A sentence made ready for one model: masked, and cut into pieces that the model can take."""

import unicodedata
from typing import NamedTuple

import regex

from hf_syncmt.languages import script_of
from hf_syncmt.text.masking import MASKS, Slot, Span, find_slots, locate_slots, put_masks
from hf_syncmt.text.placeholders import TOUCHING, WORD_CHARACTER, Placeholder, Role
from hf_syncmt.text.sentences import Passage, cut_to_fit
from hf_syncmt.text.tokens import Coverage, TokenTable

# No token is longer, so text that has more characters than this per token need not be counted.
LONGEST_TOKEN = 32
_WORD = regex.compile(rf"{WORD_CHARACTER}++|[{TOUCHING}]\p{{M}}*+|\S")
_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}


class Source(NamedTuple):
    """A sentence as the search sees it."""

    text: str  # with masks
    masks: str  # the character whose token serves as each mask
    roles: tuple[Role, ...]


class Piece(NamedTuple):
    """As much of a sentence as one search takes."""

    span: Span  # in the sentence
    text: str
    slots: list[Slot]
    source: Source


class PieceCutter:
    """Prepares the sentences of one source language."""

    def __init__(self, table: TokenTable, language: str, limit: int) -> None:
        self.table = table
        self.limit = limit
        script = script_of(language)
        names = "".join(rf"\p{{Script={name}}}" for name in _SCRIPTS.get(script, script).split())
        try:
            self.native = regex.compile(rf"[{names}\p{{P}}]")
        except regex.error:  # ISO 15924 names more scripts than Unicode does.
            self.native = regex.compile(r"[\p{L}\p{P}]")

    def cut(self, sentence: Passage) -> list[Piece]:
        sentence = self._protect_unknown(sentence)
        spans = cut_to_fit(sentence, self._fits)
        return [self._piece(sentence.part(*span), span) for span in spans]

    def mask_given(self, translation: str, piece: Piece) -> str | None:
        """A given translation with the masks of its source; None if the model cannot take it."""
        masks = piece.source.masks
        masked = put_masks(translation, locate_slots(translation, piece.slots))
        if any(masked.count(mask) > (slot < len(masks)) for slot, mask in enumerate(MASKS)):
            return None
        text = self.table.readable(_clean(masked), masks)
        return text if self._within(text, 2 * self.limit) else None

    def _piece(self, passage: Passage, span: Span) -> Piece:
        slots = find_slots(passage.text, passage.placeholders)
        masks = self.table.masks_for(passage.prose)[: len(slots)]
        masked = put_masks(passage.text, [(slot.start, slot.end) for slot in slots])
        text = self.table.readable(_clean(masked), masks)
        return Piece(span, passage.text, slots, Source(text, masks, tuple(slot.role for slot in slots)))

    def _fits(self, passage: Passage) -> bool:
        if len(find_slots(passage.text, passage.placeholders)) > len(self.table.masks_for(passage.prose)):
            return False
        return self._within(self._piece(passage, (0, 0)).source.text, self.limit)

    def _within(self, text: str, limit: int) -> bool:
        # A source also has an end token, and in some families a language token.
        return len(text) <= LONGEST_TOKEN * limit and len(self.table.encode(text)) + 2 <= limit

    def _protect_unknown(self, sentence: Passage) -> Passage:
        """Make a placeholder of each word or sign that the model could not copy."""
        unknown = {character for character in set(sentence.prose) - {"\ufffc"} if self._is_unknown(character)}
        if not unknown:
            return sentence
        words = (word for word in _WORD.finditer(sentence.prose) if not unknown.isdisjoint(word[0]))
        return Passage(
            sentence.text, [*sentence.placeholders, *(Placeholder(*word.span()) for word in words)]
        )

    def _is_unknown(self, character: str) -> bool:
        coverage = self.table.coverage(character)
        # A model has learnt to read the rare letters of its source language from their bytes.
        return coverage is Coverage.LOST or (coverage is Coverage.BYTES and not self.native.match(character))


def _clean(text: str) -> str:
    """Composed, and without the soft hyphens and lone surrogates that would break words or the tokenizer."""
    return unicodedata.normalize("NFC", regex.sub(r"[\xad\u200b\ufeff\p{Cs}]", "", text))
