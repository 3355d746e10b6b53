"""Translation memories (TMX) and bilingual documents (XLIFF 1.x and 2)."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from lxml import etree

from hf_syncmt.corpus.readers.rows import Reading, language_in, spread, tables_of
from hf_syncmt.formats.xml import XML_LANG, XML_SPACE, local_name, stream_elements
from hf_syncmt.model.errors import SyncMTError

# These hold the original document's formatting codes. The other inline elements wrap text.
CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "sm", "em"}
GAP = "\0"  # Stands for a code until the spaces around it are settled. No XML text holds it.
UNFINISHED = re.compile(r"new|initial|needs-.*")


def read_tmx(path: Path, reading: Reading) -> Iterator[pa.Table]:
    return tables_of(tmx_rows(path, reading))


def tmx_rows(path: Path, reading: Reading) -> Iterator[dict[str, str]]:
    source = ""
    for element in stream_elements(path, "header", "tu"):
        if local_name(element) == "header":
            source = element.get("srclang", "").lower()
            continue
        # TMX 1.1 and 1.2 write `lang`.
        variants = [(tuv.get(XML_LANG) or tuv.get("lang", ""), tuv) for tuv in element.iterfind("{*}tuv")]
        variants.sort(key=lambda variant: variant[0].lower() != source)
        if variants:
            yield from spread(
                (language_in(code, path), plain_text(tuv.find("{*}seg"))) for code, tuv in variants
            )
        else:
            reading.report.skip("empty")


def read_xliff(path: Path, reading: Reading) -> Iterator[pa.Table]:
    return tables_of(xliff_rows(path, reading))


def xliff_rows(path: Path, reading: Reading) -> Iterator[dict[str, str]]:
    for unit in stream_elements(path, "trans-unit", "segment"):
        source, target = unit.find("{*}source"), unit.find("{*}target")
        if inherited(unit, "translate") == "no" or unit.get("restype") == "x-gettext-domain-header":
            reading.report.skip("not for translation")
        elif source is None:
            reading.report.skip("empty")
        else:
            texts = [xliff_text(source), xliff_text(target)]
            state = unit.get("state") or ("" if target is None else target.get("state", ""))
            if texts[1].strip() and UNFINISHED.fullmatch(state):
                reading.report.skip("fuzzy")
            elif (languages := xliff_languages(source, target, path, reading))[0] == languages[1]:
                reading.report.skip("same language")
            else:
                yield dict(zip(languages, texts, strict=True))


def xliff_languages(
    source: etree._Element, target: etree._Element | None, path: Path, reading: Reading
) -> list[str]:
    named = [None, None, *reading.positions.values()][-2:]
    codes = [
        inherited(source, "source-language", "srcLang") or source.get(XML_LANG) or named[0],
        inherited(source, "target-language", "trgLang")
        or (None if target is None else target.get(XML_LANG))
        or named[1],
    ]
    if not all(codes):
        raise SyncMTError(f"{path} does not declare both its languages; name them, as in --columns en,de")
    return [language_in(str(code), path) for code in codes]


def inherited(element: etree._Element, *attributes: str) -> str | None:
    """The value on the nearest element, from this one up, that has one of `attributes`."""
    values = (node.get(name) for node in (element, *element.iterancestors()) for name in attributes)
    return next(filter(None, values), None)


def xliff_text(element: etree._Element | None) -> str:
    text = plain_text(element)
    if element is not None and "\n" in text and inherited(element, XML_SPACE) != "preserve":
        return re.sub(r"[ \t\r]*\n[ \t\r\n]*", " ", text).strip(" ")  # The file's indentation.
    return text


def plain_text(element: etree._Element | None) -> str:
    """The words of a segment, without its formatting codes or the double spaces that they would leave."""
    text = "" if element is None else "".join(pieces(element))
    if GAP in text:
        text = re.sub(r"^\0[\0 ]*|[\0 ]*\0$", "", text)
        text = re.sub(r"[\0 ]*\0[\0 ]*", lambda gap: " " if " " in gap[0] else "", text)
    return text


def pieces(element: etree._Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name in CODES:
            breaks_line = {child.get("ctype"), child.get("type"), child.get("subType")} & {"lb", "xlf:lb"}
            yield f"{GAP} {GAP}" if breaks_line or (child.text or "").startswith("<br") else GAP
        else:
            yield from pieces(child)
        yield child.tail or ""
