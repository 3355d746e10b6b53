"""The end of a run: choosing the final weights, scoring them, and writing the model with its card."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from rich.console import Console

from hf_syncmt.atomic import flush_to_disk
from hf_syncmt.evaluation.comparison import compare
from hf_syncmt.evaluation.results import Evaluation
from hf_syncmt.evaluation.scoring import evaluate_like, evaluate_pipeline
from hf_syncmt.hub.card import write_card
from hf_syncmt.hub.record import Origin, RunRecord
from hf_syncmt.loading import load_pipeline
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.train import checkpoints
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.data import TrainingData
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


def finish(
    trainer: SyncMTTrainer,
    recipe: Recipe,
    rows: TrainingData,
    paths: Sequence[str | Path],
    manifest: Manifest,
    console: Console,
) -> None:
    """Works from the saved checkpoints alone, so that it gives the same model after a resume."""
    if not trainer.args.should_save:
        return
    run = Path(trainer.args.output_dir)
    scored = [(*_score(trainer, rows, steps), steps) for steps in _candidates(trainer)]
    model, scores, steps = max(scored, key=lambda each: each[1].mean.bleu if each[1].mean else 0.0)
    origin = "the mean of those at steps" if steps[1:] else "those of step"
    choice = f"The weights are {origin} {', '.join(map(str, steps))}."
    console.print(choice, "On the validation split:")
    limits = list(recipe.limits)
    if recipe.base:
        limits += _compare_with_base(
            load_pipeline(recipe.base, device=str(trainer.args.device)), scores, rows, console
        )
    else:
        console.print(str(scores))

    name = recipe.data.name or ", ".join(Path(path).name for path in paths)
    record = RunRecord.for_model(
        model,
        recipe.name or run.resolve().name,
        base=recipe.base,
        license=recipe.license,
        data=[Origin(name, recipe.data.license, recipe.data.credit, rows=rows.rows)],
        recipe={
            key: value for key, value in asdict(recipe).items() if key in ("model", "training", "generation")
        },
        steps=trainer.state.global_step,
        seconds=manifest.seconds,
        hardware=hardware(trainer.args),
        scores=scores.records(name, "validation"),
        limits=limits,
        notes=[choice],
    )
    staged = run / checkpoints.STAGING
    model.save_pretrained(staged)
    trainer.processing_class.save_pretrained(staged)
    write_card(staged, record)
    flush_to_disk(staged)
    # The folder is a model once it has a config, so that goes first and comes last.
    (run / "config.json").unlink(missing_ok=True)
    for file in sorted(staged.iterdir(), key=lambda file: file.name == "config.json"):
        file.replace(run / file.name)
    checkpoints.clear_staging(run)
    manifest.finished = True
    manifest.save(run)
    console.print(f"Wrote the model to {run}.")


def _compare_with_base(
    base: SyncTranslationPipeline, after: Evaluation, rows: TrainingData, console: Console
) -> list[str]:
    """Print the before-and-after table, and return what the card must add to its limits."""
    config = base.model.config
    if any(
        source in config.source_languages and target in config.languages for source, target in after.scores
    ):
        console.print(str(compare(evaluate_like(base, after), after, names=("before", "after"))))
    else:
        console.print(str(after))
    left_out = sorted(set(config.languages) - set(target_languages(rows.directions)))
    if not left_out:
        return []
    limit = f"Targets of the base that were left out of training, and may be worse: {', '.join(left_out)}."
    console.print(limit)
    return [limit]


def _candidates(trainer: SyncMTTrainer) -> list[list[int]]:
    """The best checkpoint, and the last few to average: as lists of steps."""
    assert trainer.batches is not None
    saved = checkpoints.saved_steps(Path(trainer.args.output_dir))
    best = trainer.state.best_global_step
    last = [step for step in saved if not trainer.batches.objective.is_pretraining(step)]
    last = last[-trainer.args.average_checkpoints :]
    return [[best if best in saved else saved[-1]], *([last] if len(last) > 1 else [])]


def _score(
    trainer: SyncMTTrainer, rows: TrainingData, steps: list[int]
) -> tuple[SyncMTForConditionalGeneration, Evaluation]:
    folders = [checkpoints.checkpoint_folder(Path(trainer.args.output_dir), step) for step in steps]
    model = SyncMTForConditionalGeneration.from_pretrained(folders[-1])
    model.load_state_dict(checkpoints.mean_weights(folders))
    pipeline = SyncTranslationPipeline(model, trainer.processing_class, device=trainer.args.device)
    sources = [rows.source] if rows.source in rows.directions else list(rows.directions)
    targets = target_languages({source: rows.directions[source] for source in sources})
    # Many directions share the budget, as in validation during training.
    limit = max(20, trainer.args.eval_sentences // len(rows.directions))
    return model, evaluate_pipeline(pipeline, rows.valid, src_lang=sources, tgt_lang=targets, limit=limit)
