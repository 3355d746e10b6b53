"""What a vocabulary can spell: which tokens serve as masks, and which could damage a text."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import groupby
from string import digits
from typing import Any

import numpy as np
import regex

from hf_syncmt.text.masking import MASK, MASKS, Span

# A pretrained model has no masks, but copies a lone capital as it would a variable. The first letters here
# start the fewest words.
STAND_INS = "XYQZWJKU"
# A translation may use one of these only if its source does, outside placeholders.
SIGNS = "%$<>&\\|@*_~#"
_NEVER = re.compile(rf"[{{}}`\x00-\x1f\x7f\x85\u2028\u2029{MASKS}]")
_SPACE_MARKS = ("▁", "Ġ", " ")
# Plain forms for the punctuation that some vocabularies lack.
_PLAIN = dict(zip("‘’‚“”„«»–—‑", '\'\'\'"""""---', strict=True))
_SYMBOL = regex.compile(r"[\p{S}\p{No}]")
_INVISIBLE = regex.compile(r"[\s\p{Cf}\p{M}]")


class Coverage(Enum):
    """How a vocabulary spells a character."""

    KEPT = auto()
    BYTES = auto()  # too rare for a token of its own
    LOST = auto()  # unknown, or normalised into something else


class TokenTable:
    """Facts about each token of a model's vocabulary, worked out once."""

    def __init__(self, tokenizer: Any, vocab_size: int) -> None:
        self._source = tokenizer.source_backend
        self._backend = backend = tokenizer.target_backend
        self.eos: int = tokenizer.eos_token_id
        self._model_ids = tokenizer.model_ids
        self._unknown = tokenizer.unk_token_id
        added = backend.get_added_tokens_decoder()
        special = {index for index, token in added.items() if token.special}
        names = [backend.id_to_token(index) for index in range(vocab_size)]
        special.update(index for index, name in enumerate(names) if name is None)
        texts = backend.decode_batch([[] if index in special else [index] for index in range(vocab_size)])
        self._texts = texts

        self._spaced = [bool(name and name.startswith(_SPACE_MARKS)) for name in names]
        self.forbidden = sorted((special | {*_matching(_NEVER, texts)}) - {self.eos})
        with_signs = _matching(re.compile(f"[{re.escape(SIGNS)}]"), texts)
        self.signs = {
            index: set(texts[index]) & set(SIGNS) for index in with_signs if not _NEVER.search(texts[index])
        }
        # A lone byte decodes as U+FFFD, and is most often part of a letter.
        self.is_word = _flags(_matching(re.compile(r"[^\W_]|\ufffd"), texts), vocab_size)
        self.is_digit = _flags(_matching(re.compile(r"^\d+$"), texts), vocab_size)
        self.has_digit = _flags(_matching(re.compile(r"\d"), texts), vocab_size)
        self.continues_word = _flags(_matching(re.compile(r"^[0-9A-Za-zÀ-ž]"), texts), vocab_size)
        self.continues_word &= ~np.array(self._spaced)
        # Every mask starts with these two bytes.
        self.mask_bytes = [backend.token_to_id(byte) for byte in ("<0xEF>", "<0xB7>")]

        forms: dict[str, list[int]] = {}
        for index in _matching(re.compile(f"^ ?[{MASKS}{STAND_INS}0-9]$"), texts):
            forms.setdefault(texts[index].strip(), []).append(index)
        self.has_masks = all(mask in forms for mask in MASKS)
        # A mask's token after a space, and its token elsewhere; they may be one and the same.
        self.mask_ids = {
            mask: (max(ids, key=self._spaced.__getitem__), min(ids, key=self._spaced.__getitem__))
            for mask in (MASKS if self.has_masks else STAND_INS) + digits
            if (ids := forms.get(mask))
        }
        self._coverage: dict[str, Coverage] = {}

    def masks_for(self, prose: str) -> str:
        """The characters that may serve as masks in a sentence."""
        if self.has_masks:
            return MASKS
        return "".join(mask for mask in STAND_INS if mask in self.mask_ids and mask not in prose)

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        """The tokens whose whole text, with a space in front if they start a word, matches `pattern`."""
        texts = (" " * spaced + text.strip() for spaced, text in zip(self._spaced, self._texts, strict=True))
        return [index for index, text in enumerate(texts) if pattern.fullmatch(text)]

    def coverage(self, character: str) -> Coverage:
        """What tokenising does to a character."""
        if character not in self._coverage:
            ids = self._source.encode(character, add_special_tokens=False).ids
            # In M2M100, a letter may have an id only as a part of longer pieces.
            ids = ids if character.isalpha() else self._model_ids(ids)
            decoded = self._source.decode(ids).strip()
            if character in _PLAIN or _INVISIBLE.match(character):
                coverage = Coverage.KEPT
            elif self._unknown in ids or not decoded or (decoded != character and _SYMBOL.match(character)):
                coverage = Coverage.LOST
            else:
                coverage = Coverage.BYTES if "\ufffd" in self._source.decode(ids[-1:]) else Coverage.KEPT
            self._coverage[character] = coverage
        return self._coverage[character]

    def encode(self, text: str) -> list[int]:
        return self._model_ids(self._source.encode(text, add_special_tokens=False).ids)

    def encode_target(self, text: str) -> list[int]:
        return self._model_ids(self._backend.encode(text, add_special_tokens=False).ids)

    def target_tokens(self, text: str) -> tuple[list[int], list[Span]]:
        """The ids of a translation's tokens, and where each stands in it."""
        encoding = self._backend.encode(text, add_special_tokens=False)
        return self._model_ids(encoding.ids), encoding.offsets

    def readable(self, masked: str, masks: Sequence[str]) -> str:
        """Masked text as this vocabulary should read it. `masks` is as in `Source`."""
        if not all(masks):
            hidden = {ord(mask): None for mask, shown in zip(MASKS, masks, strict=False) if not shown}
            masked = " ".join(masked.translate(hidden).split())
        if not self.has_masks:
            for character in _PLAIN.keys() & set(masked):
                if self._unknown in self.encode(character):
                    masked = masked.replace(character, _PLAIN[character])
            masked = re.sub(rf"(?<=[\w{MASKS}])(?=[{MASKS}])|(?<=[{MASKS}])(?=\w)", " ", masked)
        return MASK.sub(lambda found: masks[MASKS.index(found[0])], masked)

    def decode(self, ids: Sequence[int], masks: Sequence[str]) -> str:
        """One line of text, in which only the tokens of `masks` became mask characters."""
        meanings = {
            index: MASKS[slot] for slot, mask in enumerate(masks) for index in self.mask_ids.get(mask, ())
        }
        parts = []
        for mask, run in groupby(ids, meanings.get):
            tokens = list(run)
            prose = "" if mask else _NEVER.sub(" ", self._backend.decode(tokens)).replace("\ufffd", "")
            parts += [" " * self._spaced[tokens[0]], mask or prose]
        return re.sub("  +", " ", "".join(parts)).strip()


def _matching(pattern: re.Pattern[str], texts: Iterable[str]) -> list[int]:
    return [index for index, found in enumerate(map(pattern.search, texts)) if found]


def _flags(indices: list[int], size: int) -> np.ndarray:
    flags = np.zeros(size, dtype=bool)
    flags[indices] = True
    return flags
