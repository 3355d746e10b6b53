"""Paired bootstrap resampling (Koehn 2004): could a difference between two systems be chance?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from hf_syncmt.evaluation.metrics import bleu_metric, referenced

# sacreBLEU's defaults, so that the mean over one language has that language's p-value.
RESAMPLES = 1000
SEED = 12345


@dataclass(frozen=True)
class PairedTranslations:
    """What two systems wrote for the same rows in one language. A row without a reference is left out."""

    baseline: Sequence[str | None]
    system: Sequence[str | None]
    references: Sequence[str | None]
    language: str
    tokenize: str | None = None


def p_values(pairing: PairedTranslations) -> tuple[float, float]:
    """sacreBLEU's p-values for the differences in BLEU and in chrF."""
    baseline, references = referenced(pairing.baseline, pairing.references)
    system, _ = referenced(pairing.system, pairing.references)
    _, results = PairedTest(
        [("baseline", baseline), ("system", system)],
        {"BLEU": bleu_metric(pairing.language, pairing.tokenize), "chrF2": CHRF()},
        [references],
        test_type="bs",
        n_samples=RESAMPLES,
    )()
    return _p_value(results["BLEU"]), _p_value(results["chrF2"])


def mean_bleu_p_value(pairings: Sequence[PairedTranslations]) -> float:
    """The same test for the mean BLEU over languages.

    A hard sentence is hard in every language, so each resample draws rows once for all of them.
    Drawing them apart would make the mean look steadier than it is.
    """
    rows = len(pairings[0].references)
    draws = np.random.default_rng(SEED).choice(rows, size=(RESAMPLES, rows))
    # [sample, row]: how often each row counts. Sample 0 is the test set itself.
    weights = np.stack([np.ones(rows), *(np.bincount(draw, minlength=rows) for draw in draws)])
    gains = [_bleu(pair, pair.system, weights) - _bleu(pair, pair.baseline, weights) for pair in pairings]
    differences = np.abs(np.mean(gains, axis=0))
    observed, resampled = differences[0], differences[1:]
    if observed == 0:
        return 1.0
    return (int(np.sum(resampled - resampled.mean() > observed)) + 1) / (RESAMPLES + 1)


def _p_value(results: list) -> float:
    baseline, system = results
    # sacreBLEU counts the resamples that exceed the difference, and so calls no difference significant.
    return 1.0 if baseline.score == system.score else float(system.p_value)


def _bleu(pairing: PairedTranslations, hypotheses: Sequence[str | None], weights: np.ndarray) -> np.ndarray:
    """BLEU for each weighting of the rows, from n-gram counts that are taken once."""
    metric = bleu_metric(pairing.language, pairing.tokenize)
    order = metric.max_ngram_order
    counts = np.zeros((len(hypotheses), 2 * order + 2))  # [row, matches + totals + both lengths]
    for row, (hypothesis, reference) in enumerate(zip(hypotheses, pairing.references, strict=True)):
        if reference and reference.strip():
            found = metric.corpus_score([hypothesis or ""], [[reference]])
            counts[row] = [*found.counts, *found.totals, found.sys_len, found.ref_len]
    return np.array(
        [
            BLEU.compute_bleu(sums[:order], sums[order:-2], sums[-2], sums[-1], metric.smooth_method).score
            for sums in (weights @ counts).astype(int).tolist()
        ]
    )
