"""The mixed text and inline elements of an XLIFF source or target."""

import copy
import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from lxml import etree

from hf_syncmt.formats.base import Damaged
from hf_syncmt.formats.inline import Code, Inline
from hf_syncmt.formats.xml import XML_SPACE, local_name

Element: TypeAlias = etree._Element
WRAPPERS = ("g", "mrk", "pc")
STARTS = ("bpt", "bx", "sc", "sm")
ENDS = ("ept", "ex", "ec", "em")
# These hold the original document's formatting codes. The other inline elements wrap text.
CODES = {"it", "ph", "ut", "x", *STARTS, *ENDS}
GAP = "\0"  # Stands for a code until the spaces around it are settled. No XML text holds it.
INDENT = re.compile(r"[ \t]*\n\s*[ \t]")


def inherited(element: Element, attribute: str) -> str:
    values = (each.get(attribute) for each in (element, *element.iterancestors()))
    return next(filter(None, values), "")


def to_inline(element: Element) -> Inline:
    parts = list(walk(element))
    if inherited(element, XML_SPACE) != "preserve":  # A line break and an indent only lay out the XML.
        parts = [INDENT.sub(" ", part) if isinstance(part, str) else part for part in parts]
    return Inline(parts)


def walk(element: Element) -> Iterator[str | Code]:
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name in WRAPPERS and child.get("mtype") != "protected" and child.get("translate") != "no":
            yield Code("open", child, child)
            yield from walk(child)
            yield Code("close", child, child)
        elif name in STARTS or name in ENDS:
            pair = child.get("startRef") or child.get("rid") or child.get("id")
            yield Code("open" if name in STARTS else "close", child, pair)
        elif name:
            yield Code("value" if name in ("ph", "x", *WRAPPERS) else "alone", child)
        yield child.tail or ""


def to_value(parts: Sequence[str | Code]) -> str:
    """The XML for translated parts."""
    stack = [etree.Element("content")]
    for part in parts:
        parent = stack[-1]
        if isinstance(part, str):
            append_text(parent, part)
        elif not etree.iselement(part.pair):  # An element that is copied whole.
            parent.append(copy.deepcopy(part.content))
            parent[-1].tail = None
        elif part.kind == "open":
            stack.append(etree.SubElement(parent, part.content.tag, part.content.attrib, part.content.nsmap))
        else:
            stack.pop()
    return content_of(stack[0])


def append_text(parent: Element, text: str) -> None:
    try:
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + text
        else:
            parent.text = (parent.text or "") + text
    except ValueError as error:
        raise Damaged("it holds a character that XML forbids") from error


def content_of(element: Element) -> str:
    """What is inside the element, as canonical XML: the same however a tool has saved it."""
    holder = etree.Element("content")
    holder.text = element.text
    holder.extend(copy.deepcopy(child) for child in element)
    xml = etree.tostring(holder, method="c14n", exclusive=True, with_comments=False).decode()
    return xml.removeprefix("<content>").removesuffix("</content>")


def fill(element: Element, value: str) -> Element:
    """Put what `content_of` gave into an empty element."""
    holder = etree.fromstring(f"<content>{value}</content>")
    element.text = holder.text
    element.extend(holder)
    return element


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
