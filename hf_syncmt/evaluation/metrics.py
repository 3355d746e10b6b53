"""BLEU and chrF from sacreBLEU, each with the signature that says how it was computed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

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


class RowCounts:
    """BLEU's and chrF's n-gram counts for each row. Counting takes most of the time, so it is done only once.

    sacreBLEU has no public way to do that. The two private methods are those that its own resampling uses.
    """

    def __init__(self, hypotheses: Texts, references: Texts, language: str, tokenize: str | None = None):
        self.referenced = np.array([bool(text and text.strip()) for text in references])  # [row]
        written, wanted = referenced(hypotheses, references)
        if not wanted:
            raise SyncMTError(f"No row has a reference in {language}.")
        check_tokenizer(tokenize)
        # `force` silences the warning about tokenised text, which is just what "none" is for.
        bleu = BLEU(tokenize=tokenize or default_tokenizer(language), force=tokenize == "none")
        self.counts = {  # Each is [referenced row, count].
            metric: np.array(metric._extract_corpus_statistics(written, [wanted]))
            for metric in (bleu, CHRF())
        }

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """The corpus scores, [metric, sample], for each weighting of the rows, [sample, row]."""
        scores = []
        for metric, counts in self.counts.items():
            totals = (weights[:, self.referenced] @ counts).astype(int).tolist()
            scores.append([metric._compute_score_from_stats(total).score for total in totals])
        return np.array(scores)

    def total(self) -> Scores:
        """The corpus scores, with every row counted once."""
        bleu, chrf = self.weighted(np.ones((1, len(self.referenced))))[:, 0].tolist()
        bleu_signature, chrf_signature = (str(metric.get_signature()) for metric in self.counts)
        return Scores(bleu, chrf, bleu_signature, chrf_signature, rows=int(self.referenced.sum()))


def score(hypotheses: Texts, references: Texts, language: str, tokenize: str | None = None) -> Scores:
    """Corpus scores over the rows that have a reference. A missing hypothesis counts as an empty one."""
    return RowCounts(hypotheses, references, language, tokenize).total()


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
