"""`syncmt analyze`: which language listens to which, and what was left untranslated."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hf_syncmt.cli import options
from hf_syncmt.cli.console import err, out
from hf_syncmt.cli.evaluate import Data, Targets, first_source
from hf_syncmt.formats.versioned import save_versioned


def analyze(
    data: Data,
    output: Annotated[Path, typer.Option(file_okay=False, help="The folder for the heat maps and the JSON.")],
    model: options.Model = None,
    scorer: Annotated[
        str | None, typer.Option(help="A translation model with which to look for untranslated words.")
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            min=0,
            show_default="3",
            help="A word counts as untranslated if deleting it raises the log-probability by this much.",
        ),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(help="The split to analyse.", show_default="valid, else test, else all the data"),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", help="The source language.", show_default="the model's usual source"),
    ] = None,
    targets: Targets = None,
    limit: Annotated[int, typer.Option(min=2, help="How many rows to analyse, from the first.")] = 500,
    beams: options.Beams = None,
    length_penalty: options.LengthPenalty = None,
    partner: options.Partner = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Show which language listens to which, whether that helps, and which words were left untranslated."""
    from hf_syncmt.corpus.loading import load_test_set
    from hf_syncmt.evaluation.listening import measure_listening
    from hf_syncmt.evaluation.omissions import MARGIN, find_omissions
    from hf_syncmt.evaluation.plots import plot_listening
    from hf_syncmt.evaluation.results import FORMAT_VERSION
    from hf_syncmt.evaluation.scoring import evaluate_pipeline
    from hf_syncmt.loading import load_model

    # Analysis guides choices, so it leaves the test split alone if there is a validation split.
    (rows,) = load_test_set(data, split, source=first_source(source), prefer="valid").splits.values()
    pipeline = options.open_pipeline(model, device, precision, threads)
    scoring = load_model(scorer) if scorer else None
    chosen: dict[str, Any] = {"src_lang": source, "tgt_lang": targets, "limit": limit}

    plain, tokenizer = load_model(model)  # The pipeline's copy only generates.
    listening = measure_listening(plain.to(pipeline.device), tokenizer, rows, **chosen)
    save_versioned(output / "listening.json", FORMAT_VERSION, listening.to_dict())
    written = ["listening.json", *(path.name for path in plot_listening(listening, output))]
    out.print(str(listening), soft_wrap=True)

    if scoring:
        search = options.search_options(beams, length_penalty, partner, batch_size)
        result = evaluate_pipeline(pipeline, rows, **chosen, **search)
        scoring[0].to(pipeline.device)
        omissions = find_omissions(*scoring, result, MARGIN if margin is None else margin)
        save_versioned(output / "omissions.json", FORMAT_VERSION, omissions.to_dict())
        written.append("omissions.json")
        out.print(f"\n{omissions}", soft_wrap=True)
    err.print(f"Wrote {', '.join(written)} to {output}.")
