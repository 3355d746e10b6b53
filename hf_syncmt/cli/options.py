"""Options that several commands share."""

import gc
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline
    from hf_syncmt.translation.translator import Translator

RUNTIME = "Runtime"
SEARCH = "Search"

Model = Annotated[
    str | None,
    typer.Option(
        help="A model's folder or Hub id: trained here, or such as M2M100, NLLB, OPUS-MT or T5.",
        show_default="the starter",
    ),
]
Glossary = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of terms to use, with a column per language.")
]
Memory = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="Approved translations to reuse: TMX, catalogs or tables. Repeatable."),
]
NoMemory = Annotated[bool, typer.Option("--no-memory", help="Do not reuse approved translations.")]
Protect = Annotated[
    list[str] | None, typer.Option(metavar="REGEX", help="Keep the text that matches unchanged. Repeatable.")
]
Keep = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A name that is never translated. Repeatable.")
]
Retranslate = Annotated[
    bool, typer.Option("--retranslate", help="Redo machine translations, and keep human edits.")
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The encoding of files that are not Unicode and declare none: cp1252."),
]
Device = Annotated[
    str | None,
    typer.Option(
        help="cpu, cuda, cuda:1, ...", show_default="a GPU if there is one", rich_help_panel=RUNTIME
    ),
]
Precision = Annotated[
    str, typer.Option(help="auto, int8, bf16, fp16, or fp32 for the exact search.", rich_help_panel=RUNTIME)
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
    typer.Option(
        metavar="rank|best",
        help="What a beam reads of another language: the beam of equal rank, or the best.",
        rich_help_panel=SEARCH,
    ),
]


def open_pipeline(
    model: str | None, device: str | None, precision: str, threads: int | None
) -> "SyncTranslationPipeline":
    return _loading(threads).load_pipeline(model, device=device, precision=precision)


def open_translator(
    model: str | None, device: str | None, precision: str, threads: int | None, **search: Any
) -> "Translator":
    return _loading(threads).load_translator(model, device=device, precision=precision, **search)


def _loading(threads: int | None) -> ModuleType:
    """Import the module that loads models, and with it torch and Transformers."""
    if "transformers" not in sys.modules:
        gc.disable()  # Searching their objects for garbage would take a third of a short run.
        try:
            import_module("transformers")
        finally:
            gc.freeze()
            gc.enable()
    use_threads(threads)
    return import_module("hf_syncmt.loading")


def use_threads(threads: int | None) -> None:
    if threads:
        import torch

        torch.set_num_threads(threads)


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
