"""JSON Lines, Parquet and Arrow: a field per language, or a `translation` field as on the Hub."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow.types import is_floating, is_nested, is_struct

from hf_syncmt.corpus.readers.rows import BATCH_ROWS, ReadContext, language_in, once_each, spread, tables_of
from hf_syncmt.formats.files import open_binary, read_lines
from hf_syncmt.formats.header import FIRST_ROWS, heading_language, language_columns, names_language
from hf_syncmt.formats.json_lines import json_rows
from hf_syncmt.model.errors import SyncMTError

NESTED = ("translation", "translations")


def read_json_lines(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    return tables_of(record_rows(json_rows(read_lines(path, reading.encoding), path), path, reading))


def record_rows(
    records: Iterator[tuple[int, dict[str, Any]]], path: Path, reading: ReadContext
) -> Iterator[dict[str, str]]:
    sample = list(islice(records, FIRST_ROWS))
    fields, headings = language_fields([record for _, record in sample], path, reading), reading.headings
    for number, record in chain(sample, records):
        flat = (key for key in record if (fields[key] if key in fields else names_language(key)))
        cells = nested_cells(record) or [(key, record[key]) for key in flat]
        if any(isinstance(value, dict | list) for _, value in cells):
            raise SyncMTError(f"{path}, row {number}: a translation must be text, not a list or an object.")
        if cells:
            yield from spread((language_of(key, headings, path), as_text(value)) for key, value in cells)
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


def language_of(field: str, headings: dict[str, str], path: Path) -> str:
    return language_in(headings.get(field) or heading_language(field) or field, path)


def as_text(value: Any) -> str:
    return "" if value is None or value != value else str(value)  # pandas writes NaN for a missing text.


def language_fields(sample: list[dict[str, Any]], path: Path, reading: ReadContext) -> dict[str, bool]:
    """Whether each field of the first records holds a language. The others are reported as ignored."""
    keys = list(dict.fromkeys(key for record in sample for key in record))
    found = language_columns(keys, [[record.get(key) for key in keys] for record in sample])
    fields = {key: index in found or key in reading.headings for index, key in enumerate(keys)}
    if sample and sum(fields.values()) < 2 and not any(map(nested_cells, sample)):
        raise SyncMTError(
            f"{path} has no 'translation' field and no two fields named after languages "
            f"(it has {', '.join(keys)}). Name them, as in --columns source=en,target=de."
        )
    reading.ignore_columns((key for key in keys if not fields[key] and key not in NESTED), path.name)
    return fields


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
    """Arrow's stream format, which `Dataset.save_to_disk` writes, or its file format, as Polars writes it."""
    with open_binary(path) as stream:
        is_file = stream.read(6) == b"ARROW1"
    with open_binary(path) as stream:
        try:
            reader = pa.ipc.open_file(stream) if is_file else pa.ipc.open_stream(stream)
            batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
            yield from read_batches(batches, path, reading)
        except pa.ArrowException as error:
            raise SyncMTError(f"{path} is not a valid Arrow file: {error}") from error


def read_batches(batches: Iterable[pa.RecordBatch], path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    """Columns of text stay in Arrow; only lists of languages go through Python, row by row."""
    fields: list[str] = []
    for batch in filter(len, batches):
        names = batch.schema.names
        nested = next((name for name in NESTED if name in names and is_nested(batch[name].type)), None)
        if nested:
            kind = batch[nested].type
            if not is_struct(kind) or any(is_nested(part.type) for part in kind):
                records = batch.select([nested]).to_pylist(maps_as_pydicts="lossy")
                yield from tables_of(record_rows(enumerate(records, 1), path, reading))
                continue
            fields = [part.name for part in kind]
            batch = pa.record_batch(batch[nested].flatten(), names=fields)
        elif not fields:
            is_language = language_fields(batch[:FIRST_ROWS].to_pylist(), path, reading)
            fields = [name for name in names if is_language[name]]
        languages = once_each([language_of(name, reading.headings, path) for name in fields], path)
        yield pa.table([text_column(batch[name], name, path) for name in fields], names=languages)


def text_column(column: pa.Array, name: str, path: Path) -> pa.Array:
    if is_floating(column.type):  # pandas writes NaN for a missing text.
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException as error:
        raise SyncMTError(f"{path}: column {name!r} holds {column.type}, not UTF-8 text.") from error
