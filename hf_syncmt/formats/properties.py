"""Java's `.properties` files."""

import re
from functools import cached_property

from hf_syncmt.formats.base import Unit
from hf_syncmt.formats.escapes import escape, unescape
from hf_syncmt.formats.icu import SIMPLE_ARGUMENT, MessageWriter, is_message, message_faults
from hf_syncmt.formats.keyed import KeyedDocument, flat_root
from hf_syncmt.formats.messages import Rewrite
from hf_syncmt.formats.tree import Dialect, Node

CONTINUATION = r"\\\r?\n[ \t\f]*+"
ENTRY = re.compile(
    rf"""^[ \t\f]*+(?:[#!].*|(?P<key>(?:{CONTINUATION}|\\.|[^\s=:\\])++)
    (?:[ \t\f]|{CONTINUATION})*+[=:]?(?:[ \t\f]|{CONTINUATION})*+
    (?P<value>(?:[^\\\r\n]++|{CONTINUATION}|\\.)*+))""",
    re.MULTILINE | re.VERBOSE | re.ASCII,
)


def joined(text: str) -> str:
    return unescape(re.sub(rf"(\\\\)|{CONTINUATION}", r"\1", text)) if "\\" in text else text


class Properties(KeyedDocument):
    name = "properties"
    dialect = Dialect("(?!)", "# {}")

    def declared_encoding(self, data: bytes) -> str | None:
        """Like Java, read a file that is not UTF-8 as ISO 8859-1."""
        return None if data.isascii() else self.encoding or "iso-8859-1"

    def parse(self) -> None:
        entries = []
        for entry in ENTRY.finditer(self.text):
            if entry["key"]:
                name, text = joined(entry["key"]), joined(entry["value"])
                entries.append(Node(name, entry.start("key"), *entry.span("value"), entry.end(), text))
        self.root = flat_root(self.text, entries)

    @cached_property
    def ascii_only(self) -> bool:
        """Escapes work in every Java, so UTF-8 is written only where the project already uses it."""
        model = self.template if self.is_new else self
        return model.text.isascii() or model.style.encoding != "utf-8"

    def encode(self, value: str, text: str, node: Node) -> str:
        lacks_separator = text[node.body - 1] not in "=: \t\f\n"
        literal = re.sub(r"^[ =:]", r"\\\g<0>", escape(value, ascii_only=self.ascii_only))
        return "=" * lacks_separator + literal

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        if not is_java_message(text):
            return translate(text)
        writer = MessageWriter(self.source_language, language, translate, doubles_apostrophes=True)
        return writer.rewrite(text)

    def faults(self, unit: Unit, language: str, source: str, translation: str) -> list[str]:
        if not is_java_message(source):
            return super().faults(unit, language, source, translation)
        faults = message_faults(source, translation, language)
        if translation.replace("''", "").count("'") % 2:
            faults.append("Java drops a lone apostrophe, and the arguments after it. Write it twice.")
        return faults


def is_java_message(text: str) -> bool:
    """Whether MessageFormat reads the text. It does not, if the source leaves an apostrophe single."""
    has_argument = "{" in text and any(each[1:-1].isdigit() for each in SIMPLE_ARGUMENT.findall(text))
    return is_message(text) or (has_argument and "'" not in text)
