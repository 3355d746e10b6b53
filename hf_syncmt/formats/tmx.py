"""Translation memories in TMX, which are streamed and never written."""

from collections.abc import Iterator
from pathlib import Path

from hf_syncmt.formats.xliff_content import plain_text
from hf_syncmt.formats.xml import XML_LANG, local_name, stream_elements
from hf_syncmt.model.errors import SyncMTError


def tmx_units(path: Path, encoding: str | None = None) -> Iterator[list[tuple[str, str]]]:
    """The language and plain text of each unit's variants, the source first."""
    source = ""
    for element in stream_elements(path, "header", "tu", encoding=encoding):
        if local_name(element) == "header":
            source = element.get("srclang", "").lower()
            continue
        # TMX 1.1 and 1.2 write `lang`.
        variants = [(tuv.get(XML_LANG) or tuv.get("lang", ""), tuv) for tuv in element.iterfind("{*}tuv")]
        if not all(code for code, _ in variants):
            raise SyncMTError(f"{path}, line {element.sourceline}: a <tuv> has no xml:lang.")
        variants.sort(key=lambda variant: variant[0].lower() != source)
        yield [(code, plain_text(tuv.find("{*}seg"))) for code, tuv in variants]
