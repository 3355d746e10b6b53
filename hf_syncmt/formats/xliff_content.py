"""The mixed text and inline elements of an XLIFF source or target."""

import copy
import re
from collections.abc import Iterator

from lxml import etree

from hf_syncmt.formats.xml import Element, escape_xml, local_name

MARKERS = ("mrk", "sm", "em")
STARTS = ("bpt", "bx", "sc", "sm")
ENDS = ("ept", "ex", "ec", "em")
# These hold the original document's formatting codes. The other inline elements wrap text.
CODES = {"it", "ph", "ut", "x", *STARTS, *ENDS}
GAP = "\0"  # Stands for a code until the spaces around it are settled. No XML text holds it.


def inherited(element: Element, attribute: str) -> str:
    """The attribute's value on the nearest element that has one, from this one up."""
    while element is not None and not element.get(attribute):
        element = element.getparent()
    return "" if element is None else element.get(attribute)


def content_of(element: Element) -> str:
    """What is inside the element, as canonical XML: the same however a tool has saved it."""
    if not len(element):
        return escape_xml(element.text or "").replace("&#13;", "&#xD;")
    holder = etree.Element("content")
    holder.text = element.text
    holder.extend(copy.deepcopy(child) for child in element)
    xml = etree.tostring(holder, method="c14n", exclusive=True, with_comments=False).decode()
    return xml.removeprefix("<content>").removesuffix("</content>")


def parsed(value: str) -> Element:
    """An element that holds what `content_of` gave."""
    return etree.fromstring(f"<content>{value}</content>")


def plain_text(element: Element | None) -> str:
    """The words of a segment, without its formatting codes or the double spaces that they would leave."""
    text = "" if element is None else "".join(words(element))
    if GAP in text:
        text = re.sub(r"^\0[\0 ]*|[\0 ]*\0$", "", text)
        text = re.sub(r"[\0 ]*\0[\0 ]*", lambda gap: " " if " " in gap[0] else "", text)
    return text


def words(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name in CODES:
            breaks_line = {child.get("ctype"), child.get("type"), child.get("subType")} & {"lb", "xlf:lb"}
            yield f"{GAP} {GAP}" if breaks_line or (child.text or "").startswith("<br") else GAP
        else:
            yield from words(child)
        yield child.tail or ""
