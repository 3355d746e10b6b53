"""`syncmt train`, in this process. test_processes.py has real kills and real distribution."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from hf_syncmt import SyncMTTrainingArguments, load_model, load_pipeline
from hf_syncmt.atomic import locked
from hf_syncmt.train import checkpoints, folder, start, validation
from hf_syncmt.train.manifest import Manifest
from hf_syncmt.train.recipe import Recipe
from tests.train.toy import weights_in, write_toy


class Killed(BaseException):
    pass


@pytest.fixture
def train(syncmt, tmp_path):
    command = write_toy(tmp_path)
    return lambda output, *more: syncmt(*command, "--output", tmp_path / output, *more)


def kill_at(monkeypatch, owner, name, call):
    real, calls = getattr(owner, name), []

    def dying(*arguments, **options):
        calls.append(1)
        if len(calls) == call:
            raise Killed
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, dying)


def test_a_run_goes_through_both_stages_and_ends_as_a_model_with_its_card(train, tmp_path):
    outcome = train("run", "--set", "training.report_to=tensorboard")
    assert outcome.code == 0, outcome.err
    for part in ("held out for validation", "step 4, validation: loss", "step 12/12 (multi-task)", " left"):
        assert part in outcome.err
    run = tmp_path / "run"
    assert sorted(load_pipeline(run)("one two")[0]["translation"]) == ["de", "fr"]
    assert "toy.tsv" in (run / "README.md").read_text()
    assert list(run.glob("runs/*/events.out.tfevents*"))
    assert str(tmp_path) not in (run / "run_record.json").read_text() + (run / "config.json").read_text()


@pytest.mark.parametrize("optimiser", ["training.muon=false", "training.muon=true"])
def test_a_run_resumes_to_the_same_weights_wherever_it_dies(train, tmp_path, monkeypatch, optimiser):
    options = ["--set", optimiser, "--set", "training.average_checkpoints=2"]
    train("whole", *options)
    deaths = [
        (checkpoints, "commit", 1, None),
        (checkpoints, "commit", 3, "Resuming from step 4"),  # In pretraining.
        (checkpoints, "discard", 5, "Resuming from step 8"),
        (folder, "write_card", 1, "Resuming from step 12"),
    ]
    expected = None
    for owner, name, call, message in deaths:
        with monkeypatch.context() as patch, pytest.raises(Killed):
            kill_at(patch, owner, name, call)
            train("broken", *options)
        steps = checkpoints.saved_steps(tmp_path / "broken")
        assert (f"Resuming from step {steps[-1]}" if steps else None) == message
        expected = message
    assert expected in train("broken", *options).err
    for part in ("", "checkpoint-12"):
        assert weights_in(tmp_path / "broken" / part) == weights_in(tmp_path / "whole" / part)


def test_a_run_resumes_in_its_fusion_stage_and_leaves_the_base_as_it_was(train, tmp_path, monkeypatch):
    options = ["--max-steps=4", "--set=training.pretraining_share=0", "--set=training.fusion_stage=1"]
    assert "step 4/4 (fusion)" in train("whole", *options).err
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_at(patch, checkpoints, "commit", 4)
        train("broken", *options)
    assert "Resuming from step 2" in train("broken", *options).err
    final, base = weights_in(tmp_path / "broken"), weights_in(tmp_path / "broken" / "checkpoint-4")
    assert final == weights_in(tmp_path / "whole")
    assert all((final[name] == base[name]) != ("partner" in name) for name in final)


def test_the_last_validation_and_the_final_table_agree(train, tmp_path):
    train("run", "--set=training.eval_sentences=5", "--set=training.eval_steps=12")
    state = json.loads((tmp_path / "run/checkpoint-12/trainer_state.json").read_text())
    during = next(entry for entry in state["log_history"] if "eval_chrf" in entry)
    for scores in json.loads((tmp_path / "run/run_record.json").read_text())["scores"]:
        assert scores["chrf"] == during[f"eval_chrf_{scores['target']}"]


def test_a_folder_takes_one_run_at_a_time(train, tmp_path):
    with locked(tmp_path / "run/.lock", "unused"):
        assert "Another run is training" in train("run", "--overwrite").err


def test_a_readme_that_the_user_changed_is_kept(train, tmp_path):
    train("run", "--max-steps", 1)
    train("run", "--max-steps", 2, "--overwrite")
    assert not (tmp_path / "run/model_card.md").exists()
    (tmp_path / "run/README.md").write_text("My own notes")
    assert "model_card.md" in train("run", "--max-steps", 1, "--overwrite").err
    assert (tmp_path / "run/README.md").read_text() == "My own notes"
    assert "toy.tsv" in (tmp_path / "run/model_card.md").read_text()


def test_without_a_recipe_the_model_is_sized_to_the_corpus_or_the_base(syncmt, tmp_path):
    data = [*write_toy(tmp_path)[2:], "--max-steps=1", "--set=data.hold_out=2", "--output"]
    assert syncmt("train", *data, tmp_path / "new").code == 0
    assert load_model(tmp_path / "new")[0].config.d_model == 128
    assert syncmt("train", *data, tmp_path / "tuned", "--model", tmp_path / "new").code == 0
    assert "learning_rate: 0.0001" in (tmp_path / "tuned/README.md").read_text()


def test_what_is_in_the_folder_is_never_lost_unasked(train, tmp_path):
    train("run", "--max-steps", 2)
    weights = weights_in(tmp_path / "run")
    again = train("run", "--max-steps", 2)
    assert (again.code, "nothing was changed" in again.err) == (0, True)
    changed = train("run", "--max-steps", 3)
    assert (changed.code, "another recipe (training.max_steps)" in changed.err) == (1, True)
    with (tmp_path / "toy.tsv").open("a") as corpus:
        corpus.write("seven\tsieben\tsept\tsiete\n")
    assert "another corpus" in train("run", "--max-steps", 2).err
    for base in ("run", "run/checkpoint-2", "run/adapter", "run/fusion-stage/checkpoint-1"):
        assert "holds the base" in train("run", "--model", tmp_path / base, "--overwrite").err
    assert "holds no training run" in train(".", "--overwrite").err
    assert weights_in(tmp_path / "run") == weights
    assert train("run", "--max-steps", 1, "--overwrite").code == 0
    assert checkpoints.saved_steps(tmp_path / "run") == [1]
    assert weights_in(tmp_path / "run") != weights


def test_the_best_synchronous_checkpoint_is_kept_and_patience_ends_the_run(train, tmp_path, monkeypatch):
    bleus = iter([99.0, 1.0, 5.0, 4.0, 3.0])  # The first is from pretraining, and does not count.
    monkeypatch.setattr(validation, "metrics_of", lambda _: {"bleu": next(bleus)})
    settings = ["eval_steps=2", "pretraining_share=0.1", "early_stopping_patience=2"]
    outcome = train("run", "--max-steps", 20, *(f"--set=training.{setting}" for setting in settings))
    assert "those of step 6" in outcome.err
    assert checkpoints.saved_steps(tmp_path / "run") == [6, 8, 10]
    assert weights_in(tmp_path / "run") == weights_in(tmp_path / "run" / "checkpoint-6")


def test_averaging_takes_the_mean_of_each_weight(train, tmp_path):
    train("run", "--max-steps", 4)
    folders = [tmp_path / "run" / f"checkpoint-{step}" for step in (2, 4)]
    first, second = (load_file(folder / "model.safetensors") for folder in folders)
    torch.testing.assert_close(
        checkpoints.mean_weights(folders), {n: (first[n] + second[n]) / 2 for n in first}
    )


def test_fine_tuning_adds_a_language_and_says_what_was_left_out(train, tmp_path):
    train("base", "--max-steps", 2)
    outcome = train("more", "--model", tmp_path / "base", "--to", "de,es", "--max-steps", 2)
    assert outcome.code == 0, outcome.err
    assert "before" in outcome.err
    assert "left out of training, and may be worse: fr" in outcome.err
    (base, old), (model, tokenizer) = load_model(tmp_path / "base"), load_model(tmp_path / "more")
    assert model.config.targets("en") == ["de", "es", "fr"]
    assert tokenizer("one <2es> dos")["input_ids"] == old("one <2es> dos")["input_ids"]
    torch.testing.assert_close(model.embedding.weight[:-1], base.embedding.weight, atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("directions", "trained"),
    [
        ("many-to-one", {"de": ["en"], "fr": ["en"]}),
        ("many-to-many", {"en": ["de", "fr"], "de": ["en"], "fr": ["en"]}),
        ("all-pairs", {"en": ["de", "fr"], "de": ["en", "fr"], "fr": ["de", "en"]}),
    ],
)
def test_other_directions_train_and_the_rest_are_marked_zero_shot(train, tmp_path, directions, trained):
    assert train("run", "--max-steps", 2, "--set", f"data.directions={directions}").code == 0
    translate = load_pipeline(tmp_path / "run")
    assert translate.model.config.directions == trained
    if directions != "many-to-one":
        warnings = translate("eins zwei", src_lang="de", tgt_lang="fr")[0]["warnings"].get("fr", [])
        assert any("zero-shot" in warning for warning in warnings) == (directions == "many-to-many")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--to=ja", "ja"),
        ("--set=model.fusion=loud", "choose from"),
        ("--set=training.lr_scheduler_type=wavy", "wavy"),
        ("--set=training.metric_for_best_model=blue", "blue"),
        ("--set=generation.partner=worst", "partner"),
        ("--model=./nowhere", "does not exist"),
    ],
)
def test_a_faulty_setting_is_one_line_and_leaves_nothing_behind(train, tmp_path, option, cause):
    outcome = train("run", option)
    assert outcome.code == 1
    assert outcome.err.splitlines()[-1].startswith("error:")
    assert cause in outcome.err.splitlines()[-1]
    assert not (tmp_path / "run" / "training_run.json").exists()


def test_a_run_finds_its_base_without_the_recipe_and_refuses_a_namesake(train, syncmt, tmp_path, monkeypatch):
    train("base", "--max-steps=1")
    namesake = shutil.copytree(tmp_path / "base", tmp_path / "other/base")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_at(patch, checkpoints, "commit", 2)
        train("run", "--max-steps=4", "--model", tmp_path / "base")
    command = ["train", "--data", tmp_path / "toy.tsv", "--output", tmp_path / "run"]
    assert "another recipe (base)" in syncmt(*command, "--model", namesake).err
    outcome = syncmt(*command)
    assert (outcome.code, "Resuming from step 2" in outcome.err) == (0, True), outcome.err


def test_a_base_whose_folders_0_1_0_left_out_is_still_the_same(tmp_path):
    stored = Manifest({"base": "model"}, {}, "corpus", 1, finished=True)
    stored.save(tmp_path)
    assert Manifest({"base": "/data/model"}, {}, "corpus", 1).continuing(tmp_path, overwrite=False) == stored


def test_a_fine_tuning_that_0_1_0_began_resumes_with_todays_recipe_and_its_own_objective(tmp_path):
    recipe = Recipe.load("fine-tune", ["base=acme/base"])
    stored = recipe.settings | {"training.synchronous_weight": "rising", "training.given_rate": 0.3}
    fields = {"format_version": 2, "recipe": stored, "defaults": {}, "corpus": "rows", "processes": 1}
    (tmp_path / "training_run.json").write_text(json.dumps(fields))
    (tmp_path / "checkpoint-2").mkdir()
    manifest = Manifest(recipe.settings, recipe.defaults, "rows", 1).continuing(tmp_path, overwrite=False)
    training = recipe.completed(manifest.defaults).training
    assert (training["synchronous_weight"], training["given_rate"]) == ("rising", 0.3)


def test_a_run_keeps_the_defaults_that_it_started_with(train, tmp_path, monkeypatch):
    train("whole")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_at(patch, checkpoints, "commit", 3)
        train("broken")
    monkeypatch.setitem(start.NEW_MODEL, "tag_position", "decoder")
    monkeypatch.setattr(SyncMTTrainingArguments, "synchronous_weight", 0.2)
    assert "Resuming from step 4" in train("broken").err
    assert weights_in(tmp_path / "broken") == weights_in(tmp_path / "whole")
    assert load_model(tmp_path / "broken")[0].config.tag_position == "source"
    assert "synchronous_weight: null\n" in (tmp_path / "broken" / "README.md").read_text()


@pytest.mark.parametrize("names_recipe", [True, False])
def test_a_run_that_0_1_0_left_half_done_resumes_as_it_began(syncmt, tmp_path, names_recipe):
    stored = Path(__file__).with_name("released")
    run = shutil.copytree(stored / "run", tmp_path / "run")
    command = ["train", *[stored / "toy.yaml"] * names_recipe, "--data", stored / "toy.tsv", "--output", run]
    assert "another recipe (model.tag_position)" in syncmt(*command, "--set=model.tag_position=decoder").err
    outcome = syncmt(*command)
    assert (outcome.code, "Resuming from step 3" in outcome.err) == (0, True), outcome.err
    record = json.loads((run / "run_record.json").read_text())
    assert record["steps"] == 4
    objective = {"pretraining_share": 0.5, "synchronous_weight": 1, "given_rate": 0.7}
    assert record["recipe"]["training"].items() >= objective.items()
    assert load_model(run)[0].config.reads_partners
    before, after = (load_file(part / "model.safetensors") for part in (stored / "run/checkpoint-3", run))
    torch.testing.assert_close(after, before, atol=0.01, rtol=0)
