"""Which class reads a file, and what its outputs are called."""

import re
from pathlib import Path

from hf_syncmt.documents.base import Document, spelling_of
from hf_syncmt.documents.locales import Locale
from hf_syncmt.documents.plain import PlainText
from hf_syncmt.documents.po import Catalog
from hf_syncmt.documents.subtitles import SubRip, WebVTT
from hf_syncmt.documents.tables import Csv, JsonLines, Table, Tsv
from hf_syncmt.documents.xliff import Xliff
from hf_syncmt.formats.files import format_of, plain_name
from hf_syncmt.languages import is_language
from hf_syncmt.model.errors import SyncMTError

FORMATS: dict[str, type[Document]] = {
    "txt": PlainText,
    "po": Catalog,
    "xliff": Xliff,
    "json": Locale,
    "srt": SubRip,
    "vtt": WebVTT,
    "jsonl": JsonLines,
    "tsv": Tsv,
    "csv": Csv,
}
ALIASES = {"": "txt", "text": "txt", "pot": "po", "xlf": "xliff", "ndjson": "jsonl"}


def format_named(name: str) -> type[Document]:
    name = name.lower()
    if (kind := FORMATS.get(ALIASES.get(name, name))) is None:
        raise SyncMTError(f"unknown format {name!r}; give --input-format as one of {', '.join(FORMATS)}")
    return kind


def open_document(path: Path, input_format: str | None = None) -> Document:
    if not path.is_file():
        raise SyncMTError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    suffix = format_of(path).removeprefix(".")
    is_corpus = len(suffix) == 2 and suffix not in FORMATS and is_language(suffix)  # As in `test.en`.
    return format_named(input_format or ("txt" if is_corpus else suffix))(path)


def output_name(document: Document, language: str) -> str:
    """`film.srt` gives `film.de.srt`. A language that ends the name is replaced: `en.json`, `de.json`."""
    name = Path(plain_name(document.path))
    if isinstance(document, Table):
        return name.name
    if not re.fullmatch(r"[\w@-]+", language):
        raise SyncMTError(f"language {language!r} cannot be part of a file name")
    known = [code for code in (document.source_language, document.language) if code]
    if isinstance(document, PlainText) and spelling_of(name.suffix[1:], known):
        return f"{name.stem}.{language}"
    suffix = ".po" if name.suffix.lower() == ".pot" else name.suffix
    for start in [0, *(match.end() for match in re.finditer(r"[._-]", name.stem))]:
        if spelling_of(name.stem[start:], known):
            return f"{name.stem[:start]}{language}{suffix}"
    return f"{name.stem}.{language}{suffix}"
