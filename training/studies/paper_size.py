"""Wang et al.'s Table III at their IWSLT size, and the default training beside no fusion. Needs a GPU.

As in the paper, every fusion starts from one multilingual model. The baselines have the same two stages.
"""

from functools import partial

from hf_syncmt import SyncMTTrainingArguments
from studies.fusions import bilingual
from studies.systems import ALONE, BASELINES, TOGETHER, Study
from studies.tables import beside

RECIPE = "study-paper-size"
PRETRAINING_SHARE = 0.6
PAPERS_METHOD = ["model.fusion_own_logit=0", "training.synchronous_weight=1", "training.given_rate=0"]


def table(study: Study) -> str:
    total = study.recipe().training["max_steps"]

    def steps(share: float) -> str:
        return f"training.max_steps={max(1, round(share * total))}"

    def two_stages(base: list[str], *changes: str) -> list[list[str]]:
        return [[*base, steps(PRETRAINING_SHARE)], [*base, steps(1 - PRETRAINING_SHARE), *changes]]

    in_decoder, in_source = BASELINES.values()
    baseline, share = two_stages(in_source), SyncMTTrainingArguments.fusion_stage
    default = [
        *baseline,
        ["freeze_base=true", "model.fusion=gated", steps(share), "training.eval_sentences=500"],
    ]

    def paper(fusion: str) -> list[list[str]]:
        return two_stages(in_source, f"model.fusion={fusion}", *PAPERS_METHOD)

    system = study.system
    systems = study.systems(
        [
            partial(system, "Multilingual", *baseline),
            partial(system, "Multilingual, tag in decoder", *two_stages(in_decoder)),
            *(
                partial(system, f"{name.title()} fusion", *paper(name))
                for name in ("attention", "linear", "nonlinear")
            ),
            partial(system, "Default training", *default),
            # The fusion stage may take a fifth of the time more, so the baseline is offered as much.
            partial(system, "Multilingual, a fifth longer", *baseline, [*in_source, steps(0.2)]),
            partial(system, "Default, Spanish given", *default, given="es"),
            partial(system, "Default, made to read partners", *default, config=TOGETHER),
            partial(system, "Default, each language alone", *default, config=ALONE),
        ]
    )
    return beside(systems[0], [bilingual(study), *systems])
