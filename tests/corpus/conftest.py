import itertools

import pyarrow.parquet as pq
import pytest

from hf_syncmt.corpus.preparing import prepare_corpus


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNCMT_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def write(tmp_path):
    """Write `{name: text or bytes}` into a new folder, and return the folder."""
    numbers = itertools.count()

    def write_files(files):
        folder = tmp_path / f"data{next(numbers)}"
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write_files


@pytest.fixture
def prepare(tmp_path, write):
    """Prepare `{name: content}` or paths. The result is the manifest, with each split as a list of tuples."""
    numbers = itertools.count()

    def prepare_data(data, **options):
        output = tmp_path / f"prepared{next(numbers)}"
        result = prepare_corpus(write(data) if isinstance(data, dict) else data, output, **options)
        for split in result.splits:
            rows = pq.read_table(output / f"{split}.parquet").to_pylist()
            setattr(result, split, [tuple(row.values()) for row in rows])
        result.folder, result.dropped = output, result.report.split("train").dropped
        return result

    return prepare_data
