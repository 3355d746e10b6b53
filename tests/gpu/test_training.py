"""Training on a GPU: in each precision, through `accelerate launch`, and after a kill."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from hf_syncmt import load_pipeline
from hf_syncmt.train.checkpoints import saved_steps
from tests.train.toy import write_toy

ROOT = Path(__file__).parents[2]
LEARNING = ["max_steps=300", "batch_tokens=400", "learning_rate=1e-2", "save_steps=0.25", "eval_steps=0.5"]


def command(folder, *settings):
    """A run with the default training, on the GPU, that is long enough to learn the toy languages."""
    changes = ["use_cpu=false", "pretraining_share=0", *LEARNING, *settings]
    options = ["--set=model.dropout=0", *(f"--set=training.{change}" for change in changes)]
    return [*write_toy(folder, 600), *options, "--output"]


def assert_learnt(run, device):
    record = json.loads((run / "run_record.json").read_text())
    assert ("CPU" in record["hardware"]) == (device == "cpu")
    assert min(scores["chrf"] for scores in record["scores"]) > 60
    assert "zwei" in load_pipeline(run)("two five one")[0]["translation"]["de"]


@pytest.mark.parametrize(
    "settings", [["bf16=false"], ["bf16=true", "muon=true"], ["fp16=true", "muon=true"]], ids=str
)
def test_training_learns_in_every_precision(syncmt, tmp_path, device, settings):
    if device == "cpu" and "fp16=true" in settings:
        pytest.skip("fp16 training needs a GPU")
    outcome = syncmt(*command(tmp_path, *settings), tmp_path / "run")
    assert outcome.code == 0, outcome.err
    assert_learnt(tmp_path / "run", device)


@pytest.mark.parametrize("name", ["ddp", "fsdp"])
def test_accelerate_launches_a_run(tmp_path, device, name):
    if device == "cpu":
        pytest.skip("both configurations are for GPUs")
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        f"--config_file=training/accelerate/{name}.yaml",
    ]
    launch += [f"--num_processes={torch.cuda.device_count()}", f"--main_process_port={29500 + len(name)}"]
    done = subprocess.run(
        [*launch, "-m", "hf_syncmt", *command(tmp_path), tmp_path / "run"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    assert_learnt(tmp_path / "run", device)


def test_a_killed_run_resumes_to_the_same_model(syncmt, tmp_path, device):
    arguments = command(
        tmp_path, "bf16=false", "dataloader_num_workers=2", "max_steps=60", "learning_rate=1e-3"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "hf_syncmt", *arguments, tmp_path / "broken"], cwd=ROOT
    ) as run:
        while not saved_steps(tmp_path / "broken"):
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()
    assert syncmt(*arguments, tmp_path / "whole").code == 0
    assert "Resuming from step" in syncmt(*arguments, tmp_path / "broken").err
    # A GPU adds up in no fixed order, so the bits differ.
    whole, resumed = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "broken"))
    torch.testing.assert_close(resumed, whole, atol=0.01, rtol=0)
