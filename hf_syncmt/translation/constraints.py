"""The hook that makes the search keep masks, and stay clear of loops, empty output and invented markup.

It runs at every step, so its bookkeeping is in NumPy, whose small operations cost a fraction of torch's,
and it writes only to the few rows and columns concerned. A set of masks is an integer with a bit for each.
"""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from hf_syncmt.model.rules import Hypotheses
from hf_syncmt.text.pieces import Source
from hf_syncmt.text.placeholders import Role
from hf_syncmt.text.tokens import TokenTable

# A model that would end, or write the wrong mask, is offered the next right one at this cost instead.
# Merely barring its choice would leave it rambling until the length limit.
REDIRECT_COST = 3.0
# The score of a forced mask that the model rules out altogether.
FLOOR = -30.0
LONGEST_DIGIT_RUN = 9
_REPEATED = re.compile(r"(.{1,60}?)\1{2,}")


class Constraint:
    """The `constraint` argument of `generate`, for one batch."""

    def __init__(self, table: TokenTable, sources: Sequence[Source], device: torch.device) -> None:
        self.table = table
        self.device = device
        self.guarded = self._tensor([*table.forbidden, *table.signs])
        self.repeats = np.array([allowed_repeats(source.text) for source in sources])
        self.sign_ids = np.array(list(table.signs), dtype=np.int64)
        self.signs_allowed = np.zeros((len(sources), len(table.signs)), dtype=bool)  # [sentence, sign token]
        signs = set().union(*table.signs.values())
        for index, source in enumerate(sources):
            if present := signs.intersection(source.text):
                self.signs_allowed[index] = [needed <= present for needed in table.signs.values()]
        self.has_signs = np.asarray(self.signs_allowed.any(1))

        self.mask_count = np.array([len(source.masks) for source in sources])
        shape = (len(sources), self.mask_count.max())
        self.mask_ids = np.full((*shape, 2), table.forbidden[0])  # [sentence, mask, form]
        self.rules = np.zeros((*shape, 4), dtype=np.int64)  # [sentence, mask, field of Rule]
        for index in self.mask_count.nonzero()[0].tolist():
            _, masks, roles = sources[index]
            self.mask_ids[index, : len(masks)] = [table.mask_ids[mask] for mask in masks]
            self.rules[index, : len(masks)] = mask_rules(roles)

    def __call__(self, hypotheses: Hypotheses, log_probs: torch.Tensor) -> None:
        sentence = hypotheses.sentence.cpu().numpy()  # [hypothesis]
        tokens = hypotheses.tokens.cpu().numpy()  # [hypothesis, time]
        steps_left = hypotheses.steps_left.cpu().numpy()  # [hypothesis]
        masked = self.mask_count[sentence].nonzero()[0]
        if len(masked):
            cells = (masked[:, None, None], self.mask_ids[sentence[masked]])
            mask_scores = self._read(log_probs, *cells)  # [masked hypothesis, mask, form]
        self._bar_markup(log_probs, sentence, tokens)
        self._bar_loops(log_probs, sentence, tokens)
        if len(masked):
            self._steer_masks(
                log_probs, masked, sentence[masked], tokens[masked], steps_left[masked], mask_scores
            )
        wordless = (~self.table.is_word[tokens].any(1) & (steps_left > 1)).nonzero()[0]
        self._bar(log_probs, wordless, self.table.eos)

    def _bar_markup(self, log_probs: torch.Tensor, sentence: np.ndarray, tokens: np.ndarray) -> None:
        """Bar special tokens, line breaks, every mask, and the signs that the source lacks."""
        signed = self.has_signs[sentence].nonzero()[0]
        if len(signed):
            rows, columns = self.signs_allowed[sentence[signed]].nonzero()
            spared = (self._tensor(signed[rows]), self._tensor(self.sign_ids[columns]))
            scores = log_probs[spared]
        log_probs.index_fill_(1, self.guarded, -math.inf)
        if len(signed):
            log_probs[spared] = scores
        first_byte, second_byte = self.table.mask_bytes
        if first_byte is not None and second_byte is not None and tokens.shape[1]:
            self._bar(log_probs, (tokens[:, -1] == first_byte).nonzero()[0], second_byte)

    def _bar_loops(self, log_probs: torch.Tensor, sentence: np.ndarray, tokens: np.ndarray) -> None:
        """Bar the token that would carry a run of any period halfway into one copy too many."""
        time = tokens.shape[1]
        if time < 2:
            return
        # A run can have only the periods at which the last token was written before.
        rows, earlier = (tokens[:, time // 2 - 1 : -1] == tokens[:, -1:]).nonzero()
        if not len(rows):
            return
        period = time - time // 2 - earlier
        following = tokens[rows, time - period]
        copies = self.repeats[sentence[rows]]
        in_number = self.table.is_digit[following] & self.table.is_digit[tokens[rows, -1]]
        copies = np.where(in_number, np.maximum(copies, LONGEST_DIGIT_RUN // period), copies)
        # With "a b a b a" written and two copies allowed, the last three tokens echo those two places back.
        echo = (copies - 1) * period + period // 2
        back = np.arange(1, min(echo.max(), time) + 1)
        same = (
            tokens[rows[:, None], time - back]
            == tokens[rows[:, None], (time - back - period[:, None]).clip(0)]
        )
        looping = (echo + period <= time) & (same | (back > echo[:, None])).all(1)
        self._bar(log_probs, rows[looping], following[looping])

    def _steer_masks(
        self,
        log_probs: torch.Tensor,
        rows: np.ndarray,
        sentence: np.ndarray,
        tokens: np.ndarray,
        steps_left: np.ndarray,
        scores: np.ndarray,
    ) -> None:
        """Let in the masks that may come next, and keep the end out until all are written."""
        ids = self.mask_ids[sentence]  # [row, mask, form]
        bit, needs, inside, opens = self.rules[sentence].transpose(2, 0, 1)  # each [row, mask]
        found = (ids[..., None] == tokens[:, None, None]).any(2)  # [row, mask, time]
        written = found.any(2)
        done, opened = (written * bit).sum(1, keepdims=True), (written * opens).sum(1, keepdims=True)
        missing = (bit > 0) & ~written
        allowed = missing & (needs & ~done == 0) & (inside == opened)
        unfinished = missing.any(1)
        forced = unfinished & (steps_left <= missing.sum(1) + 1)

        refused = np.where(allowed | (bit == 0), -np.inf, scores.max(2)).max(1)
        wanted = np.maximum(refused, self._read(log_probs, rows, self.table.eos)) - REDIRECT_COST
        first = (np.arange(len(rows)), allowed.argmax(1))
        after_space = ids[first] == ids[first][:, :1]
        scores[first] = np.where(after_space, np.maximum(scores[first], wanted[:, None]), scores[first])
        scores = np.where(allowed[..., None], scores.clip(FLOOR), -np.inf)

        if not self.table.has_masks and (fresh := found[..., -1:].any((1, 2))).any():
            # A stand-in is a letter, and must not turn out to be the start of a word.
            continuing = self._tensor(self.table.continues_word)
            after_mask = self._tensor(rows[fresh])
            log_probs[after_mask] = log_probs[after_mask].masked_fill_(continuing, -math.inf)
        if forced.any():
            log_probs[self._tensor(rows[forced])] = -math.inf
        log_probs[self._tensor(rows[:, None, None]), self._tensor(ids)] = self._tensor(scores)
        self._bar(log_probs, rows[unfinished], self.table.eos)

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values, device=self.device)

    def _read(self, log_probs: torch.Tensor, rows: np.ndarray, columns: np.ndarray | int) -> np.ndarray:
        return log_probs[self._tensor(rows), self._tensor(columns)].cpu().numpy()

    def _bar(self, log_probs: torch.Tensor, rows: np.ndarray, columns: np.ndarray | int) -> None:
        if len(rows):
            log_probs[self._tensor(rows), self._tensor(columns)] = -math.inf


class Rule(NamedTuple):
    """When a mask may be written."""

    bit: int
    needs: int  # the masks that must come before it
    inside: int  # the tags that must be open, and no others
    opens: int  # what it adds to the open tags: negative for a closing tag


def mask_rules(roles: Sequence[Role]) -> list[Rule]:
    """Rules that let masks move, but only among their siblings, and never into a dead end."""
    rules: list[Rule] = []
    stack: list[int] = []
    last_ordered = 0
    for index, role in enumerate(roles):
        bit, inside = 1 << index, sum(1 << opener for opener in stack)
        if role is Role.CLOSE:
            opener = 1 << stack.pop()
            rules.append(Rule(bit, bit - opener, inside, -opener))
        elif role is Role.OPEN:
            stack.append(index)
            rules.append(Rule(bit, 0, inside, bit))
        elif role is Role.ORDERED:
            rules.append(Rule(bit, last_ordered, inside, 0))
            # In <b>%s a</b> <i>%d b</i>, opening <i> first would leave no way to write %s before %d.
            for opener in stack:
                if last_ordered < 1 << opener:
                    rules[opener] = rules[opener]._replace(needs=last_ordered)
            last_ordered = bit
        else:
            rules.append(Rule(bit, 0, inside, 0))
    return rules


def allowed_repeats(text: str) -> int:
    """How often a translation may repeat itself in a row: twice, or as often as its source does."""
    text = text.casefold()
    runs = _REPEATED.finditer(text + "\n" + re.sub(r"\W+", "", text))
    return max((len(run[0]) // len(run[1]) for run in runs), default=2)


def shorten_loops(translation: str, source: str) -> str:
    """Cut back a loop that escaped the hook because its copies were spelt with different tokens."""

    def shorten(run: re.Match[str]) -> str:
        copies = allowed_repeats(source)
        is_loop = (
            len(run[1]) > 1 and len(run[0]) > len(run[1]) * (copies + 1) and any(map(str.isalpha, run[1]))
        )
        return run[1] * copies if is_loop else run[0]

    return _REPEATED.sub(shorten, translation)
