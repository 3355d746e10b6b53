"""A model like Transformer-Tiny, on the lower-cased, tokenised text of its published score. multi30k-tok."""

from studies.systems import Study
from studies.tables import cost, markdown

RECIPE = "study-multi30k"


def table(study: Study) -> str:
    system = study.system("This package", [], tokenize="none")
    scores = system.scores.scores.values()
    row = [system.name, *(f"{each.bleu:.2f}" for each in scores), *cost(system)]
    return markdown(["", *(each.target for each in scores), "Parameters", "Minutes"], [row])
