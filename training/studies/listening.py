"""The default training against the better baseline, with and without a translation given. LibreOffice.

The default's base is, bit for bit, the model without fusion that has its tag in the source. So that baseline
is the default's own model with each language alone, and is not trained a second time.
"""

from functools import partial

from studies.systems import ALONE, BASELINES, TOGETHER, Study
from studies.tables import beside

RECIPE = "study-libreoffice"


def table(study: Study) -> str:
    in_decoder, in_source = BASELINES
    baselines = [
        partial(study.system, in_decoder, BASELINES[in_decoder]),
        partial(study.system, in_source, [], config=ALONE),
    ]
    better = max(baselines, key=lambda system: system(split="valid").bleu)
    # The fusion stage may take a fifth of the time more, so the base is offered as much.
    longer = [
        f"training.max_steps={max(1, study.recipe().training['max_steps'] // 5)}",
        "training.fusion_stage=0",
    ]
    systems = [
        *(system() for system in baselines),
        study.system("Default training", []),
        study.system("Default, Spanish given", [], given="es"),
        study.system("Default, made to read partners", [], config=TOGETHER),
        study.system("No fusion, a fifth longer", [], longer, config=ALONE),
    ]
    return beside(better(), systems)
