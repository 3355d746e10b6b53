"""YAML locale files: Rails's, which stand under their language's code, and those with no such root."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from hf_syncmt.formats.header import names_language
from hf_syncmt.formats.json_tree import spelt_json
from hf_syncmt.formats.keyed import KeyedDocument, flat_root
from hf_syncmt.formats.tree import DEEPEST, Dialect, Node
from hf_syncmt.languages import canonical_language, same_language
from hf_syncmt.model.errors import SyncMTError

PROPERTIES = re.compile(r"(?:[&!]\S*[ \t]*)*")  # An anchor or a tag, which stays when the value changes.
AFTER_KEY = re.compile(r"\s*:(?:[ \t]+[&!]\S*)*")
COMMENT = re.compile(r"(?:[ \t]+#[^\r\n]*)?")
SAFE_UNQUOTED = re.compile(r"[^\W\d_](?:[^:#,\[\]{}]*[^\s:#,\[\]{}])?")
RESOLVER = yaml.resolver.Resolver()


def is_string(plain: str) -> bool:
    """Whether an unquoted scalar is text, and not a number, `no` or a Ruby symbol."""
    return RESOLVER.resolve(yaml.ScalarNode, plain, (True, False)).endswith(":str") and plain[0] != ":"


class Rails(KeyedDocument):
    name = "yaml"
    dialect = Dialect(r"#[^\r\n]*+", "# {}", free_indentation=False)
    explicit_zero = True

    def parse(self) -> None:
        self.anchors: dict[str | None, str | None] = {}
        try:
            events: Iterator[Any] = iter(yaml.parse(self.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
            documents = [
                self.read(next(events), events, "", 0, 0)
                for event in events
                if isinstance(event, yaml.DocumentStartEvent)
            ]
        except yaml.YAMLError as error:
            raise SyncMTError(f"{self.path} is not valid YAML: {' '.join(str(error).split())}.") from error
        if len(documents) > 1 or any(each.text is not None for each in documents):
            raise SyncMTError(f"{self.path} is not a locale file, which is one mapping of keys to texts.")
        children = (documents[0].children if documents else None) or []
        is_rooted = len(children) == 1 and not children[0].text and names_language(str(children[0].name))
        if is_rooted:
            self.root = children[0]
            self.source_language = self.language = str(self.root.name)
            if not self.root.children:  # `de:` or `de: {}`
                self.root.body, self.root.body_end = self.after_key(self.root.start), self.root.end
        elif children and documents[0].separator:
            self.root = documents[0]
        elif children:
            self.root = flat_root(self.text, children)
            if marker := re.match(r"(?:\s*#.*)*\s*---[ \t]*", self.text):
                self.root.body = max(self.root.body, marker.end())

    def after_key(self, start: int) -> int:
        return self.text.index(":", start) + 1

    def read(self, event: Any, events: Iterator[Any], name: str | int, start: int, depth: int) -> Node:
        """The node that `event` starts. Its name starts at `start`."""
        begin, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise SyncMTError(f"{self.path} uses the alias *{event.anchor} before it is defined.")
            return Node(name, start, begin, end, self.line_end(end), self.anchors[event.anchor])
        self.anchors[event.anchor] = None
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or is_string(event.value)
            self.anchors[event.anchor] = text = event.value if is_text and event.value.strip() else None
            if event.value == "" and self.template is not self:
                text = ""
            end = begin + len(self.text[begin:end].rstrip())
            body = min(PROPERTIES.match(self.text, begin).end(), end)  # type: ignore[union-attr]
            return Node(name, start, body, end, self.line_end(end), text)
        if depth > DEEPEST:
            raise SyncMTError(f"{self.path} is nested more than {DEEPEST} deep.")
        children: list[Node] = []
        body = position = end if event.flow_style else self.block_start(name, start, begin)
        while not isinstance(item := next(events), yaml.CollectionEndEvent):
            if isinstance(event, yaml.SequenceStartEvent):
                dash = re.compile(r"(?:\s|#.*)*").match(self.text, position).end()  # type: ignore[union-attr]
                at = item.start_mark.index if event.flow_style else dash
                children.append(self.read(item, events, len(children), at, depth + 1))
            elif isinstance(item, yaml.ScalarEvent):
                self.key_end = item.end_mark.index
                children.append(self.read(next(events), events, item.value, item.start_mark.index, depth + 1))
            else:
                raise SyncMTError(f"{self.path}, line {item.start_mark.line + 1}: a key must be plain text.")
            if event.flow_style:  # There, a comma may stand before the comment.
                children[-1].end = children[-1].body_end + (children[-1].children is not None)
            position = children[-1].end
        if event.flow_style:
            end = self.line_end(item.end_mark.index)
            return Node(name, start, body, item.start_mark.index, end, None, children, ",")
        return Node(name, start, body, position, position, None, children)

    def block_start(self, name: str | int, start: int, begin: int) -> int:
        if isinstance(name, int):
            return PROPERTIES.match(self.text, begin).end() if "&" in self.text[begin : begin + 1] else begin  # type: ignore[union-attr]
        return AFTER_KEY.match(self.text, self.key_end).end() if name else begin  # type: ignore[union-attr]

    def line_end(self, position: int) -> int:
        return COMMENT.match(self.text, position).end()  # type: ignore[union-attr]

    def encode(self, value: str, text: str, node: Node) -> str:
        was_quoted = text[node.body : node.body + 1] in ('"', "'")
        space = " " * (node.body == node.body_end)
        if not was_quoted and value.isprintable() and SAFE_UNQUOTED.fullmatch(value) and is_string(value):
            return space + (value if value.lower() not in ("y", "n") else spelt_json(value))
        if text.startswith("'", node.body) and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        return space + spelt_json(value)

    def copies(self, node: Node, is_new: bool) -> bool:
        alias = re.match(r"\*(\S+)", self.template.text[node.body : node.body_end])
        return is_new and (not alias or self.is_new or alias[1] in self.anchors)

    def finish(self, text: str, language: str) -> str:
        source = self.template
        if self.root or not (source.language and source.root):
            return text if self.root or self.is_new else f"{self.text.rstrip()}{self.style.newline}{text}"
        # Rails takes the locale's name from the root, and projects name the file after it.
        named = (part for part in self.path.stem.split(".") if same_language(part, language))
        code = next(named, canonical_language(language).replace("_", "-"))
        start = len(self.style.ends(source.text[: source.root.start]))
        head = text[:start] if self.is_new else self.text.rstrip() + self.style.newline
        return head + (code if is_string(code) else spelt_json(code)) + text[text.index(":", start) :]
