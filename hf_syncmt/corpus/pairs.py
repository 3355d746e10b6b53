"""The reviewed translations in any data, row by row, with nothing joined or cleaned."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hf_syncmt.cache import scratch_folder
from hf_syncmt.corpus.digests import code_digest, inputs_digest
from hf_syncmt.corpus.inputs import find_inputs
from hf_syncmt.corpus.readers.rows import CONTEXT, ReadContext
from hf_syncmt.formats.header import source_among


class Pair(NamedTuple):
    """A source text and its translations by language. `context` is its msgctxt, or else its key."""

    source: str
    translations: dict[str, str]
    key: str = ""
    context: str = ""


def reviewed_pairs(data: Sequence[str | Path], source: str, encoding: str | None = None) -> Iterator[Pair]:
    """Stream every row that has the language `source` and a reviewed translation, whatever its split.

    Args:
        data: Anything that `load_corpus` reads.
        source: The language to translate from.
        encoding: For files that are not Unicode and declare nothing.
    """
    reading = ReadContext(source=source, encoding=encoding, keeps_keys=True)
    with scratch_folder("corpora") as scratch:
        for item in find_inputs(data, (), scratch, source)[0]:
            for table in item.read(reading):
                origin = source_among(source, (name for name in table.column_names if name != CONTEXT))
                for row in table.to_pylist() if origin else ():
                    text, context = row.pop(origin) or "", row.pop(CONTEXT, None) or ""
                    translations = {code: each for code, each in row.items() if each and each.strip()}
                    if text.strip() and translations:
                        yield Pair(text, translations, context, context)


def data_digest(data: Sequence[str | Path], source: str) -> str:
    """A value that changes with whatever could change `reviewed_pairs`. No file is parsed."""
    with scratch_folder("corpora") as scratch:
        return inputs_digest(find_inputs(data, (), scratch, source)[0], json.dumps([source, code_digest()]))
