"""A beam of hypotheses for every sentence and language, and its books from one step to the next.

Every language keeps Transformers' own books: twice the beam of candidates, a pool of finished hypotheses, the
length penalty and `early_stopping`.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from .packing import Packing, pad_to


class Beams(NamedTuple):
    """Hypotheses, best first. An empty place scores minus infinity."""

    tokens: Tensor  # [batch, beam, language, time], padded with -1.
    paths: Tensor  # The same shape: the beam that each token was fed in, or -1. See `cache.py`.
    scores: Tensor  # [batch, beam, language]

    def take(self, ranks: Tensor, scores: Tensor) -> "Beams":
        """The hypotheses at `ranks`, with new `scores`. Both are [batch, rank, language]."""
        along_time = ranks[..., None].expand(-1, -1, -1, self.tokens.shape[-1])
        return Beams(self.tokens.gather(1, along_time), self.paths.gather(1, along_time), scores)

    def best(self, count: int) -> "Beams":
        scores, ranks = _best(self.scores, count)
        return self.take(ranks, scores)

    def select(self, rows: Tensor) -> "Beams":
        return Beams(*(part[rows] for part in self))

    def rescored(self, scores: Tensor, where: Tensor) -> "Beams":
        """With new scores where `where` holds, and empty elsewhere."""
        return self._replace(scores=torch.where(where, scores, -math.inf))

    def padded(self, length: int) -> "Beams":
        return Beams(pad_to(self.tokens, length), pad_to(self.paths, length), self.scores)

    @staticmethod
    def join(parts: list["Beams"], dim: int) -> "Beams":
        length = max(part.tokens.shape[-1] for part in parts)
        fields = zip(*(part.padded(length) for part in parts), strict=True)
        return Beams(*(torch.cat(field, dim) for field in fields))


class Continuations(NamedTuple):
    """What the running hypotheses might write next. Each tensor is [hypothesis, candidate]."""

    tokens: Tensor
    log_probs: Tensor
    ends: Tensor  # Whether the token would finish the hypothesis.


class Ranking(NamedTuple):
    """How hypotheses are compared, and when a language stops."""

    length_penalty: float
    early_stopping: bool | str
    margin: float  # A hypothesis that trails its language's best by more nats is dropped.


def advance(
    running: Beams,
    finished: Beams,
    following: Continuations,
    live: Packing,
    length: Tensor,
    limits: Tensor,
    ranking: Ranking,
) -> tuple[Beams, Beams]:
    """The running and the finished hypotheses after one more token. Nothing here reads a tensor's value.

    Args:
        live: The running hypotheses that `following` has rows for.
        length: [1]: the number of new tokens, this one included. The beams must have room for it.
        limits: [batch]: the most new tokens.
    """
    beams, limits = running.scores.shape[1], limits[:, None, None]
    following = Continuations(*map(live.unpack, following))

    def by_language(grid: Tensor) -> Tensor:
        """[batch, beam, language, candidate] to [batch, beam * candidate, language]."""
        return grid.mT.flatten(1, 2)

    # Twice as many as beams, so that enough do not end.
    scores, ranks = _best(by_language(running.scores[..., None] + following.log_probs), 2 * beams)
    longer = running.take(ranks // following.tokens.shape[-1], scores)
    tokens = by_language(following.tokens).gather(1, ranks).clamp_(min=0)
    longer.tokens.index_copy_(3, length, tokens[..., None])
    ends = by_language(following.ends).gather(1, ranks) | (length >= limits)
    divisor = length.float() ** ranking.length_penalty

    # Only an ending among the first `beams` candidates counts, as in Transformers.
    ended = Beams(*(part[:, :beams] for part in longer.rescored(scores / divisor, ends)))
    finished = Beams.join([finished, ended], dim=1).best(beams)
    running = longer.rescored(scores, ~ends).best(beams)
    beam = torch.arange(beams, device=length.device)[:, None, None]
    running.paths.index_copy_(3, length, beam.expand(*running.scores.shape, 1))

    best, worst = running.scores[:, :1], finished.scores[:, -1:]
    patient = ranking.early_stopping == "never" and ranking.length_penalty > 0
    goes_on = best / (limits**ranking.length_penalty if patient else divisor) > worst  # False for NaN too.
    if ranking.early_stopping is True:
        goes_on &= worst == -math.inf
    if ranking.margin < math.inf:
        leader = best.maximum(finished.scores[:, :1] * divisor)
        goes_on = goes_on & (running.scores >= leader - ranking.margin)
    return running.rescored(running.scores, goes_on), finished


def _best(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` along the beams. A stable sort breaks ties the same way in any batch."""
    scores, ranks = scores.sort(dim=1, descending=True, stable=True)
    return scores[:, :count], ranks[:, :count]
