"""The `checkpoint-STEP` folders of a run. A folder of that name is always whole."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from hf_syncmt.atomic import flush_to_disk

STAGING = ".partial"  # Where a checkpoint is built, and where it goes to be deleted.


def checkpoint_folder(run: Path, step: int) -> Path:
    return run / f"checkpoint-{step}"


def saved_steps(run: Path) -> list[int]:
    matches = (re.fullmatch(r"checkpoint-(\d+)", path.name) for path in run.glob("checkpoint-*"))
    return sorted(int(match[1]) for match in matches if match)


def last_folder(run: Path) -> Path | None:
    steps = saved_steps(run)
    return checkpoint_folder(run, steps[-1]) if steps else None


def commit(run: Path, step: int) -> None:
    staged = checkpoint_folder(run / STAGING, step)
    flush_to_disk(staged)
    discard(run, [step])
    staged.rename(checkpoint_folder(run, step))


def discard(run: Path, steps: Sequence[int]) -> None:
    """Deleting is not atomic, so a folder first loses its name."""
    for folder in (checkpoint_folder(run, step) for step in steps):
        if folder.exists():
            (run / STAGING).mkdir(exist_ok=True)
            shutil.rmtree(folder.rename(run / STAGING / "discarded"))


def clear_staging(run: Path) -> None:
    if (run / STAGING).exists():
        shutil.rmtree(run / STAGING)


def mean_weights(folders: Sequence[Path]) -> dict[str, Tensor]:
    totals: dict[str, Tensor] = {}
    for folder in folders:
        for shard in sorted(folder.glob("*model*.safetensors")):
            for name, weight in load_file(shard).items():
                totals[name] = totals.get(name, 0) + weight.float()
    return {name: total / len(folders) for name, total in totals.items()}
