"""Two evaluations of the same rows side by side: a system and its baseline, or after and before."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from hf_syncmt.evaluation.results import DirectionScores, Evaluation, MeanScores, mean_of
from hf_syncmt.evaluation.rows import Direction
from hf_syncmt.evaluation.significance import RESAMPLES, p_values
from hf_syncmt.evaluation.tables import format_table
from hf_syncmt.model.errors import SyncMTError

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class ScoreDifference:
    baseline: DirectionScores | MeanScores
    system: DirectionScores | MeanScores
    bleu_p: float
    chrf_p: float

    @property
    def bleu(self) -> float:
        return self.system.bleu - self.baseline.bleu

    @property
    def chrf(self) -> float:
        return self.system.chrf - self.baseline.chrf

    def to_dict(self) -> dict[str, Any]:
        return {"bleu_gain": self.bleu, "chrf_gain": self.chrf, **asdict(self)}


@dataclass(frozen=True)
class Comparison:
    """Prints as a table. The means cover only the directions that both systems have."""

    baseline: Evaluation
    system: Evaluation
    differences: dict[Direction, ScoreDifference]
    mean: ScoreDifference | None
    zero_shot_mean: ScoreDifference | None
    names: tuple[str, str]

    def to_dict(self) -> dict[str, Any]:
        """The system's results, with the differences under "comparison"."""
        comparison = {
            "resamples": RESAMPLES,
            "directions": [{**key._asdict(), **found.to_dict()} for key, found in self.differences.items()],
            "mean": self.mean and self.mean.to_dict(),
            "zero_shot_mean": self.zero_shot_mean and self.zero_shot_mean.to_dict(),
        }
        return {**self.system.to_dict(), "comparison": comparison}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def __str__(self) -> str:
        rows = []
        for direction, scores in (self.baseline.scores | self.system.scores).items():
            both = self.baseline.scores.get(direction), self.system.scores.get(direction)
            rows.append([scores.label, *_cells(*both, self.differences.get(direction))])
        means = {"mean": self.mean, "zero-shot mean": self.zero_shot_mean}
        table = format_table(
            ["Direction", "BLEU", "Change", "p ", "chrF", "Change", "p ", "Wrong language"],
            rows,
            [[label, *_cells(mean.baseline, mean.system, mean)] for label, mean in means.items() if mean],
        )
        notes = [
            f"Each pair is {self.names[0]} -> {self.names[1]}. "
            f"* marks p < {SIGNIFICANT} by paired bootstrap with {RESAMPLES} resamples."
        ]
        if len(self.differences) < len(rows):
            notes.append("Means cover the directions that both have.")
        return "\n".join([table, "", *notes, *self.system.footnotes()])


def compare(
    baseline: Evaluation, system: Evaluation, names: tuple[str, str] = ("baseline", "system")
) -> Comparison:
    """Compare two evaluations of the same rows, which the table calls by `names`.

    Returns:
        Each direction's differences in BLEU and chrF, and their p-values by paired bootstrap.
    """
    shared = [key for key in system.scores if key in baseline.scores]
    same_rows = all(system.data.references(key) == baseline.data.references(key) for key in shared)
    if not same_rows or baseline.data.tokenize != system.data.tokenize:
        raise SyncMTError(
            "Two results can be compared only if they have the same rows and the same tokeniser."
        )
    counts = {key: (baseline.counts[key], system.counts[key]) for key in shared}

    def mean(zero_shot: bool) -> ScoreDifference | None:
        keys = [key for key in shared if system[key].zero_shot == zero_shot]
        before, after = mean_of([baseline[key] for key in keys]), mean_of([system[key] for key in keys])
        if not (before and after):
            return None
        return ScoreDifference(before, after, *p_values([counts[key] for key in keys]))

    differences = {
        key: ScoreDifference(baseline[key], system[key], *p_values([counts[key]])) for key in shared
    }
    return Comparison(baseline, system, differences, mean(False), mean(True), names)


def _cells(
    baseline: DirectionScores | MeanScores | None,
    system: DirectionScores | MeanScores | None,
    change: ScoreDifference | None,
) -> list[str]:
    def pair(name: str, spec: str) -> str:
        sides = [format(getattr(side, name), spec) if side else "-" for side in (baseline, system)]
        return " -> ".join(side.rjust(5) for side in sides)

    def tested(gain: float, p: float) -> list[str]:
        return [f"{gain:+.2f}", f"{p:.3f}{'*' if p < SIGNIFICANT else ' '}"]

    bleu = tested(change.bleu, change.bleu_p) if change else ["-", "- "]
    chrf = tested(change.chrf, change.chrf_p) if change else ["-", "- "]
    return [pair("bleu", ".2f"), *bleu, pair("chrf", ".2f"), *chrf, pair("wrong_language", ".1f") + "%"]
