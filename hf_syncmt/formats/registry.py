"""Which class reads a file. A format's module is imported only when a file needs it."""

from importlib import import_module
from pathlib import Path

from hf_syncmt.formats.base import Document
from hf_syncmt.formats.files import format_of
from hf_syncmt.languages import is_language
from hf_syncmt.model.errors import SyncMTError

FORMATS = {
    "txt": "plain.PlainText",
    "po": "po.Catalog",
    "xliff": "xliff.Xliff",
    "json": "json_locale.Locale",
    "srt": "subtitles.SubRip",
    "vtt": "subtitles.WebVTT",
    "jsonl": "json_lines.JsonLines",
    "tsv": "tables.Tsv",
    "csv": "tables.Csv",
}
ALIASES = {"": "txt", "text": "txt", "pot": "po", "xlf": "xliff", "ndjson": "jsonl"}


def format_named(name: str) -> type[Document]:
    name = name.lower()
    if (place := FORMATS.get(ALIASES.get(name, name))) is None:
        raise SyncMTError(f"unknown format {name!r}; give --input-format as one of {', '.join(FORMATS)}")
    module, _, kind = place.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), kind)


def open_document(path: Path, input_format: str | None = None) -> Document:
    if not path.is_file():
        raise SyncMTError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    suffix = format_of(path).removeprefix(".")
    is_corpus = len(suffix) == 2 and suffix not in FORMATS and is_language(suffix)  # As in `test.en`.
    return format_named(input_format or ("txt" if is_corpus else suffix))(path)
