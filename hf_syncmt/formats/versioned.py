"""The JSON files in which hf-syncmt keeps its own data. Each carries the version of its format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hf_syncmt.atomic import atomic_path
from hf_syncmt.model.errors import SyncMTError


def save_versioned(path: Path, version: int, fields: dict[str, Any]) -> None:
    """Write `fields` to `path`, whole or not at all."""
    text = json.dumps({"format_version": version, **fields}, ensure_ascii=False, indent=2)
    with atomic_path(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


@contextmanager
def open_versioned(path: Path, newest: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the file's version and fields. If the block finds a field missing or wrong, it is damaged."""
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("format_version")) <= newest:
            yield version, fields
            return
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SyncMTError(f"{path} is damaged: {error}") from error
    raise SyncMTError(f"{path} has format version {version}, so you must upgrade hf-syncmt to read it.")
