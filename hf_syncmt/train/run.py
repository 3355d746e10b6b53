"""Running a recipe from corpus to finished model, in a way that a kill at any moment cannot spoil."""

import gc
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import Console
from torch import distributed
from transformers import PrinterCallback, TrainerCallback, TrainerState, set_seed

from hf_syncmt.hub.record import without_paths
from hf_syncmt.loading import load_model
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.settings import SearchSettings
from hf_syncmt.model.tokenization import SyncMTTokenizer
from hf_syncmt.train import checkpoints, result
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.data import TrainingData, load_training_data
from hf_syncmt.train.manifest import Manifest
from hf_syncmt.train.progress import ProgressReport
from hf_syncmt.train.recipe import Recipe
from hf_syncmt.train.start import Start, adapt_model, new_model, usual_source_limit
from hf_syncmt.train.trainer import SyncMTTrainer

# What a recipe gets unless it says otherwise. Intervals below 1 are shares of the run.
DEFAULTS = {
    "eval_strategy": "steps",
    "eval_steps": 0.2,
    "save_steps": 0.05,
    "logging_steps": 0.01,
    "save_total_limit": 2,
    "metric_for_best_model": "bleu",
    "report_to": "none",
    "disable_tqdm": True,
}


def run_recipe(
    recipe: Recipe,
    data: Sequence[str | Path],
    output: str | Path,
    *,
    overwrite: bool = False,
    console: Console | None = None,
) -> None:
    """Train, or resume, and leave a loadable model in `output`. Every process of a run calls this."""
    console = console or Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    _run(recipe, data, Path(output), overwrite, console)
    if distributed.is_available() and distributed.is_initialized():
        # The trainer must be gone first. If its DDP wrapper is the last to hold the group, it waits for
        # Gloo's threads without letting go of the GIL, which they may need in order to end.
        gc.collect()
        distributed.destroy_process_group()


def _run(recipe: Recipe, data: Sequence[str | Path], output: Path, overwrite: bool, console: Console) -> None:
    args = _arguments(recipe, output)
    console.quiet = not args.should_save
    if recipe.base and Path(recipe.base).resolve() in (
        output.resolve(),
        *output.resolve().glob("checkpoint-*"),
    ):
        raise SyncMTError("The output folder holds the base, which training would replace; choose another.")
    base = load_model(recipe.base) if recipe.base else None
    with args.main_process_first(desc="preparing the corpus"):
        rows = load_training_data(data, recipe.data, base and base[0].config)
    console.print(str(rows.corpus.report))
    manifest = Manifest(_flatten(recipe), recipe.defaults, rows.corpus.fingerprint, args.world_size)
    if not overwrite:
        manifest = manifest.continuing(output)
    if manifest.finished:
        console.print(f"{output} already holds the finished model of this run; nothing was changed.")
        return
    # The arguments had to come first, as they set up the processes; only now are the run's defaults known.
    written, recipe = recipe, recipe.completed(manifest.defaults)
    for name in recipe.training.keys() - written.training.keys():
        setattr(args, name, recipe.training[name])

    steps = [] if overwrite else checkpoints.saved_steps(output)
    last = checkpoints.checkpoint_folder(output, steps[-1]) if steps else None
    set_seed(args.seed)
    model, tokenizer = _start(recipe, rows, base, last)
    del base
    trainer = SyncMTTrainer(
        model,
        args,
        processing_class=tokenizer,
        train_dataset=rows.train,
        eval_dataset=rows.valid,
        directions=rows.directions,
    )
    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        checkpoints.clear_staging(output)
        checkpoints.discard(output, checkpoints.saved_steps(output) if overwrite else [])
        manifest.save(output)
    _train(trainer, last, manifest, console)
    result.finish(trainer, recipe, rows, data, manifest, console)


def _arguments(recipe: Recipe, output: Path) -> SyncMTTrainingArguments:
    settings: dict[str, Any] = DEFAULTS | recipe.training
    if settings.get("prediction_loss_only") and "metric_for_best_model" not in recipe.training:
        settings["metric_for_best_model"] = "loss"
    if (metric := settings["metric_for_best_model"]) not in ("bleu", "chrf", "loss"):
        raise SyncMTError(f"training.metric_for_best_model is {metric!r}; choose from bleu, chrf, loss.")
    try:
        return SyncMTTrainingArguments(str(output), **settings)
    except ValueError as error:
        raise SyncMTError(f"In the recipe's training section: {error}") from error


def _flatten(recipe: Recipe) -> dict[str, Any]:
    """The settings that differ from a blank recipe's, under keys such as `training.max_steps`."""

    def flat(values: dict[str, Any]) -> dict[str, Any]:
        sections = {name: value if isinstance(value, dict) else {"": value} for name, value in values.items()}
        return {
            f"{name}.{key}".rstrip("."): value
            for name, part in sections.items()
            for key, value in part.items()
        }

    blank = flat(asdict(Recipe())).items()
    return without_paths(
        {key: value for key, value in flat(asdict(recipe)).items() if (key, value) not in blank}
    )


def _start(recipe: Recipe, rows: TrainingData, base: Start | None, checkpoint: Path | None) -> Start:
    if base is not None:
        # The size of a vocabulary to learn means nothing here, and the base's own recipe should still serve.
        settings = {name: value for name, value in recipe.model.items() if name != "vocab_size"}
        model, tokenizer = adapt_model(*base, rows.directions, recipe.freeze_base, **settings)
    else:
        saved = SyncMTTokenizer.from_pretrained(checkpoint) if checkpoint else None
        model, tokenizer = new_model(rows.train, rows.directions, saved, **recipe.model)
        if "max_sentence_length" not in recipe.model:
            model.config.max_sentence_length = usual_source_limit(rows.train, rows.directions, tokenizer)
    for name, value in recipe.generation.items():
        setattr(model.generation_config, name, value)
    # A fault in these settings must show now, not at the first validation or save.
    SearchSettings.gather({"eos_token_id": 0, "pad_token_id": 0}, model.generation_config)
    try:
        model.generation_config.validate(strict=True)
    except ValueError as error:
        raise SyncMTError(f"In the recipe's generation section: {error}") from error
    return model, tokenizer


def _train(trainer: SyncMTTrainer, last: Path | None, manifest: Manifest, console: Console) -> None:
    batches = trainer.batches
    assert batches is not None
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(ProgressReport(console, batches.objective))
    trainer.add_callback(_Stopwatch(manifest))
    console.print(
        f"Training {trainer.model.num_parameters():,} parameters for {batches.steps:,} steps "
        f"({batches.steps / batches.steps_per_epoch:.1f} epochs) on {result.hardware(trainer.args)}."
    )
    if batches.share_too_long:
        console.print(
            f"About {batches.share_too_long:.1%} of the pairs are over {batches.limit} tokens, and left out."
        )
    if last is not None:
        trainer.state = TrainerState.load_from_json(last / "trainer_state.json")
        console.print(f"Resuming from step {trainer.state.global_step}.")
        if trainer.state.global_step >= batches.steps or trainer.is_out_of_patience():
            return
    trainer.train(resume_from_checkpoint=last and str(last))


class _Stopwatch(TrainerCallback):
    """Adds up the training time over resumes, and has the last step validated and saved."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.origin = time.monotonic() - manifest.seconds

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        if state.global_step == state.max_steps:
            control.should_evaluate = control.should_save = True

    def on_save(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.manifest.seconds = time.monotonic() - self.origin
        if args.should_save:
            self.manifest.save(Path(args.output_dir))
