"""Wang et al.'s Table V: only the rows that have every language, against all rows. LibreOffice."""

from dataclasses import replace

from studies.systems import Study, papers_method
from studies.tables import beside

RECIPE = "study-libreoffice"
DATA = {"Complete rows": ["data.complete_rows_only=true"], "All rows": []}


def table(study: Study) -> str:
    systems = [
        replace(system, name=f"{name}: {system.name.lower()}")
        for name, rows in DATA.items()
        for system in (
            study.better_baseline(rows),
            study.system("Attention", [*rows, *papers_method("attention")]),
        )
    ]
    return beside(study.better_baseline(), systems)
