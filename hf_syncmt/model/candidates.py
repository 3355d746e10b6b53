"""From the decoder's states to the few tokens that each hypothesis might write next."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from .loss import block_rows


class Selection(NamedTuple):
    """Which tokens a step wants scored. Both tensors are [hypothesis, n], with -1 for no token."""

    best: int  # This many of the likeliest,
    proposed: Tensor  # and these as well.
    banned: Tensor  # These score minus infinity.
    renormalize: bool  # Whether the banned tokens' probability goes to the others.


# Changes the log-probabilities of a block of rows, [row, vocab], in place.
Edit = Callable[[slice, Tensor], None]


def best_tokens(
    logits: Callable[[Tensor], Tensor],
    vocab_size: int,
    states: Tensor,
    selection: Selection,
    edit: Edit | None = None,
) -> tuple[Tensor, Tensor]:
    """From `states`, [hypothesis, d_model], to tokens and their log-probabilities, [hypothesis, candidate].

    No token comes twice, and an empty place holds -1 and minus infinity.
    """
    found = []
    size = block_rows(states, vocab_size)
    for start in range(0, len(states), size):
        rows = slice(start, start + size)
        log_probs = logits(states[rows]).float()
        torch.log_softmax(log_probs, dim=1, out=log_probs)  # Fresh memory would cost more than the sums.
        if (banned := selection.banned[rows]).numel():
            log_probs.scatter_add_(1, banned.clamp(min=0), torch.where(banned < 0, 0.0, -math.inf))
        if selection.renormalize:
            log_probs -= log_probs.logsumexp(dim=1, keepdim=True)
        if edit:
            edit(rows, log_probs)
        scores, tokens = top_tokens(log_probs, selection.best)
        if (proposed := selection.proposed[rows]).numel():
            tokens = _with_proposed(tokens, proposed)
            scores = log_probs.gather(1, tokens.clamp(min=0)).masked_fill_(tokens < 0, -math.inf)
        found.append((tokens, scores))
    if len(found) == 1:
        return found[0]
    return torch.cat([tokens for tokens, _ in found]), torch.cat([scores for _, scores in found])


def _with_proposed(best: Tensor, proposed: Tensor) -> Tensor:
    tokens = torch.cat([best, proposed], dim=1)
    repeated = (proposed[:, :, None] == tokens[:, None]).tril_(best.shape[1] - 1).any(dim=2)
    tokens[:, best.shape[1] :].masked_fill_(repeated, -1)
    return tokens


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
