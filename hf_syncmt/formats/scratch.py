"""Dicts and lists on disk, for what must be known about each row of a file that is too large for memory."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, MutableMapping
from itertools import count
from operator import eq
from typing import Any

from hf_syncmt.model.errors import SyncMTError


class Scratch:
    """A private temporary database, which the system deletes when it is closed or the process is killed."""

    def __init__(self) -> None:
        self._database, self._numbers = sqlite3.connect(""), count()
        self._database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;")  # 32 MB.
        weakref.finalize(self, self._database.close).atexit = False

    def new_table(self, columns: str) -> str:
        name = f"table_{next(self._numbers)}"
        self.run(f"CREATE TABLE {name} ({columns})")
        return name

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise SyncMTError(
                f"A temporary file cannot be written ({error}). Set TMPDIR to a folder with more room."
            ) from error


class DiskDict(MutableMapping[str, Any]):
    """It keeps its keys in the order in which they came. A value that is read is a copy."""

    def __init__(self, scratch: Scratch, items: Iterable[tuple[str, Any]] = ()) -> None:
        self._run, self._table = scratch.run, scratch.new_table("key TEXT UNIQUE, value BLOB")
        self.update(items)

    def __getitem__(self, key: str) -> Any:
        if row := self._run(f"SELECT value FROM {self._table} WHERE key = ?", key).fetchone():
            return pickle.loads(row[0])
        raise KeyError(key)

    def __setitem__(self, key: str, value: Any) -> None:
        statement = f"INSERT INTO {self._table} VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2"
        self._run(statement, key, pickle.dumps(value))

    def __delitem__(self, key: str) -> None:
        self._run(f"DELETE FROM {self._table} WHERE key = ?", key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._run(f"SELECT key FROM {self._table} ORDER BY rowid"))

    def __len__(self) -> int:
        return self._run(f"SELECT count(*) FROM {self._table}").fetchone()[0]


class DiskList:
    """As much of a list as a record needs."""

    def __init__(self, scratch: Scratch) -> None:
        self._run, self._table, self._length = scratch.run, scratch.new_table("value BLOB"), 0

    def append(self, value: Any) -> None:
        self._run(f"INSERT INTO {self._table} VALUES (?)", pickle.dumps(value))
        self._length += 1

    def extend(self, values: Iterable[Any]) -> None:
        for value in values:
            self.append(value)

    def __iter__(self) -> Iterator[Any]:
        rows = self._run(f"SELECT value FROM {self._table} ORDER BY rowid")
        return (pickle.loads(value) for (value,) in rows)

    def __len__(self) -> int:
        return self._length

    def __eq__(self, other: Any) -> bool:
        return len(self) == len(other) and all(map(eq, self, other))
