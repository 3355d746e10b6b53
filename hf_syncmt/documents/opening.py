"""What a file's outputs are called."""

import re
from pathlib import Path

from hf_syncmt.formats.base import Document
from hf_syncmt.formats.files import plain_name
from hf_syncmt.languages import spelling_of
from hf_syncmt.model.errors import SyncMTError


def output_name(document: Document, language: str) -> str:
    """`film.srt` gives `film.de.srt`. A language that ends the name is replaced: `en.json`, `de.json`."""
    name = Path(plain_name(document.path))
    if document.multilingual:
        return name.name
    if not re.fullmatch(r"[\w@-]+", language):
        raise SyncMTError(f"language {language!r} cannot be part of a file name")
    known = [code for code in (document.source_language, document.language) if code]
    if document.name == "txt" and spelling_of(name.suffix[1:], known):
        return f"{name.stem}.{language}"
    suffix = ".po" if name.suffix.lower() == ".pot" else name.suffix
    for start in [0, *(match.end() for match in re.finditer(r"[._-]", name.stem))]:
        if spelling_of(name.stem[start:], known):
            return f"{name.stem[:start]}{language}{suffix}"
    return f"{name.stem}.{language}{suffix}"
