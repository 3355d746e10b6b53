"""Editing a tree of spans so that all else keeps its place and its spelling."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from hf_syncmt.formats.base import NOTE, Edits, notes_of
from hf_syncmt.formats.tree import Member, Node

if TYPE_CHECKING:
    from hf_syncmt.formats.keyed import KeyedDocument


@dataclass(slots=True)
class Item:
    """A child as it is written: the space and comments above it, itself, and the rest of its line."""

    lead: str
    text: str
    after: str = ""


@dataclass
class Layout:
    """The inside of a group."""

    separator: str = ""
    opening: str = ""
    items: dict[Node, Item] = field(default_factory=dict)
    closing: str = ""
    trailing_separator: bool = False
    indent: str | None = None  # Of the first item that starts a line.

    def join(self, items: Sequence[Item]) -> str:
        separated = len(items) - (not self.trailing_separator)
        lines = (
            item.lead + item.text + self.separator * (at < separated) + item.after
            for at, item in enumerate(items)
        )
        return self.opening + "".join(lines) + self.closing


class Indents(NamedTuple):
    """The indentation of one group in the source and in the target. `step` is the target's for a level."""

    source: str = ""
    target: str = ""
    step: str | None = None

    def moved(self, text: str) -> str:
        """A part of the source, with the target's indentation."""
        return re.sub(rf"\n{self.source}(?![\r\n])", f"\n{self.target}", text)


def indent_of(lead: str) -> str:
    line = lead.rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip())]


def layout_of(text: str, group: Node, comment: str, newline: str = "\n") -> Layout:
    """Share out what stands between a group's children. `comment` matches a comment."""
    rest_of_line = re.compile(rf"(?:[ \t]|{comment})*+(?=\r?\n)|")
    comma = re.compile(rf"((?:\s|{comment})*+),")
    layout, position, last = Layout(group.separator), group.body, None
    for child in [*group.children, None]:
        gap = text[position : child.start if child else group.body_end]
        if group.separator and last and (found := comma.match(gap)):
            last.text += found[1]
            layout.trailing_separator, gap = child is None, gap[found.end() :]
        if not position and not last:
            gap = newline + gap  # The file's first line is laid out as any other.
        after = rest_of_line.match(gap)[0]  # type: ignore[index]
        if last:
            last.after = after
        else:
            layout.opening = after
        if child:
            last = layout.items[child] = Item(gap[len(after) :], text[child.start : child.end])
            position = child.end
        else:
            layout.closing = gap[len(after) :]
    layout.indent = next((indent_of(each.lead) for each in layout.items.values() if "\n" in each.lead), None)
    return layout


def edited_text(target: "KeyedDocument", model: Node, edits: Edits) -> str:
    """The target's whole text after `edits`. `model` is the source's root."""
    root, style, step = target.root, target.style, None
    if root and target.dialect.free_indentation:
        step = layout_of(target.text, root, target.dialect.comment_pattern).indent
    text, frame = (target.text, root) if root else (target.template.text, model)
    head, tail = text[: frame.body], text[frame.body_end :]
    if not root:
        head, tail = style.ends(head), style.ends(tail)
    inside = GroupEditor(target, edits, root, model, Indents(step=step)).inside()
    if inside is None:
        inside = "" if frame.children else text[frame.body : frame.body_end]
    return (head + inside if head else inside.removeprefix(style.newline)) + tail


class GroupEditor:
    """Makes `edits` in one group of a target. What it lacks is laid out as it is in the source.

    Args:
        group: None if the target is yet to get it.
        model: The source's group of that name, if it has one.
        outer: The indentation of the group itself.
    """

    def __init__(
        self,
        target: "KeyedDocument",
        edits: Edits,
        group: Node | None,
        model: Node | None,
        outer: Indents,
    ) -> None:
        self.source, self.target, self.edits = target.template, target, edits
        self.group, self.outer, self.style = group, outer, target.style
        self.present = target.nodes
        self.members = {each.name: each for each in self.source.members.get(model, ())} if model else {}
        comment = target.dialect.comment_pattern
        self.own = layout_of(target.text, group, comment, self.style.newline) if group else Layout()
        self.theirs = layout_of(self.source.text, model, comment) if model else Layout()
        their_indent, own_indent = self.theirs.indent or "", self.own.indent
        if own_indent is None:
            step = their_indent.removeprefix(outer.source)
            own_indent = outer.target + (step and (outer.step or step))
        self.inner = Indents(their_indent, own_indent, outer.step)

    def inside(self, forced: bool = False) -> str | None:
        """What is to stand in the group, or None if nothing is. `forced` copies what has no translation."""
        own = self.own
        kept = {node: item for node, item in own.items.items() if self.edit(node, item)}
        added = self.add_missing(kept, forced)
        items, left = added.get(None, []), ""  # `left` has the comments of removed entries.
        for node, old in own.items.items():
            if node not in kept and not self.target.dialect.owns_comments:
                left += self.noted(old.lead, node.key).rstrip() + old.after
            for item in filter(None, [kept.get(node), *added.get(node, [])]):
                item.lead, left = left.rstrip() + item.lead, ""
                items.append(item)
        own.closing = left.rstrip() + own.closing
        if not items:
            return own.opening + own.closing if left.strip() and self.group is self.target.root else None
        if not own.items:
            closing = own.closing
            if "\n" not in closing:
                closing = self.style.ends(self.outer.moved(self.theirs.closing))
            own = replace(self.theirs, opening=own.opening or self.theirs.opening, closing=closing)
        first = next(iter(own.items.values()))
        if "\n" not in first.lead and items[0] is not first:  # The first item shares the group's line.
            items[0].lead, first.lead = first.lead, items[0].lead or " "
        return own.join(items)

    def edit(self, node: Node, item: Item) -> bool:
        """Make the edits in one of the target's own children. False if it is to be removed."""
        model = self.members[node.name].node if node.name in self.members else None
        if node.children:
            body = GroupEditor(self.target, self.edits, node, model, self.inner).inside()
        elif node.key not in self.edits or node.text is None:
            return True
        elif translation := self.edits[node.key]:
            item.lead = self.noted(item.lead, node.key)
            if translation.value == node.text:
                return True
            body = self.target.encode(translation.value, self.target.text, node)
        elif isinstance(node.name, int) and model and model.text is not None:  # A list keeps its positions.
            body = self.target.encode(model.text, self.target.text, node)
        else:
            return False
        if body is not None:
            item.text = item.text[: node.body - node.start] + body + item.text[node.body_end - node.start :]
        return body is not None

    def add_missing(self, kept: dict[Node, Item], forced: bool) -> dict[Node | None, list[Item]]:
        """New items, by the child that they follow. One that takes a child's place is put into `kept`."""
        twins = {node.name: node for node in self.own.items}

        def is_missing(member: Member) -> bool:
            if twin := twins.get(member.name):
                return twin not in kept or self.target.is_empty(twin)
            return member.key not in self.present

        missing = list(filter(is_missing, self.members.values()))
        if missing and isinstance(missing[0].name, int):  # A list is written whole, to keep its positions.
            forced = forced or any(self.new_text(member, False) is not None for member in missing)
        texts = {member.name: self.new_text(member, forced) for member in missing}
        added: dict[Node | None, list[Item]] = {}
        anchor = None
        for member in self.members.values():
            twin = twins.get(member.name)
            anchor = twin or anchor
            if (text := texts.get(member.name)) is not None:
                item = self.laid_out(member, text, twin)
                if twin:
                    kept[twin] = item
                else:
                    added.setdefault(anchor, []).append(item)
        return added

    def new_text(self, member: Member, forced: bool) -> str | None:
        """A member as the target is to spell it, or None if there is nothing to add."""
        node, source, moved = member.node, self.source.text, self.inner.moved
        is_copied = node.text is None and self.target.copies(node, is_new=not self.own.items)
        if node.text is not None and (translation := self.edits.get(member.key)):
            body = self.target.encode(translation.value, source, node)
        elif node.children and any(each.text is not None for each in node.walk()):
            if not (forced or self.is_edited(member)):
                return None
            body = GroupEditor(self.target, self.edits, None, node, self.inner).inside(forced) or ""
        elif node.name == member.name and (forced or is_copied):
            body = moved(source[node.body : node.body_end])
        else:
            return None
        head = source[node.start : node.body]
        if node.name != member.name:
            head = member.category.join(head.rsplit("other", 1))
        return self.style.ends(moved(head) + body + moved(source[node.body_end : node.end]))

    def is_edited(self, member: Member) -> bool:
        if member.node.children:
            return any(map(self.is_edited, self.source.members[member.node]))
        return bool(self.edits.get(member.key)) and member.key not in self.present

    def laid_out(self, member: Member, text: str, replaced: Node | None) -> Item:
        model, new_line = self.theirs.items[member.node], self.style.newline + self.inner.target
        lead, after = self.style.ends(self.inner.moved(model.lead)), model.after
        if member.node.name != member.name:  # The comments belong to the form that it is modelled on.
            lead, after = new_line if "\n" in lead else lead, ""
        if replaced:
            lead = self.own.items[replaced].lead
        elif "\n" not in lead and self.own.indent is not None:
            lead = new_line
        return Item(self.noted(lead, member.key), text, after)

    def noted(self, lead: str, key: str) -> str:
        """`lead` with a comment for each of the key's warnings, in place of earlier ones."""
        comment = self.target.dialect.comment
        if not comment or "\n" not in lead:
            return lead
        if NOTE in lead:
            lead = re.sub(rf"[ \t]*{re.escape(comment.split()[0])} {NOTE}.*\n", "", lead)
        end = self.style.newline + indent_of(lead)
        return lead + "".join(comment.format(note) + end for note in notes_of(self.edits.get(key)))
