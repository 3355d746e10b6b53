"""Locale trees: a file for each language, whose strings are paired by their keys."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from hf_syncmt.corpus.naming import is_short_code
from hf_syncmt.corpus.readers.documents import reviewed_rows
from hf_syncmt.corpus.readers.rows import ReadContext, language_in, tables_of
from hf_syncmt.formats.header import source_among
from hf_syncmt.formats.registry import open_document
from hf_syncmt.languages import same_language

TREE_SUFFIXES = (".json", ".arb", ".xml", ".strings", ".yml", ".yaml", ".properties")
CODE = r"(?P<code>[a-z]{2,3}(?:[-_][A-Z][a-z]{3}|[-_]r?[A-Za-z]{2}|[-_]\d{3}){0,2})"
# Where a path may name its language. What is matched is what the source's path may lack.
PLACES = [
    re.compile(pattern)
    for pattern in (
        r"(?<=/values)-b\+(?P<code>[\w+]+)(?=/[^/]+$)",
        rf"(?<=/values)-{CODE}(?=/[^/]+$)",
        rf"(?<=/)(?:{CODE}|Base)(?=\.lproj/[^/]+$)",
        rf"(?<=/){CODE}(?=\.\w+$)",
        rf"(?<=/){CODE}(?=/[^/]+$)",
        r"[._-](?P<code>[a-z]{2,3}(?:[-_][A-Z][a-z]{3}|[-_][A-Z]{2}){0,2})(?=\.\w+$)",
        rf"(?<=/){CODE}(?=/[^/]+/[^/]+$)",
    )
]
LONG_CODES = ("ast", "ceb", "ckb", "fil", "kab", "yue")  # Other three-letter names are words: `app`, `src`.


def place_in_tree(path: Path) -> tuple[str, str]:
    """The path without its language, which its partners share, and the language. A template has none."""
    name = path.absolute().as_posix()
    for found in filter(None, (place.search(name) for place in PLACES)):
        code = (found["code"] or "").replace("+", "-")
        if not code or is_short_code(code) or code[:3] in LONG_CODES:
            return name[: found.start()] + name[found.end() :], code
    return name, ""


def source_beside(path: Path, source: str) -> Path | None:
    """The source's file, for a translation that was named without it."""
    shared, code = place_in_tree(path)
    name = path.absolute().as_posix()
    names = [source.join(name.rsplit(code, 1)), "Base".join(name.rsplit(code, 1)), shared] if code else []
    files = filter(Path.is_file, map(Path, names))
    return next((each for each in files if place_in_tree(each)[0] == shared), None)


def read_tree(files: dict[str, Path], reading: ReadContext) -> Iterator[pa.Table]:
    """`files` has each language's file, and under "" the template if there is one."""
    wanted = reading.source or "en"
    origin = source_among(wanted, files) or source_among("en", files) or next(iter(files))
    # Beside a template, an English file holds only what differs from it.
    if "" in files and (origin == source_among("en", files) or not source_among(wanted, files)):
        origin = ""
    language = origin or (wanted if not source_among("en", files) else "en")
    source = open_document(files[origin], encoding=reading.encoding, source_language=language)
    targets = {
        language_in(code, path): source.open_target(path)
        for code, path in files.items()
        if code and not same_language(code, language)
    }
    return tables_of(reviewed_rows(source, language_in(language, source.path), targets, reading))
