"""`syncmt prepare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from hf_syncmt.cli import options
from hf_syncmt.cli.console import out
from hf_syncmt.corpus import MAX_LENGTH

if TYPE_CHECKING:
    from hf_syncmt.corpus.store import CorpusManifest


def prepare(
    data: Annotated[
        list[str], typer.Argument(help="Files, folders, archives or Hub datasets (OWNER/NAME:CONFIG).")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    source: Annotated[
        str | None,
        typer.Option(
            "--from", "--source", help="The language to join on.", show_default="English, or the first"
        ),
    ] = None,
    languages: Annotated[
        str | None, typer.Option(help="The languages to keep: en,de,pt_BR.", show_default="all")
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            help="The languages of tables and catalogs that name none: en,de or source=en,target=de."
        ),
    ] = None,
    max_length: Annotated[
        int | None,
        typer.Option(min=1, help="The longest training text, in characters.", show_default=str(MAX_LENGTH)),
    ] = None,
    hold_out: Annotated[
        int, typer.Option(min=0, help="Rows to validate on, if there is no validation split.")
    ] = 0,
    encoding: options.Encoding = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a corpus in the output folder.")
    ] = False,
) -> None:
    """Join, clean and deduplicate parallel text into one corpus, with a column for each language."""
    from hf_syncmt.corpus.preparing import prepare_corpus

    manifest = prepare_corpus(
        data,
        output,
        source=source,
        languages=languages.replace(",", " ").split() if languages else None,
        columns=columns.split(",") if columns else None,
        max_length=max_length,
        hold_out=hold_out,
        encoding=encoding,
        overwrite=overwrite,
    )
    out.print(language_table(manifest))
    out.print(f"{manifest.report}\nWrote {output}", soft_wrap=True)


def language_table(manifest: "CorpusManifest") -> Table:
    table = Table("language", box=None, pad_edge=False)
    for split in manifest.splits:
        table.add_column(split, justify="right")
    for language in manifest.languages:
        rows = (manifest.report.splits[split].languages[language] for split in manifest.splits)
        table.add_row(language, *(f"{count:,}" for count in rows))
    return table
