"""The scores as a metric of the `evaluate` library. Unlike `evaluate.load`, it needs no network."""

import json
from typing import Any

import datasets
import evaluate

from hf_syncmt.evaluation.rows import Rows
from hf_syncmt.evaluation.scoring import evaluate_translations


class SyncMTMetric(evaluate.Metric):
    """BLEU, chrF and the percentage in the wrong language: their means, and each under "languages"."""

    def __init__(self, **kwargs: Any) -> None:
        # In memory, two metrics at once do not compete for one cache file.
        super().__init__(**{"keep_in_memory": kwargs.get("num_process", 1) == 1, **kwargs})

    def add_batch(self, *, predictions: Rows, references: Rows) -> None:
        """Add rows of `{code: text}`."""
        # The library's own features cannot hold rows that lack a language, so rows are stored as JSON.
        super().add_batch(
            predictions=[json.dumps(dict(row)) for row in predictions],
            references=[json.dumps(dict(row)) for row in references],
        )

    def add(self, *, prediction: dict[str, Any], reference: dict[str, Any]) -> None:
        """Add one row of `{code: text}`."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="BLEU, chrF and the rate of output in the wrong language, for each language.",
            citation="",
            inputs_description="predictions, references: one {code: text} a row. tokenize: BLEU's tokeniser.",
            features=datasets.Features({"predictions": text, "references": text}),
        )

    def _compute(self, predictions: list[str], references: list[str], tokenize: str | None = None) -> dict:
        written, wanted = map(json.loads, predictions), map(json.loads, references)
        result = evaluate_translations(written, wanted, tokenize=tokenize).to_dict()
        languages = {}
        for scores in result["directions"]:
            del scores["source"], scores["zero_shot"]
            languages[scores.pop("target")] = scores
        return {**result["mean"], "languages": languages}
