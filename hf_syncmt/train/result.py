"""The end of a run: choosing the final weights, scoring them, and writing the model with its card."""

from pathlib import Path

import torch
from rich.console import Console

from hf_syncmt.convert.merging import import_peft
from hf_syncmt.evaluation.comparison import compare
from hf_syncmt.evaluation.results import Evaluation
from hf_syncmt.evaluation.scoring import evaluate_like
from hf_syncmt.hub.card import CARD_NAME
from hf_syncmt.hub.record import Origin, RunRecord
from hf_syncmt.loading import load_pipeline
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.train import checkpoints, lora
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.data import TrainingData
from hf_syncmt.train.folder import write_model
from hf_syncmt.train.manifest import Manifest
from hf_syncmt.train.recipe import Recipe
from hf_syncmt.train.start import target_languages
from hf_syncmt.train.trainer import SyncMTTrainer
from hf_syncmt.translation.pipeline import SyncTranslationPipeline


def hardware(args: SyncMTTrainingArguments) -> str:
    precision = "bf16" if args.bf16 else "fp16" if args.fp16 else "fp32"
    if args.device.type == "cuda":
        return f"{args.world_size} x {torch.cuda.get_device_name(args.device)}, {precision}"
    if args.device.type == "cpu":
        return f"{args.world_size * torch.get_num_threads()} CPU threads, {precision}"
    return f"{args.world_size} x {args.device.type}, {precision}"


def best_model(trainer: SyncMTTrainer) -> tuple[SyncMTForConditionalGeneration, list[int]]:
    """The best checkpoint, or the mean of the last few if that scores higher, with the steps it comes from.

    It is made from the saved checkpoints alone, so that it is the same after a resume.
    """
    run = Path(trainer.args.output_dir)
    saved, best = checkpoints.saved_steps(run), trainer.state.best_global_step
    last = [step for step in saved if not trainer.batches.objective.is_pretraining(step)]
    last = last[-trainer.args.average_checkpoints :]

    def load(steps: list[int]) -> SyncMTForConditionalGeneration:
        folders = [checkpoints.checkpoint_folder(run, step) for step in steps]
        if lora.has_adapter(trainer.model):
            import_peft().set_peft_model_state_dict(trainer.model, checkpoints.mean_weights(folders))
            return trainer.model
        model = SyncMTForConditionalGeneration.from_pretrained(folders[-1])
        model.load_state_dict(checkpoints.mean_weights(folders))
        return model.to(trainer.args.device)

    def bleu(steps: list[int]) -> float:
        mean = trainer.validate(trainer.as_trained(load(steps).clone())).mean
        return mean.bleu if mean else 0.0

    single = [best if best in saved else saved[-1]]
    steps = max(single, last, key=bleu) if last[1:] else single
    return load(steps), steps


def finish(
    trainer: SyncMTTrainer,
    model: SyncMTForConditionalGeneration,
    recipe: Recipe,
    rows: TrainingData,
    manifest: Manifest,
    notes: list[str],
    console: Console,
) -> None:
    """Print the final scores, and write the model to the run's folder. `notes` go on its card."""
    adapted = model if lora.has_adapter(model) else None
    model = model.clone()  # With any adapter merged in.
    scores = trainer.validate(model)
    if not trainer.args.should_save:
        return
    run = Path(trainer.args.output_dir)
    console.print(*notes, "On the validation split:")
    limits = list(recipe.limits)
    if recipe.base:
        base = load_pipeline(recipe.base, device=str(trainer.args.device))
        limits += _compare_with_base(base, scores, rows, console)
    else:
        console.print(str(scores))
    sections = {"model": recipe.model, "training": recipe.training, "generation": recipe.generation}
    record = RunRecord.for_model(
        model,
        recipe.name or run.resolve().name,
        base=recipe.base,
        license=recipe.license,
        data=[Origin(rows.name, recipe.data.license, recipe.data.credit, rows=rows.rows)],
        recipe={"lora": recipe.lora} | sections if recipe.lora else sections,
        steps=trainer.state.global_step,
        seconds=manifest.seconds,
        hardware=hardware(trainer.args),
        scores=scores.records(rows.name, "validation"),
        limits=limits,
        notes=notes,
    )
    card = write_model(run, model, trainer.processing_class, record, adapted)
    manifest.finished = True
    manifest.save(run)
    console.print(f"Wrote the model to {run}.")
    if card.name != CARD_NAME:
        console.print(f"Your {CARD_NAME} was kept, and the model's card is {card}.")


def _compare_with_base(
    base: SyncTranslationPipeline, after: Evaluation, rows: TrainingData, console: Console
) -> list[str]:
    """Print the before-and-after table, and return what the card must add to its limits."""
    config = base.model.config
    if any(source in config.source_languages and code in config.languages for source, code in after.scores):
        console.print(str(compare(evaluate_like(base, after), after, names=("before", "after"))))
    else:
        console.print(str(after))
    left_out = sorted(set(config.languages) - set(target_languages(rows.directions)))
    if not left_out:
        return []
    limit = f"Targets of the base that were left out of training, and may be worse: {', '.join(left_out)}."
    console.print(limit)
    return [limit]
