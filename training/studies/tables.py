"""The studies' tables, in Markdown."""

from collections.abc import Sequence

from hf_syncmt.evaluation.comparison import compare
from studies.systems import System


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], f"|---{'|--:' * len(header[1:])}|", *lines[1:]])


def cost(system: System) -> list[str]:
    return [f"{system.parameters / 1e6:.2f}M", f"{system.seconds / 60:.1f}"]


def beside(baseline: System, systems: Sequence[System]) -> str:
    """Each language's BLEU, and the change of the mean over the languages that a system has."""
    directions = list(baseline.scores.scores)
    rows = []
    for system in systems:
        scores, change = system.scores.scores, ["", ""]
        if system.scores.translations != baseline.scores.translations:
            mean = compare(baseline.scores, system.scores).mean
            assert mean is not None
            change = [f"{mean.bleu:+.2f}", f"{mean.bleu_p:.3f}"]
        bleus = [f"{scores[direction].bleu:.1f}" if direction in scores else "" for direction in directions]
        rows.append([system.name, *bleus, *change, *cost(system)])
    targets = [direction.target for direction in directions]
    return markdown(["", *targets, "Mean change", "p", "Parameters", "Minutes"], rows)
