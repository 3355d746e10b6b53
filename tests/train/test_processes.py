"""Training in real processes: killed with SIGKILL, and two at once on the loopback interface."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from hf_syncmt.train.checkpoints import saved_steps
from tests.train.toy import weights_in, write_toy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs SIGKILL and an interface named lo")

SGD = [
    "optim=sgd",
    "learning_rate=0.5",
    "warmup_steps=0",
    "max_grad_norm=0",
    "pretraining_share=0",
    "synchronous_weight=null",
    "fusion_stage=1",
    "bf16=false",
]
TWO_PLAIN_UPDATES_A_STAGE = [
    "--max-steps=2",
    "--set=model.dropout=0",
    *(f"--set=training.{setting}" for setting in SGD),
]


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@contextmanager
def started(arguments, processes, module="hf_syncmt"):
    """The variables are those that `torchrun` sets. Starting the ranks here lets a test kill them all."""
    world = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": free_port(),
        "WORLD_SIZE": processes,
        "GLOO_SOCKET_IFNAME": "lo",
    }
    ranks = []
    for rank in range(processes):
        variables = {"OMP_NUM_THREADS": 1} | (
            world | {"RANK": rank, "LOCAL_RANK": rank} if processes > 1 else {}
        )
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        command = [sys.executable, "-m", module, *map(str, arguments)]
        ranks.append(
            subprocess.Popen(
                command, env=environment, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE, text=True
            )
        )
    try:
        yield ranks
    finally:
        for rank in ranks:
            rank.kill()
            rank.communicate()


def launch(config, processes, arguments):
    """`accelerate launch` with one of the files that we ship, on CPUs."""
    shipped = Path(__file__).parents[2] / "training" / "accelerate" / config
    options = ["--config_file", shipped, "--num_processes", processes, "--main_process_port", free_port()]
    command = [sys.executable, "-m", "accelerate.commands.launch", *options, "-m", "hf_syncmt", *arguments]
    variables = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(
        [*map(str, command)],
        env=os.environ | variables,
        cwd=shipped.parents[2],
        capture_output=True,
        text=True,
        timeout=300,
    )


def run(arguments, processes, **options):
    with started(arguments, processes, **options) as ranks:
        logs = [rank.communicate(timeout=120)[1] for rank in ranks]
        assert [rank.returncode for rank in ranks] == [0] * processes, logs
    return logs[0]


@pytest.mark.parametrize("processes", [1, 2])
def test_a_run_killed_in_each_stage_ends_with_the_same_bits(tmp_path, processes):
    command = [*write_toy(tmp_path), "--max-steps", 24, "--save-steps", 1, "--output"]
    run([*command, tmp_path / "whole"], processes)
    broken = tmp_path / "broken"
    for step in (3, 15):
        with started([*command, broken], processes) as ranks:
            # Wait until the next checkpoint is half written.
            while not (max(saved_steps(broken), default=0) >= step and (broken / ".partial").exists()):
                assert ranks[0].poll() is None, ranks[0].stderr.read()
                time.sleep(0.002)
    last = saved_steps(broken)[-1]
    assert last < 24
    assert f"Resuming from step {last}." in run([*command, broken], processes)
    for folder in ("", "checkpoint-24"):
        assert weights_in(broken / folder) == weights_in(tmp_path / "whole" / folder)


@pytest.mark.parametrize("strategy", ["ddp", "fsdp"])
def test_two_processes_make_the_updates_of_one_and_validate_each_row_once(tmp_path, syncmt, strategy):
    command = [*write_toy(tmp_path), *TWO_PLAIN_UPDATES_A_STAGE, "--set=data.hold_out=7", "--output"]
    assert syncmt(*command, tmp_path / "one", "--set=training.gradient_accumulation_steps=2").code == 0
    if strategy == "ddp":
        launched = launch("ddp.yaml", 2, [*command, tmp_path / "two"])
        assert launched.returncode == 0, launched.stderr
    else:
        run([*command, tmp_path / "two"], processes=2, module="tests.train.sharded_on_cpu")
    one, two = (tmp_path / name / "checkpoint-2" for name in ("one", "two"))
    torch.testing.assert_close(load_file(two / "model.safetensors"), load_file(one / "model.safetensors"))
    final = [load_file(folder.parent / "model.safetensors") for folder in (one, two)]
    torch.testing.assert_close(*final)
    assert final[1]["decoder.layers.0.self_attn.partner_out.weight"].any()
    alone, together = (
        json.loads((f / "trainer_state.json").read_text())["log_history"][-1] for f in (one, two)
    )
    for metric in ("eval_loss", "eval_chrf_de", "eval_chrf_fr"):
        assert together[metric] == pytest.approx(alone[metric], rel=1e-4)


def test_fsdp_on_cpus_is_refused_rather_than_run_unsharded(tmp_path):
    launched = launch("fsdp.yaml", 1, [*write_toy(tmp_path), "--output", tmp_path / "run"])
    assert launched.returncode != 0
    assert "can shard a model only over GPUs" in launched.stderr


def test_the_process_group_does_not_outlive_its_destruction(tmp_path):
    """Freed later, by DDP, it can deadlock. That is a rare race, so the test is of what makes it possible."""
    command = [*write_toy(tmp_path), *TWO_PLAIN_UPDATES_A_STAGE, "--output", tmp_path / "run"]
    assert "Had workers: True. Left: 0." in run(command, processes=2, module="tests.train.reporting_threads")
