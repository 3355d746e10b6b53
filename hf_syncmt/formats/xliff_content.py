"""The mixed text and inline elements of an XLIFF source or target."""

import copy
import re
from collections.abc import Iterator, Sequence

from lxml import etree

from hf_syncmt.formats.inline import Code, Inline
from hf_syncmt.formats.messages import Damaged
from hf_syncmt.formats.xml import Element, escape_xml, local_name

WRAPPERS = ("g", "mrk", "pc")
MARKERS = ("mrk", "sm", "em")
STARTS = ("bpt", "bx", "sc", "sm")
ENDS = ("ept", "ex", "ec", "em")
# These hold the original document's formatting codes. The other inline elements wrap text.
CODES = {"it", "ph", "ut", "x", *STARTS, *ENDS}
GAP = "\0"  # Stands for a code until the spaces around it are settled. No XML text holds it.
INDENT = re.compile(r"[ \t]*\n\s*[ \t]")


def inherited(element: Element, attribute: str) -> str:
    values = (each.get(attribute) for each in (element, *element.iterancestors()))
    return next(filter(None, values), "")


def to_inline(element: Element, keeps_space: bool, translates: bool = True) -> Inline:
    """`translates` is what the segment says. A marker inside it may say otherwise, for its own words."""
    parts = list(walk(element, translates))
    if not keeps_space:  # A line break and an indent only lay out the XML.
        parts = [INDENT.sub(" ", part) if isinstance(part, str) else part for part in parts]
    return Inline(parts)


def walk(element: Element, translates: bool) -> Iterator[str | Code]:
    markers: dict[str, bool] = {}  # The `<sm>` that are open, and what each says.

    def is_on() -> bool:
        return next(reversed(markers.values()), translates)

    def text(words: str | None) -> str | Code:
        return Code("value", words) if words and words.strip() and not is_on() else words or ""

    yield text(element.text)
    for child in element:
        name, says = local_name(child), "no" if child.get("mtype") == "protected" else child.get("translate")
        inside = says == "yes" if says else is_on()
        if name in WRAPPERS and (inside or child.find(".//*[@translate='yes']") is not None):
            yield Code("open", child, child)
            yield from walk(child, inside)
            yield Code("close", child, child)
        elif name in STARTS or name in ENDS:
            pair = child.get("startRef") or child.get("rid") or child.get("id")
            if name == "sm" and says:
                markers[pair] = inside
            elif name == "em":
                markers.pop(pair, None)
            yield Code("open" if name in STARTS else "close", child, pair)
        elif name:
            yield Code("value" if name in ("ph", "x", *WRAPPERS) else "alone", child)
        yield text(child.tail)


def in_fixed_order(inline: Inline, parts: list[str | Code]) -> list[str | Code]:
    """Put back the codes that XLIFF 2 forbids to reorder. Each takes the place of another of its sequence."""
    sequences: list[list[Code]] = []
    for code in inline.codes.values():
        rule = code.content.get("canReorder", "yes") if etree.iselement(code.content) else "yes"
        if rule != "yes":
            if not sequences or (rule == "firstNo" and code.kind != "close"):
                sequences.append([])
            sequences[-1].append(code)
    parts = list(parts)
    for sequence in sequences:
        places = [at for at, part in enumerate(parts) if part in sequence]
        if [parts[at] for at in places] != sequence and any(code.kind != "value" for code in sequence):
            raise Damaged('it moves tags that have canReorder="no"')
        for at, code in zip(places, sequence, strict=True):
            parts[at] = code
        if any(is_code(part) and part not in sequence for part in parts[places[0] : places[-1]]):
            raise Damaged('it puts a tag among those that have canReorder="no"')
    return parts


def is_code(part: str | Code) -> bool:
    return (
        isinstance(part, Code) and etree.iselement(part.content) and local_name(part.content) not in MARKERS
    )


def to_value(parts: Sequence[str | Code]) -> str:
    """The XML for translated parts."""
    stack = [etree.Element("content")]
    for part in parts:
        parent = stack[-1]
        if isinstance(part, str) or isinstance(part.content, str):
            append_text(parent, part if isinstance(part, str) else part.content)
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
