"""Android's string resources: `<string>`, `<plurals>` and `<string-array>`."""

import re
from collections.abc import Iterator
from functools import cached_property

from lxml import etree

from hf_syncmt.formats.base import Unit
from hf_syncmt.formats.directives import check_printf
from hf_syncmt.formats.escapes import escape, unescape
from hf_syncmt.formats.inline import Code, Inline
from hf_syncmt.formats.keyed import KeyedDocument
from hf_syncmt.formats.messages import Rewrite
from hf_syncmt.formats.tree import Dialect, Node
from hf_syncmt.formats.xml import MARKUP, Element, XmlDocument, XmlText, escape_xml, in_encoding

REFERENCE = re.compile(r"\s*[@?][\w.*+]*[\w:/.]+\s*")
# What the text between tags holds: an escape, a quotation mark, an entity, space, or other characters.
TOKEN = re.compile(
    r'\\u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F]\w\w)?|\\&\w+;|\\.|"|&#?[\w.-]+;|\s+|[^\\"&\s]+|.', re.S | re.A
)
PREDEFINED = re.compile(r"\\?&(#\w+|amp|lt|gt|quot|apos);")
# `<xliff:g>` marks what is not to be translated.
FIXED = re.compile(r"<(\w+:g)\b[^>]*(?<!/)>.*?</\1\s*>", re.DOTALL)
TOOLS_LOCALE = re.compile(r'\s+tools:locale="[^"]*"')


class Android(XmlDocument, KeyedDocument):
    name = "android"
    title, root_name = "an Android resource file", "resources"
    hints = ("java-printf-format",)
    dialect = Dialect(r"<!--(?s:.*?)-->", "<!-- {} -->")

    def parse(self) -> None:
        super().parse()
        span = self.xml.spans[self.xml.root]
        if span.body == span.end:  # `<resources/>` has no inside to add to.
            self.text = f"{self.text[: span.end - 2]}></resources>{self.text[span.end :]}"
            self.xml = XmlText(self.text, self.path)
        resources = [self.resource(each) for each in self.xml.root.iterchildren(etree.Element)]
        self.root = Node("", *self.xml.spans[self.xml.root], children=resources)

    def resource(self, element: Element) -> Node:
        kind, name, span = element.tag, element.get("name", ""), self.xml.spans[element]
        name += f"@{element.get('product')}" if element.get("product", "default") != "default" else ""
        is_fixed = "false" in (element.get("translatable"), self.xml.root.get("translatable"))
        if kind not in ("string", "plurals", "string-array") or (is_fixed and self.template is self):
            return Node(f"{kind}/{name}", *span)
        if kind == "string":
            return self.leaf(name, element)
        items = [self.leaf(item.get("quantity", at), item) for at, item in enumerate(element.findall("item"))]
        # A string, a plural and an array may have the same name.
        return Node(f"{kind.removeprefix('string-')}/{name}", *span, children=items)

    def copies(self, node: Node, is_new: bool) -> bool:
        """Android falls back to the source for a whole resource, but not for one of its items."""
        is_item = self.template.text.startswith("<item", node.start) and "/" not in str(node.name)
        return is_new and is_item

    def leaf(self, name: str | int, element: Element) -> Node:
        value = self.xml.inner(element).replace("\r\n", "\n")
        is_text = not REFERENCE.fullmatch(value) and element.get("translatable") != "false"
        return Node(name, *self.xml.spans[element], value if is_text else None)

    def plurals_in(self, group: Node) -> dict[str, dict[str, Node]]:
        forms = {str(child.name): child for child in group.children if child.text is not None}
        return {"": forms} if str(group.name).startswith("plurals/") and "other" in forms else {}

    def units(self) -> Iterator[Unit]:
        for unit in super().units():
            unit.translatable = bool(unit.source.strip('" \n'))
            yield unit

    @cached_property
    def unformatted(self) -> set[str]:
        return {each.get("name") for each in self.xml.root.iterfind("string[@formatted='false']")}

    def encode(self, value: str, text: str, node: Node) -> str:
        return self.style.ends(value)

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        parts = Inline(parts_of(text)).rewrite(translate)
        last, in_cdata = len(parts) - 1, "<![CDATA[" in text
        return "".join(
            spell(part, at == 0, at == last, in_cdata) if isinstance(part, str) else part.content
            for at, part in enumerate(parts)
        )

    def validate(self, unit: Unit, source: str, translation: str) -> None:
        if unit.key not in self.template.unformatted:
            check_printf(source, translation)

    def faults(self, unit: Unit, language: str, source: str, translation: str) -> list[str]:
        words = MARKUP.sub(lambda each: each[0][9:-3] if each[0].startswith("<![") else "", translation)
        if "'" in re.sub(r'\\.|"(?:\\.|[^"\\])*"?', "", words.replace("&apos;", "'").replace("&quot;", '"')):
            return ["Android refuses an apostrophe that has no backslash before it."]
        return super().faults(unit, language, source, translation)

    def plain(self, value: str) -> str:
        return "".join(
            part if isinstance(part, str) else unescape(MARKUP.sub("", part.content))
            for part in parts_of(value)
        )

    def finish(self, text: str, language: str) -> str:
        end = next(tag for tag in MARKUP.finditer(text) if tag["opening"]).end() - 1
        head, rest = text[:end], text[end:]
        for prefix, name in self.template.xml.root.nsmap.items():
            if prefix and f"xmlns:{prefix}" not in head and re.search(rf"[<\s]{prefix}:", rest):
                head += f' xmlns:{prefix}="{name}"'
        return in_encoding((head if self.root else TOOLS_LOCALE.sub("", head)) + rest, self.style)


def tokens_of(value: str) -> list[str | Code]:
    """A value's tags, and the `TOKEN`s of the text between them."""
    tokens: list[str | Code] = []
    position = 0
    while tag := MARKUP.search(value, position):
        tokens += TOKEN.findall(value, position, tag.start())
        tag = FIXED.match(value, tag.start()) or tag
        position = tag.end()
        if tag[0].startswith("<![CDATA["):
            tokens += TOKEN.findall(tag[0][9:-3].replace("&", "&amp;"))
        elif tag.re is FIXED or tag[0].endswith("/>"):
            tokens.append(Code("value" if tag.re is FIXED else "alone", tag[0]))
        elif name := re.match(r"<(/?)([\w:]+)", tag[0]):
            tokens.append(Code("close" if name[1] else "open", tag[0], name[2]))
    return tokens + TOKEN.findall(value, position)


def parts_of(value: str) -> list[str | Code]:
    """A value's text as Android shows it, and its tags."""
    parts: list[str | Code] = []
    tokens, is_quoted = tokens_of(value), False
    for at, token in enumerate(tokens):
        if isinstance(token, str) and PREDEFINED.fullmatch(token):
            token = etree.fromstring(f"<a>{token}</a>").text
        elif isinstance(token, str) and token.startswith("&") and len(token) > 1:
            token = Code("value", token)  # One of the file's own entities.
        if isinstance(token, Code):
            parts.append(token)
        elif token == '"':
            is_quoted = not is_quoted
        elif is_quoted or token.strip(" \t\r\n"):
            parts.append(unescape(token))
        elif 0 < at < len(tokens) - 1:
            parts.append(" ")
    return parts


def spell(text: str, is_first: bool, is_last: bool, in_cdata: bool) -> str:
    text = escape(text, "'\"")
    if is_first and text.startswith(("@", "?")):
        text = "\\" + text
    # Android drops the space at either end of a value, and all but one of a run.
    text = re.sub("(?<= ) " + "|^ " * is_first + "| $" * is_last, r"\\u0020", text)
    if in_cdata and re.search("[<&]", text):
        return "<![CDATA[" + text.replace("]]>", "]]]]><![CDATA[>") + "]]>"
    return escape_xml(text)
