"""What `syncmt translate` shows: translations on standard output, progress and warnings on standard error."""

import io
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.progress import Progress
from rich.table import Column
from rich.table import Table as Grid

from hf_syncmt.cli.console import err, out
from hf_syncmt.documents.requests import Notice, Setup
from hf_syncmt.documents.streams import Texts, translate_stream
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.formats.json_lines import json_line
from hf_syncmt.languages import spelling_of

SECONDS_BETWEEN_LOG_LINES = 30
ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
Results = Iterator[tuple[Unit, dict[str, Translation]]]


def is_on_screen() -> bool:
    """Not rich's `is_terminal`, which FORCE_COLOR turns on in a pipe too."""
    return sys.stdout.isatty()


def visible(text: str) -> str:
    """A control character in someone's file must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


class Warnings:
    count = 0

    def add(self, notice: Notice) -> None:
        self.count += 1
        err.print("warning:", visible(" ".join(str(notice).split())))


@contextmanager
def progress_bar(name: str, bar: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    if bar and err.is_terminal:
        with Progress(console=err, transient=True, redirect_stdout=False) as progress:
            task = progress.add_task("Translating", total=None)
            yield lambda done, total: progress.update(task, completed=done, total=total)
        return
    last = time.monotonic()

    def log(done: int, total: int | None) -> None:
        nonlocal last
        if not err.is_terminal and time.monotonic() - last >= SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            err.print(f"{name}: {done:,}" + (f" of {total:,}" if total else "") + " done")

    yield log


def print_translations(
    document: Document,
    targets: list[str],
    setup: Setup,
    as_jsonl: bool,
    warnings: Warnings,
    total: int | None,
) -> None:
    # Someone who is typing waits for each answer.
    window = 1 if document.stream and sys.stdin.isatty() else setup.window
    if isinstance(sys.stdout, io.TextIOWrapper) and not is_on_screen():
        sys.stdout.reconfigure(encoding="utf-8")
    # A bar would be drawn over the translations, or over what is being typed.
    with progress_bar(document.path.name, bar=not is_on_screen() and window > 1) as show:

        def results(units: Iterable[Unit]) -> Results:
            for done, (unit, translations) in enumerate(
                translate_stream(document, units, targets, setup, window), 1
            ):
                place = unit.place if isinstance(document, Texts) else f"{document.path}, {unit.place}"
                for language, translation in translations.items():
                    for message in translation.warnings:
                        warnings.add(Notice(place, language, message))
                yield unit, translations
                sys.stdout.flush()
                show(done, total)

        if document.name == "jsonl" or (document.multilingual and not as_jsonl):
            document.write(sys.stdout, targets, lambda units: (row for _, row in results(units)))
        elif as_jsonl:
            print_rows(results(document.units()), document.source_language)
        elif is_on_screen():
            print_grids(results(document.units()), document.source_language)
        else:
            print_lines(results(document.units()))


def print_rows(results: Results, source: str) -> None:
    for unit, translations in results:
        given = {code: each for code, each in unit.existing.items() if not spelling_of(code, translations)}
        texts = {code: each.value for code, each in (given | translations).items()}
        warnings = {code: each.warnings for code, each in translations.items() if each.warnings}
        sys.stdout.write(json_line({"translation": {source: unit.source, **texts}, "warnings": warnings}))


def print_lines(results: Results) -> None:
    """One target gives the bare translations. Several give a line each: the code, a tab and the text."""
    for _, translations in results:
        for code, each in translations.items():
            print(each.value if len(translations) == 1 else f"{code}\t{each.value.translate(ESCAPES)}")


def print_grids(results: Results, source: str) -> None:
    for unit, translations in results:
        if unit.pieces:
            text = Column(visible(unit.source), overflow="fold")
            grid = Grid(Column(source, style="cyan"), text, box=box.ROUNDED)
            for code, each in translations.items():
                grid.add_row(code, visible(each.value))
            out.print(grid)
