"""What the commands that translate show: results on standard output, and the rest on standard error."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.progress import Progress
from rich.table import Column, Table

from hf_syncmt.cli.console import err, out, visible
from hf_syncmt.documents.requests import Made, Setup
from hf_syncmt.documents.streams import Texts, translate_stream
from hf_syncmt.documents.summary import Notice, Summary
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.formats.json_lines import json_line
from hf_syncmt.languages import spelling_of
from hf_syncmt.memory import provenance

PROBLEMS_EXIT_CODE = 3  # 1 is bad input, and 2 bad usage.
SECONDS_BETWEEN_LOG_LINES = 30
ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
Row = dict[str, Made]


def is_on_screen() -> bool:
    """Not rich's `is_terminal`, which FORCE_COLOR turns on in a pipe too."""
    return sys.stdout.isatty()


class Screen(io.TextIOBase):
    """Standard output, on which a control character in someone's file cannot drive the terminal."""

    def write(self, text: str) -> int:
        return sys.stdout.write(visible(text.replace("\r\n", "\n")))


def print_warning(notice: Notice) -> None:
    err.print("warning:", " ".join(str(notice).split()))


def print_counts(summary: Summary, approved: int = 0) -> None:
    memory = f" ({summary.from_memory:,} from the memory)" if summary.from_memory else ""
    counts = [f"{summary.translated:,} translated{memory}", f"{summary.reused:,} reused"]
    counts.append(f"{counted(summary.kept, 'human translation')} kept")
    if approved:
        counts.append(f"{approved:,} approved")
    err.print(*counts, counted(len(summary.warnings), "warning"), sep=", ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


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


def print_translations(document: Document, targets: list[str], setup: Setup, as_jsonl: bool) -> int:
    """Translate a document that streams, and print each window as it is done. Counts the warnings."""
    document.keys_by_line = True
    # A file is read once beforehand, so that a fault in its last row comes before the slow work.
    total = sum(1 for _ in document.units()) if document.stream is None else None
    # Someone who is typing waits for each answer.
    is_typed = document.stream is not None and not isinstance(document, Texts) and sys.stdin.isatty()
    setup.window = 1 if is_typed else setup.window
    file: Any = Screen() if is_on_screen() else sys.stdout
    warnings = 0
    # A bar would be drawn over the translations, or over what is being typed.
    with progress_bar(document.path.name, bar=not (is_on_screen() or is_typed)) as show:

        def results(units: Iterable[Unit]) -> Iterator[tuple[Unit, Row]]:
            nonlocal warnings
            for done, (unit, row) in enumerate(translate_stream(document, units, targets, setup), 1):
                place = f"text {done}" if isinstance(document, Texts) else f"{document.path}, {unit.place}"
                for language, made in row.items():
                    for message in made.translation.warnings:
                        warnings += 1
                        print_warning(Notice(place, language, message))
                yield unit, row
                sys.stdout.flush()
                show(done, total)

        def translations(units: Iterable[Unit]) -> Iterator[dict[str, Translation]]:
            return ({code: made.translation for code, made in row.items()} for _, row in results(units))

        if document.name == "jsonl" or (document.multilingual and not as_jsonl):
            document.fill(file, targets, translations)
        else:
            for unit, row in results(document.units()):
                if as_jsonl:
                    file.write(json_line(_fields(unit, row, document.source_language, bool(setup.memory))))
                elif is_on_screen():
                    _print_grid(unit, row, document.source_language)
                else:
                    file.writelines(_lines(row))
    return warnings


def _fields(unit: Unit, row: Row, source: str, has_memory: bool) -> dict[str, Any]:
    given = {code: each.value for code, each in unit.translations.items() if not spelling_of(code, row)}
    made = {code: each.translation for code, each in row.items()}
    fields: dict[str, Any] = {
        "translation": {source: unit.source} | given | {code: each.value for code, each in made.items()},
        "warnings": {code: each.warnings for code, each in made.items() if each.warnings},
    }
    if has_memory:
        fields["memory"] = {code: provenance(each.matches[0]) for code, each in row.items() if each.matches}
    return fields


def _lines(row: Row) -> Iterator[str]:
    """One target gives the bare translation. Several give a line each: the code, a tab and the text."""
    for code, made in row.items():
        text = made.translation.value
        yield f"{text}\n" if len(row) == 1 else f"{code}\t{text.translate(ESCAPES)}\n"


def _print_grid(unit: Unit, row: Row, source: str) -> None:
    if unit.source.strip():
        grid = Table(Column(source, style="cyan"), Column(unit.source, overflow="fold"), box=box.ROUNDED)
        for code, made in row.items():
            grid.add_row(code, made.translation.value)
        out.print(grid)
