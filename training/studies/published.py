"""The Multi30k recipe on the lower-cased, tokenised text that published scores use. multi30k-tok."""

from studies.lab import Lab
from studies.tables import cost, markdown

RECIPE = "multi30k"


def table(lab: Lab) -> str:
    system = lab.system("multi30k.yaml", [], tokenize="none")
    scores = system.scores.scores.values()
    row = [system.name, *(f"{each.bleu:.2f}" for each in scores), *cost(system)]
    return markdown(["", *(each.target for each in scores), "Parameters", "Minutes"], [row])
