"""Parsing and editing XML that anyone may have written. It reaches no other file and no network."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeAlias

from lxml import etree

from hf_syncmt.formats.base import Document
from hf_syncmt.formats.files import Style, open_binary, read_blocks
from hf_syncmt.formats.messages import Damaged
from hf_syncmt.model.errors import SyncMTError

Element: TypeAlias = etree._Element
XML_NAMESPACE = "{http://www.w3.org/XML/1998/namespace}"
XML_LANG, XML_SPACE = XML_NAMESPACE + "lang", XML_NAMESPACE + "space"
QUOTE = '"'
QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
MARKUP = re.compile(
    rf"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!(?:[^"'<>]++|{QUOTED})*+"""
    rf"""|(?P<closing></[^>]*+>)|(?P<opening><(?:[^"'>]++|{QUOTED})*+>)""",
    re.DOTALL,
)
ATTRIBUTE = re.compile(rf"(\s+)([^\s=]+)\s*=\s*{QUOTED}")
DECLARATION = re.compile(r"""\A(<\?xml[^>]*encoding\s*=\s*["'])([\w.-]+)""")
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# An entity that the file spells out is text. One that points elsewhere is undefined, and so an error.
SAFE: dict[str, Any] = {"resolve_entities": "internal", "load_dtd": False, "no_network": True}


class Span(NamedTuple):
    """Where an element stands. In `<a/>`, the last three are the same."""

    start: int
    body: int
    body_end: int
    end: int


class XmlText:
    """A parsed document that knows where its elements stand, so that edits leave the rest as it was."""

    def __init__(self, text: str, name: object, newline: str = "\n") -> None:
        self.text, self.name, self.newline = text, name, newline
        self.edits: list[tuple[int, int, str]] = []
        self.attributes: dict[Element, dict[str, str | None]] = {}
        with explaining_bad_xml(name):
            self.root = etree.fromstring(text.encode(), etree.XMLParser(encoding="utf-8", **SAFE))

    @cached_property
    def spans(self) -> dict[Element, Span]:
        spans, elements = {}, self.root.iter(etree.Element)
        opened: list[tuple[Element, re.Match[str]]] = []
        for tag in MARKUP.finditer(self.text):
            if tag["closing"]:
                element, start = opened.pop()
                spans[element] = Span(*start.span(), *tag.span())
            elif tag["opening"] and tag[0].endswith("/>"):
                spans[next(elements)] = Span(tag.start(), tag.end(), tag.end(), tag.end())
            elif tag["opening"]:
                opened.append((next(elements), tag))
        if next(elements, None) is not None:
            raise SyncMTError(f"{self.name} has an entity that holds elements. Write them in its place.")
        return spans

    def outer(self, element: Element) -> str:
        return self.text[self.spans[element].start : self.spans[element].end]

    def inner(self, element: Element) -> str:
        return self.text[self.spans[element].body : self.spans[element].body_end]

    def lead(self, element: Element) -> str:
        """The line break and indentation before an element, if it starts a line."""
        start = self.spans[element].start
        found = re.search(r"\r?\n[ \t]*\Z", self.text[max(start - 200, 0) : start])
        return found[0] if found else ""

    def splice(self, start: int, end: int, text: str) -> None:
        self.edits.append((start, end, text.replace("\r\n", "\n").replace("\n", self.newline)))

    def replace(self, element: Element, text: str) -> None:
        self.splice(self.spans[element].start, self.spans[element].end, text)

    def remove(self, element: Element) -> None:
        """Take the element's line with it."""
        self.splice(self.spans[element].start - len(self.lead(element)), self.spans[element].end, "")

    def add_after(self, anchor: Element, text: str) -> None:
        """On a line of its own, if `anchor` is."""
        self.splice(self.spans[anchor].end, self.spans[anchor].end, self.lead(anchor) + text)

    def add_before(self, anchor: Element, text: str) -> None:
        start = self.spans[anchor].start - len(self.lead(anchor))
        self.splice(start, start, self.lead(anchor) + text)

    def add_inside(self, parent: Element, text: str) -> None:
        span = self.spans[parent]
        if span.body == span.end:
            self.splice(span.end - 2, span.end, f">{text}{self.lead(parent)}</{local_name(parent)}>")
        else:
            end = span.body + len(self.inner(parent).rstrip())
            self.splice(end, end, text)

    def set(self, element: Element, name: str, value: str | None) -> None:
        """Set an attribute, or remove it."""
        if element.get(name) != value or name in self.attributes.get(element, ()):
            self.attributes.setdefault(element, {})[name] = value

    def edited(self, within: Element | None = None) -> str:
        """The text after the edits: all of it, or one element."""
        for element, values in self.attributes.items():
            span = self.spans[element]
            end = span.body - 1 - (span.body == span.end)
            self.edits.append((span.start, end, with_attributes(self.text[span.start : end], values)))
        position, last = (0, len(self.text)) if within is None else self.spans[within][::3]
        parts = []
        for start, end, text in sorted(self.edits, key=lambda edit: (edit[0], edit[1] > edit[0], -edit[1])):
            if start >= position:  # Or else it is inside something that has been replaced.
                parts += [self.text[position:start], text]
                position = end
        self.edits, self.attributes = [], {}
        return "".join(parts) + self.text[position:last]


def with_attributes(tag: str, values: Mapping[str, str | None]) -> str:
    """An opening tag, without its closing bracket, with attributes set or removed."""
    left = {name.replace(XML_NAMESPACE, "xml:"): value for name, value in values.items()}

    def spelt(space: str, name: str) -> str:
        value = left.pop(name)
        return "" if value is None else f'{space}{name}="{escape_xml(value).replace(QUOTE, "&quot;")}"'

    tag = ATTRIBUTE.sub(lambda each: spelt(each[1], each[2]) if each[2] in left else each[0], tag)
    return tag + "".join(spelt(" ", name) for name in list(left) if not name.startswith("{"))


def escape_xml(text: str) -> str:
    if FORBIDDEN.search(text):
        raise Damaged("it holds a character that XML forbids")
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def declared_encoding(data: bytes) -> str | None:
    if data.startswith((b"<\0", b"\0<")):  # Declared UTF-16 needs no byte order mark.
        return "utf-16-le" if data[0] else "utf-16-be"
    found = DECLARATION.match(data[:200].decode("latin-1"))
    # What can be read this way is not UTF-16, whatever it says.
    return found[2] if found and not found[2].lower().startswith("utf") else None


def in_encoding(text: str, style: Style) -> str:
    """The text as it can be saved in `style`, with a declaration that says so."""
    if not style.encoding.startswith("utf"):
        if declared_encoding(text[:200].encode()) and (style.holds(text) or "<![CDATA[" not in text):
            return text.encode(style.encoding, "xmlcharrefreplace").decode(style.encoding)
    elif style.encoding != "utf-8":
        return text
    found = DECLARATION.match(text)
    return DECLARATION.sub(r"\1UTF-8", text) if found and found[2].lower() != "utf-8" else text


def stream_elements(path: Path, *names: str, encoding: str | None = None) -> Iterator[Element]:
    """Each element with one of `names`, in any namespace. It is freed when the next one is asked for."""
    with open_binary(path) as stream:
        encoding = declared_encoding(stream.read(200)) or encoding
    tags = [f"{{*}}{name}" for name in names]
    parser = etree.XMLPullParser(tag=tags, encoding="utf-8", remove_comments=True, remove_pis=True, **SAFE)
    with explaining_bad_xml(path):
        for text in read_blocks(path, encoding):
            parser.feed(text.encode())
            for _, element in parser.read_events():
                yield element
                element.clear()
                for finished in (element, *element.iterancestors()):
                    while finished.getprevious() is not None:
                        del finished.getparent()[0]
        parser.close()


@contextmanager
def explaining_bad_xml(name: object) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        raise SyncMTError(f"{name} is not well-formed XML: {error.msg}.") from error


def local_name(element: Element) -> str:
    """The tag without its namespace; empty for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


class XmlDocument(Document):
    """A format that is read into `xml`."""

    title: ClassVar[str]
    root_name: ClassVar[str]
    declared_encoding = staticmethod(declared_encoding)

    def parse(self) -> None:
        self.xml = XmlText(self.text, self.path, self.style.newline)
        if (name := local_name(self.xml.root)) != self.root_name:
            raise SyncMTError(f"{self.path} is not {self.title}: its root element is <{name}>.")
