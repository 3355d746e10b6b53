from pathlib import Path

import pytest
import torch

from hf_syncmt import SyncMTConfig, SyncMTError, SyncMTForConditionalGeneration, SyncMTTrainingArguments
from hf_syncmt.train.recipe import Recipe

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


@pytest.mark.parametrize(
    ("changes", "tag", "pretraining"),
    [
        ([], "source", 0.5),
        (["model.fusion=gated", "training.pretraining_share=0"], "source", 0),
        (["model.tag_position=decoder"], "decoder", 0.5),
        (["model.fusion=attention"], None, None),
        (["base=a/b"], None, None),
    ],
)
def test_only_a_new_gated_model_gets_the_best_recipe_and_only_where_its_own_is_silent(
    changes, tag, pretraining
):
    written = Recipe.load(RECIPES / "study-libreoffice.yaml", changes)
    recipe = written.completed(written.defaults)
    assert (recipe.model.get("tag_position"), recipe.training.get("pretraining_share")) == (tag, pretraining)
    assert written == Recipe.load(RECIPES / "study-libreoffice.yaml", changes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_people_mean_by_them(tmp_path, encoding):
    text = "data:\r\n  targets: [no, de]\r\ntraining:\r\n  learning_rate: 2e-3\r\n"
    text += "  weight_decay: 0\r\nmodel:\r\n"
    (tmp_path / "r.yaml").write_bytes(text.encode(encoding))
    recipe = Recipe.load(tmp_path / "r.yaml", ["model.fusion=none", "training.muon=true", "base=a/b"])
    assert recipe.data.targets == ["no", "de"]
    assert recipe.training == {"learning_rate": 0.002, "weight_decay": 0, "muon": True}
    assert (recipe.model, recipe.base) == ({"fusion": "none"}, "a/b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("modle: {}", "modle is not a known key. Did you mean model?"),
        ("model: {d_modle: 8}", "model.d_modle is not a known key. Did you mean d_model?"),
        ("training: {output_dir: x}", "training.output_dir is not a known key"),
        ("generation: {do_sample: true}", "generation.do_sample is not a known key"),
        ("training: {max_steps: many}", "training.max_steps is 'many'"),
        ("data: {targets: de}", "data.targets is 'de'"),
        ("data: {directions: all}", "one of one-to-many"),
        ("model: {dropout: 0.1, dropout: 0.2}", "dropout stands twice"),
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
