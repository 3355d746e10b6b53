"""BLEU and chrF from sacreBLEU, each with the signature that says how it was computed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from hf_syncmt.languages import is_unspaced, script_of
from hf_syncmt.model.errors import SyncMTError

# sacreBLEU's other tokenisers need a download or a MeCab dictionary, so scores would vary by machine.
TOKENIZERS = ("13a", "intl", "zh", "char", "none")

Texts = Sequence[str | None]


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    rows: int


@dataclass(frozen=True)
class RowCounts:
    """A metric's n-gram counts for each row. Counting takes most of the time, so it is done only once.

    sacreBLEU has no public way to do that. These two methods are those that its own resampling uses.
    """

    metric: Metric
    referenced: np.ndarray  # [row]
    counts: np.ndarray  # [referenced row, count]

    @classmethod
    def of(cls, metric: Metric, hypotheses: Texts, references: Texts) -> "RowCounts":
        kept_hypotheses, kept_references = referenced(hypotheses, references)
        counts = metric._extract_corpus_statistics(kept_hypotheses, [kept_references])
        return cls(metric, np.array([bool(text and text.strip()) for text in references]), np.array(counts))

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """The corpus score for each weighting of the rows, [sample, row]."""
        totals = (weights[:, self.referenced] @ self.counts).astype(int).tolist()
        return np.array([self.metric._compute_score_from_stats(total).score for total in totals])


def score(hypotheses: Texts, references: Texts, language: str, tokenize: str | None = None) -> Scores:
    """Corpus scores over the rows that have a reference. A missing hypothesis counts as an empty one."""
    return total_scores(*count_rows(hypotheses, references, language, tokenize))


def count_rows(
    hypotheses: Texts, references: Texts, language: str, tokenize: str | None = None
) -> tuple[RowCounts, RowCounts]:
    """The counts for BLEU and for chrF."""
    if not referenced(hypotheses, references)[1]:
        raise SyncMTError(f"No row has a reference in {language}.")
    check_tokenizer(tokenize)
    # `force` silences the warning about tokenised text, which is just what "none" is for.
    bleu = BLEU(tokenize=tokenize or default_tokenizer(language), force=tokenize == "none")
    return RowCounts.of(bleu, hypotheses, references), RowCounts.of(CHRF(), hypotheses, references)


def total_scores(bleu: RowCounts, chrf: RowCounts) -> Scores:
    every_row = np.ones((1, len(bleu.referenced)))
    return Scores(
        bleu=float(bleu.scores(every_row)[0]),
        chrf=float(chrf.scores(every_row)[0]),
        bleu_signature=str(bleu.metric.get_signature()),
        chrf_signature=str(chrf.metric.get_signature()),
        rows=len(bleu.counts),
    )


def referenced(hypotheses: Texts, references: Texts) -> tuple[list[str], list[str]]:
    """Both sides of the rows that have a reference."""
    if len(hypotheses) != len(references):
        raise SyncMTError(f"There are {len(hypotheses)} translations for {len(references)} references.")
    pairs = [(h or "", r) for h, r in zip(hypotheses, references, strict=True) if r and r.strip()]
    return [hypothesis for hypothesis, _ in pairs], [reference for _, reference in pairs]


def check_tokenizer(tokenize: str | None) -> None:
    if tokenize not in (None, *TOKENIZERS):
        raise SyncMTError(f"BLEU has no tokeniser {tokenize!r}. Choose from {', '.join(TOKENIZERS)}.")


def default_tokenizer(language: str) -> str:
    script = script_of(language)
    if script in ("Hans", "Hant", "Hani"):
        return "zh"
    # Korean has spaces, but they part whole phrases, and writers disagree on where they go.
    return "char" if script in ("Kore", "Hang") or is_unspaced(language) else "13a"
