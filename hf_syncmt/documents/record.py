"""The record that lies beside the outputs: named sections of keys and JSON values, kept on disk."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from hf_syncmt.model.errors import SyncMTError

VERSION = 1
SCHEMA = "(section TEXT, key TEXT, value TEXT, PRIMARY KEY (section, key)) WITHOUT ROWID"


def digest(*values: object) -> str:
    return hashlib.blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=10).hexdigest()


class Section:
    def __init__(self, database: sqlite3.Connection, table: str, name: str) -> None:
        self.run, self.table, self.name = database.execute, table, name
        self.rows = f"FROM {table} WHERE section = ?"

    def get(self, key: str) -> Any:
        row = self.run(f"SELECT value {self.rows} AND key = ?", (self.name, key)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, value: object) -> None:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        self.run(f"REPLACE INTO {self.table} VALUES (?, ?, ?)", (self.name, key, text))

    def discard(self, key: str) -> None:
        self.run(f"DELETE {self.rows} AND key = ?", (self.name, key))

    def items(self) -> Iterator[tuple[str, Any]]:
        for key, value in self.run(f"SELECT key, value {self.rows}", (self.name,)):
            yield key, json.loads(value)

    def __len__(self) -> int:
        return self.run(f"SELECT count(*) {self.rows}", (self.name,)).fetchone()[0]

    def clear(self) -> None:
        self.run(f"DELETE {self.rows}", (self.name,))

    def replace_with(self, other: "Section") -> None:
        self.clear()
        self.run(f"UPDATE {self.table} SET section = ? WHERE section = ?", (self.name, other.name))


class Record:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.commit = database.commit

    def section(self, name: str) -> Section:
        return Section(self.database, "entries", name)

    def scratch(self, name: str) -> Section:
        """A section that lasts for this run only."""
        return Section(self.database, "scratch", name)


@contextmanager
def open_record(path: Path) -> Iterator[Record]:
    """Only one run can hold a record. What it has not committed when it ends is undone."""
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise SyncMTError(f"{path} was written by a newer release of hf-syncmt; upgrade to use it")
            database.executescript(
                f"""PRAGMA auto_vacuum = FULL;
                PRAGMA user_version = {VERSION};
                CREATE TABLE IF NOT EXISTS entries {SCHEMA};
                CREATE TEMP TABLE scratch {SCHEMA};"""
            )
            yield Record(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise SyncMTError(f"another run is writing the same outputs in {path.parent}") from error
        raise SyncMTError(f"the record {path} cannot be used: {error}") from error
