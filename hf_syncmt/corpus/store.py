"""A corpus on disk: a file for each split, and a manifest."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xxhash import xxh3_128

from hf_syncmt.corpus.report import SPLITS, Report
from hf_syncmt.corpus.spill import merge
from hf_syncmt.formats.versioned import open_versioned, save_versioned
from hf_syncmt.model.errors import SyncMTError

MANIFEST = "syncmt_corpus.json"
FORMAT_VERSION = 1
GROUP_ROWS = 50_000


@dataclass
class Draft:
    """An aligned corpus that is yet to be written. Each split can be read any number of times."""

    languages: list[str]  # The source is the first.
    splits: dict[str, Callable[[], Iterator[pa.Table]]]
    report: Report
    max_length: int


@dataclass
class CorpusManifest:
    source: str
    languages: list[str]
    splits: list[str]
    max_length: int
    fingerprint: str  # Of the rows.
    origin: str  # A digest of the files and options that they were made from.
    report: Report


def is_prepared(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_manifest(folder: Path) -> CorpusManifest:
    with open_versioned(folder / MANIFEST, FORMAT_VERSION) as (_, saved):
        saved["report"] = Report.from_dict(saved["report"])
        return CorpusManifest(**{name: saved[name] for name in CorpusManifest.__dataclass_fields__})


def split_files(folder: Path, manifest: CorpusManifest) -> dict[str, Path]:
    files = {split: folder / f"{split}.parquet" for split in SPLITS}
    if missing := [path for split, path in files.items() if split in manifest.splits and not path.exists()]:
        raise SyncMTError(f"{missing[0]} is missing from its corpus.")
    return {split: path for split, path in files.items() if path.exists()}


def write_corpus(draft: Draft, folder: Path, suffix: str, origin: str) -> CorpusManifest:
    """Write `.parquet` files to keep, or `.arrow` files to map into memory."""
    folder.mkdir(exist_ok=True)
    digests = {}
    for split in sorted(draft.splits, key=SPLITS.index):
        path = folder / f"{split}{suffix}"
        digest = write_split(draft, split, path)
        if draft.report.split(split).kept:
            digests[split] = digest
        else:
            path.unlink()
    if not digests:
        raise draft.report.nothing_usable()
    languages, report = draft.languages, draft.report
    fingerprint = xxh3_128(json.dumps([languages, digests]).encode()).hexdigest()
    manifest = CorpusManifest(
        languages[0], languages, list(digests), draft.max_length, fingerprint, origin, report
    )
    save_versioned(folder / MANIFEST, FORMAT_VERSION, vars(manifest) | {"report": report.to_dict()})
    return manifest


def write_split(draft: Draft, split: str, path: Path) -> list[str]:
    """Write the split, count its rows, and return digests that do not depend on batch sizes."""
    schema = pa.schema([(language, pa.string()) for language in draft.languages])
    report = draft.report.split(split)
    report.kept, report.languages = 0, dict.fromkeys(draft.languages, 0)
    digests = {language: (xxh3_128(), xxh3_128()) for language in draft.languages}
    with open_writer(path, schema) as writer:
        for table in filter(len, draft.splits[split]()):
            table = merge([schema.empty_table(), table])  # It gets the languages that it lacks.
            writer.write_table(table, GROUP_ROWS)
            report.kept += len(table)
            for language, (lengths, texts) in digests.items():
                column = table[language]
                report.languages[language] += len(column) - column.null_count
                lengths.update(pc.binary_length(column).fill_null(-1).to_numpy().astype("<i4").tobytes())
                texts.update(text_bytes(column.drop_null().combine_chunks()))
    return [digest.hexdigest() for pair in digests.values() for digest in pair]


def open_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter | pa.ipc.RecordBatchStreamWriter:
    if path.suffix == ".parquet":
        return pq.ParquetWriter(
            path, schema, compression="zstd", use_dictionary=False, write_statistics=False
        )
    return pa.ipc.new_stream(str(path), schema)


def text_bytes(column: pa.StringArray) -> bytes | pa.Buffer:
    """The texts end to end, without a copy."""
    if not len(column):
        return b""
    _, offsets, data = column.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[column.offset, column.offset + len(column)]]
    return data[start:end]
