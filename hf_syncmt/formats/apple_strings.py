"""Apple's `.strings` files."""

import re

from hf_syncmt.formats.base import Unit
from hf_syncmt.formats.directives import check_printf
from hf_syncmt.formats.escapes import escape, unescape
from hf_syncmt.formats.json_tree import COMMENT, NEXT, SPACE, STRING
from hf_syncmt.formats.keyed import KeyedDocument, flat_root
from hf_syncmt.formats.tree import Dialect, Node
from hf_syncmt.model.errors import SyncMTError

TOKEN = rf"{STRING}|[\w$/:.-]++"
ENTRY = re.compile(rf"{SPACE}({TOKEN}){SPACE}(?:={SPACE}({TOKEN}){SPACE})?;")


def text_of(token: str) -> str:
    return unescape(token[1:-1]) if token.startswith('"') else token


class AppleStrings(KeyedDocument):
    name = "strings"
    hints = ("objc-format",)
    dialect = Dialect(COMMENT, "/* {} */", owns_comments=True)

    def parse(self) -> None:
        entries, position = [], 0
        while entry := ENTRY.match(self.text, position):
            position = entry.end()
            # `"Open";` is short for `"Open" = "Open";`.
            body = entry.span(2) if entry[2] else (entry.end(1), entry.end(1))
            name, text = text_of(entry[1]), text_of(entry[2] or entry[1])
            entries.append(Node(name, entry.start(1), *body, position, text))
        if (rest := NEXT.match(self.text, position)) and rest[1]:
            line = self.line_at(rest.start(1))
            raise SyncMTError(f'{self.path}, line {line}: expected an entry such as "key" = "text";')
        self.root = flat_root(self.text, entries)

    def encode(self, value: str, text: str, node: Node) -> str:
        literal = escape(value, '"', prefix="\\U")
        return " = " * (node.body == node.body_end) + f'"{literal}"'

    def validate(self, unit: Unit, source: str, translation: str) -> None:
        check_printf(source, translation)
