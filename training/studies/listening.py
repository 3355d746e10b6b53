"""The default recipe against the better baseline, with and without partners to read. LibreOffice."""

from hf_syncmt import load_model
from hf_syncmt.evaluation.listening import measure_listening
from studies.systems import ALONE, TOGETHER, Study
from studies.tables import beside

RECIPE = "study-libreoffice"


def table(study: Study) -> str:
    baseline = study.better_baseline()
    systems = [
        baseline,
        study.system("Together", [], config=TOGETHER),
        study.system("Each alone", [], config=ALONE),
        study.system("Together, Spanish given", [], config=TOGETHER, given="es"),
        study.system("Each alone, Spanish given", [], config=ALONE, given="es"),
    ]
    model, tokenizer = load_model(study.train([]))
    model.config.update(TOGETHER)
    losses = measure_listening(model, tokenizer, study.rows("valid"))
    return f"{beside(baseline, systems)}\n\n{losses}"
