"""JSON as a tree of spans. Comments and trailing commas are accepted, as editors accept them."""

import json
import re
from typing import NoReturn

from hf_syncmt.formats.tree import DEEPEST, Dialect, Node
from hf_syncmt.model.errors import SyncMTError

COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
DIALECT = Dialect(COMMENT)
SPACE = rf"\s*+(?:(?:{COMMENT})\s*+)*+"
STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
VALUE = rf"(?P<value>{STRING}|[\[{{]|-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null|NaN|-?Infinity)"
MEMBERS = {
    "{": re.compile(rf"{SPACE}(?P<name>{STRING}){SPACE}:{SPACE}{VALUE}"),
    "[": re.compile(rf"{SPACE}(?P<name>){VALUE}"),
}
NEXT = re.compile(rf"{SPACE}(.?)", re.DOTALL)


def parse_json(text: str, name: object, first_line: int = 1) -> Node:
    """The tree of a JSON object or list. `name` and `first_line` are for errors."""

    def refuse(position: int, reason: str) -> NoReturn:
        line = first_line + text.count("\n", 0, position)
        raise SyncMTError(f"{name}, line {line}: not JSON ({reason}).")

    def following(position: int) -> re.Match[str]:
        return NEXT.match(text, position)  # type: ignore[return-value]

    def string(literal: str, position: int) -> str:
        if "\\" not in literal:
            return literal[1:-1]
        try:
            return json.loads(literal, strict=False).encode().decode()
        except json.JSONDecodeError as error:
            refuse(position, error.msg)
        except UnicodeEncodeError:
            refuse(position, "a \\u escape is half of a surrogate pair")

    def read(member: re.Match[str], index: int, depth: int) -> Node:
        key, value = member.groups()
        start, (body, end) = member.start(1), member.span(2)
        own = string(key, start) if key else index
        if value not in MEMBERS:
            return Node(own, start, body, end, end, string(value, body) if value[0] == '"' else None)
        if depth > DEEPEST:
            refuse(body, f"it is nested more than {DEEPEST} deep")
        children: list[Node] = []
        position, pattern = end, MEMBERS[value]
        while found := pattern.match(text, position):
            children.append(read(found, len(children), depth + 1))
            position = children[-1].end
            if text.startswith(",", position):
                position += 1
            elif (comma := following(position))[1] == ",":
                position = comma.end()
            else:
                break
        if (closing := following(position))[1] != {"{": "}", "[": "]"}[value]:
            refuse(closing.start(1), "a value, a comma or a closing bracket is missing")
        return Node(own, start, end, closing.start(1), closing.end(), None, children, ",")

    first = MEMBERS["["].match(text)
    if not first or first["value"] not in MEMBERS:
        refuse(following(0).start(1), "it must start with a bracket")
    root = read(first, 0, 0)
    if (rest := following(root.end))[1]:
        refuse(rest.start(1), "there is more after its closing bracket")
    return root


def child_named(group: Node, name: str) -> Node | None:
    return next((child for child in group.children if child.name == name), None)


def spelt_json(value: object, ascii_only: bool = False) -> str:
    """JSON with nothing in it that any reader could take for the end of a line."""
    literal = json.dumps(value, ensure_ascii=ascii_only)
    return re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", literal)
