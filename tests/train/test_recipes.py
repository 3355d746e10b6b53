from pathlib import Path

import pytest
import torch

from hf_syncmt import SyncMTConfig, SyncMTError, SyncMTForConditionalGeneration, SyncMTTrainingArguments
from hf_syncmt.recipes import installed_recipes
from hf_syncmt.train.recipe import Recipe
from tests.train.toy import toy_trainer

RECIPES = Path(__file__).parents[2] / "training" / "recipes"


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_recipe_has_valid_settings(path):
    recipe = Recipe.load(path)
    SyncMTConfig(**recipe.model)
    assert SyncMTTrainingArguments("unused", **recipe.training).max_steps > 0


@pytest.mark.parametrize(
    ("name", "millions", "within"),
    [
        ("wang-iwslt14", 52.7, 0.05),
        ("aharoni-many-to-many", 93, 0.5),
        ("aharoni-many-to-many-large", 473.7, 0.1),
    ],
)
def test_the_papers_recipes_have_the_papers_sizes(name, millions, within):
    with torch.device("meta"):
        model = SyncMTForConditionalGeneration(SyncMTConfig(**Recipe.load(RECIPES / f"{name}.yaml").model))
    assert model.num_parameters() / 1e6 == pytest.approx(millions, abs=within)


def test_a_recipe_and_the_classes_have_the_same_defaults(tmp_path):
    trainer = toy_trainer(tmp_path)
    for key, value in Recipe().defaults.items():
        section, name = key.split(".")
        assert getattr(trainer.model.config if section == "model" else trainer.args, name) == value


def test_an_installed_recipe_is_found_by_name_and_by_its_path_in_a_checkout(syncmt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "copy.yaml").write_text(syncmt("recipes", "multi30k").out, encoding="utf-8")
    assert (
        Recipe.load("multi30k") == Recipe.load("training/recipes/multi30k.yaml") == Recipe.load("copy.yaml")
    )
    assert [line.split()[0] for line in syncmt("recipes").out.splitlines()] == list(installed_recipes())
    with pytest.raises(SyncMTError, match=r"no recipe mine/multi30k\.yaml"):
        Recipe.load("mine/multi30k.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_people_mean_by_them(tmp_path, encoding):
    text = "data:\r\n  targets: [no, de]\r\ntraining:\r\n  learning_rate: 2e-3\r\n"
    text += "  weight_decay: 0\r\nmodel:\r\n"
    (tmp_path / "r.yaml").write_bytes(text.encode(encoding))
    recipe = Recipe.load(tmp_path / "r.yaml", ["model.fusion=none", "training.muon=true", "base=a/b"])
    assert recipe.data.targets == ["no", "de"]
    assert recipe.training == {"learning_rate": 0.002, "weight_decay": 0, "muon": True}
    assert Recipe.load(tmp_path / "r.yaml", ["limits=[2024-01-31, '1e3', On]"]).limits == [
        "2024-01-31",
        "1e3",
        "On",
    ]
    assert (recipe.model, recipe.base) == ({"fusion": "none"}, "a/b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("modle: {}", "modle is not a known key. Did you mean model?"),
        ("model: {d_modle: 8}", "model.d_modle is not a known key. Did you mean d_model?"),
        ("training: {output_dir: x}", "training.output_dir is not a known key"),
        ("generation: {typical_p: 0.5}", "generation.typical_p is not a known key"),
        ("training: {max_steps: many}", "training.max_steps is 'many'"),
        ("data: {targets: de}", "data.targets is 'de'"),
        ("data: {directions: all}", "one of one-to-many"),
        ("model: {dropout: 0.1, dropout: 0.2}", "dropout appears twice"),
        ("model: [", "not valid YAML"),
        ("model: 3", "model must hold keys"),
        ("just words", "is not a recipe"),
    ],
)
def test_a_faulty_recipe_names_its_fault(tmp_path, text, cause):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(SyncMTError) as error:
        Recipe.load(tmp_path / "r.yaml")
    assert cause in str(error.value)
