"""YAML as a tree of spans, from the events of PyYAML's parser."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from hf_syncmt.formats.tree import DEEPEST, Node
from hf_syncmt.model.errors import SyncMTError

PROPERTIES = re.compile(r"(?:[&!]\S*[ \t]*)*")  # An anchor or a tag, which stays when the value changes.
COLON = re.compile(r"\s*:(?:[ \t]+[&!]\S*)*")
COMMENT = re.compile(r"[ \t]+#[^\r\n]*")
SPACE = re.compile(r"(?:\s|#.*)*+")
RESOLVER = yaml.resolver.Resolver()


def is_string(plain: str) -> bool:
    """Whether an unquoted scalar is text, and not a number, `no` or a Ruby symbol."""
    return RESOLVER.resolve(yaml.ScalarNode, plain, (True, False)).endswith(":str") and plain[0] != ":"


class YamlTree:
    """Parses a text. `documents` are its top nodes, and `anchors` the text, if any, that each stands for."""

    def __init__(self, text: str, name: object) -> None:
        self.text, self.name = text, name
        self.anchors: dict[str, str | None] = {}
        self.events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        try:
            starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
            self.documents = [self.node(next(self.events), "", 0, None, 0) for _ in starts]
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise SyncMTError(f"{name}, line {line}: not YAML ({error.problem}).") from error
        except yaml.YAMLError as error:
            raise SyncMTError(f"{name} is not YAML: {str(error).splitlines()[0]}.") from error

    def past(self, pattern: re.Pattern[str], position: int) -> int:
        found = pattern.match(self.text, position)
        return found.end() if found else position

    def node(self, event: Any, name: str | int, start: int, key_end: int | None, depth: int) -> Node:
        """The node that `event` begins. Its key, or its dash, is at `start`."""
        begin, end = event.start_mark.index, event.end_mark.index
        anchor, kind = event.anchor, type(event)
        if kind is yaml.AliasEvent:
            if anchor not in self.anchors:
                raise SyncMTError(f"{self.name} uses the alias *{anchor} before it is defined.")
            return Node(name, start, begin, end, self.past(COMMENT, end), self.anchors[anchor])
        is_text = kind is yaml.ScalarEvent and event.value.strip() and (event.style or is_string(event.value))
        self.anchors[anchor] = text = event.value if is_text else None
        if kind is yaml.ScalarEvent:
            end = begin + len(self.text[begin:end].rstrip())
            body = min(self.past(PROPERTIES, begin), end)
            return Node(name, start, body, end, self.past(COMMENT, end), text)
        if depth > DEEPEST:
            raise SyncMTError(f"{self.name} is nested more than {DEEPEST} deep.")
        if event.flow_style:
            children, closing = self.children(event, end, depth)
            for child in children:  # There, a comma may stand before the comment.
                child.end = child.body_end + bool(child.separator)
            return Node(name, start, end, closing, self.past(COMMENT, closing + 1), None, children, ",")
        body = self.past(PROPERTIES, begin) if key_end is None else self.past(COLON, key_end)
        children, _ = self.children(event, body, depth)
        return Node(name, start, body, children[-1].end, children[-1].end, None, children)

    def children(self, group: Any, body: int, depth: int) -> tuple[list[Node], int]:
        """A mapping's or a list's nodes, and where it closes."""
        nodes: list[Node] = []
        while True:
            event = next(self.events)
            start, end, line = event.start_mark.index, event.end_mark.index, event.start_mark.line + 1
            if isinstance(event, yaml.CollectionEndEvent):
                return nodes, start
            if type(group) is yaml.SequenceStartEvent:
                dash = start if group.flow_style else self.past(SPACE, nodes[-1].end if nodes else body)
                nodes.append(self.node(event, len(nodes), dash, None, depth + 1))
            elif isinstance(event, yaml.ScalarEvent):
                nodes.append(self.node(next(self.events), event.value, start, end, depth + 1))
            else:
                raise SyncMTError(f"{self.name}, line {line}: a key must be plain text.")
