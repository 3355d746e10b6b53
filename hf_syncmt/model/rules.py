"""How a caller steers a search, and the settings that ban tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor


@dataclass
class Hypotheses:
    """Unfinished translations. A search of fixed shape also shows its empty places, to no effect."""

    sentence: Tensor  # [hypothesis]: an index into the batch.
    language: Tensor  # [hypothesis]: an index into `tgt_lang`.
    tokens: Tensor  # [hypothesis, time]: the text so far, without the tag.
    steps_left: Tensor  # [hypothesis]: how many tokens may still be written, this one and EOS included.
    states: Tensor  # [hypothesis, d_model]: the decoder's output, from which the next token is predicted.

    def __getitem__(self, rows: slice) -> "Hypotheses":
        return Hypotheses(*(field[rows] for field in vars(self).values()))


# Edits the next token's log-probabilities, [hypothesis, vocab], in place. A step may call it on several
# blocks of hypotheses, so it must work from its arguments alone.
Constraint = Callable[[Hypotheses, Tensor], None]


class Rules(Protocol):
    """Steers a search through a few candidates for each next token, so that the rest need not be scored."""

    def propose(self, hypotheses: Hypotheses) -> Tensor:
        """Tokens that must be among the candidates, [hypothesis, n], with -1 for none."""

    def rescore(self, hypotheses: Hypotheses, tokens: Tensor, log_probs: Tensor) -> Tensor:
        """New log-probabilities for the candidates, [hypothesis, candidate]. An empty place holds -1."""


@dataclass
class Hooks:
    """All that a caller adds to a search. They act in this order."""

    constraint: Constraint | None = None
    rules: Sequence[Rules] = ()
    # Draws one of the candidates, given their tokens and log-probabilities: its place, [hypothesis, 1].
    sample: Callable[[Tensor, Tensor], Tensor] | None = None
    # Whether each of some sequences, [sequence, time] from the tag on, ends with its last token.
    stop: Callable[[Tensor], Tensor] | None = None


def repeating_tokens(text: Tensor, size: int) -> Tensor:
    """The tokens that would repeat an n-gram of `text`, [hypothesis, time], with -1 in the other places."""
    ngrams = text.unfold(1, size, 1)  # [hypothesis, start, size]
    return torch.where((ngrams[:, :, :-1] == ngrams[:, -1:, 1:]).all(dim=2), ngrams[:, :, -1], -1)
