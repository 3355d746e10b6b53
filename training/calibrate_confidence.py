"""How many of a model's worst translations the warning `low confidence` catches, and at what cost.

The worst are the tenth of each language's translations with the lowest chrF. The first row is the warning as
it is, and the others are other thresholds on the mean log-probability.
"""

import argparse
import random

import numpy as np
from sacrebleu import CHRF

from hf_syncmt import load_pipeline
from hf_syncmt.corpus.loading import load_test_set

THRESHOLDS = (-1.2, -1.0, -0.9, -0.8, -0.7, -0.6, -0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--split", choices=["valid", "test"], default="valid")
    parser.add_argument("--model")
    parser.add_argument("--rows", type=int, default=400)
    options = parser.parse_args()
    corpus = load_test_set(options.data, options.split)
    rows = list(corpus.splits[options.split])
    rows = random.Random(0).sample(rows, min(options.rows, len(rows)))
    texts = [row[corpus.source] for row in rows]
    translate = load_pipeline(options.model)
    results = translate(texts)
    log_probs = translate.score(texts, [result["translation"] for result in results])

    metric, columns = CHRF(), []
    for code in results[0]["translation"]:
        found = [
            (
                metric.sentence_score(result["translation"][code], [row[code]]).score,
                scores[code],
                "low confidence" in result["warnings"].get(code, []),
            )
            for row, result, scores in zip(rows, results, log_probs, strict=True)
            if row.get(code)
        ]
        column = np.array(found).reshape(-1, 3).T  # [measure, translation]
        columns.append(np.vstack([column, column[0].argsort().argsort() < len(found) / 10]))
    chrf, log_prob, warned, worst = np.hstack(columns)

    print(
        "| Threshold | Flagged | Worst tenth caught | chrF if flagged | chrF if not |\n|---|--:|--:|--:|--:|"
    )
    for name, flagged in {"The warning": warned > 0, **{str(t): log_prob < t for t in THRESHOLDS}}.items():
        shares = f"{flagged.mean():.1%} | {flagged[worst > 0].mean():.1%}"
        print(f"| {name} | {shares} | {chrf[flagged].mean():.1f} | {chrf[~flagged].mean():.1f} |")


if __name__ == "__main__":
    main()
