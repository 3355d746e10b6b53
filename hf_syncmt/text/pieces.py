"""A sentence made ready for one model: masked, and cut into pieces that the model can take."""

import unicodedata
from functools import cache
from typing import NamedTuple

import regex

from hf_syncmt.languages import base_language, script_of
from hf_syncmt.text.capitals import lower_capitals
from hf_syncmt.text.kinds import TOUCHING, WORD_CHARACTER, Role
from hf_syncmt.text.masking import MASKS, Slot, Span, find_slots, locate_slots, put_masks, space_tags
from hf_syncmt.text.negation import spell_out_negations
from hf_syncmt.text.placeholders import Placeholder
from hf_syncmt.text.sentences import Passage, cut_to_fit
from hf_syncmt.text.spacing import plain_spaces
from hf_syncmt.text.tags import TagPair, pairs_round_words
from hf_syncmt.text.tokens import Coverage, TokenTable

# No token is longer, so text that has more characters than this per token need not be counted.
LONGEST_TOKEN = 32
_WORD = regex.compile(rf"{WORD_CHARACTER}++|[{TOUCHING}]\p{{M}}*+|\S")
_LETTER = regex.compile(r"[\p{L}\u0300-\u036f]")
_PUNCTUATION = regex.compile(r"\p{P}")
# English writes few words of its own with an accent. Any other word with one is a name.
_LOANWORD = regex.compile(
    r"(?i)(?:café|résumé|naïve|façade|cliché|déjà|à|fiancée?|décor|entrée|exposé|protégé|rôle|moiré|sauté"
    r"|purée|soufflé|crème|crêpe|début|élite|matinée|soirée|touché|voilà|piñata|jalapeño)(?:e?s|e?d|ly)?"
)
_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}


class Source(NamedTuple):
    """A sentence as the search sees it."""

    text: str  # with masks
    masks: tuple[str, ...]  # for each slot, the character whose token is its mask; empty for a hidden tag
    roles: tuple[Role, ...]  # of the masks that the model sees
    bans_digits: bool = False  # its numbers are all masked, so any other would be invented
    negate: str = ""  # a language whose words of negation the search favours


class Piece(NamedTuple):
    """As much of a sentence as one search takes."""

    span: Span  # in the sentence
    text: str
    slots: list[Slot]
    source: Source
    masked: str  # the text with masks, before it was made easier to read
    language: str
    hidden: tuple[TagPair, ...]  # the tags that the model does not see


class PieceCutter:
    """Prepares the sentences of one source language."""

    def __init__(self, table: TokenTable, language: str, limit: int) -> None:
        self.table = table
        self.language = language
        self.limit = limit
        script = script_of(language)
        names = "".join(rf"\p{{Script={name}}}" for name in _SCRIPTS.get(script, script).split())
        self.is_english = base_language(language) == "en"
        try:
            self.native = regex.compile(rf"[{names}\p{{Script=Common}}\p{{Script=Inherited}}]")
        except regex.error:  # ISO 15924 names more scripts than Unicode does.
            self.native = regex.compile(r"\p{L}")

    def cut(self, sentence: Passage) -> list[Piece]:
        sentence = self._protect_unknown(sentence)
        pieces = cache(self._piece)

        def fits(part: Passage) -> bool:
            return self._could_fit(part) and self._within(pieces(part).source.text, self.limit)

        spans = cut_to_fit(sentence, fits)
        return [pieces(sentence.part(*span))._replace(span=span) for span in spans]

    def mask_given(self, translation: str, piece: Piece) -> str | None:
        """A given translation with the masks of its source; None if the model cannot take it."""
        masks = piece.source.masks
        masked = put_masks(translation, locate_slots(translation, piece.slots))
        if any(masked.count(mask) > (slot < len(masks)) for slot, mask in enumerate(MASKS)):
            return None
        text = self.table.readable(_clean(masked), masks)
        return text if self._within(text, 2 * self.limit) else None

    def _piece(self, passage: Passage) -> Piece:
        slots = find_slots(passage.text, passage.placeholders)
        masked = put_masks(passage.text, [(slot.start, slot.end) for slot in slots])
        text = lower_capitals(_clean(masked), self.language, self._count_tokens)
        text = spell_out_negations(text) if self.is_english else text
        hidden = tuple(pair for pair in pairs_round_words(text, slots) if self._hides(pair, passage))
        unseen = {mask for pair in hidden for mask in (pair.opening, pair.closing)}
        masks = tuple(
            "" if mask in unseen else slot.digit if slot.digit in self.table.mask_ids else stand_in
            for slot, mask, stand_in in zip(slots, MASKS, self.table.masks_for(passage.prose), strict=False)
        )
        if not passage.steering.tight_tags:
            text = space_tags(text, slots)
        roles = tuple(slot.role for slot, mask in zip(slots, masks, strict=True) if mask)
        bans_digits = any(slot.digit for slot in slots) and not any(map(str.isdigit, text))
        source = Source(self.table.readable(text, masks), masks, roles, bans_digits, passage.steering.negate)
        return Piece((0, len(passage.text)), passage.text, slots, source, masked, self.language, hidden)

    def _hides(self, pair: TagPair, passage: Passage) -> bool:
        """A model with masks of its own has learnt that tags mark a name, such as a button's."""
        marks_name = self.table.has_masks and not pair.inside[0].islower()
        return not marks_name and not passage.steering.tight_tags

    def _count_tokens(self, word: str) -> int:
        return len(self.table.encode(word))

    def _could_fit(self, passage: Passage) -> bool:
        slots = find_slots(passage.text, passage.placeholders)
        length = len(passage.text) - sum(len(slot.text) for slot in slots)
        return len(slots) <= len(self.table.masks_for(passage.prose)) and length <= LONGEST_TOKEN * self.limit

    def _within(self, text: str, limit: int) -> bool:
        # A source also has an end token, and in some families a language token.
        if text.isascii() and len(text) + 3 <= limit:  # At worst a token for each letter, after a space.
            return True
        return len(text) <= LONGEST_TOKEN * limit and len(self.table.encode(text)) + 2 <= limit

    def _protect_unknown(self, sentence: Passage) -> Passage:
        """Make a placeholder of each sign that the model could not copy, and each run of foreign words."""
        unknown = {character for character in set(sentence.prose) - {"\ufffc"} if self._is_unknown(character)}
        if not unknown:
            return sentence
        runs: list[Placeholder] = []
        for word in _WORD.finditer(sentence.prose):
            if unknown.isdisjoint(word[0]) or self._is_loanword(word[0]):
                continue
            joins = runs and sentence.text[runs[-1].end : word.start()] == " "
            runs.append(Placeholder(runs.pop().start if joins else word.start(), word.end()))
        return sentence.keeping(runs)

    def _is_loanword(self, word: str) -> bool:
        is_spelt = all(self.table.coverage(letter) is not Coverage.LOST for letter in word)
        return is_spelt and bool(_LOANWORD.fullmatch(_clean(word)))

    def _is_unknown(self, character: str) -> bool:
        coverage = self.table.coverage(character)
        if coverage is Coverage.LOST or character.isascii():
            return coverage is Coverage.LOST
        # A model has learnt to read the rare letters of its source language, but would misspell the others.
        if _LETTER.match(character):
            return self.is_english or not self.native.match(character)
        return coverage is Coverage.BYTES and not _PUNCTUATION.match(character)


def _clean(text: str) -> str:
    """Composed, and without the invisible characters that would break words or the tokenizer."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", plain_spaces(regex.sub(r"[\xad\u200b\u2060\ufeff\p{Cs}]", "", text)))
