"""The entry point: gathers the subcommands and turns bad input into one line and an exit code."""

import sys
from importlib import import_module

import typer
from transformers.utils.logging import set_tqdm_hook

from hf_syncmt.cli.console import err
from hf_syncmt.model.errors import SyncMTError

COMMANDS = ("translate", "prepare", "train", "evaluate", "analyze", "convert", "publish")


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Translate one source into many languages in a single search.")(lambda: None)
    # Translating should not wait for the training and plotting libraries to load.
    for name in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:
        app.command(name)(getattr(import_module(f"hf_syncmt.cli.{name}"), name))
    # Transformers' bars for loading and saving weights would bury our output. Downloads keep theirs.
    set_tqdm_hook(lambda bar, values, options: bar(*values, **options | {"disable": True}))
    try:
        app(arguments, prog_name="syncmt")
    except (SyncMTError, OSError) as error:
        err.print("error:", " ".join(str(error).split()))
        sys.exit(1)
