"""Which class reads a file. A format's module is imported only when a file needs it."""

import re
from importlib import import_module
from pathlib import Path

from hf_syncmt.formats.base import Document
from hf_syncmt.formats.files import format_of, open_binary, plain_name, style_of
from hf_syncmt.languages import is_language, same_language
from hf_syncmt.model.errors import SyncMTError

# Each format's name, class and suffixes.
FORMATS = {
    "txt": ("plain.PlainText", ".txt .text"),
    "po": ("po.Catalog", ".po .pot"),
    "xliff": ("xliff.Xliff", ".xlf .xliff .sdlxliff .mqxliff"),
    "json": ("json_locale.JsonLocale", ".json .jsonc"),
    "arb": ("arb.Arb", ".arb"),
    "webextension": ("webextension.WebExtension", ""),
    "android": ("android.Android", ".xml"),
    "strings": ("apple_strings.AppleStrings", ".strings"),
    "xcstrings": ("xcstrings.StringCatalog", ".xcstrings"),
    "yaml": ("rails.Rails", ".yml .yaml"),
    "properties": ("properties.Properties", ".properties"),
    "ts": ("qt.QtLinguist", ".ts"),
    "srt": ("subtitles.SubRip", ".srt"),
    "vtt": ("subtitles.WebVTT", ".vtt"),
    "jsonl": ("json_lines.JsonLines", ".jsonl .ndjson"),
    "tsv": ("delimited.Tsv", ".tsv .tab"),
    "csv": ("delimited.Csv", ".csv"),
}
SUFFIXES = {suffix: name for name, (_, suffixes) in FORMATS.items() for suffix in suffixes.split()}
# Language codes that are likelier to be the suffix of a program or of a binary file.
CODE_SUFFIXES = re.compile(
    r"\.(am|as|cr|cs|cu|el|hi|ii|kt|lo|mk|ml|mo|nb|pl|ps|pt|rm|sc|sh|sl|sm|so|ss|st|sv|tk|tt)"
)
# How a structured file begins, whatever its name says.
BEGINNINGS = {
    "xliff": r"<xliff\b",
    "ts": r"<TS\b",
    "android": r"<resources\b",
    "po": r'(?:#.*\s+)*+(?:msgctxt|msgid) "',
    "vtt": r"WEBVTT",
    "srt": r"\d+\s+\d+:\d+:\d+[,.]\d+ *-->",
    "jsonl": r'\{\s*".*\}[ \t\r]*\n\s*\{',
    "json": r'\{\s*"[^"\n]*"\s*:|\[\s*[{"].*[,{]\s*\n',
    "strings": r'(?:/\*(?s:.*?)\*/\s*)*+"[^"\n]*" *= *".*";',
}
PROLOG = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>[]*(?:\[.*?\]\s*)?>)*+", re.DOTALL)


def format_named(name: str) -> type[Document]:
    """The class for a format's name, or for one of its suffixes without the dot."""
    name = SUFFIXES.get(f".{name.lower()}", name.lower())
    if name not in FORMATS:
        raise SyncMTError(f"There is no format named {name!r}. The formats are {', '.join(FORMATS)}.")
    module, _, kind = FORMATS[name][0].partition(".")
    return getattr(import_module(f"{__package__}.{module}"), kind)


def format_for(path: Path) -> type[Document] | None:
    """The class that a file's suffix stands for. The file is not opened."""
    name = SUFFIXES.get(format_of(path))
    return format_named(name) if name else None


def open_document(
    path: Path, format: str | None = None, encoding: str | None = None, source_language: str | None = None
) -> Document:
    """Open a source file.

    Args:
        path: The file, which may be compressed.
        format: A name in `FORMATS`. By default the suffix and the file's beginning decide.
        encoding: For a file that is not Unicode and declares nothing.
        source_language: Overrules the language that the file declares.

    Raises:
        SyncMTError: If the file is missing, damaged or in no known format.
    """
    if not path.is_file():
        raise SyncMTError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    kind = format_named(format) if format else recognise(path, encoding, source_language)
    document = kind(path, encoding=encoding)
    if document.name == "json":
        from hf_syncmt.formats.json_locale import JsonLocale, dialect_of

        assert isinstance(document, JsonLocale) and document.root
        if (dialect := dialect_of(document.root, plain_name(path))) != "json":
            document = format_named(dialect)(path, encoding=encoding)
    document.source_language = source_language or document.source_language
    return document


def begins_as(path: Path) -> str | None:
    """The format that a file's beginning shows: a name in `FORMATS`, "other", or None for none."""
    with open_binary(path) as stream:
        start = stream.read(1 << 16).decode(style_of(path).encoding, "replace").removeprefix("\ufeff")
    content = PROLOG.sub("", start, count=1)
    found = next((name for name, pattern in BEGINNINGS.items() if re.match(pattern, content)), None)
    return found or ("other" if re.match(r"\s*(<\?xml|<!DOCTYPE|<html|#!/)", start, re.IGNORECASE) else None)


def recognise(path: Path, encoding: str | None, source_language: str | None) -> type[Document]:
    """A file is read as prose only if neither its name nor its beginning says that it has a structure."""
    suffix = format_of(path)
    name: str | None = SUFFIXES.get(suffix, "other")
    if name in ("android", "ts"):  # Other programs use these suffixes too.
        name = found if (found := begins_as(path)) in ("android", "ts", "xliff") else "other"
    elif name == "txt" or not suffix or (name == "other" and names_text(suffix, source_language)):
        name = begins_as(path)
    if name == "other":
        raise SyncMTError(
            f"{path} is not in a format that can be translated. Those are plain text, PO, XLIFF, JSON, ARB, "
            "Android resources, Apple strings, YAML, Java properties, Qt Linguist, SRT, WebVTT, "
            "JSON Lines, TSV and CSV."
        )
    from hf_syncmt.formats.delimited import Csv, table_class

    is_quoted_table = name in (None, "tsv") and table_class(path, encoding) is Csv
    return Csv if is_quoted_table else format_named(name or "txt")


def names_text(suffix: str, source_language: str | None) -> bool:
    """Whether a suffix is a language, as in `test.en`."""
    if CODE_SUFFIXES.fullmatch(suffix):
        return same_language(suffix[1:], source_language or "und")
    return len(suffix) == 3 and is_language(suffix[1:])
