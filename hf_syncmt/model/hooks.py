"""What a caller adds to a search: a constraint, rules, and the processors and criteria of Transformers."""

import math
from collections.abc import Callable, Sequence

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
from .rules import Constraint, Hypotheses, Rules
from .settings import SearchSettings


class Hooks:
    """A step calls them in the order of the methods. `ids` are [hypothesis, time], from the tag on."""

    def __init__(
        self,
        settings: SearchSettings,
        constraint: Constraint | None,
        rules: Rules | Sequence[Rules],
        logits: Callable[[Tensor], Tensor],
        batch: int,
    ) -> None:
        """`logits` is the model's output projection, and `batch` the number of sentences."""
        self.settings = settings
        self.constraint = constraint
        self.rules = rules if isinstance(rules, Sequence) else [rules]
        self.logits = logits
        self.batch = batch
        self.processors = LogitsProcessorList(settings.logits_processor or [])
        self.criteria = StoppingCriteriaList(settings.stopping_criteria or [])
        try:
            self.penalty = RepetitionPenaltyLogitsProcessor(float(settings.repetition_penalty))
            self.warpers = LogitsProcessorList(_warpers(settings) if settings.do_sample else [])
        except ValueError as error:  # Transformers' classes check their own arguments.
            raise SyncMTError(str(error)) from error
        self.processes = settings.repetition_penalty != 1 or bool(self.processors)
        self.need_whole_vocabulary = self.processes or settings.do_sample or constraint is not None

    def edit(self, ids: Tensor, hypotheses: Hypotheses, rows: slice, log_probs: Tensor) -> None:
        """Change the log-probabilities of some `rows` of the hypotheses, [row, vocab], in place."""
        if self.processes:
            log_probs.copy_(self._processed(ids[rows], hypotheses[rows], log_probs))
        if self.constraint:
            self.constraint(hypotheses[rows], log_probs)

    def choose(self, hypotheses: Hypotheses, tokens: Tensor, log_probs: Tensor) -> tuple[Tensor, Tensor]:
        """Let the rules rescore the candidates, [hypothesis, candidate]. Sampling then keeps only one."""
        for rules in self.rules:
            log_probs = rules.rescore(hypotheses, tokens, log_probs).masked_fill(tokens < 0, -math.inf)
        if not self.settings.do_sample:
            return tokens, log_probs
        probs = self.warpers(tokens, log_probs).softmax(dim=1)
        # Unlike `multinomial`, this way to draw survives an empty row.
        drawn = (probs / torch.empty_like(probs).exponential_()).argmax(dim=1, keepdim=True)
        # The beams take two candidates, so an empty place follows the one drawn.
        tokens = functional.pad(tokens.gather(1, drawn), (0, 1), value=-1)
        return tokens, functional.pad(log_probs.gather(1, drawn), (0, 1), value=-math.inf)

    def ends(self, ids: Tensor, tokens: Tensor) -> Tensor:
        """Whether each of `tokens`, [hypothesis, candidate], would finish its hypothesis."""
        ends = tokens == self.settings.eos_token_id
        if self.criteria:
            longer = torch.cat([ids.repeat_interleave(tokens.shape[1], 0), tokens.reshape(-1, 1)], dim=1)
            ends |= self.criteria(longer.clamp(min=0), scores=None).view_as(ends)
        return ends

    def _processed(self, ids: Tensor, hypotheses: Hypotheses, log_probs: Tensor) -> Tensor:
        """The log-probabilities after the repetition penalty and then the caller's processors."""
        beams = self.settings.num_beams
        if beams == 1:  # Transformers shows logits here, and log-probabilities in a beam search.
            log_probs += self.logits(hypotheses.states).float().logsumexp(dim=1, keepdim=True)
        scores = self.penalty(ids, log_probs)
        for language in hypotheses.language.unique() if self.processors else ():
            (rows,) = (hypotheses.language == language).nonzero(as_tuple=True)
            # As in Transformers, each sentence gets `num_beams` places: some processors count on that.
            sentence = hypotheses.sentence[rows]
            places = sentence * beams + (sentence[:, None] == sentence).tril_(-1).sum(dim=1)
            shown = rows[0].repeat(self.batch * beams)  # An empty place repeats the first hypothesis.
            shown[places] = rows
            scores[rows] = self.processors(ids[shown], scores[shown])[places]
        return scores.log_softmax(dim=1) if beams == 1 or self.settings.renormalize_logits else scores


def _warpers(settings: SearchSettings) -> list[Callable[..., Tensor]]:
    warpers = [TemperatureLogitsWarper(float(settings.temperature))]
    if settings.top_k:
        warpers.append(TopKLogitsWarper(settings.top_k))
    if settings.top_p != 1:
        warpers.append(TopPLogitsWarper(settings.top_p))
    if settings.min_p:
        warpers.append(MinPLogitsWarper(settings.min_p))
    return warpers
