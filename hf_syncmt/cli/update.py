"""`syncmt update`: fill a project's locale files in place."""

from typing import Annotated

import typer

from hf_syncmt.cli import options
from hf_syncmt.cli.console import err, out
from hf_syncmt.cli.printing import print_counts, print_warning, progress_bar
from hf_syncmt.cli.translate import lazy_model
from hf_syncmt.documents.config import parse_languages, read_config
from hf_syncmt.documents.filling import Filling
from hf_syncmt.documents.projects import Project
from hf_syncmt.documents.requests import Setup
from hf_syncmt.documents.summary import Summary
from hf_syncmt.model.errors import SyncMTError

Patterns = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATTERN]...",
        help="Locale files, such as 'locales/{lang}/*.json'.",
        show_default="those in syncmt.toml",
    ),
]
Source = Annotated[
    str | None, typer.Option("--from", metavar="CODE", help="The source language.", show_default="en")
]
Targets = Annotated[
    list[str] | None,
    typer.Option(metavar="CODES", help="The target languages, as de,ja.", show_default="those that exist"),
]
SHOWN_WARNINGS = 20


def update(
    patterns: Patterns = None,
    source: Source = None,
    to: Targets = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be translated, and stop.")
    ] = False,
    model: options.Model = None,
    glossary: options.Glossary = None,
    memory: options.Memory = None,
    no_memory: options.NoMemory = False,
    protect: options.Protect = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    approve: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY", help="Record the translations of this key as reviewed. * matches any text."
        ),
    ] = None,
    retranslate: options.Retranslate = False,
    beams: options.Beams = None,
    length_penalty: options.LengthPenalty = None,
    partner: options.Partner = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    threads: options.Threads = None,
    batch_size: options.BatchSize = None,
) -> None:
    """Translate what a project's locale files lack, in place. Human translations stay."""
    config = read_config(
        files=patterns,
        source=source,
        to=parse_languages(to),
        model=model,
        glossary=glossary,
        memory=False if no_memory else memory,
        protect=protect,
        keep=keep,
        encoding=encoding,
        beams=beams,
    )
    project = Project(config, approve or ())
    groups = list(project.groups())
    if not any(group.targets for group in groups):
        raise SyncMTError("The project has no translations yet. Name the languages to add, as in --to de,fr.")
    search = options.search_options(config.beams, length_penalty, partner, batch_size)
    lazy = lazy_model(config.model, device, precision, threads, search)
    source = project.source_language
    setup = Setup(lazy, source, config.glossary, config.memory, config.protect, config.keep, config.encoding)
    filling = Filling(groups, setup, retranslate, Summary(is_project=True))
    if approve and not project.approved:
        raise SyncMTError(f"No translation has a key or a source that matches {' or '.join(approve)}.")
    approved = project.approved  # Reading the files again, as guides, counts them again.
    for language in filling.summary.skipped if config.to else ():
        lazy.target_code(language)
    if skipped := sorted(filling.summary.skipped):
        err.print(f"note: These stay as they are, as the model does not write them: {', '.join(skipped)}.")
    if dry_run:
        print_plan(filling)
        return
    with progress_bar("Translating") as show:
        summary = filling.run(show)
    print_changes(summary)
    print_counts(summary, approved)


def print_plan(filling: Filling) -> None:
    for output in filling.unsaved:
        if output.missing:
            out.print(f"{output.path}: {output.missing:,} to translate", soft_wrap=True)
    err.print(f"{sum(output.missing for output in filling.unsaved):,} to translate. Nothing was written.")


def print_changes(summary: Summary) -> None:
    # Those about a whole file come first: they say that a human translation was taken out of it.
    notices = sorted(summary.warnings, key=lambda notice: notice.place.endswith('"'))
    for notice in notices[:SHOWN_WARNINGS]:
        print_warning(notice)
    if hidden := len(notices[SHOWN_WARNINGS:]):
        err.print(f"note: There are {hidden:,} more warnings. `syncmt check --reviewed` lists them by key.")
    for path, count in summary.changed.items():
        out.print(f"{path}: {f'{count:,} translated' if count else 'updated'}", soft_wrap=True)
