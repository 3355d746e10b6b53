"""Wang et al.'s Table IX: attention fusion among languages of one word order, and of two. MASSIVE."""

from studies.lab import Lab, papers_method
from studies.tables import beside

RECIPE = "study-massive"
BOTH = "data.targets=[es, pt, ja, ko]"


def table(lab: Lab) -> str:
    groups = {
        "SVO and SOV": [BOTH],
        "SVO only": ["data.targets=[es, pt]", lab.share_of_batch(0.5)],
        "SOV only": ["data.targets=[ja, ko]", lab.share_of_batch(0.5)],
    }
    baseline = lab.better_baseline([BOTH])
    systems = [lab.system(name, [*group, *papers_method("attention")]) for name, group in groups.items()]
    return beside(baseline, [baseline, *systems])
