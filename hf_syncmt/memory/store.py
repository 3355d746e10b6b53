"""A translation memory: its sources, and an index of them for each source language."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_syncmt.languages import canonical_language, is_language, matching_languages
from hf_syncmt.memory.entries import MemoryEntry
from hf_syncmt.model.errors import SyncMTError

if TYPE_CHECKING:
    from hf_syncmt.memory.index import MemoryIndex, Row

_canonical = cache(canonical_language)
_is_language = cache(is_language)


class Memory:
    """Approved translations. They are read when they are first needed, and only once.

    Args:
        sources: Each is a path or a Hub id of anything that `--data` reads, another `Memory`, or an
            iterable of `MemoryEntry` or of rows `{language: text}`, which may have a "context" and a "key".
        encoding: For files that are not Unicode and declare nothing.
    """

    def __init__(
        self, *sources: "str | os.PathLike[str] | Memory | Iterable[Any]", encoding: str | None = None
    ) -> None:
        self._encoding = encoding
        self._paths: list[str] = []
        self._memories: list[Memory] = []
        self._unread: list[Iterable[Any]] = []
        self._rows: list[Any] = []
        self._indexes: dict[str, list[MemoryIndex]] = {}
        for source in sources:
            if isinstance(source, str | os.PathLike):
                self._paths.append(os.fspath(source))
            elif isinstance(source, Memory):
                self._memories.append(source)
            elif isinstance(source, Iterable) and not isinstance(source, Mapping | MemoryEntry | bytes):
                self._unread.append(source)
            else:
                raise SyncMTError(f"A memory is a path or a list of rows, not {type(source).__name__}.")

    def indexes(self, source: str) -> "list[MemoryIndex]":
        """The indexes for translating from the language `source`. That of the files is cached on disk."""
        from hf_syncmt.memory.index import MemoryIndex

        if source not in self._indexes:
            while self._unread:
                self._rows += self._unread.pop(0)
            rows = [row for item in self._rows if (row := _as_row(item, source))]
            own = [MemoryIndex.of(rows)] if rows else []
            if self._rows and not any(isinstance(item, MemoryEntry) for item in self._rows) and not rows:
                raise SyncMTError(f"No row of the memory has both a text in {source} and a translation.")
            if self._paths:
                own.append(_index_files(self._paths, source, self._encoding))
            self._indexes[source] = own + [i for memory in self._memories for i in memory.indexes(source)]
        return self._indexes[source]

    def without(self, texts: Iterable[str], source: str) -> "Memory":
        """The memory less every row whose text in the language `source` is one of `texts`."""
        from hf_syncmt.memory.index import MemoryIndex

        hidden = set(map(_normalised, texts))
        rows = (row for index in self.indexes(source) for row in index if _normalised(row[0]) not in hidden)
        rest = Memory()
        rest._indexes[source] = [index] if len(index := MemoryIndex.of(rows)) else []
        return rest


def open_memory(memory: Any, encoding: str | None = None) -> Memory | None:
    """A `Memory` from what a caller passed as `memory=`: None, a list of paths, or any one source."""
    if memory is None or isinstance(memory, Memory):
        return memory
    if isinstance(memory, list | tuple) and all(
        isinstance(each, str | os.PathLike | Memory) for each in memory
    ):
        return Memory(*memory, encoding=encoding)
    return Memory(memory, encoding=encoding)


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _as_row(item: Any, source: str) -> "Row | None":
    """None if it lacks the source or a translation."""
    if isinstance(item, MemoryEntry):
        text, texts = item.source, {_canonical(item.language): item.translation}
        context, key = item.context, item.key
    elif isinstance(item, Mapping):
        cells = item["translation"] if isinstance(item.get("translation"), Mapping) else item
        texts = {_canonical(c): t for c, t in cells.items() if isinstance(t, str) and _is_language(c)}
        text = next((texts.pop(code) for code in matching_languages(source, tuple(texts))), "")
        context, key = str(item.get("context") or ""), str(item.get("key") or "")
    else:
        raise SyncMTError(f"A row of a memory is {{language: text}} or a MemoryEntry, not {item!r}.")
    translations = {language: text for language, text in texts.items() if text.strip()}
    return (text, translations, context, key) if text.strip() and translations else None


def _index_files(paths: list[str], source: str, encoding: str | None) -> "MemoryIndex":
    from hf_syncmt.cache import cached_folder
    from hf_syncmt.corpus.digests import file_digest
    from hf_syncmt.corpus.pairs import data_digest, reviewed_pairs
    from hf_syncmt.memory.index import MemoryIndex

    def rows() -> "Iterator[Row]":
        pair = None
        for pair in reviewed_pairs(paths, source, encoding):
            yield pair.source, pair.translations, pair.context, pair.key
        if pair is None:
            raise SyncMTError(f"The memory {', '.join(paths)} has no approved translation from {source}.")
        if data_digest(paths, source) != digest:
            raise SyncMTError("The memory changed while it was being read. Run the command again.")

    digest = data_digest(paths, source)
    # A release that sees other words in a text must not be served an earlier one's index.
    package = Path(__file__).parents[1]
    code = map(file_digest, sorted([*package.glob("memory/*.py"), *package.glob("text/*.py")]))
    key = " ".join([digest, encoding or "", *code])
    return MemoryIndex.read(cached_folder("memories", key, lambda folder: MemoryIndex.write(rows(), folder)))
