"""Synchronous beam search (Wang et al. 2022, Algorithm 1).

Each language has a beam of its own. The languages meet only in the model, through their partners' paths.
"""

import math
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from .beams import Beams, Continuations, Ranking
from .candidates import Selection
from .hooks import Hooks
from .packing import Packing
from .rules import Hypotheses
from .settings import SearchSettings
from .stages import DecodingStages, StepModel

GRAIN = 32  # The beams grow by this many steps at a time.
SPARE_CANDIDATES = 12  # How many more of the likeliest tokens are scored when rules may refuse some.


@dataclass
class Task:
    """What to write for each sentence."""

    tags: Tensor  # [time, language]: how each language starts, padded with negative numbers.
    languages: Tensor  # [language]: the indices that the hooks know the languages by.
    wanted: Tensor  # [batch, language]
    min_length: Tensor  # [batch]: the bounds on new tokens.
    max_length: Tensor


class SynchronousSearch:
    def __init__(
        self, model: DecodingStages, decoder: StepModel, task: Task, settings: SearchSettings, hooks: Hooks
    ) -> None:
        self.model = model
        self.decoder = decoder
        self.task = task
        self.settings = settings
        self.hooks = hooks
        self.together = model.config.writes_together and len(task.languages) > 1
        vocab_size = model.config.target_vocab_size
        self.candidates = (settings.top_k or vocab_size) if settings.do_sample else 2 * settings.num_beams
        if hooks.rules:
            self.candidates += SPARE_CANDIDATES
        # An n-best list is made of the very hypotheses that a margin would drop.
        margin = model.margin if settings.num_return_sequences == 1 else math.inf
        self.ranking = Ranking(settings.length_penalty, settings.early_stopping, margin)

        # Read once, so that a step knows which settings can apply without asking the device.
        self.tag_lengths = (task.tags >= 0).sum(dim=0)
        self.shortest_tag, self.longest_tag = map(int, self.tag_lengths.aminmax())
        self.lowest_limit, self.highest_limit = map(int, task.max_length.aminmax())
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
        partners = self._partner_paths(own, live.real) if self.together else None
        states = self.decoder.step(so_far[..., -1], own, partners, live)
        following = self._continuations(live.pack(so_far), live.pack(self.places), states)
        self.running, self.finished = self.model.advance(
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
            tokens, log_probs = self._candidates(so_far, hypotheses)
        if (last := self.settings.forced_eos_token_id) is not None and written + 1 >= self.lowest_limit:
            tokens, log_probs = _force(tokens, log_probs, torch.where(hypotheses.steps_left == 1, last, -1))
        if written + 1 < self.longest_tag:
            tokens, log_probs = _force(tokens, log_probs, self.task.tags[written + 1, column])
        return Continuations(tokens, log_probs, self.hooks.ends(so_far, tokens))

    def _candidates(self, so_far: Tensor, hypotheses: Hypotheses) -> tuple[Tensor, Tensor]:
        """Each hypothesis's likeliest next tokens and those of the rules, with their log-probabilities."""
        proposed = [rules.propose(hypotheses) for rules in self.hooks.rules]
        selection = Selection(
            self.candidates,
            torch.cat(proposed, dim=1) if proposed else so_far[:, :0],
            self._banned(hypotheses, written=so_far.shape[1] - 1),
            self.settings.renormalize_logits,
        )
        edit = partial(self.hooks.edit, so_far, hypotheses) if self.hooks.need_whole_vocabulary else None
        return self.hooks.choose(hypotheses, *self.model.best_tokens(hypotheses.states, selection, edit))

    def _banned(self, hypotheses: Hypotheses, written: int) -> Tensor:
        """Transformers' own bans, so that a model without fusion finds what Transformers would."""
        banned = [self.suppressed.expand(len(hypotheses.tokens), -1)]
        if written < self.highest_minimum:
            too_short = self.task.min_length[hypotheses.sentence, None] > written
            banned.append(torch.where(too_short, self.settings.eos_token_id, -1))
        if 0 < (size := self.settings.no_repeat_ngram_size) <= hypotheses.tokens.shape[1]:
            ngrams = hypotheses.tokens.unfold(1, size, 1)  # [hypothesis, start, size]
            would_repeat = (ngrams[:, :, :-1] == ngrams[:, -1:, 1:]).all(dim=2)
            banned.append(torch.where(would_repeat, ngrams[:, :, -1], -1))
        return torch.cat(banned, dim=1) if len(banned) > 1 else banned[0]


def _force(tokens: Tensor, log_probs: Tensor, forced: Tensor) -> tuple[Tensor, Tensor]:
    """Make `forced`, [hypothesis], the only candidate, and certain, wherever it is not negative."""
    first = torch.arange(tokens.shape[1], device=tokens.device) == 0
    free = forced[:, None] < 0
    certain = torch.where(first, 0.0, -math.inf)
    return torch.where(free, tokens, forced[:, None]), torch.where(free, log_probs, certain)
