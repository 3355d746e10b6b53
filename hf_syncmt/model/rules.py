"""What a hypothesis may write next: the caller's constraint, and the settings that ban or force tokens."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from .settings import SearchSettings


@dataclass
class Hypotheses:
    """Unfinished translations, as a constraint sees them."""

    sentence: Tensor  # [hypothesis]: an index into the batch.
    language: Tensor  # [hypothesis]: an index into `tgt_lang`.
    tokens: Tensor  # [hypothesis, time]: the text so far, without the tag.
    steps_left: Tensor  # [hypothesis]: how many tokens may still be written, this one and EOS included.

    def __getitem__(self, rows: slice) -> "Hypotheses":
        return Hypotheses(self.sentence[rows], self.language[rows], self.tokens[rows], self.steps_left[rows])


# Edits the next token's log-probabilities, [hypothesis, vocab], in place. A step may call it on several
# blocks of hypotheses, so it must work from its arguments alone.
Constraint = Callable[[Hypotheses, Tensor], None]


def apply_settings(
    settings: SearchSettings, hypotheses: Hypotheses, too_short: Tensor, log_probs: Tensor
) -> None:
    """Transformers' own rules, so that a model without fusion finds what Transformers would."""
    log_probs[:, settings.eos_token_id].masked_fill_(too_short, -math.inf)
    if settings.suppress_tokens:
        log_probs[:, settings.suppress_tokens] = -math.inf
    size = settings.no_repeat_ngram_size
    if 0 < size <= hypotheses.tokens.shape[1]:
        ngrams = hypotheses.tokens.unfold(1, size, 1)  # [hypothesis, start, size]
        rows, starts = (ngrams[:, :, :-1] == ngrams[:, -1:, 1:]).all(dim=2).nonzero(as_tuple=True)
        log_probs[rows, ngrams[rows, starts, -1]] = -math.inf
    if settings.forced_eos_token_id is not None:
        force(log_probs, torch.where(hypotheses.steps_left == 1, settings.forced_eos_token_id, -1))
    if settings.renormalize_logits:
        log_probs -= log_probs.logsumexp(dim=1, keepdim=True)


def force(log_probs: Tensor, tokens: Tensor) -> None:
    """Make `tokens`, [hypothesis], certain wherever they are not negative."""
    rows = (tokens >= 0).nonzero().squeeze(1)
    log_probs[rows] = -math.inf
    log_probs[rows, tokens[rows]] = 0.0
