"""Running a recipe from corpus to finished model, in a way that a kill at any moment cannot spoil."""

import gc
import shutil
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from rich.console import Console
from torch import distributed
from transformers import PrinterCallback, TrainerCallback, TrainerState, set_seed

from hf_syncmt.atomic import locked
from hf_syncmt.loading import load_model
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.settings import SearchSettings
from hf_syncmt.model.tokenization import SyncMTTokenizer
from hf_syncmt.train import checkpoints, lora, result
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.data import TrainingData, load_training_data
from hf_syncmt.train.manifest import Manifest
from hf_syncmt.train.progress import ProgressReport
from hf_syncmt.train.recipe import Recipe
from hf_syncmt.train.schedule import FUSION_FOLDER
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
    args = _arguments(recipe, Path(output))
    console.quiet = not args.should_save
    refusal = f"Another run is training in {output}. Wait until it ends, or choose another --output."
    with locked(Path(output, ".lock"), refusal) if args.should_save else nullcontext():
        _run(recipe, args, data, overwrite, console)
    if distributed.is_available() and distributed.is_initialized():
        # The trainer must be gone first. If its DDP wrapper is the last to hold the group, it waits for
        # Gloo's threads without letting go of the GIL, which they may need in order to end.
        gc.collect()
        distributed.destroy_process_group()


def _run(
    recipe: Recipe,
    args: SyncMTTrainingArguments,
    data: Sequence[str | Path],
    overwrite: bool,
    console: Console,
) -> None:
    output = Path(args.output_dir)
    if recipe.base and Path(recipe.base).resolve().is_relative_to(output.resolve()):
        raise SyncMTError("The output folder holds the base, which training would replace; choose another.")
    base = load_model(recipe.base) if recipe.base else None
    with args.main_process_first(desc="preparing the corpus"):
        rows = load_training_data(data, recipe.data, base and base[0].config)
    console.print(str(rows.corpus.report))
    manifest = Manifest(recipe.settings, recipe.defaults, rows.corpus.fingerprint, args.world_size)
    manifest = manifest.continuing(output, overwrite)
    if manifest.finished:
        console.print(f"{output} already holds the finished model of this run; nothing was changed.")
        return
    # The arguments had to come first, as they set up the processes; only now are the run's defaults known.
    written, recipe = recipe, recipe.completed(manifest.defaults)
    for name in recipe.training.keys() - written.training.keys():
        setattr(args, name, recipe.training[name])

    set_seed(args.seed)
    model, tokenizer = _start(recipe, rows, base, None if overwrite else checkpoints.last_folder(output))
    del base
    trainer = SyncMTTrainer(
        model,
        args,
        processing_class=tokenizer,
        train_dataset=rows.train,
        eval_dataset=rows.valid,
        directions=rows.directions,
        row_weights=rows.row_weights,
    )
    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        checkpoints.clear_staging(output)
        if overwrite:
            shutil.rmtree(output / FUSION_FOLDER, ignore_errors=True)
            checkpoints.discard(output, checkpoints.saved_steps(output))
        manifest.save(output)
    trainer.accelerator.wait_for_everyone()
    model, notes = _train_stages(trainer, _Stopwatch(manifest, output), console)
    result.finish(trainer, model, recipe, rows, manifest, notes, console)


def _train_stages(
    trainer: SyncMTTrainer, stopwatch: "_Stopwatch", console: Console
) -> tuple[SyncMTForConditionalGeneration, list[str]]:
    """The final model, and what its card should say of how it was chosen."""
    _train(trainer, stopwatch, console)
    model, steps = result.best_model(trainer)
    origin = "the mean of those at steps" if steps[1:] else "those of step"
    notes = [f"The weights are {origin} {', '.join(map(str, steps))}."]
    if stage := trainer.fusion_trainer(model):
        _train(stage, stopwatch, console)
        model, (step,) = result.best_model(stage)
        notes.append(f"The fusion was then trained for {step:,} steps, with the rest frozen.")
    if trainer.batches.objective.validates_partners:
        model.config.reads_partners = trainer.partners_help(model.clone())
        if not model.config.reads_partners:
            notes.append("A language reads given translations, but not those that are still being written.")
    return model, notes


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
    if base is not None and recipe.lora:
        added = sorted(model.config.languages.keys() - base[0].config.languages.keys())
        model = lora.with_lora(model, lora.Lora(**recipe.lora), added)
    return model, tokenizer


def _train(trainer: SyncMTTrainer, stopwatch: "_Stopwatch", console: Console) -> None:
    batches = trainer.batches
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(ProgressReport(console, batches.objective))
    trainer.add_callback(stopwatch)
    learning = trainer.model.num_parameters(only_trainable=True)
    console.print(
        f"Training {learning:,} parameters for {batches.steps:,} steps "
        f"({batches.steps / batches.steps_per_epoch:.1f} epochs) on {result.hardware(trainer.args)}."
    )
    if batches.share_too_long:
        console.print(
            f"About {batches.share_too_long:.1%} of the pairs are over {batches.limit} tokens, and left out."
        )
    if last := checkpoints.last_folder(Path(trainer.args.output_dir)):
        trainer.state = TrainerState.load_from_json(last / "trainer_state.json")
        console.print(f"Resuming from step {trainer.state.global_step}.")
        if trainer.state.global_step >= batches.steps or trainer.is_out_of_patience():
            return
    trainer.train_stage(resume_from_checkpoint=last and str(last))


class _Stopwatch(TrainerCallback):
    """Adds up the training time over resumes, and has the last step validated and saved."""

    def __init__(self, manifest: Manifest, run: Path) -> None:
        self.manifest = manifest
        self.run = run

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.origin = time.monotonic() - self.manifest.seconds

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        if state.global_step == state.max_steps:
            control.should_evaluate, control.should_save = args.eval_strategy != "no", True

    def on_save(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.manifest.seconds = time.monotonic() - self.origin
        if args.should_save:
            self.manifest.save(self.run)
