"""Wang et al.'s Table III: bilingual and multilingual models, and each fusion. LibreOffice."""

from dataclasses import replace

from studies.lab import BASELINES, Lab, System, papers_method
from studies.tables import beside

RECIPE = "study-libreoffice"


def bilingual(lab: Lab) -> System:
    """A model for each language, scored and costed as one system."""
    targets = lab.recipe().data.targets or []
    shared = ["model.fusion=none", lab.share_of_batch(1 / len(targets))]
    models = [lab.system(code, [*shared, f"data.targets=[{code}]"]) for code in targets]
    scores = replace(
        models[0].scores,
        scores={key: value for model in models for key, value in model.scores.scores.items()},
        translations={key: value for model in models for key, value in model.scores.translations.items()},
    )
    return System("Bilingual", scores, sum(m.parameters for m in models), sum(m.seconds for m in models))


def table(lab: Lab) -> str:
    systems = [
        bilingual(lab),
        *(lab.system(name, changes) for name, changes in BASELINES.items()),
        *(lab.system(name.title(), papers_method(name)) for name in ("linear", "nonlinear", "attention")),
    ]
    return beside(lab.better_baseline(), systems)
