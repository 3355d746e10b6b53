"""The default recipe against the better baseline, with and without partners to read. LibreOffice."""

from hf_syncmt import load_model
from hf_syncmt.evaluation.listening import measure_listening
from studies.lab import Lab
from studies.tables import beside

RECIPE = "study-libreoffice"


def table(lab: Lab) -> str:
    baseline = lab.better_baseline()
    systems = [
        baseline,
        lab.system("Together", []),
        lab.system("Each alone", [], group_size=1),
        lab.system("Together, Spanish given", [], given="es"),
        lab.system("Each alone, Spanish given", [], group_size=1, given="es"),
    ]
    losses = measure_listening(*load_model(lab.train([])), lab.rows("valid"))
    return f"{beside(baseline, systems)}\n\n{losses}"
