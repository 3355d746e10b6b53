"""Loading gettext catalogs, PO and MO, in the encoding that they declare."""

import codecs
import re
import struct
from contextlib import suppress

import polib

from hf_syncmt.formats.files import split_lines
from hf_syncmt.model.errors import SyncMTError

UNCLOSED_STRING = re.compile(r'^[ \t]*(msg\S+[ \t]+)?"(?:[^"\\\n]|\\.)*+\\?$', re.MULTILINE)
STRING_LINE = re.compile(r'^[ \t#~|]*(?:msg\S+[ \t]*)?".*', re.MULTILINE)
RARE_ESCAPES = re.compile(r"(?:\\(?:[\\a']|[1-3][0-7]{2}|0?[1-7][0-7]?|00[1-7]|x[0-9a-fA-F]{2}))+")


class CatalogText(str):
    """Text for polib, which calls `splitlines` and would otherwise cut a message at U+2028 or U+0085."""

    def splitlines(self, keepends: bool = False) -> list[str]:
        return split_lines(self)


def parse_po(data: bytes, name: object) -> polib.POFile:
    """A PO or POT catalog. `name` is for errors."""
    with suppress(UnicodeDecodeError):  # Catalogs get converted to UTF-8 and keep their old charset.
        data = data if data.isascii() else data.decode("utf-8-sig").encode("utf-8-sig")
    encoding = "utf-8" if data.startswith(codecs.BOM_UTF8) else polib.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SyncMTError(f"{name}, line {line}: not {encoding} text; declare its real charset") from error
    if unclosed := UNCLOSED_STRING.search(text):  # polib would take the last letter for the closing quote.
        line = text.count("\n", 0, unclosed.start()) + 1
        raise SyncMTError(f"{name}, line {line}: a string has no closing quotation mark")
    text = resolve_rare_escapes(text, encoding, name)
    try:
        # polib opens any text that names a file; with a newline added, none does.
        return polib.pofile(CatalogText(text + "\n"), encoding=encoding)
    except OSError as error:
        raise SyncMTError(f"{name} is not a valid PO file: {error}") from error


def resolve_rare_escapes(text: str, encoding: str, name: object) -> str:
    """polib takes `\\033` or `\\a` for a backslash and letters, which makes another message of it."""

    def resolve(escapes: re.Match[str]) -> str:
        try:
            return polib.escape(
                codecs.decode(escapes[0], "unicode_escape").encode("latin-1").decode(encoding)
            )
        except UnicodeDecodeError as error:
            raise SyncMTError(f"{name}: the bytes {escapes[0]} are not {encoding} text") from error

    return STRING_LINE.sub(lambda line: RARE_ESCAPES.sub(resolve, line[0]), text)


def parse_mo(data: bytes, name: object) -> polib.MOFile:
    """A compiled catalog. `name` is for errors."""
    try:
        return polib.mofile(data + b"\0")  # As above: no file's name holds a NUL.
    except (OSError, struct.error, UnicodeDecodeError) as error:
        raise SyncMTError(f"{name} is not a valid MO file: {error}") from error
