"""Opening files, compressed or not, and reading them as UTF-8 lines."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from hf_syncmt.model.errors import SyncMTError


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
            raise SyncMTError(f"{path} cannot be read: {error}") from error


def read_bytes(path: Path) -> bytes:
    with open_binary(path) as stream:
        return stream.read()


def decode(data: bytes, name: object, first_line: int = 1) -> str:
    """UTF-8 bytes as text, without a byte order mark. `name` and `first_line` are for the error."""
    try:
        text = data.decode("utf-8")
        position = data.find(b"\0")  # UTF-16 without a byte order mark would pass for UTF-8.
    except UnicodeDecodeError as error:
        position = error.start
    if position >= 0:
        line = first_line + data.count(b"\n", 0, position)
        raise SyncMTError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8")
    return text.removeprefix("\ufeff")


def read_text(path: Path) -> str:
    """The whole file, with its line ends as they are."""
    return decode(read_bytes(path), path)


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Only LF and CRLF end one: `str.splitlines` would also cut at CR or U+2028."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def read_lines(path: Path) -> Iterator[str]:
    """Stream the lines of a file of any size, as `split_lines` cuts them."""
    first_line = 1
    with open_binary(path) as stream:
        while block := stream.read(1 << 20) + stream.readline():
            lines = split_lines(decode(block, path, first_line))
            if first_line == 1 and b"\n" not in block and block.count(b"\r") > 1:
                raise SyncMTError(f"{path} ends its lines with CR alone; save it with LF or CRLF")
            first_line += len(lines)
            yield from lines
