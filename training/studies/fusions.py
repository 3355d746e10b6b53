"""Wang et al.'s Table III: bilingual and multilingual models, and each fusion. LibreOffice."""

from dataclasses import replace
from functools import partial
from typing import Any

from studies.systems import BASELINES, Study, System, papers_method
from studies.tables import beside

RECIPE = "study-libreoffice"


def bilingual(study: Study, *changes: str) -> System:
    """A model for each language, scored and costed as one system."""
    targets = study.recipe().data.targets or []
    shared = ["model.fusion=none", study.share_of_batch(1 / len(targets)), *changes]
    models = study.systems(
        [partial(study.system, code, [*shared, f"data.targets=[{code}]"]) for code in targets]
    )
    by_direction: dict[str, Any] = {
        name: {key: value for model in models for key, value in getattr(model.scores, name).items()}
        for name in ("scores", "translations", "counts")
    }
    scores = replace(models[0].scores, **by_direction)
    return System("Bilingual", scores, sum(m.parameters for m in models), sum(m.seconds for m in models))


def table(study: Study) -> str:
    systems = [
        bilingual(study),
        *(study.system(name, changes) for name, changes in BASELINES.items()),
        *(study.system(name.title(), papers_method(name)) for name in ("linear", "nonlinear", "attention")),
    ]
    return beside(study.better_baseline(), systems)
