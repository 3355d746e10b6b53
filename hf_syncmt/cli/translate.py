"""`syncmt translate`: texts, a stream or a file, into many languages."""

import sys
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hf_syncmt.cli import options, printing
from hf_syncmt.cli.console import err, printable
from hf_syncmt.documents.config import parse_languages
from hf_syncmt.documents.files import plan_file
from hf_syncmt.documents.models import LazyModel
from hf_syncmt.documents.requests import Setup
from hf_syncmt.documents.streams import Texts, recognise, stream_lines
from hf_syncmt.formats.base import Document
from hf_syncmt.formats.registry import FORMATS, format_named, open_document
from hf_syncmt.model.errors import SyncMTError

if TYPE_CHECKING:
    from hf_syncmt.translation.translator import Translator

STARTER_NOTE = (
    "note: The starter is a small model for software text. "
    "For general text, use --model facebook/m2m100_418M."
)


class PrintFormat(StrEnum):
    text = "text"
    jsonl = "jsonl"


def translate(
    texts: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...", help="What to translate.")] = None,
    input_: Annotated[
        str | None, typer.Option("--input", "-i", metavar="FILE", help="A file, or - for standard input.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write one file per language here.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="CODE", help="The source language.", show_default="the file's or model's"
        ),
    ] = None,
    to: Annotated[
        list[str] | None, typer.Option(metavar="CODES", help="Targets, as de,ja.", show_default="all")
    ] = None,
    model: options.Model = None,
    given: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE=TEXT", help="An approved translation of TEXT, to guide the rest."),
    ] = None,
    glossary: options.Glossary = None,
    memory: options.Memory = None,
    no_memory: options.NoMemory = False,
    protect: options.Protect = None,
    keep: options.Keep = None,
    format_: Annotated[PrintFormat, typer.Option("--format", help="What is printed.")] = PrintFormat.text,
    input_format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"One of {', '.join(FORMATS)}.", show_default="by the file's name"),
    ] = None,
    encoding: options.Encoding = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 3 if there are warnings.")] = False,
    retranslate: options.Retranslate = False,
    beams: options.Beams = None,
    length_penalty: options.LengthPenalty = None,
    partner: options.Partner = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    threads: options.Threads = None,
    batch_size: options.BatchSize = None,
) -> None:
    """Translate texts or a file into many languages at once."""
    targets, approved = parse_languages(to), parse_given(given, texts, output)
    is_named = input_ not in (None, "-")
    with tempfile.TemporaryDirectory() if output and not is_named else nullcontext() as spool:
        document = open_input(texts, input_, input_format, encoding, source, approved, spool)
        check_destination(document, output, format_)
        search = options.search_options(beams, length_penalty, partner, batch_size)
        lazy = lazy_model(model, device, precision, threads, search)
        document.source_language = source or document.source_language or lazy.languages.default_source
        memories = False if no_memory else memory
        setup = Setup(lazy, document.source_language, glossary, memories, protect, keep, encoding)
        targets = setup.targets(document, targets)
        for language in approved:
            lazy.target_code(language)
        if output:
            filling = plan_file(document, output, targets, setup, retranslate, is_named)
            with printing.progress_bar(document.path.name) as show:
                summary = filling.run(show)
            warnings = len(summary.warnings)
            for notice in summary.warnings:
                printing.print_warning(notice)
            for path in dict.fromkeys(summary.outputs.values()):
                print(printable(str(path)))
            printing.print_counts(summary)
        else:
            warnings = printing.print_translations(document, targets, setup, format_ is PrintFormat.jsonl)
    if strict and warnings:
        raise typer.Exit(printing.PROBLEMS_EXIT_CODE)


def lazy_model(
    name: str | None, device: str | None, precision: str, threads: int | None, search: dict[str, Any]
) -> LazyModel:
    def load() -> "Translator":
        if name is None:
            err.print(STARTER_NOTE)
        return options.open_translator(name, device, precision, threads)

    return LazyModel(name, search, load)


def parse_given(pairs: list[str] | None, texts: list[str] | None, output: Path | None) -> dict[str, str]:
    if pairs and (len(texts or []) != 1 or output):
        raise SyncMTError("--given goes with one TEXT and no --output. For more, fill the cells of a table.")
    given: dict[str, str] = {}
    for code, _, text in (pair.partition("=") for pair in pairs or []):
        if not text.strip() or code in given:
            raise SyncMTError(f"--given takes CODE=TEXT, once for each language. Check {code!r}.")
        given[code] = text
    return given


def open_input(
    texts: list[str] | None,
    name: str | None,
    kind: str | None,
    encoding: str | None,
    source: str | None,
    given: dict[str, str],
    spool: str | None,
) -> Document:
    """Texts and standard input are saved in the folder `spool`, if any, to be read more than once."""
    if bool(texts) == (name is not None):
        raise SyncMTError("Give either TEXT or --input FILE. --input - reads standard input.")
    if texts:
        if any("\ud800" <= character <= "\udfff" for text in [*texts, *given.values()] for character in text):
            raise SyncMTError("The arguments are not UTF-8 text.")
        return spooled(texts, Path(spool, "text.txt")) if spool else Texts(texts, given)
    if Path(name or "").is_dir():
        raise SyncMTError(f"{name} is a folder. `syncmt update` translates a folder of locale files.")
    if name != "-":
        return open_document(Path(name or ""), kind, encoding, source)
    lines = stream_lines(sys.stdin.buffer, "stdin", encoding)
    if kind is None:
        kind, lines = recognise(lines)
    reader = format_named(kind)
    if spool:
        return spooled(lines, Path(spool, f"stdin.{kind}"))
    if not reader.streams:
        raise SyncMTError(f"The format {kind} has a file for each language, so add --output DIR.")
    return reader(Path("stdin"), lines)


def spooled(lines: Iterable[str], path: Path) -> Document:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(line + "\n" for line in lines)
    return open_document(path)


def check_destination(document: Document, output: Path | None, format_: PrintFormat) -> None:
    if output is None and not document.streams:
        raise SyncMTError(f"{document.path} gives a file for each language, so add --output DIR.")
    if output and format_ is PrintFormat.jsonl and document.name != "jsonl":
        raise SyncMTError("--format is for what is printed. Files under --output keep the input's format.")
