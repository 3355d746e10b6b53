"""Locale files that hold one language, as a tree of keys."""

import re
from abc import abstractmethod
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

from hf_syncmt.formats.base import FORM_BREAK, Changes, Document, Keys, Translation, Unit
from hf_syncmt.formats.messages import Form
from hf_syncmt.formats.plurals import CATEGORIES, category_form, category_of
from hf_syncmt.formats.tree import Dialect, Member, Node
from hf_syncmt.formats.tree_editor import edited_text
from hf_syncmt.model.errors import SyncMTError

EMPTY = ("", '""', "''", "null", "~")  # Values that only keep a place for a translation.


class KeyedDocument(Document):
    """A format gives `parse`, which sets `root`, and `encode`. A key is a path, joined by dots."""

    dialect: ClassVar[Dialect]
    explicit_zero: ClassVar[bool] = False
    """Whether a form named `zero` is used for 0 in every language."""
    root: Node | None = None

    @abstractmethod
    def encode(self, value: str, text: str, node: Node) -> str:
        """Spell `value` in the place of `node`, which is a node of `text`."""

    def copies(self, node: Node, is_new: bool) -> bool:
        """Whether to add a source's value that is not text to a group that is new, or is not."""
        return is_new

    def finish(self, text: str, language: str) -> str:
        """Make the text say which language it is in, and declare what its new values need."""
        return text

    def plurals_in(self, group: Node) -> dict[str, dict[str, Node]]:
        """The forms of each plural among a group's children, by what their names begin with."""
        return {}

    def members_of(self, group: Node) -> Iterator[Member]:
        """A group's children. In the place of a plural's first form, there is one for every category."""
        plurals = self.plurals_in(group)
        stems = {node: stem for stem, nodes in plurals.items() for node in nodes.values()}
        for child in group.distinct_children():
            if child not in stems:
                yield Member(child.name, child)
            elif nodes := plurals.pop(stems[child], None):
                forms = {category: node.text or "" for category, node in nodes.items()}
                for category in CATEGORIES:
                    node = nodes.get(category, nodes["other"])
                    yield Member(stems[child] + category, node, category, forms)

    @cached_property
    def members(self) -> dict[Node, list[Member]]:
        """What targets may have in each group of this source."""
        members: dict[Node, list[Member]] = {}
        keys = Keys()

        def visit(group: Node, path: str) -> None:
            members[group] = list(self.members_of(group))
            for member in members[group]:
                if member.node.children:
                    visit(member.node, f"{path}{member.name}.")
                elif member.node.text is not None:
                    member.key = keys.unique(f"{path}{member.name}")

        if self.root:
            visit(self.root, "")
        return members

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """Every value and group of the file, by its key, which this also gives to each value's node."""
        nodes: dict[str, Node] = {}
        keys = Keys()

        def visit(group: Node, path: str) -> None:
            for child in group.distinct_children():
                if child.children:
                    nodes.setdefault(f"{path}{child.name}", child)
                    visit(child, f"{path}{child.name}.")
                else:
                    child.key = keys.unique(f"{path}{child.name}")
                    nodes[child.key] = child

        if self.root:
            visit(self.root, "")
        return nodes

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_at(self, position: int) -> int:
        return bisect(self.line_starts, position)

    def units(self) -> Iterator[Unit]:
        def visit(group: Node, name: str) -> Iterator[Unit]:
            for member in self.members[group]:
                own = name if isinstance(member.name, int) else f"{name}.{member.name}"
                if member.node.children:
                    yield from visit(member.node, own)
                elif member.key:
                    source = FORM_BREAK.join(member.forms.values()) or member.node.text or ""
                    line = self.line_at(member.node.start)
                    yield Unit(member.key, source, line, own[1:], own[1:], self.syntax, data=member)

        return visit(self.root, "") if self.root else iter(())

    def found(self, language: str) -> dict[str, Translation]:
        return {
            key: Translation(node.text, reviewed=True, line=self.line_at(node.start))
            for key, node in self.nodes.items()
            if node.text and not node.text.isspace()
        }

    def forms(self, unit: Unit, language: str) -> Sequence[Form]:
        member: Member = unit.data
        if self.template is not self and self.has_own_value(member):
            return []
        if not member.category:
            return super().forms(unit, language)
        if not member.forms["other"].strip():
            return []
        if member.category == "zero" and self.explicit_zero and "zero" in member.forms:
            return [Form(member.forms["zero"], alternatives=tuple(member.forms.values()))]
        ordinal = "_ordinal_" in str(member.name)
        return category_form(member.forms, self.source_language, language, member.category, ordinal)

    def has_own_value(self, member: Member) -> bool:
        """Whether the target has something else there: a number, a group, or one text for a plural."""
        node = self.nodes.get(member.key)
        if node is None and member.name == member.category:
            whole = self.nodes.get(member.key.rpartition(".")[0])
            return bool(whole and whole.text)
        return bool(node and node.text is None and not self.is_empty(node))

    def is_empty(self, node: Node) -> bool:
        return not node.children and self.text[node.body : node.body_end].strip() in EMPTY

    def pairs(self, unit: Unit, language: str, value: str) -> list[tuple[str, str]]:
        category = unit.data.category
        if category and category not in (category_of(1, language), category_of(5, language)):
            return []  # The other forms would be further translations of the same plural.
        return [(self.plain(form.source), self.plain(value)) for form in self.forms(unit, language)]

    def edited(self, changes: Changes) -> Iterator[str]:
        ((language, edits),) = changes.items()
        source = self.template
        text = edited_text(self, source.root, edits) if source.root else self.text
        if source.root and (edits or text != self.text):
            text = self.finish(text, language)
            written = self.reparsed(text).nodes
            for key, translation in edits.items():
                if translation and (key not in written or written[key].text != translation.value):
                    raise SyncMTError(
                        f"{self.path} has no place for {key!r}, because it is nested differently from "
                        f"{source.path} there. Give the two files the same structure."
                    )
        yield text


def plural_group(group: Node) -> dict[str, dict[str, Node]]:
    """`plurals_in` for formats in which a group of nothing but categories is a plural."""
    forms = {str(child.name): child for child in group.children if child.text is not None}
    is_plural = "other" in forms and len(forms) == len(group.children) and {*forms} <= {*CATEGORIES}
    return {"": forms} if is_plural and (len(forms) > 1 or "count" in str(forms["other"].text)) else {}


def flat_root(text: str, children: Sequence[Node]) -> Node:
    """The root of a file that is a list of entries. Comments that a blank line sets apart head the file."""
    above = text[: children[0].start] if children else text.rstrip() + "\n\n"
    body = max((blank.start() for blank in re.finditer(r"(?<=\S)[ \t]*\r?\n\s*\n", above)), default=0)
    return Node("", 0, body, len(text), len(text), children=children)
