"""How a caller steers a search: with a constraint on the whole vocabulary, or with rules for a few tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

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
