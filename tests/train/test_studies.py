"""The studies, for a few steps each on a toy corpus."""

from pathlib import Path

import pytest

from tests.train.toy import SIZE, WORDS, toy_rows

CODES = {"en": "en", "es": "es", "pt_BR": "fr", "de": "de"}


@pytest.mark.parametrize(
    ("name", "row"), [("paper-size", "| Attention fusion | "), ("listening", "| Default training | ")]
)
def test_a_study_prints_its_table(tmp_path, monkeypatch, capsys, name, row):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "training")
    import study

    rows = ["\t".join(row[code] for code in CODES.values()) for row in toy_rows(36, WORDS)]
    (tmp_path / "data").mkdir()
    for split, part in {"train": rows[6:], "valid": rows[:3], "test": rows[3:6]}.items():
        (tmp_path / "data" / f"{split}.tsv").write_text(
            "\n".join(["\t".join(CODES), *part]), encoding="utf-8"
        )
    changes = [f"model.{key}={value}" for key, value in SIZE.items()]
    changes += ["data.targets=[es, pt_BR]", "training.max_steps=2", "training.batch_tokens=100"]
    study.main(
        [name, f"--data={tmp_path / 'data'}", f"--output={tmp_path}", *(f"--set={each}" for each in changes)]
    )
    assert row in capsys.readouterr().out
