"""What a run's folder was started with, so that only the same run resumes there."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hf_syncmt.atomic import atomic_path
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.train import checkpoints

NAME = "training_run.json"
FORMAT_VERSION = 2
# Format 1 did not store its defaults. They were these, for any model without a base.
FORMAT_1_DEFAULTS = {
    "model.tag_position": "decoder",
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
        try:
            fields = json.loads((run / NAME).read_bytes())
            if (version := fields.pop("format_version")) == 1:
                fields["defaults"] = {} if "base" in fields["recipe"] else FORMAT_1_DEFAULTS
            if version <= FORMAT_VERSION:
                return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SyncMTError(f"{run / NAME} is damaged: {error}") from error
        raise SyncMTError(f"{run / NAME} has format version {version}; upgrade hf-syncmt to resume it.")

    def save(self, run: Path) -> None:
        with atomic_path(run / NAME) as draft:
            fields = {"format_version": FORMAT_VERSION, **asdict(self)}
            draft.write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")

    def continuing(self, run: Path) -> "Manifest":
        """This run's saved manifest, or itself if the folder is free. Anything else there is refused."""
        advice = "Choose another --output, or pass --overwrite to start again."
        saved = Manifest.load(run)
        if saved is None:
            if run.exists() and any(not path.name.startswith(".") for path in run.iterdir()):
                raise SyncMTError(f"{run} is not empty, and holds no training run. {advice}")
            return self
        # Spelling out a default changes nothing.
        before, now = saved.defaults | saved.recipe, saved.defaults | self.recipe
        changed = sorted(key for key in before | now if before.get(key) != now.get(key))
        differences = [f"another recipe ({', '.join(changed)})"] if changed else []
        differences += ["another corpus"] if saved.corpus != self.corpus else []
        differences += [f"{saved.processes} processes"] if saved.processes != self.processes else []
        if not differences:
            return saved
        if not saved.finished and not checkpoints.saved_steps(run):
            return self  # It failed before it saved anything, so correcting the recipe loses nothing.
        state = "a finished model" if saved.finished else "a run"
        raise SyncMTError(f"{run} holds {state} that was started with {' and '.join(differences)}. {advice}")
