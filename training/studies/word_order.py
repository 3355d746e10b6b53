"""Wang et al.'s Table IX: attention fusion among languages of one word order, and of two. MASSIVE."""

from studies.systems import Study, papers_method
from studies.tables import beside

RECIPE = "study-massive"


def table(study: Study) -> str:
    groups = {
        "SVO and SOV": ["data.targets=[es, pt, ja, ko]"],
        "SVO only": ["data.targets=[es, pt]", study.share_of_batch(0.5)],
        "SOV only": ["data.targets=[ja, ko]", study.share_of_batch(0.5)],
    }
    tables = []
    for name, group in groups.items():
        # Fewer languages leave more of a model for each, so every group has a baseline of its own.
        baseline = study.better_baseline(group)
        fused = study.system(f"{name}: attention", [*group, *papers_method("attention")])
        tables.append(beside(baseline, [baseline, fused]))
    return "\n\n".join(tables)
