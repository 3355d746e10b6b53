"""Synchronous beam search (Wang et al. 2022, Algorithm 1).

Every language keeps Transformers' own books: twice the beam of candidates, a pool of finished hypotheses, the
length penalty and `early_stopping`. The languages meet only in the model, through their partners' paths.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from .beams import Beams, top_tokens
from .loss import block_rows
from .packing import Packing
from .rules import Constraint, Hypotheses, apply_settings, force
from .settings import SearchSettings


class StepModel(Protocol):
    """All that the search knows of a model."""

    shrinks: bool  # Whether finished sentences may leave the batch.

    def step(self, tokens: Tensor, own: Tensor, partners: Tensor, live: Tensor) -> Tensor:
        """Feed the last of `tokens`, and return the states of the `live` hypotheses, [hypothesis, d_model].

        `own` holds each hypothesis's path, and `partners` the path that the other languages' hypotheses of
        that rank read. All three are [batch, beam, language, time]; `live` is [batch, beam, language].
        """

    def logits(self, hidden: Tensor) -> Tensor:
        """[hypothesis, d_model] to [hypothesis, vocab]."""

    def select(self, rows: Tensor) -> None:
        """Keep only these sentences."""


@dataclass
class Task:
    """What to write for each sentence."""

    tags: Tensor  # [time, language]: how each language starts, padded with negative numbers.
    languages: Tensor  # [language]: the indices that a constraint knows the languages by.
    wanted: Tensor  # [batch, language]
    min_length: Tensor  # [batch]: the bounds on new tokens.
    max_length: Tensor


class SynchronousSearch:
    def __init__(
        self,
        model: StepModel,
        task: Task,
        settings: SearchSettings,
        constraint: Constraint | None,
        vocab_size: int,
    ) -> None:
        self.model = model
        self.task = task
        self.settings = settings
        self.constraint = constraint
        self.vocab_size = vocab_size
        self.tag_lengths = (task.tags >= 0).sum(dim=0)
        self.shortest_tag, self.longest_tag = int(self.tag_lengths.min()), int(self.tag_lengths.max())
        batch, languages = task.wanted.shape
        self.beam = torch.arange(settings.num_beams, device=task.tags.device)[:, None]
        self.sentences = torch.arange(batch, device=task.tags.device)  # Those still in the batch.
        self.done = ~task.wanted[:, None]  # [batch, 1, language]
        tokens = task.tags[0, :, None].expand(batch, settings.num_beams, languages, 1)
        empty = torch.full(tokens.shape[:3], -math.inf, device=tokens.device)
        self.finished = Beams(tokens, torch.full_like(tokens, -1), empty)
        self.running = self.finished.rescored(torch.zeros_like(empty), (self.beam == 0) & ~self.done)

    def run(self) -> Beams:
        """The finished hypotheses, with length-normalised scores."""
        results, order = [], []
        while not (over := self.done.flatten(1).all(dim=1)).all():
            # Leaving the batch copies the cache, so it waits until it saves enough.
            if self.model.shrinks and over.sum() * 4 >= len(over):
                results.append(self.finished.select(over))
                order.append(self.sentences[over])
                self._keep((~over).nonzero().squeeze(1))
            self._advance(self._candidates())
        everything = Beams.join([*results, self.finished], dim=0)
        return everything.select(torch.cat([*order, self.sentences]).argsort())

    def _keep(self, rows: Tensor) -> None:
        self.model.select(rows)
        self.running, self.finished = self.running.select(rows), self.finished.select(rows)
        self.sentences, self.done = self.sentences[rows], self.done[rows]

    def _partner_paths(self, live: Tensor) -> Tensor:
        """A partner shows its hypothesis of equal rank, or its best; once done, its best finished one."""
        paths = self.running.paths
        by_rank = live[..., None] & (self.settings.partner == "rank")
        paths = torch.where(by_rank, paths, paths[:, :1])
        final = self.finished.paths[:, :1].masked_fill(self.finished.scores[:, :1, :, None].isinf(), -1)
        return torch.where(self.done[..., None], final, paths)

    def _candidates(self) -> Beams:
        """The best continuations in each language, twice as many as beams, so that enough do not end."""
        running, count = self.running, 2 * self.settings.num_beams
        live = running.scores > -math.inf
        running.paths = torch.cat([running.paths[..., :-1], self.beam.expand_as(live)[..., None]], dim=-1)
        hidden = self.model.step(running.tokens, running.paths, self._partner_paths(live), live)
        packing = Packing(live)
        log_probs, tokens = map(packing.unpack, self._next_tokens(hidden, live, count))

        def by_language(grid: Tensor) -> Tensor:
            """[batch, beam, language, choice] to [batch, beam * choice, language]."""
            return grid.mT.flatten(1, 2)

        scores, ranks = by_language(running.scores[..., None] + log_probs).sort(
            dim=1, descending=True, stable=True
        )
        ranks = ranks[:, :count]
        candidates = running.take(ranks // tokens.shape[-1]).padded(running.tokens.shape[-1] + 1)
        candidates.tokens[..., -1] = by_language(tokens).gather(1, ranks)
        candidates.scores = scores[:, :count]
        return candidates

    def _next_tokens(self, hidden: Tensor, live: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The best next tokens' log-probabilities and ids, [hypothesis, choice]."""
        row, _, column = live.nonzero(as_tuple=True)
        sentence, written = self.sentences[row], self.running.tokens.shape[-1] - 1
        text = self.running.tokens[live][:, self.shortest_tag :]
        if self.longest_tag > self.shortest_tag:
            times = torch.arange(text.shape[1], device=text.device) + self.shortest_tag
            text = text.masked_fill(times < self.tag_lengths[column, None], self.settings.pad_token_id)
        hypotheses = Hypotheses(
            sentence, self.task.languages[column], text, self.task.max_length[sentence] - written
        )
        too_short = self.task.min_length[sentence] > written
        best = []
        rows = block_rows(hidden, self.vocab_size)
        for start in range(0, len(hidden), rows):
            block = slice(start, start + rows)
            log_probs = self.model.logits(hidden[block]).float()
            torch.log_softmax(
                log_probs, dim=1, out=log_probs
            )  # In place: fresh memory costs more than the sums.
            apply_settings(self.settings, hypotheses[block], too_short[block], log_probs)
            if self.constraint and written + 1 >= self.shortest_tag:
                self.constraint(hypotheses[block], log_probs)
            if written + 1 < self.longest_tag:
                force(log_probs, self.task.tags[written + 1, column[block]])
            best.append(top_tokens(log_probs, count))
        return torch.cat([scores for scores, _ in best]), torch.cat([tokens for _, tokens in best])

    def _advance(self, candidates: Beams) -> None:
        settings, beams = self.settings, self.settings.num_beams
        written = candidates.tokens.shape[-1] - 1
        max_length = self.task.max_length[self.sentences, None, None]
        ends = (candidates.tokens[..., -1] == settings.eos_token_id) | (written >= max_length)

        # Only an ending among the first `beams` candidates counts, as in Transformers.
        in_beam = torch.arange(ends.shape[1], device=ends.device)[:, None] < beams
        ended = candidates.rescored(candidates.scores / written**settings.length_penalty, ends & in_beam)
        self.finished = Beams.join([self.finished, ended], dim=1).best(beams)
        running = candidates.rescored(candidates.scores, ~ends).best(beams)

        patient = settings.early_stopping == "never" and settings.length_penalty > 0
        best_possible = (
            running.scores[:, :1] / (max_length if patient else written) ** settings.length_penalty
        )
        worst = self.finished.scores[:, -1:]
        self.done = self.done | ~(best_possible > worst)  # Not `<=`: NaN must end a search too.
        if settings.early_stopping is True:
            self.done |= worst > -math.inf
        self.running = running.rescored(running.scores, ~self.done)
