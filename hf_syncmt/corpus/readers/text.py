"""Line-aligned files, TSV and CSV."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

import pyarrow as pa

from hf_syncmt.corpus.readers.rows import CONTEXT, ReadContext, batches, once_each
from hf_syncmt.formats.delimited import AS_CSV, fitted, table_rows
from hf_syncmt.formats.files import format_of, read_lines
from hf_syncmt.formats.header import FIRST_ROWS, find_header, is_word, key_column
from hf_syncmt.languages import matching_languages
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Record, unreviewed_keys

GENERIC_HEADING = re.compile(r"(source|target|src|tgt|trg|translation)([ _]?text)?", re.IGNORECASE)


def read_aligned_lines(files: list[tuple[str, Path]], reading: ReadContext) -> Iterator[pa.Table]:
    languages = once_each([language for language, _ in files], files[0][1].parent)
    texts = (reviewed_lines(path, language, reading) for language, path in files)
    for columns in zip_longest(*map(batches, texts), fillvalue=[]):
        if len(set(map(len, columns))) > 1:
            lengths = {path: sum(1 for _ in read_lines(path, reading.encoding)) for _, path in files}
            counts = ", ".join(f"{path} has {length} lines" for path, length in lengths.items())
            raise SyncMTError(f"The files are not aligned: {counts}.")
        yield pa.table([pa.array(lines, pa.string()) for lines in columns], names=languages)


def reviewed_lines(path: Path, language: str, reading: ReadContext) -> Iterator[str]:
    """A file's lines, with a blank for each machine translation that no one has edited."""
    if not Record.path_for(path).exists():
        return read_lines(path, reading.encoding)
    lines = {str(index): line for index, line in enumerate(read_lines(path, reading.encoding))}
    doubted = unreviewed_keys(path, language, lines)
    return ("" if key in doubted else line for key, line in lines.items())


def read_table(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    rows = filled_rows(path, reading)
    sample = list(islice(rows, FIRST_ROWS))
    if not sample:
        return
    first_rows = [cells for _, cells in sample]
    header_index, columns = table_columns(first_rows, path, reading)
    if header_index is None:
        header, start = None, 0
        width = max(len(first_rows[0]), len(reading.columns))
    else:
        header, start = first_rows[header_index], header_index + 1
        width = max(max(columns) + 1, *(index + 1 for index, cell in enumerate(header) if cell.strip()))
        reading.report.skip("above the header", header_index)
        reading.ignore_columns((cell for index, cell in enumerate(header) if index not in columns), path.name)
    languages = once_each(columns.values(), path)
    if reading.keeps_keys and header and (key := key_column(header, columns)) is not None:
        columns, languages = columns | {key: CONTEXT}, [*languages, CONTEXT]

    def data_rows() -> Iterator[list[str]]:
        for number, cells in chain(sample[start:], rows):
            if cells == header:
                reading.report.skip("repeated header")
            else:
                yield fitted(cells, width, path, number)

    for batch in batches(data_rows()):
        texts = [pa.array([cells[index] for cells in batch], pa.string()) for index in columns]
        yield pa.table(texts, names=languages)


def filled_rows(path: Path, reading: ReadContext) -> Iterator[tuple[int, list[str]]]:
    for number, cells in table_rows(path, reading.encoding):
        if any(map(str.strip, cells)):
            yield number, cells
        else:
            reading.report.skip("empty")


def table_columns(
    rows: list[list[str]], path: Path, reading: ReadContext
) -> tuple[int | None, dict[int, str]]:
    """Which of the first rows is the header, if any is, and the language at each position."""
    fits = partial(is_header, reading)
    if found := find_header(rows, fits, reading.headings):
        widths = [sum(bool(cell.strip()) for cell in cells) for cells in rows[: found[0] + 1]]
        if max(widths[:-1], default=0) < widths[-1]:  # A title is narrower than the header below it.
            return found
    cells = re.split(r"[,;\t]", "\t".join(rows[0]).replace('"', ""))
    found = find_header([cells], fits, reading.headings)
    if format_of(path) != ".csv" and found and len(found[1]) == len(cells):
        raise SyncMTError(f"{path} has the header of a CSV. {AS_CSV}")
    if len(reading.positions) < 2:
        raise SyncMTError(
            f"{path} has no header with two languages (it starts {' | '.join(rows[0])[:60]!r}). "
            "Name its columns, as in --columns en,de or --columns source=en,target=de."
        )
    if max(map(len, rows)) <= max(reading.positions):
        raise SyncMTError(f"--columns names {len(reading.columns)} columns, but {path} has {len(rows[0])}.")
    generic = sum(bool(GENERIC_HEADING.fullmatch(cell.strip())) for cell in rows[0]) > 1
    return (0 if generic else None), reading.positions


def is_header(reading: ReadContext, columns: dict[int, str]) -> bool:
    """Short words such as `no` and `nee` are language codes too, so two codes alone do not make a header."""
    codes, expected = tuple(columns.values()), ["en", *reading.positions.values(), *reading.headings.values()]
    has_expected = any(matching_languages(code, codes) for code in expected)
    return len(codes) > 1 and (has_expected or not (reading.positions or any(map(is_word, codes))))
