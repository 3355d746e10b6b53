"""Synchronous beam search (Wang et al. 2022, Algorithm 1).

Each language has a beam of its own. The languages meet only in the model, through their partners' paths.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from .beams import Advance, Beams, Continuations, Ranking, advance
from .candidates import BestTokens, Selection, best_tokens
from .packing import Packing
from .rules import Hooks, Hypotheses, repeating_tokens
from .settings import SearchSettings

GRAIN = 32  # The beams grow by this many steps at a time.
SPARE_CANDIDATES = 12  # How many more of the likeliest tokens are scored when rules may refuse some.


class StepModel(Protocol):
    """The decoder, as the search sees it."""

    # If true, every place of every beam is computed until the whole batch ends, so no shape depends on a
    # tensor's value and no step waits for the device.
    fixed_shape: bool

    def step(self, tokens: Tensor, own: Tensor, partners: Tensor | None, live: Packing) -> Tensor:
        """Feed `tokens`, [batch, beam, language], and return the `live` states, [hypothesis, d_model].

        `own` holds each hypothesis's path, and `partners` the path that the other languages' hypotheses of
        that rank read, if they read any. Both are [batch, beam, language, time].
        """

    def select(self, rows: Tensor) -> None:
        """Keep only these sentences."""

    def all_false(self, flags: Tensor) -> bool:
        """Whether no flag is set. The answer may be for the flags of an earlier call."""


@dataclass(frozen=True)
class Tuning:
    """The parts of a search that `for_inference()` swaps for faster ones."""

    advance: Advance = advance
    best_tokens: BestTokens | None = None  # Used unless a constraint needs the whole vocabulary.
    margin: float = math.inf  # See `Ranking`.


@dataclass
class Task:
    """What to write for each sentence."""

    tags: Tensor  # [time, language]: how each language starts, padded with negative numbers.
    languages: Tensor  # [language]: the indices that the hooks know the languages by.
    wanted: Tensor  # [batch, language]
    min_length: Tensor  # [batch]: the bounds on new tokens.
    max_length: Tensor
    together: bool  # Whether the languages read each other.


class SynchronousSearch:
    def __init__(
        self,
        decoder: StepModel,
        logits: Callable[[Tensor], Tensor],
        vocab_size: int,
        task: Task,
        settings: SearchSettings,
        hooks: Hooks,
        tuning: Tuning,
    ) -> None:
        self.decoder = decoder
        self.task = task
        self.settings = settings
        self.hooks = hooks
        self.tuning = tuning
        self.best = (settings.top_k or vocab_size) if hooks.sample else 2 * settings.num_beams
        self.score_vocabulary = partial(best_tokens, logits, vocab_size)
        # An n-best list is made of the very hypotheses that a margin would drop.
        margin = tuning.margin if settings.num_return_sequences == 1 else math.inf
        self.ranking = Ranking(settings.length_penalty, settings.early_stopping, margin)

        # Read once, so that a step knows which settings can apply without asking the device.
        self.tag_lengths = (task.tags >= 0).sum(dim=0)
        self.shortest_tag, self.longest_tag = _span(self.tag_lengths)
        self.lowest_limit, self.highest_limit = _span(task.max_length)
        self.highest_minimum = int(task.min_length.max())

        device, (batch, languages) = task.tags.device, task.wanted.shape
        self.suppressed = task.tags.new_tensor(
            [id for id in settings.suppress_tokens or () if id < vocab_size]
        )
        self.lengths = torch.arange(self.highest_limit + 1, device=device)[:, None]
        beam = torch.arange(settings.num_beams, device=device)[:, None]
        tokens = task.tags[0, :, None].expand(batch, settings.num_beams, languages, 1)
        first = torch.where((beam == 0) & task.wanted[:, None], 0.0, -math.inf)
        self.running = Beams(tokens, beam[..., None].expand_as(tokens), first)
        self.finished = Beams(tokens, torch.full_like(tokens, -1), torch.full_like(first, -math.inf))
        self._set_sentences(torch.arange(batch, device=device))

    def run(self) -> Beams:
        """The finished hypotheses, with length-normalised scores."""
        results, order = [], []
        for written in range(self.highest_limit):
            live = self.running.scores > -math.inf
            if self.decoder.all_false(live):
                break
            # Leaving the batch copies the cache, so it waits until it saves enough.
            if len(live) > 1 and not self.decoder.fixed_shape:
                over = ~live[:, 0].any(dim=1)
                if over.sum() * 4 >= len(over):
                    results.append(self.finished.select(over))
                    order.append(self.sentences[over])
                    self._keep((~over).nonzero().squeeze(1))
                    live = live[~over]
            self._step(written, Packing(live, keep_all=self.decoder.fixed_shape))
        everything = Beams.join([*results, self.finished], dim=0)
        return everything.select(torch.cat([*order, self.sentences]).argsort()) if order else everything

    def _set_sentences(self, sentences: Tensor) -> None:
        """`sentences` are those still in the batch."""
        self.sentences = sentences
        self.limits = self.task.max_length[sentences]
        columns = torch.arange(len(self.task.languages), device=sentences.device)
        facts = sentences[:, None, None], columns, self.task.languages, self.limits[:, None, None]
        # [batch, beam, language, fact]: what a hypothesis is, by its place.
        self.places = torch.stack([fact.expand_as(self.running.scores) for fact in facts], dim=-1)

    def _keep(self, rows: Tensor) -> None:
        self.decoder.select(rows)
        self.running, self.finished = self.running.select(rows), self.finished.select(rows)
        self._set_sentences(self.sentences[rows])

    def _step(self, written: int, live: Packing) -> None:
        """Add a token to the hypotheses, which have `written` new tokens."""
        if self.running.tokens.shape[-1] == written + 1:
            room = (written // GRAIN + 1) * GRAIN + 1
            self.running, self.finished = self.running.padded(room), self.finished.padded(room)
        so_far, own = self.running.tokens[..., : written + 1], self.running.paths[..., : written + 1]
        partners = self._partner_paths(own, live.real) if self.task.together else None
        states = self.decoder.step(so_far[..., -1], own, partners, live)
        following = self._continuations(live.pack(so_far), live.pack(self.places), states)
        self.running, self.finished = self.tuning.advance(
            self.running, self.finished, following, live, self.lengths[written + 1], self.limits, self.ranking
        )

    def _partner_paths(self, paths: Tensor, live: Tensor) -> Tensor:
        """A partner shows its hypothesis of equal rank, or its best; once done, its best finished one."""
        by_rank = live[..., None] & (self.settings.partner == "rank")
        paths = torch.where(by_rank, paths, paths[:, :1])
        final = self.finished.paths[:, :1, :, : paths.shape[-1]]
        final = final.masked_fill(self.finished.scores[:, :1, :, None].isinf(), -1)
        return torch.where(live[:, :1, :, None], paths, final)

    def _continuations(self, so_far: Tensor, places: Tensor, states: Tensor) -> Continuations:
        """`so_far` is [hypothesis, time], from the tag on."""
        sentence, column, language, limit = places.unbind(dim=1)
        written = so_far.shape[1] - 1
        text = so_far[:, self.shortest_tag :]
        if self.longest_tag > self.shortest_tag:
            times = torch.arange(text.shape[1], device=text.device) + self.shortest_tag
            text = text.masked_fill(times < self.tag_lengths[column, None], self.settings.pad_token_id)
        hypotheses = Hypotheses(sentence, language, text, limit - written, states)

        if written + 1 < self.shortest_tag:  # Every language is still writing its tag.
            tokens = so_far.new_empty(len(states), 2)
            log_probs = torch.empty_like(tokens, dtype=torch.float32)
        else:
            tokens, log_probs = self._candidates(hypotheses, written)
        if (last := self.settings.forced_eos_token_id) is not None and written + 1 >= self.lowest_limit:
            tokens, log_probs = _force(tokens, log_probs, torch.where(hypotheses.steps_left == 1, last, -1))
        if written + 1 < self.longest_tag:
            tokens, log_probs = _force(tokens, log_probs, self.task.tags[written + 1, column])

        ends = tokens == self.settings.eos_token_id
        if self.hooks.stop:
            longer = torch.cat([so_far.repeat_interleave(tokens.shape[1], 0), tokens.reshape(-1, 1)], dim=1)
            ends |= self.hooks.stop(longer.clamp(min=0)).view_as(ends)
        return Continuations(tokens, log_probs, ends)

    def _candidates(self, hypotheses: Hypotheses, written: int) -> tuple[Tensor, Tensor]:
        """Each hypothesis's likeliest next tokens and those of the hooks, with their log-probabilities."""
        constraint, rules = self.hooks.constraint, self.hooks.rules
        selection = Selection(
            self.best + (SPARE_CANDIDATES if rules else 0),
            _side_by_side([each.propose(hypotheses) for each in rules], hypotheses),
            _side_by_side(self._banned(hypotheses, written), hypotheses),
            self.settings.renormalize_logits,
        )
        if constraint:
            tokens, log_probs = self.score_vocabulary(
                hypotheses.states, selection, lambda rows, scores: constraint(hypotheses[rows], scores)
            )
        else:
            screened = None if self.hooks.sample else self.tuning.best_tokens
            tokens, log_probs = (screened or self.score_vocabulary)(hypotheses.states, selection)
        for each in rules:
            log_probs = each.rescore(hypotheses, tokens, log_probs).masked_fill(tokens < 0, -math.inf)
        if self.hooks.sample:  # The beams take two candidates, so an empty place follows the one drawn.
            drawn = self.hooks.sample(tokens, log_probs)
            tokens = functional.pad(tokens.gather(1, drawn), (0, 1), value=-1)
            log_probs = functional.pad(log_probs.gather(1, drawn), (0, 1), value=-math.inf)
        return tokens, log_probs

    def _banned(self, hypotheses: Hypotheses, written: int) -> list[Tensor]:
        """Transformers' own bans, so that a model without fusion finds what Transformers would."""
        banned = [self.suppressed.expand(len(hypotheses.tokens), -1)]
        if written < self.highest_minimum:
            too_short = self.task.min_length[hypotheses.sentence, None] > written
            banned.append(torch.where(too_short, self.settings.eos_token_id, -1))
        if 0 < (size := self.settings.no_repeat_ngram_size) <= hypotheses.tokens.shape[1]:
            banned.append(repeating_tokens(hypotheses.tokens, size))
        return banned


def _span(values: Tensor) -> tuple[int, int]:
    listed = values.tolist()
    return min(listed), max(listed)


def _side_by_side(tokens: list[Tensor], hypotheses: Hypotheses) -> Tensor:
    """Join any number of [hypothesis, n]."""
    if len(tokens) > 1:
        return torch.cat(tokens, dim=1)
    return tokens[0] if tokens else hypotheses.tokens[:, :0]


def _force(tokens: Tensor, log_probs: Tensor, forced: Tensor) -> tuple[Tensor, Tensor]:
    """Make `forced`, [hypothesis], the only candidate, and certain, wherever it is not negative."""
    first = torch.arange(tokens.shape[1], device=tokens.device) == 0
    free = forced[:, None] < 0
    certain = torch.where(first, 0.0, -math.inf)
    return torch.where(free, tokens, forced[:, None]), torch.where(free, log_probs, certain)
