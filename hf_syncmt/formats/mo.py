"""Compiled gettext catalogs, which are read and never written."""

import struct
from pathlib import Path

import polib

from hf_syncmt.formats.files import read_bytes
from hf_syncmt.formats.po import Catalog
from hf_syncmt.formats.po_entries import spell_field
from hf_syncmt.model.errors import SyncMTError


def read_compiled(path: Path) -> Catalog:
    """The catalog that an MO file was compiled from."""
    try:
        compiled = polib.mofile(read_bytes(path) + b"\0")  # polib opens any bytes that name a file.
    except (OSError, struct.error, UnicodeDecodeError) as error:
        raise SyncMTError(f"{path} is not a valid MO file: {error}.") from error
    header = "".join(f"{name}: {value}\n" for name, value in compiled.metadata.items())
    fields = [("msgid", ""), ("msgstr", header)]
    for entry in compiled:
        fields += [("msgctxt", entry.msgctxt)] * (entry.msgctxt is not None) + [("msgid", entry.msgid)]
        forms = [(f"msgstr[{at}]", form) for at, form in sorted(entry.msgstr_plural.items())]
        fields += [("msgid_plural", entry.msgid_plural), *forms] if forms else [("msgstr", entry.msgstr)]
    return Catalog(path, text="\n".join(spell_field(*field) for field in fields))
