"""The default recipe against the better baseline, unaided and with Spanish given. LibreOffice."""

from hf_syncmt import load_model
from hf_syncmt.evaluation.listening import measure_listening
from studies.lab import Lab
from studies.tables import beside

RECIPE = "study-libreoffice"


def table(lab: Lab) -> str:
    baseline = lab.better_baseline()
    systems = [baseline, lab.system("Gated", []), lab.system("Gated, Spanish given", [], given="es")]
    losses = measure_listening(*load_model(lab.train([])), lab.rows("valid"))
    return f"{beside(baseline, systems)}\n\n{losses}"
