import pytest
import torch

from hf_syncmt import load_model, load_pipeline
from tests.convert.families import t5_gated
from tests.train.toy import write_toy

RECIPE = """
data: {targets: [de, fr], hold_out: 8}
model: {fusion: gated}
training: {max_steps: 30, batch_tokens: 400, learning_rate: 1e-2, save_steps: 15, eval_steps: 15}
generation: {num_beams: 2, max_new_tokens: 8}
"""


@pytest.mark.parametrize("precision", ["bf16=false", "bf16=true", "fp16=true"])
def test_lora_learns_and_its_adapter_is_the_merged_model(precision, device, syncmt, tmp_path):
    if device == "cpu" and precision != "bf16=false":
        pytest.skip("half precision needs a GPU")
    (tmp_path / "base").mkdir()
    t5_gated(tmp_path / "base")
    command, run = write_toy(tmp_path), tmp_path / "run"
    (tmp_path / "toy.yaml").write_text(RECIPE)
    outcome = syncmt(
        *command, "--model", tmp_path / "base", "--lora", f"--set=training.{precision}", "-o", run
    )
    assert outcome.code == 0, outcome.err
    (before, _), (after, tokenizer) = load_model(tmp_path / "base"), load_model(run)
    torch.testing.assert_close(
        load_model(run / "adapter")[0].state_dict(), after.state_dict(), atol=1e-3, rtol=0
    )
    batch = tokenizer("two five one", text_target="zwei fünf eins", return_tensors="pt")
    batch["labels"] = batch["labels"][None]
    assert after(**batch, tgt_lang="de").loss < before(**batch, tgt_lang="de").loss
    assert load_pipeline(run, device=device)("two five", tgt_lang="de")[0]["translation_text"]
