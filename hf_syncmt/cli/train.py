"""`syncmt train`."""

import json
from pathlib import Path
from typing import Annotated

import torch
import typer

from hf_syncmt.cli.console import err
from hf_syncmt.cli.options import Threads
from hf_syncmt.train.recipe import Recipe
from hf_syncmt.train.run import run_recipe


def train(
    recipe: Annotated[Path, typer.Argument(help="A YAML recipe, such as those in training/recipes.")],
    data: Annotated[
        list[str], typer.Option(help="Raw files, a prepared corpus or a Hub dataset; may be repeated.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for checkpoints and the model.")],
    model: Annotated[
        str | None, typer.Option("--model", "--base", help="A model to start from, ours or a pretrained one.")
    ] = None,
    source: Annotated[str | None, typer.Option("--from", help="The source language.")] = None,
    targets: Annotated[str | None, typer.Option("--to", help="The target languages: de,fr.")] = None,
    columns: Annotated[
        str | None, typer.Option(help="The languages of tables and catalogs that name none.")
    ] = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="All the steps; both stages scale to it.")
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
    if threads:
        torch.set_num_threads(threads)
    options = {
        "base": model,
        "data.source": source,
        "data.targets": targets and targets.replace(",", " ").split(),
        "data.columns": columns and columns.split(","),
        "training.max_steps": max_steps,
        "training.save_steps": save_steps,
    }
    changes = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in options.items() if value]
    run_recipe(
        Recipe.load(recipe, [*changes, *(overrides or [])]), data, output, overwrite=overwrite, console=err
    )
