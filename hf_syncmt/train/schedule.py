"""The training arguments that follow from the length of a run, and those of its fusion stage."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from transformers.trainer_utils import IntervalStrategy, SchedulerType

from hf_syncmt.train.arguments import SyncMTTrainingArguments

FUSION_FOLDER = "fusion-stage"  # In the output folder, for that stage's checkpoints.
DECAY_SHARE = 0.3  # Of the steps of a warmup_stable_decay schedule, unless it is given num_decay_steps.


@contextmanager
def scheduled(args: SyncMTTrainingArguments, steps: int) -> Iterator[None]:
    """Fit `args` to a run of `steps` updates, for as long as it lasts."""
    asked = args.max_steps, args.lr_scheduler_kwargs
    args.max_steps = steps
    for interval in ("logging_steps", "eval_steps", "save_steps"):
        # Transformers saves a share as steps, and on resuming warns that the two differ.
        if 0 < (share := getattr(args, interval) or 0) < 1:
            setattr(args, interval, math.ceil(share * steps))
    if args.lr_scheduler_type == SchedulerType.WARMUP_STABLE_DECAY:
        decay = {"num_decay_steps": round(DECAY_SHARE * steps), "decay_type": "linear"}
        args.lr_scheduler_kwargs = decay | (args.lr_scheduler_kwargs or {})
    yield
    args.max_steps, args.lr_scheduler_kwargs = asked  # The next trial may have other epochs or batches.


def fusion_stage_arguments(main: SyncMTTrainingArguments, steps: int) -> SyncMTTrainingArguments:
    """The arguments of the stage that follows a run of `steps` updates with the `main` ones."""
    args = copy.copy(main)
    args.output_dir = str(Path(main.output_dir, FUSION_FOLDER))
    args.max_steps = math.ceil(main.fusion_stage * steps)
    args.lr_scheduler_type, args.lr_scheduler_kwargs, args.warmup_steps = SchedulerType.LINEAR, {}, 0.05
    # Without given translations, a validation would score the frozen base again.
    args.eval_strategy = IntervalStrategy.NO
    args.eval_on_start = args.load_best_model_at_end = args.push_to_hub = False
    args.average_checkpoints = 1
    return args
