"""`syncmt train`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hf_syncmt.cli.console import err
from hf_syncmt.cli.options import Threads, use_threads


def train(
    data: Annotated[
        list[str], typer.Option(help="Raw files, a prepared corpus or a Hub dataset; may be repeated.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for checkpoints and the model.")],
    recipe: Annotated[
        str | None,
        typer.Argument(
            help="A recipe's file, or a name from `syncmt recipes`.",
            show_default="one sized to the corpus or the base",
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", "--base", help="A model to start from, ours or a pretrained one.")
    ] = None,
    lora: Annotated[
        bool, typer.Option("--lora", help="Train small LoRA adapters in place of the base's weights.")
    ] = False,
    source: Annotated[str | None, typer.Option("--from", help="The source language.")] = None,
    targets: Annotated[str | None, typer.Option("--to", help="The target languages: de,fr.")] = None,
    columns: Annotated[
        str | None, typer.Option(help="The languages of tables and catalogs that name none.")
    ] = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="The number of updates. A fusion stage adds a share of it.")
    ] = None,
    save_steps: Annotated[int | None, typer.Option(min=1, help="Steps between checkpoints.")] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", help="Change a recipe key: model.fusion=none. May be repeated."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Start again, replacing the run there.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Train a model from a recipe. Run the same command again to resume."""
    from hf_syncmt.train.recipe import Recipe
    from hf_syncmt.train.run import run_recipe
    from hf_syncmt.train.sizing import default_recipe

    use_threads(threads)
    options = {
        "base": model,
        "lora": lora,
        "data.source": source,
        "data.targets": targets and targets.replace(",", " ").split(),
        "data.columns": columns and columns.split(","),
        "training.max_steps": max_steps,
        "training.save_steps": save_steps,
    }
    changes = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in options.items() if value]
    changes += overrides or []
    chosen = Recipe.load(recipe, changes) if recipe else default_recipe(data, output, changes, overwrite)
    run_recipe(chosen, data, output, overwrite=overwrite, console=err)
