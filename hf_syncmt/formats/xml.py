"""Parsing XML that anyone may have written: it reaches no other file and no network."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from hf_syncmt.formats.files import open_binary
from hf_syncmt.model.errors import SyncMTError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# An entity that the file spells out is text. One that points elsewhere is undefined, and so an error.
SAFE: dict[str, Any] = {"resolve_entities": "internal", "load_dtd": False, "no_network": True}


def parse_xml(data: bytes, name: object) -> etree._ElementTree:
    """The whole document, in the encoding that it declares, with its comments and CDATA sections."""
    try:
        return etree.parse(io.BytesIO(data), etree.XMLParser(strip_cdata=False, **SAFE))
    except (etree.XMLSyntaxError, OSError) as error:
        raise SyncMTError(f"{name} is not well-formed XML: {error}") from error


def stream_elements(path: Path, *names: str) -> Iterator[etree._Element]:
    """Each element with one of `names`, in any namespace. It is freed when the next one is asked for."""
    tags = [f"{{*}}{name}" for name in names]
    with open_binary(path) as stream:
        try:
            for _, element in etree.iterparse(
                stream, tag=tags, remove_comments=True, remove_pis=True, **SAFE
            ):
                yield element
                element.clear()
                for finished in (element, *element.iterancestors()):
                    while finished.getprevious() is not None:
                        del finished.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise SyncMTError(f"{path} is not well-formed XML: {error.msg}") from error


def local_name(element: etree._Element) -> str:
    """The tag without its namespace; empty for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
