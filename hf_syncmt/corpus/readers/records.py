"""JSON Lines, Parquet and Arrow: a field per language, or a `translation` field as on the Hub."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hf_syncmt.corpus.readers.rows import (
    BATCH_ROWS,
    ReadContext,
    distinct_languages,
    language_in,
    spread,
    tables_of,
)
from hf_syncmt.formats.files import open_binary, read_lines
from hf_syncmt.formats.header import FIRST_ROWS, heading_language, language_columns, names_language
from hf_syncmt.formats.json_lines import json_rows
from hf_syncmt.model.errors import SyncMTError

NESTED = ("translation", "translations")
NO_LANGUAGES = (
    "has no 'translation' field and no two fields named after languages (it has {}). "
    "Name them, as in --columns source=en,target=de."
)


def read_json_lines(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    return tables_of(record_rows(json_rows(read_lines(path, reading.encoding), path), path, reading))


def record_rows(
    records: Iterator[tuple[int, dict[str, Any]]], path: Path, reading: ReadContext
) -> Iterator[dict[str, str]]:
    sample = list(islice(records, FIRST_ROWS))
    fields = list(dict.fromkeys(key for _, record in sample for key in record))
    headings = reading.headings
    flat = language_fields(fields, [record for _, record in sample], headings)
    if sample and len(flat) < 2 and not any(nested_cells(record) for _, record in sample):
        raise SyncMTError(f"{path} {NO_LANGUAGES.format(', '.join(fields))}")
    reading.ignore_columns((key for key in fields if key not in flat and key not in NESTED), path.name)
    for number, record in chain(sample, records):
        cells = nested_cells(record) or [
            (key, value)
            for key, value in record.items()
            if key in flat or (key not in fields and names_language(key))
        ]
        if any(isinstance(value, dict | list) for _, value in cells):
            raise SyncMTError(f"{path}, row {number}: a translation must be text, not a list or an object")
        if cells:
            yield from spread(
                (language_in(code_of(key, headings), path), as_text(value)) for key, value in cells
            )
        else:
            reading.report.skip("empty")


def nested_cells(record: dict[str, Any]) -> list[tuple[str, Any]]:
    """The cells of the `datasets` features Translation and TranslationVariableLanguages."""
    nested = record.get(NESTED[0]) or record.get(NESTED[1])
    if not isinstance(nested, dict):
        return []
    languages, texts = nested.get("language"), nested.get("translation")
    if isinstance(languages, list) and isinstance(texts, list) and len(languages) == len(texts):
        return list(zip(map(str, languages), texts, strict=True))
    return list(nested.items())


def code_of(field: str, headings: dict[str, str]) -> str:
    return headings.get(field) or heading_language(field) or field


def as_text(value: Any) -> str:
    return "" if value is None or value != value else str(value)  # pandas writes NaN for a missing text.


def language_fields(fields: list[str], sample: list[dict[str, Any]], headings: dict[str, str]) -> list[str]:
    found = language_columns(fields, [[record.get(key) for key in fields] for record in sample])
    return [key for index, key in enumerate(fields) if index in found or key in headings]


def read_parquet(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    return read_batches(parquet_batches(path), path, reading)


def read_prepared(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    """Every column of a prepared corpus is a language, whatever it holds."""
    for batch in parquet_batches(path):
        names = batch.schema.names
        yield pa.table([text_column(batch[name], name, path) for name in names], names=names)


def parquet_batches(path: Path) -> Iterator[pa.RecordBatch]:
    with open_binary(path) as stream:
        try:
            yield from pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20).iter_batches(BATCH_ROWS)
        except pa.ArrowException as error:
            raise SyncMTError(f"{path} is not a valid Parquet file: {error}") from error


def read_arrow(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    """What `Dataset.save_to_disk` writes."""
    with open_binary(path) as stream:
        try:
            yield from read_batches(pa.ipc.open_stream(stream), path, reading)
        except pa.ArrowException as error:
            raise SyncMTError(f"{path} is not a valid Arrow stream: {error}") from error


def read_batches(batches: Iterable[pa.RecordBatch], path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    """Columns of text stay in Arrow; only lists of languages go through Python, row by row."""
    fields: list[str] = []
    for batch in filter(len, batches):
        nested = [
            name for name in NESTED if name in batch.schema.names and pa.types.is_nested(batch[name].type)
        ]
        if nested:
            column = batch[nested[0]]
            if not pa.types.is_struct(column.type) or any(
                pa.types.is_nested(part.type) for part in column.type
            ):
                records = batch.select(nested[:1]).to_pylist(maps_as_pydicts="lossy")
                yield from tables_of(record_rows(enumerate(records, 1), path, reading))
                continue
            fields = [part.name for part in column.type]
            batch = pa.record_batch(column.flatten(), names=fields)
        elif not fields:
            fields = language_fields(batch.schema.names, batch[:FIRST_ROWS].to_pylist(), reading.headings)
            if len(fields) < 2:
                raise SyncMTError(f"{path} {NO_LANGUAGES.format(', '.join(batch.schema.names))}")
            reading.ignore_columns((name for name in batch.schema.names if name not in fields), path.name)
        languages = distinct_languages([code_of(name, reading.headings) for name in fields], path)
        yield pa.table([text_column(batch[name], name, path) for name in fields], names=languages)


def text_column(column: pa.Array, name: str, path: Path) -> pa.Array:
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException as error:
        raise SyncMTError(f"{path}: column {name!r} holds {column.type}, not UTF-8 text") from error
