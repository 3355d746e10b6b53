"""What the commands that translate show: results on standard output, and the rest on standard error."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from hf_syncmt.cli.console import err, out, printable
from hf_syncmt.documents.requests import Made, Setup
from hf_syncmt.documents.streams import Texts, translate_stream
from hf_syncmt.documents.summary import Notice, Summary
from hf_syncmt.formats.base import Document, Translation, Unit
from hf_syncmt.formats.json_lines import json_line
from hf_syncmt.languages import spelling_of
from hf_syncmt.memory import provenance

SECONDS_BETWEEN_LOG_LINES = 30
ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
Results = Iterator[tuple[Unit, dict[str, Made]]]


def is_on_screen() -> bool:
    """Not rich's `is_terminal`, which FORCE_COLOR turns on in a pipe too."""
    return sys.stdout.isatty()


class Screen(io.TextIOBase):
    """Standard output, on which a control character in someone's file cannot drive the terminal."""

    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text.replace("\r\n", "\n"), sys.stdout))


def print_warning(notice: Notice) -> None:
    err.print("warning:", " ".join(str(notice).split()))


def print_counts(summary: Summary, approved: int = 0) -> None:
    memory = f" ({summary.from_memory:,} from the memory)" if summary.from_memory else ""
    counts = [f"{summary.translated:,} translated{memory}", f"{summary.reused:,} reused"]
    counts += [
        _counted(summary.kept, "human translation") + " kept",
        *[f"{approved:,} approved"] * bool(approved),
    ]
    err.print(", ".join([*counts, _counted(len(summary.warnings), "warning")]))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@contextmanager
def progress_bar(name: str, bar: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    if bar and err.is_terminal:
        from rich.progress import Progress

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
    if isinstance(sys.stdout, io.TextIOWrapper) and not is_on_screen():
        sys.stdout.reconfigure(encoding="utf-8")
    file: Any = Screen() if is_on_screen() else sys.stdout
    warnings = 0
    # A bar would be drawn over the translations, or over what is being typed.
    with progress_bar(document.path.name, bar=not (is_on_screen() or is_typed)) as show:

        def results(units: Iterable[Unit]) -> Results:
            nonlocal warnings
            translated = translate_stream(document, units, targets, setup, 1 if is_typed else setup.window)
            for done, (unit, row) in enumerate(translated, 1):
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
        elif as_jsonl:
            file.writelines(
                _json_rows(results(document.units()), document.source_language, bool(setup.memory))
            )
        elif is_on_screen():
            _print_grids(results(document.units()), document.source_language)
        else:
            file.writelines(_lines(results(document.units())))
    return warnings


def _json_rows(results: Results, source: str, has_memory: bool) -> Iterator[str]:
    for unit, row in results:
        made = {code: each.translation for code, each in row.items()}
        given = {code: each for code, each in unit.translations.items() if not spelling_of(code, made)}
        fields: dict[str, Any] = {
            "translation": {source: unit.source}
            | {code: each.value for code, each in (given | made).items()},
            "warnings": {code: each.warnings for code, each in made.items() if each.warnings},
        }
        if has_memory:
            fields["memory"] = {
                code: provenance(each.matches[0]) for code, each in row.items() if each.matches
            }
        yield json_line(fields)


def _lines(results: Results) -> Iterator[str]:
    """One target gives the bare translations. Several give a line each: the code, a tab and the text."""
    for _, row in results:
        for code, made in row.items():
            text = made.translation.value
            yield f"{text}\n" if len(row) == 1 else f"{code}\t{text.translate(ESCAPES)}\n"


def _print_grids(results: Results, source: str) -> None:
    from rich import box
    from rich.table import Column, Table

    for unit, row in results:
        if unit.source.strip():
            grid = Table(Column(source, style="cyan"), Column(unit.source, overflow="fold"), box=box.ROUNDED)
            for code, made in row.items():
                grid.add_row(code, made.translation.value)
            out.print(grid)
