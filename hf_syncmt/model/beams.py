"""A beam of hypotheses for every sentence and language, and picking the best continuations."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass
class Beams:
    """Hypotheses, best first. An empty place scores minus infinity."""

    tokens: Tensor  # [batch, beam, language, time], padded with -1.
    paths: Tensor  # The same shape: the beam that each token was fed in, or -1. See `cache.py`.
    scores: Tensor  # [batch, beam, language]

    def take(self, ranks: Tensor) -> "Beams":
        """`ranks` is [batch, rank, language]."""
        along_time = ranks[..., None].expand(-1, -1, -1, self.tokens.shape[-1])
        return Beams(
            self.tokens.gather(1, along_time), self.paths.gather(1, along_time), self.scores.gather(1, ranks)
        )

    def best(self, count: int) -> "Beams":
        # A stable sort breaks ties the same way in any batch.
        return self.take(self.scores.argsort(dim=1, descending=True, stable=True)[:, :count])

    def select(self, rows: Tensor) -> "Beams":
        return Beams(self.tokens[rows], self.paths[rows], self.scores[rows])

    def rescored(self, scores: Tensor, where: Tensor) -> "Beams":
        """With new scores where `where` holds, and empty elsewhere."""
        return Beams(self.tokens, self.paths, torch.where(where, scores, -math.inf))

    def padded(self, length: int) -> "Beams":
        more = (0, length - self.tokens.shape[-1])
        tokens, paths = (functional.pad(ids, more, value=-1) for ids in (self.tokens, self.paths))
        return Beams(tokens, paths, self.scores)

    @staticmethod
    def join(parts: list["Beams"], dim: int) -> "Beams":
        length = max(part.tokens.shape[-1] for part in parts)
        parts = [part.padded(length) for part in parts]
        return Beams(
            torch.cat([part.tokens for part in parts], dim),
            torch.cat([part.paths for part in parts], dim),
            torch.cat([part.scores for part in parts], dim),
        )


def top_tokens(log_probs: Tensor, count: int, block: int = 128) -> tuple[Tensor, Tensor]:
    """`topk` over [hypothesis, vocab], in two stages.

    The best `count` tokens lie in the `count` blocks with the highest maxima, and a maximum is far cheaper
    than a partial sort.
    """
    rows, vocab_size = log_probs.shape
    whole = vocab_size // block * block
    if whole <= 2 * count * block:
        return log_probs.topk(min(count, vocab_size))
    blocks = log_probs[:, :whole].unflatten(1, (-1, block)).amax(dim=2).topk(count).indices
    inside = (blocks[..., None] * block + torch.arange(block, device=blocks.device)).flatten(1)
    remainder = torch.arange(whole, vocab_size, device=blocks.device).expand(rows, -1)
    tokens = torch.cat([inside, remainder], dim=1)
    scores, ranks = log_probs.gather(1, tokens).topk(count)
    return scores, tokens.gather(1, ranks)
