"""The entry point: gathers the subcommands and turns bad input into one line and an exit code."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from hf_syncmt import __version__
from hf_syncmt.cli.console import err
from hf_syncmt.import_hooks import when_imported
from hf_syncmt.model.errors import SyncMTError

# Each is a function in the module of the same name, and imports heavy libraries only when it runs.
COMMANDS = {
    "Translating": ("translate", "init", "update", "check", "serve"),
    "Making models": ("prepare", "recipes", "train", "evaluate", "analyze", "convert", "publish"),
}


def main(arguments: list[str] | None = None) -> None:
    """Run `syncmt` with `arguments`, by default those of the process, and exit."""
    arguments = sys.argv[1:] if arguments is None else arguments
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(syncmt)
    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in panels.keys() & arguments[:1] or panels:
        app.command(name, rich_help_panel=panels[name])(getattr(import_module(f"hf_syncmt.cli.{name}"), name))
    # The locale's encoding, which Windows gives a pipe, cannot hold the texts of most languages.
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    when_imported("transformers", hide_loading_bars)
    try:
        app(arguments, prog_name="syncmt")
    except (SyncMTError, OSError) as error:
        err.print("error:", " ".join(str(error).split()))
        sys.exit(1)


def print_version(wanted: bool) -> None:
    if wanted:
        print(f"syncmt {__version__}")
        raise typer.Exit


def syncmt(
    version: Annotated[
        bool,
        typer.Option("--version", callback=print_version, is_eager=True, help="Print the version and exit."),
    ] = False,
) -> None:
    """Translate one source into many languages in a single search."""


def hide_loading_bars() -> None:
    """Transformers' bars for loading and saving weights would bury our output. Downloads keep theirs."""
    from transformers.utils.logging import set_tqdm_hook

    set_tqdm_hook(lambda bar, values, options: bar(*values, **options | {"disable": True}))
