"""`syncmt evaluate`: scores per language, with significance against a baseline."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_syncmt.cli import options
from hf_syncmt.cli.console import out
from hf_syncmt.model.errors import SyncMTError

Data = Annotated[
    list[str],
    typer.Option(help="The test data: files, a folder, a prepared corpus or a Hub dataset. Repeatable."),
]
Targets = Annotated[
    str | None,
    typer.Option(
        "--to",
        help="The target languages, such as de,fr, or all.",
        show_default="the trained targets that the data has",
    ),
]


class ReportFormat(StrEnum):
    table = "table"
    json = "json"


def evaluate(
    data: Data,
    model: options.Model = None,
    hypotheses: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="Score these files or folders of translations instead of a model."),
    ] = None,
    baseline: Annotated[
        list[str] | None, typer.Option(help="A model, or files of translations, to compare with.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(help="The split to score.", show_default="test, else valid, else all the data"),
    ] = None,
    sources: Annotated[
        str | None,
        typer.Option(
            "--from",
            help="The source languages, such as en or en,de, or all.",
            show_default="the model's usual source",
        ),
    ] = None,
    targets: Targets = None,
    given: Annotated[
        str | None, typer.Option(help="Languages whose references guide the others, and are not scored.")
    ] = None,
    memory: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="Measure the gain from this translation memory, less the scored rows. Repeatable.",
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Score only this many rows, from the first.")
    ] = None,
    tokenize: Annotated[
        str | None,
        typer.Option(help="BLEU's tokeniser: 13a, intl, zh, char or none.", show_default="by script"),
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Write the translations to this .jsonl file.")] = None,
    output_format: Annotated[
        ReportFormat, typer.Option("--format", help="How to print the scores.")
    ] = ReportFormat.table,
    beams: options.Beams = None,
    length_penalty: options.LengthPenalty = None,
    partner: options.Partner = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Score a model, or any system's translations: BLEU, chrF and output in the wrong language."""
    from hf_syncmt.corpus.loading import load_test_set
    from hf_syncmt.evaluation.comparison import compare
    from hf_syncmt.evaluation.hypotheses import evaluate_files, evaluate_files_like, save_translations
    from hf_syncmt.evaluation.scoring import evaluate_like, evaluate_pipeline

    baseline = baseline or []
    if hypotheses and (model or given or memory):
        raise SyncMTError(
            "--hypotheses scores finished translations, so it takes no --model, --given or --memory."
        )
    if save:
        _check_save(save, [*data, *(hypotheses or []), *baseline, *(memory or [])])
    baseline_model = _baseline_model(baseline)
    corpus = load_test_set(data, split, source=first_source(sources))
    (rows,) = corpus.splits.values()
    search = options.search_options(beams, length_penalty, partner, batch_size)
    # Both models are opened first, so that a mistyped baseline does not cost a whole translation.
    baseline_pipeline = baseline_model and options.open_pipeline(baseline_model, device, precision, threads)

    chosen: dict[str, Any] = {"tgt_lang": targets, "limit": limit, "tokenize": tokenize}
    if hypotheses:
        result = evaluate_files(hypotheses, rows, src_lang=sources or corpus.source, **chosen)
    else:
        pipeline = options.open_pipeline(model, device, precision, threads)
        result = evaluate_pipeline(
            pipeline, rows, src_lang=sources, given=given, memory=memory, **chosen, **search
        )
    if save:
        save_translations(result, save)

    report: Any = result
    if baseline_pipeline:
        report = compare(evaluate_like(baseline_pipeline, result, **search), result)
    elif baseline:
        report = compare(evaluate_files_like(baseline, result, rows), result)
    elif memory:
        report = compare(evaluate_like(pipeline, result, **search), result, ("no memory", "memory"))
    out.print(report.to_json() if output_format == ReportFormat.json else str(report), soft_wrap=True)


def first_source(sources: str | None) -> str | None:
    """The language on which catalogs and bilingual files are joined."""
    return sources.split(",")[0].strip() if sources and sources != "all" else None


def _baseline_model(names: list[str]) -> str | None:
    """The baseline's name if it is a model: a folder with a config, or a Hub id. None if it is files."""
    models = [name for name in names if not Path(name).exists() or Path(name, "config.json").exists()]
    if models and len(names) > 1:
        raise SyncMTError(f"{models[0]} is not a file of translations, and a baseline can be only one model.")
    return models[0] if models else None


def _check_save(save: Path, inputs: list[str | Path]) -> None:
    if save.suffix != ".jsonl" or save.is_dir():
        raise SyncMTError(f"--save writes JSON Lines. Name a file that ends in .jsonl, not {save}.")
    if save.exists() and any(save.resolve().is_relative_to(Path(path).resolve()) for path in inputs):
        raise SyncMTError(f"--save would overwrite {save}, which is among the inputs.")
