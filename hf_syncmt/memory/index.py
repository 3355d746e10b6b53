"""An inverted index of a memory's sources, in flat arrays that are mapped from disk.

Rows whose sources have the same words form a group, however many files and languages they came from. Each
word and each pair of neighbouring words is a term, and lists the groups that have it, shortest first.
"""

import io
import json
import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import regex
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from hf_syncmt.languages import matching_languages
from hf_syncmt.memory.entries import MemoryEntry
from hf_syncmt.text.kinds import TOUCHING, WORD_CHARACTER
from hf_syncmt.text.placeholders import find_placeholders
from hf_syncmt.text.sentences import Passage

STEM = 5  # Words count as one term if this many of their first letters agree.
# Only a common term has more groups than this, and rarer terms find the long rows that are left out.
POSTINGS_PER_TERM = 128
_WORD = regex.compile(rf"{WORD_CHARACTER}++|[{TOUCHING}]")
_FIELD_SIGN = re.compile("[%$<{]")
_ACCELERATOR = re.compile("[&_~]")

Row = tuple[str, Mapping[str, str], str, str]  # A source, {language: translation}, a context and a key.


class IndexArrays(NamedTuple):
    offsets: np.ndarray  # [row + 1]: where each row's JSON starts.
    rows: np.ndarray  # [row], by group.
    starts: np.ndarray  # [group + 1]: where each group starts in `rows`.
    fingerprints: np.ndarray  # [group], sorted.
    fingerprint_groups: np.ndarray  # [group]: whose each fingerprint is.
    sizes: np.ndarray  # [group]: how many terms it has.
    languages: np.ndarray  # [language]
    translated: np.ndarray  # [group, language]
    postings: np.ndarray  # Each is a term's hash in the upper 32 bits and a group in the lower, sorted.


def words_of(text: str) -> list[str]:
    """Without format fields, tags, accelerator marks and case."""
    if _FIELD_SIGN.search(text):
        text = Passage(text, find_placeholders(text, literals=False)).prose
    return _WORD.findall(unicodedata.normalize("NFC", _ACCELERATOR.sub("", text)).casefold())


def terms_of(words: list[str]) -> tuple[set[int], set[int]]:
    """The hashes of the words' stems, and of each pair of neighbours."""
    stems = [xxh32_intdigest(word[:STEM].encode()) for word in words]
    return set(stems), {(first * 1_000_003 + second) & 0xFFFFFFFF for first, second in pairwise(stems)}


def _fingerprint(words: list[str]) -> int:
    return xxh3_64_intdigest(" ".join(words).encode())


class MemoryIndex:
    def __init__(self, text: np.ndarray, arrays: IndexArrays) -> None:
        """`text` holds the bytes of the rows' JSON."""
        self._text, self.arrays = text, arrays
        self.languages = tuple(arrays.languages.tolist())
        self.entries = lru_cache(maxsize=4096)(self._entries)
        self.columns = lru_cache(maxsize=256)(self._columns)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "MemoryIndex":
        """An index that lives only in this process."""
        arrays = _build(rows, file := io.BytesIO())
        return cls(np.frombuffer(file.getbuffer(), np.uint8), arrays)

    @staticmethod
    def write(rows: Iterable[Row], folder: Path) -> None:
        with (folder / "rows.jsonl").open("wb") as file:
            arrays = _build(rows, file)
        for name, values in arrays._asdict().items():
            np.save(folder / f"{name}.npy", values)

    @classmethod
    def read(cls, folder: Path) -> "MemoryIndex":
        arrays = (np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in IndexArrays._fields)
        return cls(np.asarray(np.memmap(folder / "rows.jsonl", mode="r")), IndexArrays(*arrays))

    def __len__(self) -> int:
        return len(self.arrays.rows)

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, range(len(self)))

    def same_words(self, words: list[str]) -> Mapping[str, list[MemoryEntry]]:
        """By language, the entries whose source has just these words."""
        fingerprints, wanted = self.arrays.fingerprints, np.uint64(_fingerprint(words))
        place = fingerprints.searchsorted(wanted)
        found = place < len(fingerprints) and fingerprints[place] == wanted
        return self.entries(int(self.arrays.fingerprint_groups[place])) if found else {}

    def find(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some groups that have any of `terms`, which each has, [group, term], and each term's frequency."""
        postings = self.arrays.postings
        starts = postings.searchsorted(terms << 32)
        frequencies = postings.searchsorted(terms << 32 | 0xFFFFFFFF) - starts
        term, rank = (np.arange(POSTINGS_PER_TERM) < frequencies[:, None]).nonzero()
        groups, places = np.unique(postings[starts[term] + rank].astype(np.uint32), return_inverse=True)
        has = np.zeros((len(groups), len(terms)), np.float32)
        has[places, term] = 1
        return groups, has, frequencies

    def _columns(self, targets: tuple[str, ...]) -> np.ndarray:
        """Which of the index's languages serve each target, [language, target]."""
        served = [[code in matching_languages(t, self.languages) for t in targets] for code in self.languages]
        return np.array(served, np.float32).reshape(-1, len(targets))

    def _entries(self, group: int) -> dict[str, list[MemoryEntry]]:
        entries: dict[str, list[MemoryEntry]] = {}
        for row in self.arrays.rows[self.arrays.starts[group] : self.arrays.starts[group + 1]].tolist():
            source, translations, context, key = self._row(row)
            for language, text in translations.items():
                entries.setdefault(language, []).append(MemoryEntry(source, language, text, context, key))
        return entries

    def _row(self, row: int) -> Row:
        return json.loads(self._text[self.arrays.offsets[row] : self.arrays.offsets[row + 1]].tobytes())


def _build(rows: Iterable[Row], file: BinaryIO) -> IndexArrays:
    """Write the rows to `file`, keeping only a few numbers for each."""
    groups: dict[int, int] = {}  # By fingerprint.
    language_sets: dict[tuple[str, ...], int] = {}
    offsets, row_groups, row_sets, sizes, terms = array("q", [0]), *(array("I") for _ in range(4))
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for row in rows:
        offsets.append(offsets[-1] + file.write(f"{encode(row)}\n".encode(errors="surrogatepass")))
        words = words_of(row[0])
        row_groups.append(groups.setdefault(_fingerprint(words), len(groups)))
        row_sets.append(language_sets.setdefault(tuple(row[1]), len(language_sets)))
        if len(groups) > len(sizes):
            terms.extend(own := set.union(*terms_of(words)))
            sizes.append(len(own))

    # Groups are numbered by size, so that sorting the postings puts each term's shortest groups first.
    size = np.asarray(sizes)
    number = size.argsort(kind="stable").argsort().astype(np.uint32)
    postings = np.asarray(terms).astype(np.uint64)
    postings <<= 32
    postings |= number.repeat(size)
    postings.sort()
    row_group = number[np.asarray(row_groups)]
    order = row_group.argsort(kind="stable")
    starts = row_group[order].searchsorted(np.arange(len(groups) + 1))
    languages = sorted(set().union(*language_sets))
    in_set = np.array([[code in own for code in languages] for own in language_sets], bool, ndmin=2)
    fingerprints = np.fromiter(groups, np.uint64, len(groups))
    return IndexArrays(
        offsets=np.asarray(offsets),
        rows=order,
        starts=starts,
        fingerprints=np.sort(fingerprints),
        fingerprint_groups=number[fingerprints.argsort()],
        sizes=np.sort(size),
        languages=np.array(languages, str),
        translated=np.logical_or.reduceat(in_set[np.asarray(row_sets)[order]], starts[:-1]),
        postings=postings,
    )
