"""Options that several commands share."""

from typing import Annotated, Any

import torch
import typer

from hf_syncmt.loading import load_pipeline
from hf_syncmt.translation.pipeline import SyncTranslationPipeline

RUNTIME = "Runtime"
SEARCH = "Search"

Model = Annotated[
    str | None,
    typer.Option(help="A checkpoint folder or Hub id, ours or a pretrained one.", show_default="the starter"),
]
Device = Annotated[
    str | None,
    typer.Option(
        help="cpu, cuda, cuda:1, ...", show_default="a GPU if there is one", rich_help_panel=RUNTIME
    ),
]
Precision = Annotated[
    str, typer.Option(help="auto, mixed, int8, bf16, fp16 or fp32.", rich_help_panel=RUNTIME)
]
Threads = Annotated[
    int | None, typer.Option(min=1, help="CPU threads.", show_default="all cores", rich_help_panel=RUNTIME)
]
BatchSize = Annotated[int | None, typer.Option(min=1, help="Sentences per search.", rich_help_panel=RUNTIME)]
Beams = Annotated[int | None, typer.Option(min=1, help="Beam size; 1 is greedy.", rich_help_panel=SEARCH)]
LengthPenalty = Annotated[
    float | None, typer.Option(help="Higher values favour longer output.", rich_help_panel=SEARCH)
]
Partner = Annotated[
    str | None,
    typer.Option(help="Which hypothesis of another language is read: rank or best.", rich_help_panel=SEARCH),
]


def open_pipeline(
    model: str | None, device: str | None, precision: str, threads: int | None
) -> SyncTranslationPipeline:
    if threads:
        torch.set_num_threads(threads)
    return load_pipeline(model, device=device, precision=precision)


def search_options(
    beams: int | None, length_penalty: float | None, partner: str | None, batch_size: int | None
) -> dict[str, Any]:
    """The pipeline's keyword arguments for the options that were set; the model supplies the rest."""
    options = {
        "num_beams": beams,
        "length_penalty": length_penalty,
        "partner": partner,
        "batch_size": batch_size,
    }
    return {name: value for name, value in options.items() if value is not None}
