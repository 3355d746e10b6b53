"""What a run's folder was started with, so that only the same run resumes there."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hf_syncmt.formats.versioned import open_versioned, save_versioned
from hf_syncmt.hub.record import without_paths
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.train import checkpoints

NAME = "training_run.json"
FORMAT_VERSION = 3
# Format 2 stored only the defaults that differed from these.
FORMAT_2_DEFAULTS = {
    "training.pretraining_share": 0.0,
    "training.synchronous_weight": 0.7,
    "training.given_rate": 0.5,
}


@dataclass
class Manifest:
    recipe: dict[str, Any]  # Only what the recipe sets, so that a release with more options still resumes.
    defaults: dict[str, Any]  # The run keeps them to its end, whatever a later release prefers.
    corpus: str
    processes: int
    finished: bool = False
    seconds: float = 0.0  # Of training, up to the last checkpoint.

    @classmethod
    def load(cls, run: Path) -> "Manifest | None":
        if not (run / NAME).exists():
            return None
        with open_versioned(run / NAME, FORMAT_VERSION) as (version, fields):
            if version == 2:
                model = {} if "base" in fields["recipe"] else {"model.tag_position": "decoder"}
                # The fine-tune recipe used to set some of these. Its runs keep them, though it is now silent.
                own = {key: value for key, value in fields["recipe"].items() if key in FORMAT_2_DEFAULTS}
                fields["defaults"] = model | FORMAT_2_DEFAULTS | fields["defaults"] | own
            return cls(**fields)

    def save(self, run: Path) -> None:
        save_versioned(run / NAME, FORMAT_VERSION, asdict(self))

    def continuing(self, run: Path, overwrite: bool) -> "Manifest":
        """This run's saved manifest, or itself if it starts afresh. Any other content is refused."""
        if not (run / NAME).exists() and any(not path.name.startswith(".") for path in run.glob("*")):
            raise SyncMTError(f"{run} is not empty, and holds no training run. Choose another --output.")
        if overwrite or (saved := Manifest.load(run)) is None:
            return self
        # Spelling out a default changes nothing.
        before, now = saved.defaults | saved.recipe, saved.defaults | self.recipe
        short = without_paths(now)  # Format 2 cut each absolute path to its last part.
        changed = sorted(key for key in before | now if before.get(key) not in (now.get(key), short.get(key)))
        differences = [f"another recipe ({', '.join(changed)})"] if changed else []
        differences += ["another corpus"] if saved.corpus != self.corpus else []
        differences += [f"{saved.processes} processes"] if saved.processes != self.processes else []
        if not differences:
            return saved
        if not saved.finished and not checkpoints.saved_steps(run):
            return self  # It failed before it saved anything, so correcting the recipe loses nothing.
        state = "a finished model" if saved.finished else "a run"
        advice = "Choose another --output, or pass --overwrite to start again."
        if changed and not saved.finished:
            advice += " To resume it with its own settings, name no recipe and change none of them."
        raise SyncMTError(f"{run} holds {state} that was started with {' and '.join(differences)}. {advice}")
