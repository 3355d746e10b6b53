"""`syncmt convert`."""

from pathlib import Path
from typing import Annotated

import typer

from hf_syncmt.cli.console import out


def convert(
    model: Annotated[
        str, typer.Argument(help="A folder or Hub id: M2M100, NLLB, mBART-50, Marian, T5 or MADLAD-400.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    languages: Annotated[
        str | None,
        typer.Option(
            help="The source and target languages to keep: en,de,pt_BR. Trims the vocabulary.",
            show_default="all, or those of --data",
        ),
    ] = None,
    data: Annotated[
        list[str] | None, typer.Option(help="A corpus, to keep only the vocabulary that it uses. Repeatable.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a converted model in the output folder.")
    ] = False,
) -> None:
    """Convert a pretrained translation model into one that writes all its languages in one search."""
    from hf_syncmt.convert.saving import save_converted
    from hf_syncmt.hub.metadata import is_non_commercial, model_license

    codes = languages.replace(",", " ").split() if languages else None
    record = save_converted(model, output, codes, data or (), overwrite)
    terms = model_license(record)
    lines = [
        *record.notes,
        f"From: {', '.join(record.sources)}",
        f"Into: {', '.join(record.targets)}",
        f"Licence: {terms or 'not known'}{' (non-commercial use only)' * is_non_commercial(terms)}",
        f"Wrote {output} ({record.parameters:,} parameters)",
    ]
    out.print("\n".join(lines), soft_wrap=True)
