"""LoRA from a recipe, and a PEFT model in the trainer."""

import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file

from hf_syncmt import SyncMTTrainer, SyncMTTrainingArguments, adapt_model, load_model, new_model
from hf_syncmt.hub.publishing import model_files
from hf_syncmt.train.manifest import Manifest
from tests.train.toy import SIZE, toy_rows, weights_in, write_toy

RECIPE = """
lora: {r: 4}
data: {hold_out: 8}
model: {fusion: gated}
training:
  {max_steps: 6, fusion_stage: 0.6, batch_tokens: 100, learning_rate: 1e-2, save_steps: 2, eval_steps: 3,
   average_checkpoints: 2}
generation: {num_beams: 1, max_new_tokens: 4}
"""


@pytest.fixture
def base(tmp_path):
    """A model for German and French, without fusion. The toy corpus also has Spanish."""
    for part in new_model(toy_rows(), {"en": ["de", "fr"]}, **SIZE, fusion="none", tag_position="decoder"):
        part.save_pretrained(tmp_path / "base")
    return tmp_path / "base"


@pytest.fixture
def command(tmp_path, base):
    arguments = write_toy(tmp_path)
    (tmp_path / "toy.yaml").write_text(RECIPE)
    return [*arguments, "--model", base, "--output"]


def test_a_recipe_trains_an_adapter_and_writes_it_beside_the_merged_model(syncmt, command, base, tmp_path):
    run = tmp_path / "run"
    outcome = syncmt(*command, run)
    assert outcome.code == 0, outcome.err
    before, (model, tokenizer) = load_model(base)[0].state_dict(), load_model(run)
    after = model.state_dict()
    changed = {name for name in before if not after[name][: len(before[name])].equal(before[name])}
    assert changed == {name for name in before if before[name].dim() == 2} - {"embedding.weight"}
    name = "encoder.layers.0.ffn.fc1.weight"
    assert torch.linalg.matrix_rank(after[name] - before[name], rtol=1e-3) == 4
    assert after["decoder.layers.0.self_attn.partner_out.weight"].any()
    new_tag = after["embedding.weight"][model.config.tag("es")[-1]]
    assert not torch.allclose(new_tag, before["embedding.weight"].mean(dim=0), atol=1e-3)

    merged, merged_tokenizer = load_model(run / "adapter")
    torch.testing.assert_close(merged.state_dict(), after)
    assert (merged.config.reads_partners, len(merged_tokenizer)) == (
        model.config.reads_partners,
        len(tokenizer),
    )
    assert merged.generation_config.max_new_tokens == 4
    assert load_model(run / "checkpoint-6")[0].config.codes == ["de", "es", "fr"]
    assert not list(run.glob("checkpoint-*/model*.safetensors"))
    assert "model.safetensors" in model_files(run)
    assert "lora:\n  r: 4" in (run / "README.md").read_text()

    assert syncmt(*command, run, "--overwrite", "--set=lora=false", "--max-steps=1").code == 0
    assert not (run / "adapter").exists()


def test_a_run_resumes_in_either_stage_to_the_same_weights(syncmt, command, tmp_path):
    command = [*command[:-1], "--set=training.use_cpu=true", "--set=training.save_total_limit=9", "--output"]
    assert syncmt(*command, tmp_path / "whole").code == 0
    for lost in (["checkpoint-6", "fusion-stage"], ["fusion-stage/checkpoint-4"]):
        run = shutil.copytree(tmp_path / "whole", tmp_path / f"lost-{len(lost)}")
        for name in lost:
            shutil.rmtree(run / name)
        manifest = Manifest.load(run)
        manifest.finished = False
        manifest.save(run)
        assert "Resuming from step" in syncmt(*command, run).err
        assert weights_in(run) == weights_in(tmp_path / "whole")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("lora.rank=4", "lora.rank is not a known key"),
        ("lora.r=0", "lora section"),
        ("lora.target_modules=[v_proj]", "v_proj"),
        ("freeze_base=true", "cannot go with lora"),
        ("base=null", "needs a model to start from"),
    ],
)
def test_a_bad_setting_is_named(option, cause, syncmt, command, tmp_path):
    outcome = syncmt(*command, tmp_path / "run", f"--set={option}")
    assert outcome.code == 1
    assert cause in outcome.err


@pytest.mark.parametrize("fusion", ["gated", "attention"])
def test_the_trainer_takes_a_peft_model(fusion, base, tmp_path):
    model, tokenizer = adapt_model(*load_model(base), {"en": ["de", "fr"]}, fusion=fusion)
    model.generation_config.update(num_beams=1, max_new_tokens=4)
    whole = (
        ["partner_q", "partner_gate", "partner_out"]
        if fusion == "gated"
        else ["fusion_q", "fusion_k", "fusion_v"]
    )
    config = LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=["out_proj", "fc2"], modules_to_save=whole)
    model = get_peft_model(model, config)
    settings = {"max_steps": 8, "batch_tokens": 100, "learning_rate": 1e-2, "fusion_stage": 0.5}
    args = SyncMTTrainingArguments(tmp_path / "run", save_strategy="no", disable_tqdm=True, **settings)
    rows = toy_rows(40)
    trainer = SyncMTTrainer(
        model, args, processing_class=tokenizer, train_dataset=rows, eval_dataset=rows[:5]
    )
    learning, loss = model.get_nb_trainable_parameters(), trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < loss
    assert model.get_nb_trainable_parameters() == learning
    trainer.save_model()
    assert all(
        weight.any()
        for weight in load_file(tmp_path / "run/adapter_model.safetensors").values()
        if weight.dim() == 2
    )
    torch.testing.assert_close(load_model(tmp_path / "run")[0].state_dict(), model.cpu().clone().state_dict())
