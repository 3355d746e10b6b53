"""One system's translations of a test set, and their scores."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from hf_syncmt.evaluation.metrics import RowCounts, Scores
from hf_syncmt.evaluation.rows import Column, Direction, EvaluationSet
from hf_syncmt.evaluation.tables import format_table
from hf_syncmt.hub.record import ScoreRecord

FORMAT_VERSION = 1


@dataclass(frozen=True)
class DirectionScores(Scores):
    source: str
    target: str
    wrong_language: float  # A percentage of the rows.
    zero_shot: bool

    @property
    def label(self) -> str:
        return f"{self.source} -> {self.target}" + " (zero-shot)" * self.zero_shot


@dataclass(frozen=True)
class MeanScores:
    """Unweighted, so that a language with few references counts as much as one with many."""

    bleu: float
    chrf: float
    wrong_language: float


@dataclass(frozen=True)
class Evaluation:
    """Prints as a table. `evaluation["en", "de"]` gives one direction's scores."""

    scores: dict[Direction, DirectionScores]
    translations: dict[Direction, Column] = field(repr=False)
    counts: dict[Direction, RowCounts] = field(repr=False, compare=False)
    data: EvaluationSet = field(repr=False, compare=False)
    given: Sequence[str] = ()

    def __getitem__(self, direction: tuple[str, str]) -> DirectionScores:
        return self.scores[Direction(*direction)]

    @property
    def mean(self) -> MeanScores | None:
        """Over the trained directions; None if there are none."""
        return mean_of([scores for scores in self.scores.values() if not scores.zero_shot])

    @property
    def zero_shot_mean(self) -> MeanScores | None:
        return mean_of([scores for scores in self.scores.values() if scores.zero_shot])

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "given": list(self.given),
            "directions": [{**key._asdict(), **asdict(scores)} for key, scores in self.scores.items()],
            "mean": self.mean and asdict(self.mean),
            "zero_shot_mean": self.zero_shot_mean and asdict(self.zero_shot_mean),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def records(self, data: str, split: str) -> list[ScoreRecord]:
        """The scores as a model's `RunRecord` keeps them."""
        fields = [asdict(scores) for scores in self.scores.values()]
        return [
            ScoreRecord(data, split, **{k: v for k, v in f.items() if k != "wrong_language"}) for f in fields
        ]

    def footnotes(self) -> list[str]:
        signatures: dict[str, dict[str, None]] = {}
        for scores in self.scores.values():
            signatures.setdefault(scores.bleu_signature, {})[scores.target] = None
        return [
            *([f"Given: {', '.join(self.given)}"] if self.given else []),
            *(f"BLEU ({', '.join(targets)}): {signature}" for signature, targets in signatures.items()),
            *{f"chrF: {scores.chrf_signature}" for scores in self.scores.values()},
        ]

    def __str__(self) -> str:
        def cells(scores: DirectionScores | MeanScores) -> list[str]:
            return [f"{scores.bleu:.2f}", f"{scores.chrf:.2f}", f"{scores.wrong_language:.1f}%"]

        means = {"mean": self.mean, "zero-shot mean": self.zero_shot_mean}
        table = format_table(
            ["Direction", "Rows", "BLEU", "chrF", "Wrong language"],
            [[scores.label, str(scores.rows), *cells(scores)] for scores in self.scores.values()],
            [[label, "", *cells(mean)] for label, mean in means.items() if mean],
        )
        return "\n".join([table, "", *self.footnotes()])


def mean_of(scores: Sequence[DirectionScores]) -> MeanScores | None:
    if not scores:
        return None
    return MeanScores(*map(fmean, zip(*[(s.bleu, s.chrf, s.wrong_language) for s in scores], strict=True)))


def score_columns(
    translations: dict[Direction, Column],
    data: EvaluationSet,
    zero_shot: Collection[Direction] = (),
    given: Sequence[str] = (),
) -> Evaluation:
    """Score each direction's translations of `data`."""
    scores, counts = {}, {}
    for direction, hypotheses in translations.items():
        references = data.references(direction)
        counts[direction] = RowCounts(hypotheses, references, direction.target, data.tokenize)
        scores[direction] = DirectionScores(
            **asdict(counts[direction].total()),
            **direction._asdict(),
            wrong_language=data.identifier.wrong_rate(hypotheses, references, direction.target),
            zero_shot=direction in zero_shot,
        )
    return Evaluation(scores, translations, counts, data, given)
