"""Transformers' logits processors, stopping criteria and sampling, as hooks of the search."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional
from transformers import (
    LogitsProcessorList,
    MinPLogitsWarper,
    RepetitionPenaltyLogitsProcessor,
    StoppingCriteriaList,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from .errors import SyncMTError
from .rules import Constraint, Hooks, Hypotheses
from .settings import SearchSettings


def with_processors(
    hooks: Hooks, settings: SearchSettings, logits: Callable[[Tensor], Tensor], tags: Tensor, batch: int
) -> Hooks:
    """Return `hooks` with those that `settings` ask for.

    Args:
        logits: The model's output projection.
        tags: [time, language]: how each language starts, padded with negative numbers.
        batch: The number of sentences.
    """
    try:
        if settings.repetition_penalty != 1 or settings.logits_processor:
            hooks = replace(hooks, constraint=_Processors(settings, logits, tags, batch, hooks.constraint))
        if settings.do_sample:
            hooks = replace(hooks, sample=partial(_draw, _warpers(settings)))
    except ValueError as error:  # Transformers' classes check their own arguments.
        raise SyncMTError(str(error)) from error
    if criteria := settings.stopping_criteria:
        hooks = replace(hooks, stop=partial(StoppingCriteriaList(criteria), scores=None))
    return hooks


class _Processors:
    """The repetition penalty, then the caller's processors, then the caller's constraint."""

    def __init__(
        self,
        settings: SearchSettings,
        logits: Callable[[Tensor], Tensor],
        tags: Tensor,
        batch: int,
        constraint: Constraint | None,
    ) -> None:
        self.settings = settings
        self.logits = logits
        self.tags = tags.T  # [language, time]
        self.shortest_tag = int((tags >= 0).sum(dim=0).min())
        self.batch = batch
        self.constraint = constraint
        self.penalty = RepetitionPenaltyLogitsProcessor(float(settings.repetition_penalty))
        self.processors = LogitsProcessorList(settings.logits_processor or [])

    def __call__(self, hypotheses: Hypotheses, log_probs: Tensor) -> None:
        ids, greedy = self._from_the_tag(hypotheses), self.settings.num_beams == 1
        if greedy:  # Transformers shows logits here, and log-probabilities in a beam search.
            log_probs += self.logits(hypotheses.states).float().logsumexp(dim=1, keepdim=True)
        scores = self.penalty(ids, log_probs)
        for language in hypotheses.language.unique() if self.processors else ():
            (rows,) = (hypotheses.language == language).nonzero(as_tuple=True)
            scores[rows] = self._process(ids[rows], scores[rows], hypotheses.sentence[rows])
        log_probs.copy_(scores.log_softmax(dim=1) if greedy or self.settings.renormalize_logits else scores)
        if self.constraint:
            self.constraint(hypotheses, log_probs)

    def _from_the_tag(self, hypotheses: Hypotheses) -> Tensor:
        """What the decoder has read, [hypothesis, time]."""
        ids = functional.pad(hypotheses.tokens, (self.shortest_tag, 0))
        tags = functional.pad(self.tags, (0, ids.shape[1] - self.tags.shape[1]), value=-1)[
            hypotheses.language
        ]
        return torch.where(tags >= 0, tags, ids)

    def _process(self, ids: Tensor, scores: Tensor, sentence: Tensor) -> Tensor:
        """As in Transformers, each sentence gets `num_beams` rows: some processors count on that."""
        beams = self.settings.num_beams
        places = sentence * beams + (sentence[:, None] == sentence).tril_(-1).sum(dim=1)
        rows = places.new_zeros(self.batch * beams)  # An empty place repeats the first hypothesis.
        rows[places] = torch.arange(len(places), device=places.device)
        return self.processors(ids[rows], scores[rows])[places]


def _warpers(settings: SearchSettings) -> LogitsProcessorList:
    warpers = [TemperatureLogitsWarper(float(settings.temperature))]
    if settings.top_k:
        warpers.append(TopKLogitsWarper(settings.top_k))
    if settings.top_p != 1:
        warpers.append(TopPLogitsWarper(settings.top_p))
    if settings.min_p:
        warpers.append(MinPLogitsWarper(settings.min_p))
    return LogitsProcessorList(warpers)


def _draw(warpers: LogitsProcessorList, tokens: Tensor, log_probs: Tensor) -> Tensor:
    """The place of the drawn candidate, [hypothesis, 1]. Unlike `multinomial`, this survives an empty row."""
    probs = warpers(tokens, log_probs).softmax(dim=1)
    return (probs / torch.empty_like(probs).exponential_()).argmax(dim=1, keepdim=True)
