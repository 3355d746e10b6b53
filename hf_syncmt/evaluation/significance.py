"""Paired bootstrap resampling (Koehn 2004): could a difference between two systems be chance?"""

from collections.abc import Sequence

import numpy as np

from hf_syncmt.evaluation.metrics import RowCounts

# sacreBLEU's defaults, so that one language has the p-value that sacreBLEU gives it.
RESAMPLES = 1000
SEED = 12345


def p_values(pairs: Sequence[tuple[RowCounts, RowCounts]]) -> list[float]:
    """Test the mean gains in BLEU and chrF. `pairs` has each language's counts, the baseline's first.

    A hard sentence is hard in every language, so each resample draws rows once for all of them.
    Drawing them apart would make the mean look steadier than it is.
    """
    referenced = np.any([baseline.referenced for baseline, _ in pairs], axis=0).nonzero()[0]
    draws = referenced[np.random.default_rng(SEED).choice(len(referenced), (RESAMPLES, len(referenced)))]
    rows = len(pairs[0][0].referenced)
    # [sample, row]: how often each row counts. Sample 0 is the test set itself.
    weights = np.stack([np.ones(rows), *(np.bincount(draw, minlength=rows) for draw in draws)])
    gains = [system.weighted(weights) - baseline.weighted(weights) for baseline, system in pairs]
    differences = np.abs(np.mean(gains, axis=0))  # [metric, sample]
    observed, resampled = differences[:, 0], differences[:, 1:]
    exceeding = (resampled - resampled.mean(axis=1, keepdims=True) > observed[:, None]).sum(axis=1)
    # Between equal systems no resample exceeds the difference, which sacreBLEU calls significant.
    return np.where(observed == 0, 1.0, (exceeding + 1) / (RESAMPLES + 1)).tolist()
