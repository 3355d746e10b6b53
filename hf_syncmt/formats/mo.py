"""Compiled gettext catalogs, which are read and never written."""

import struct
from pathlib import Path

import polib

from hf_syncmt.formats.files import read_bytes
from hf_syncmt.formats.po import Catalog
from hf_syncmt.model.errors import SyncMTError


def read_compiled(path: Path) -> Catalog:
    """The catalog that an MO file was compiled from."""
    try:
        # polib opens any bytes that name a file, and no name holds a NUL.
        compiled = polib.mofile(read_bytes(path) + b"\0", wrapwidth=0)
    except (OSError, struct.error, UnicodeDecodeError) as error:
        raise SyncMTError(f"{path} is not a valid MO file: {error}.") from error
    return Catalog(path, text=str(compiled))
