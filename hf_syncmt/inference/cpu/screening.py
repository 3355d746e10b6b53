"""Fitting the low-rank projection that screens the vocabulary.

The decoder's states vary in few directions, and the tokens differ in few of those. The projection keeps the
directions in which the logits vary most. The states are those of translating random tokens.
"""

import math
from typing import Any

import torch
from torch import Tensor

from hf_syncmt.inference.cpu.linear import PACKED_AT_ONCE, KernelLinear
from hf_syncmt.inference.cpu.vocabulary import ScreenedOutput
from hf_syncmt.model.candidates import Selection
from hf_syncmt.model.rules import Hypotheses

SMALLEST_TABLE = 2**22  # Weights. Below this, a screen saves too little.
SEQUENCES, LENGTH = 128, 10  # Of the sample.
SAMPLED_TOKENS = 2**14
RANK_SHARES = (1 / 4, 1 / 3, 1 / 2)  # Of d_model. If none is good enough, there is no screen.
MOST_MISSED = 0.002  # The share of the best tokens' probability that a screen may miss on the sample.


def fit_screen(model: Any, output: ScreenedOutput) -> None:
    """Give `output`, which `model` decodes with, the lowest rank that finds its best tokens."""
    vocab_size, width = output.table.shape
    if vocab_size * width < SMALLEST_TABLE:
        return
    states = _sample_states(model)
    held_out, fitted = states.tensor_split([len(states) // 5])
    fitted = fitted * torch.from_numpy(output.table.spread)
    down, up = _directions(fitted, output.table[:: -(-vocab_size // SAMPLED_TOKENS)])
    tokens, log_probs = _likeliest(output, held_out, 4)
    for share in RANK_SHARES:
        rank = int(width * share)
        output.low_rank = _project(output, fitted.mean(dim=0), down[:, :rank], up[:, :rank])
        missed = (tokens[:, :, None] != _likeliest(output, held_out, 8)[0][:, None]).all(dim=2)
        if log_probs[missed].exp().sum() <= MOST_MISSED * log_probs.exp().sum():
            _lift_tail(output, output.low_rank[1], held_out, log_probs[:, 0])
            del output.whole  # Only a caller that wants every logit packs it again.
            return
    output.low_rank = None


def _lift_tail(output: ScreenedOutput, rough: KernelLinear, states: Tensor, exact: Tensor) -> None:
    """Raise the rough logits until the best tokens of `states` get their `exact` log-probability on average.

    Rough logits vary less than exact ones, so the tokens off the shortlist get too little probability.
    """

    def total() -> float:
        """The mean normaliser, as a share of the exact one."""
        return float((exact - _likeliest(output, states, 8)[1][:, 0]).exp().mean())

    before = total()
    rough.shift(math.log(2))
    tail = max(total() - before, 1e-6)
    rough.shift(math.log(min(max(1 + (1 - before) / tail, 1), 8) / 2))


def _likeliest(output: ScreenedOutput, states: Tensor, count: int) -> tuple[Tensor, Tensor]:
    nothing = torch.zeros(len(states), 0, dtype=torch.long)
    return output.best_tokens(states, Selection(count, nothing, nothing, renormalize=False))


def _project(
    output: ScreenedOutput, mean: Tensor, down: Tensor, up: Tensor
) -> tuple[KernelLinear, KernelLinear]:
    """The two layers of a screen. The `mean` state's logits are exact, and become the bias."""
    matrix = torch.cat([up, mean[:, None]], dim=1)
    starts = range(0, output.table.shape[0], PACKED_AT_ONCE)
    reduced = torch.cat([output.table[start : start + PACKED_AT_ONCE] @ matrix for start in starts])
    bias = reduced[:, -1] + torch.from_numpy(output.bias)
    return KernelLinear(down.T, -mean @ down, int8=True), KernelLinear(reduced[:, :-1], bias, int8=True)


class Watcher:
    """Rules that change nothing, and keep the hypotheses of each step."""

    def __init__(self) -> None:
        self.seen: list[Hypotheses] = []

    def propose(self, hypotheses: Hypotheses) -> Tensor:
        self.seen.append(hypotheses)
        return hypotheses.tokens[:, :0]

    def rescore(self, hypotheses: Hypotheses, tokens: Tensor, log_probs: Tensor) -> Tensor:
        return log_probs


def _sample_states(model: Any) -> Tensor:
    """[token, d_model], sentence by sentence."""
    config, random = model.config, torch.Generator().manual_seed(0)
    # Vocabularies list frequent tokens first, so these are drawn more often.
    sources = (torch.rand(SEQUENCES, LENGTH, generator=random) ** 2 * config.vocab_size).long()
    sources[:, -1] = config.eos_token_id
    wanted = torch.eye(len(config.codes))[torch.arange(SEQUENCES) % len(config.codes)]  # One language each.
    watcher = Watcher()
    search = {"num_beams": 1, "num_return_sequences": 1, "do_sample": False, "no_repeat_ngram_size": 1}
    search |= {"min_new_tokens": LENGTH - 1, "max_new_tokens": LENGTH + 1}
    model.generate(
        sources, torch.ones_like(sources), tgt_lang=config.codes, wanted=wanted, rules=watcher, **search
    )
    order = torch.cat([step.sentence for step in watcher.seen]).argsort(stable=True)
    return torch.cat([step.states for step in watcher.seen])[order]


def _directions(states: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """Matrices for which `(states @ down) @ (rows @ up).T` is `states @ rows.T`, the largest terms first."""
    covariance = states.T.cov().double()
    # So few states underrate some directions, which their features' variances make up for.
    variances = covariance.diag()
    root = torch.linalg.cholesky(covariance + (0.3 * variances + 1e-6 * variances.mean() + 1e-12).diag())
    sizes, vectors = torch.linalg.eigh(root.T @ (rows.T @ rows).double() @ root)
    # Both sides are rounded to bytes, so they share the spread of the sizes.
    vectors, balance = vectors.flip(1), sizes.flip(0).clamp(min=1e-20) ** 0.25
    down = torch.linalg.solve_triangular(root.T, vectors, upper=True)
    return (down * balance).float(), (root @ vectors / balance).float()
