"""Opening files, compressed or not, and turning their bytes into text and back."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from hf_syncmt.model.errors import SyncMTError

BLOCK = 1 << 20
LONGEST_LINE = 1 << 24  # In characters.
LARGEST_UNPACKED = 1 << 28  # In bytes, for a compressed file that is read whole.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@dataclass(frozen=True)
class Style:
    """How a file was saved, so that it can be saved in the same way.

    Attributes:
        cr_only: Whether its lines end with CR alone, as some Mac programs end them. Its text then has LF.
    """

    encoding: str = "utf-8"
    bom: bool = False
    newline: str = "\n"
    cr_only: bool = False

    def encode(self, parts: Iterable[str]) -> Iterator[bytes]:
        """The bytes of a text. One that the legacy encoding cannot hold becomes UTF-8."""
        if self.cr_only:
            parts = (part.replace("\n", "\r") for part in parts)
        if self.encoding.startswith("utf"):
            yield "\ufeff".encode(self.encoding) * self.bom
            yield from (part.encode(self.encoding) for part in parts)
        else:
            text = "".join(parts)
            yield text.encode(self.encoding if self.holds(text) else "utf-8-sig" if self.bom else "utf-8")

    def holds(self, text: str) -> bool:
        with suppress(UnicodeEncodeError):
            text.encode(self.encoding)
            return True
        return False

    def ends(self, text: str) -> str:
        """`text` with this file's line ends."""
        return text.replace("\r\n", "\n").replace("\n", self.newline)


def open_zstandard(path: Path) -> IO[bytes]:
    import pyarrow  # Translating an ordinary file should not wait for Arrow to load.

    return io.BufferedReader(pyarrow.input_stream(path, compression="zstd"))


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": open_zstandard,
}


def plain_name(path: Path) -> str:
    """The file's name without its compression: `train.tsv` for `train.tsv.gz`."""
    return path.stem if path.suffix.lower() in DECOMPRESSORS else path.name


def format_of(path: Path) -> str:
    """The suffix that tells the format, in lower case: `.tsv` for `Train.TSV.gz`."""
    return Path(plain_name(path)).suffix.lower()


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed if its suffix says so."""
    decompressor = DECOMPRESSORS.get(path.suffix.lower())
    with decompressor(path) if decompressor else path.open("rb") as stream:
        try:
            yield stream
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise SyncMTError(f"{path} cannot be read: {error}.") from error


def read_bytes(path: Path) -> bytes:
    if path.suffix.lower() not in DECOMPRESSORS:
        return path.read_bytes()
    with open_binary(path) as stream:
        data = stream.read(LARGEST_UNPACKED + 1)
    if len(data) > LARGEST_UNPACKED:
        raise SyncMTError(f"{path} unpacks to more than {LARGEST_UNPACKED >> 20} MB. Unpack it first.")
    return data


def blocks_of(path: Path) -> Iterator[bytes]:
    with open_binary(path) as stream:
        yield from iter(lambda: stream.read(BLOCK), b"")


def codec_named(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise SyncMTError(f"There is no encoding named {encoding!r}. Try cp1252 or shift_jis.") from error
    return codecs.lookup(encoding).name


def style_in(start: bytes, blocks: Iterable[bytes], legacy: str | None) -> Style:
    """The style of a file that begins with `start`. `legacy` applies only if `blocks` are not Unicode.

    So it does no harm to the other files of a run, nor to this one once it has become UTF-8.
    """
    marked = next((name for mark, name in BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)
    encoding = marked or "utf-8"
    if legacy and not marked:
        try:
            is_utf8 = not any("\0" in text for text in codecs.iterdecode(blocks, "utf-8"))
        except UnicodeDecodeError:
            is_utf8 = False
        encoding = encoding if is_utf8 else codec_named(legacy)
    first_line, has_lf, _ = start[:BLOCK].decode(encoding, "replace").partition("\n")
    newline = "\r\n" if has_lf and first_line.endswith("\r") else "\n"
    return Style(encoding, bool(marked), newline, cr_only=not has_lf and "\r" in first_line[:-1])


def style_of(path: Path, encoding: str | None = None) -> Style:
    with open_binary(path) as stream:
        return style_in(stream.read(BLOCK), blocks_of(path), encoding)


def decode_blocks(
    blocks: Iterable[bytes], name: object, encoding: str, cr_only: bool = False
) -> Iterator[str]:
    """Bytes as text, without a byte order mark. `name` is for errors."""
    line, end = 1, b"\r" if cr_only else b"\n"
    try:
        for number, text in enumerate(codecs.iterdecode(blocks, encoding)):
            if cr_only:
                text = text.replace("\r", "\n")
            if "\0" in text:  # UTF-16 without a byte order mark would pass for UTF-8.
                line += text.count("\n", 0, text.index("\0"))
                raise SyncMTError(
                    f"{name}, line {line}: a NUL character, so it is not UTF-8 text. "
                    "If it is UTF-16, give --encoding utf-16-le."
                )
            line += text.count("\n")
            yield text if number else text.removeprefix("\ufeff")
    except UnicodeError as error:
        line += error.object.count(end, 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        raise SyncMTError(
            f"{name}, line {line}: not {encoding.upper()} text. "
            "Name its encoding with --encoding, such as cp1252, or save it as UTF-8."
        ) from error


def read_styled(
    path: Path, encoding: str | None = None, declared: Callable[[bytes], str | None] = lambda data: None
) -> tuple[str, Style]:
    """The whole file, with its line ends as they are. `declared` finds a legacy encoding that it names."""
    data = read_bytes(path)
    own = declared(data)
    style = style_in(data, [data], own or encoding)
    if own and data.isascii() and b"\0" not in data:  # What is added must be in the declared encoding too.
        style = replace(style, encoding=codec_named(own))
    return "".join(decode_blocks([data], path, style.encoding, style.cr_only)), style


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Only LF and CRLF end one: `str.splitlines` would also cut at CR or U+2028."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def read_blocks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Stream the text of a file of any size, cut anywhere."""
    style = style_of(path, encoding)
    return decode_blocks(blocks_of(path), path, style.encoding, style.cr_only)


def read_passages(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Stream a file of any size as runs of whole lines, with their ends."""
    rest = ""
    for text in read_blocks(path, encoding):
        whole, end, rest = (rest + text).rpartition("\n")
        if len(rest) > LONGEST_LINE:
            raise SyncMTError(f"{path} has a line of more than {LONGEST_LINE:,} characters.")
        yield whole + end
    yield rest


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Stream the lines of a file of any size, as `split_lines` cuts them."""
    for passage in read_passages(path, encoding):
        yield from split_lines(passage)


def read_ended_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The same lines, each with its own end."""
    for passage in read_passages(path, encoding):
        yield from io.StringIO(passage, newline="\n")
