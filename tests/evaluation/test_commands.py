import json

import pytest
from matplotlib.image import imread

from hf_syncmt.loading import load_pipeline
from tests.tiny import ROWS, tiny_model, tiny_tokenizer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    for name, model in {"model": tiny_model(), "other": tiny_model(seed=1, fusion="none")}.items():
        model.save_pretrained(folder / name)
        tiny_tokenizer().save_pretrained(folder / name)
    (folder / "data").mkdir()
    for split, rows in {"test": ROWS, "valid": ROWS[:3]}.items():
        lines = ["\t".join(ROWS[0]), *("\t".join(text or "" for text in row.values()) for row in rows)]
        (folder / "data" / f"{split}.tsv").write_text("\n".join(lines), encoding="utf-8")
    (folder / "perfect.de").write_text("\n".join(row["de"] for row in ROWS), encoding="utf-8")
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.fixture
def report(syncmt):
    def run(*arguments):
        outcome = syncmt("evaluate", "--data", "data", "--format", "json", "--beams", 1, *arguments)
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    return run


def test_it_scores_what_the_pipeline_writes_and_saves_it(report, folder):
    scores = report("--model", "model", "--save", "saved.jsonl")
    assert [(found["target"], found["rows"]) for found in scores["directions"]] == [
        ("de", 4),
        ("fr", 3),
        ("ja", 3),
    ]
    outputs = load_pipeline("model")([row["en"] for row in ROWS], num_beams=1)
    saved = [json.loads(line)["translation"] for line in (folder / "saved.jsonl").read_bytes().splitlines()]
    assert saved == [
        {"en": row["en"], **output["translation"]} for row, output in zip(ROWS, outputs, strict=True)
    ]
    assert report("--hypotheses", "saved.jsonl") == scores


def test_a_baseline_model_gets_the_same_rows_and_languages(report):
    chosen = ["--given", "fr", "--limit", 2]
    (german, japanese) = report("--model", "model", "--baseline", "other", *chosen)["comparison"][
        "directions"
    ]
    assert [german["baseline"], japanese["baseline"]] == report("--model", "other", *chosen)["directions"]
    assert german["system"]["rows"] == 2


def test_a_memory_is_compared_with_none_and_never_holds_a_scored_row(report, folder):
    (folder / "rest.jsonl").write_text("\n".join(map(json.dumps, ROWS[2:])))
    chosen = ["--model", "model", "--limit", 2]
    found = report(*chosen, "--memory", "data")
    assert [each["baseline"] for each in found["comparison"]["directions"]] == report(*chosen)["directions"]
    assert found == report(*chosen, "--memory", "rest.jsonl")
    assert found["mean"] != report(*chosen)["mean"]


def test_files_can_be_the_baseline(syncmt):
    outcome = syncmt(
        "evaluate", "--data", "data", "--model", "model", "--baseline", "perfect.de", "--limit", 3
    )
    assert outcome.out.splitlines()[2].split()[:4] == ["en", "->", "de", "100.00"]
    assert "Means cover the directions that both have." in outcome.out


def test_the_tokenizer_can_be_chosen(report):
    (german,) = report("--hypotheses", "perfect.de", "--tokenize", "none")["directions"]
    assert "tok:none" in german["bleu_signature"]
    assert german["chrf"] == 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--hypotheses perfect.de --model model", "takes no --model"),
        ("--hypotheses perfect.de --to fr", "no translation into fr"),
        ("--hypotheses perfect.de --split valid", "has 4 translations, but the data has 3 rows"),
        ("--model model --split train", "no split 'train'"),
        ("--model model --baseline ./missing", "./missing does not exist"),
        ("--model model --memory data", "only rows that are to be scored"),
        ("--model model --save out.txt", "ends in .jsonl"),
    ],
)
def test_bad_input_gets_one_line(syncmt, arguments, message):
    outcome = syncmt("evaluate", "--data", "data", *arguments.split())
    assert (outcome.code, outcome.out) == (1, "")
    assert message in outcome.err.splitlines()[-1]


def test_saving_never_replaces_the_data(syncmt, folder):
    (folder / "rows.jsonl").write_text(content := "\n".join(map(json.dumps, ROWS)))
    assert syncmt("evaluate", "--data", "rows.jsonl", "--model", "model", "--save", "rows.jsonl").code == 1
    assert (folder / "rows.jsonl").read_text() == content


def test_analyze_writes_pictures_and_numbers_for_the_validation_split(syncmt, tmp_path):
    outcome = syncmt(
        "analyze", "--data", "data", "--model", "model", "--scorer", "other", "--output", tmp_path
    )
    assert outcome.code == 0, outcome.err
    listening = json.loads((tmp_path / "listening.json").read_bytes())
    assert (listening["rows"], listening["languages"]) == (3, ["de", "fr", "ja"])
    assert f"{listening['mean_losses']['partners']:.4f}" in outcome.out
    omissions = json.loads((tmp_path / "omissions.json").read_bytes())
    assert [found["rows"] for found in omissions["directions"]] == [3, 3, 2]
    assert all(imread(tmp_path / f"{name}.png").std() > 0 for name in ("layers", "last_layer", "positions"))
