"""The rules that make the search keep masks, and stay clear of loops, empty output and invented markup.

They run at every step, on a few candidates for each hypothesis, and never read a tensor's value. Sets are
integers with a bit for each member: a token has a set of traits, and a hypothesis a set of banned traits.
"""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from hf_syncmt.model.rules import Hypotheses
from hf_syncmt.text.kinds import Role
from hf_syncmt.text.loops import allowed_repeats
from hf_syncmt.text.masking import MASKS
from hf_syncmt.text.negation import negation_words
from hf_syncmt.text.pieces import Source
from hf_syncmt.text.tokens import SIGNS, TokenTable

# A model that would end, or write the wrong mask, is offered the next right one at this cost instead.
# Merely barring its choice would leave it rambling until the length limit.
REDIRECT_COST = 3.0
# The score of a forced mask that the model rules out altogether.
FLOOR = -30.0
# A second search adds this to the log-probability of a negation, until it has written one.
NEGATION_BONUS = 5.0
LONGEST_LOOP, LONGEST_DIGIT_RUN = 20, 9  # In tokens.

FORBIDDEN, END, DIGIT, CONTINUES_WORD, SECOND_MASK_BYTE, *SIGN_BITS = (1 << n for n in range(5 + len(SIGNS)))


class TokenTraits:
    """A `TokenTable` as tensors on a device, each [vocab]."""

    def __init__(self, table: TokenTable, device: torch.device) -> None:
        self.table, self.device = table, device
        traits = torch.as_tensor(DIGIT * table.has_digit + CONTINUES_WORD * table.continues_word)
        traits[table.forbidden] |= FORBIDDEN
        traits[table.eos] = END
        for token, signs in table.signs.items():
            traits[token] |= sum(SIGN_BITS[SIGNS.index(sign)] for sign in signs)
        bans_next, mask = torch.zeros_like(traits), torch.zeros_like(traits)
        if None not in table.mask_bytes:
            bans_next[table.mask_bytes[0]] = SECOND_MASK_BYTE
            traits[table.mask_bytes[1]] |= SECOND_MASK_BYTE
        # The characters that can serve as masks are numbered from 1.
        self.mask_numbers = {character: n for n, character in enumerate(table.mask_ids, 1)}
        for character, forms in table.mask_ids.items():
            mask[list(forms)] = self.mask_numbers[character]
        starts_word = torch.zeros_like(traits, dtype=torch.bool)
        starts_word[[forms[0] for forms in table.mask_ids.values()]] = True
        self.traits, self.bans_next, self.mask = traits.to(device), bans_next.to(device), mask.to(device)
        self.starts_word = starts_word.to(device)
        self.is_word = torch.as_tensor(table.is_word, device=device)
        self.loop_slack = torch.as_tensor((LONGEST_DIGIT_RUN - 1) * table.is_digit, device=device)
        # So that a hypothesis has a way on even if all that the model wants is banned.
        self.spare_words = table.matching(re.compile(" ?[a-z]+"))[:2]
        self.negations = cache(self._negations)

    def _negations(self, language: str) -> Tensor:
        flags = torch.zeros(len(self.traits), dtype=torch.bool)
        flags[self.table.matching(negation_words(language)) if language else []] = True
        return flags.to(self.device)


_traits = lru_cache(maxsize=4)(TokenTraits)


class SearchRules:
    """The `rules` argument of `generate`, for one batch."""

    def __init__(self, table: TokenTable, sources: Sequence[Source], device: torch.device) -> None:
        self.vocab = vocab = _traits(table, device)
        self.bans = torch.tensor([_banned_traits(source) for source in sources], device=device)

        repeats = [allowed_repeats(source.text) for source in sources]
        self.most_repeats = max(repeats)
        period = torch.arange(1, LONGEST_LOOP + 1)
        # With "a b a b a" written and two copies allowed, the last three tokens echo those two places back.
        self.echoes = ((torch.tensor(repeats)[:, None] - 1) * period + period // 2).to(device)

        self.most_masks = max(len(source.roles) for source in sources)
        proposed = torch.full((len(sources), 1 + len(vocab.spare_words) + 2 * self.most_masks), -1).numpy()
        rules = torch.zeros(len(sources), len(vocab.mask_numbers) + 1, 6, dtype=torch.long).numpy()
        for index, source in enumerate(sources):
            masks = "".join(source.masks)
            own = [table.eos, *vocab.spare_words, *{n for mask in masks for n in table.mask_ids[mask]}]
            proposed[index, : len(own)] = own
            for mask, rule in zip(masks, mask_rules(source.roles), strict=True):
                # A stand-in is a letter or a digit, and must not turn out to be the start of a word.
                rules[index, vocab.mask_numbers[mask]] = (*rule, 1, CONTINUES_WORD * (mask not in MASKS))
        self.proposed = torch.as_tensor(proposed, device=device)  # [sentence, token]
        self.rules = torch.as_tensor(rules, device=device)  # [sentence, mask number, field]
        self.mask_count = self.rules[..., 4].sum(1)

        languages = list(dict.fromkeys(source.negate for source in sources))
        self.negations = torch.stack([*map(vocab.negations, languages)]) if any(languages) else None
        self.negation_row = torch.tensor(
            [languages.index(source.negate) for source in sources], device=device
        )

    def propose(self, hypotheses: Hypotheses) -> Tensor:
        """The end, the sentence's masks and the spare words, [hypothesis, token]."""
        return self.proposed[hypotheses.sentence]

    def rescore(self, hypotheses: Hypotheses, tokens: Tensor, log_probs: Tensor) -> Tensor:
        """New log-probabilities for the candidate `tokens`. All three are [hypothesis, candidate]."""
        vocab, sentence, text = self.vocab, hypotheses.sentence[:, None], hypotheses.tokens
        may_end = vocab.is_word[text].any(1, keepdim=True) | (hypotheses.steps_left[:, None] <= 1)
        bans = self.bans[sentence] + END * ~may_end
        if text.shape[1]:
            bans |= vocab.bans_next[text[:, -1:]]
        banned = (vocab.traits[tokens] & bans).bool()
        if text.shape[1] > 1:
            banned |= (tokens[:, :, None] == self._looping(hypotheses)[:, None]).any(2)
        if self.negations is not None:
            row = self.negation_row[sentence]
            favoured = self.negations[row, tokens] & ~self.negations[row, text].any(1, keepdim=True)
            log_probs = (log_probs + NEGATION_BONUS * favoured).clamp_(max=0)
        if self.most_masks:
            return self._steer_masks(hypotheses, tokens, log_probs, banned)
        return log_probs.masked_fill_(banned, -math.inf)

    def _looping(self, hypotheses: Hypotheses) -> Tensor:
        """For each period, the token that would carry a run halfway into one copy too many, or -1."""
        time = hypotheses.tokens.shape[1]
        periods = min(LONGEST_LOOP, (2 * time + 1) // 5)
        reach = min(time - 1, self.most_repeats * periods + LONGEST_DIGIT_RUN)
        recent = functional.pad(hypotheses.tokens.flip(1), (0, periods), value=-1)  # The newest first.
        shifted = recent[:, : periods + reach].unfold(1, reach, 1)  # [hypothesis, shift, time]
        echo = (shifted[:, 1:] == shifted[:, :1]).cumprod(2).sum(2)  # [hypothesis, period]
        following = recent[:, :periods]
        allowed = self.echoes[hypotheses.sentence, :periods] + self.vocab.loop_slack[following]
        return following.masked_fill(echo < allowed, -1)

    def _steer_masks(
        self, hypotheses: Hypotheses, tokens: Tensor, log_probs: Tensor, banned: Tensor
    ) -> Tensor:
        """Let in the masks that may come next, and keep the end out until all are written."""
        vocab, sentence = self.vocab, hypotheses.sentence[:, None]
        written = self.rules[sentence, vocab.mask[hypotheses.tokens]]  # [hypothesis, time, field]
        done, _, _, opened, count, _ = written.sum(1, keepdim=True).unbind(2)
        bit, needs, inside, *_ = self.rules[sentence, vocab.mask[tokens]].unbind(2)
        bit = bit * (tokens >= 0)
        is_mask, is_end = bit.bool(), tokens == vocab.table.eos
        allowed = is_mask & (((bit & done) | (needs & ~done)) == 0) & (inside == opened)
        missing = self.mask_count[sentence] - count
        refused = (is_mask & ~allowed) | (is_end & (missing > 0))

        wanted = log_probs.masked_fill(~refused, -math.inf).amax(1, keepdim=True) - REDIRECT_COST
        first = bit.masked_fill(~allowed, 1 << len(MASKS)).amin(1, keepdim=True)
        offered = torch.where((bit == first) & vocab.starts_word[tokens], wanted.clamp_(min=FLOOR), FLOOR)

        banned |= refused | ((missing > 0) & (hypotheses.steps_left[:, None] <= missing + 1))
        if written.shape[1]:
            banned |= (vocab.traits[tokens] & written[:, -1:, -1]).bool()
        return torch.where(allowed, log_probs.maximum(offered), log_probs.masked_fill(banned, -math.inf))


def _banned_traits(source: Source) -> int:
    """A translation may use a sign only if its source's prose does."""
    absent = (bit for bit, sign in zip(SIGN_BITS, SIGNS, strict=True) if sign not in source.text)
    return FORBIDDEN + DIGIT * source.bans_digits + sum(absent)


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
