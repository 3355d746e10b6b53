"""A file as a tree of spans, and editing it so that all else keeps its place and its spelling."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hf_syncmt.formats.base import NOTE, Edits, notes_of
from hf_syncmt.formats.files import Style

DEEPEST = 100
EMPTY = ("", '""', "''", "null", "~")  # Values that only keep a place for a translation.


@dataclass(slots=True, eq=False)
class Node:
    """A named value. `start` to `body` is its name, and `body` to `body_end` is the value itself.

    Attributes:
        name: Its position, in a list.
        text: None for a group, and for a value that is not text to translate.
        separator: What stands between the children.
        copied: Whether targets need it too, if it is not text.
        key: The key of its unit.
    """

    name: str | int
    start: int
    body: int
    body_end: int
    end: int
    text: str | None = None
    children: list["Node"] | None = None
    separator: str = ""
    copied: bool = True
    key: str = ""

    def distinct_children(self) -> Iterable["Node"]:
        """Of two with the same name, programs read the last."""
        return {child.name: child for child in self.children or ()}.values()


@dataclass(slots=True)
class Member:
    """A child that targets may have. A plural has one for each category, whichever the source has.

    Attributes:
        node: What the source has under that name, or else the form that it is laid out like.
        forms: For a plural, the source's forms by category.
    """

    name: str | int
    node: Node
    key: str = ""
    category: str = ""
    forms: Mapping[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Item:
    """A child as it is written: the space and comments above it, itself, and the rest of its line."""

    lead: str
    text: str
    after: str = ""


@dataclass(frozen=True)
class Dialect:
    """How a format is laid out.

    Attributes:
        comment_pattern: Matches a comment.
        comment: How to write one, if warnings may be added as comments.
        free_indentation: Whether a new group may be indented as the target's are, and not as its model.
        owns_comments: Whether the comment above an entry is a part of it, and so is removed with it.
    """

    comment_pattern: str
    comment: str = ""
    free_indentation: bool = True
    owns_comments: bool = False


@dataclass
class Layout:
    """The inside of a group."""

    opening: str = ""
    items: list[Item] = field(default_factory=list)
    closing: str = ""
    trailing_separator: bool = False

    @property
    def indent(self) -> str | None:
        return next((indent_of(item.lead) for item in self.items if "\n" in item.lead), None)

    def join(self, items: Sequence[Item], separator: str) -> str:
        last = len(items) - (not self.trailing_separator)
        lines = (
            item.lead + item.text + separator * (at < last) + item.after for at, item in enumerate(items)
        )
        return self.opening + "".join(lines) + self.closing


def indent_of(lead: str) -> str:
    line = lead.rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip())]


def layout_of(text: str, group: Node, dialect: Dialect, newline: str = "\n") -> Layout:
    rest_of_line = re.compile(rf"(?:[ \t]|{dialect.comment_pattern})*+(?=\r?\n)|")
    comma = re.compile(rf"((?:\s|{dialect.comment_pattern})*+),")
    layout, position = Layout(), group.body
    for child in [*(group.children or ()), None]:
        gap = text[position : child.start if child else group.body_end]
        if group.separator and layout.items and (found := comma.match(gap)):
            layout.items[-1].text += found[1]
            layout.trailing_separator, gap = child is None, gap[found.end() :]
        if not position and not layout.items:
            gap = newline + gap  # The file's first line is laid out as any other.
        after = rest_of_line.match(gap)[0]  # type: ignore[index]
        if layout.items:
            layout.items[-1].after = after
        else:
            layout.opening = after
        if child:
            layout.items.append(Item(gap[len(after) :], text[child.start : child.end]))
            position = child.end
        else:
            layout.closing = gap[len(after) :]
    return layout


@dataclass
class TreeEditor:
    """Makes `edits` in a target's text. What the target lacks is laid out as it is in the source.

    Attributes:
        members: The members of each of the source's groups.
        present: The keys that the target has.
        encode: Spells a value, given the text and the node that it replaces or is modelled on.
        copies: Whether to add a source's value that is not text, given whether its group is new.
        root: The target's. It is None for a new file.
    """

    source: str
    target: str
    members: Mapping[Node, list[Member]]
    present: Mapping[str, Node]
    edits: Edits
    dialect: Dialect
    style: Style
    encode: Callable[[str, str, Node], str]
    copies: Callable[[Node, bool], bool]
    root: Node | None
    step: str | None = None

    def edited(self, model: Node) -> str:
        """The whole text, given the source's root."""
        root = self.root
        if root and self.dialect.free_indentation:
            self.step = layout_of(self.target, root, self.dialect).indent
        text, frame = (self.target, root) if root else (self.source, model)
        head, tail = text[: frame.body], text[frame.body_end :]
        if not root:
            head, tail = self.style.ends(head), self.style.ends(tail)
        inside = self.inside(root, model, "", "", forced=False)
        if inside is None:
            inside = text[frame.body : frame.body_end] if not frame.children else ""
        return (head + inside if head else inside.removeprefix(self.style.newline)) + tail

    def inside(
        self, group: Node | None, model: Node | None, indent: str, was: str, forced: bool
    ) -> str | None:
        """What stands in a group at `indent`, whose model stands at `was`. None if nothing does.

        Positions are what a list's items are known by, so `forced` copies those that have no translation.
        """
        own = layout_of(self.target, group, self.dialect, self.style.newline) if group else Layout()
        theirs = layout_of(self.source, model, self.dialect) if model else Layout()
        their_indent, own_indent = theirs.indent or "", own.indent
        if own_indent is None:
            step = their_indent.removeprefix(was)
            own_indent = indent + (step and (self.step or step))
        children = (group and group.children) or []
        members = {member.name: member for member in self.members.get(model, ())} if model else {}
        kept = {
            child: self.existing(child, item, members.get(child.name), own_indent, their_indent)
            for child, item in zip(children, own.items, strict=True)
        }
        models = dict(zip((model and model.children) or (), theirs.items, strict=True))
        leads = {child: item.lead for child, item in zip(children, own.items, strict=True)}
        twins = {child.name: child for child in children}
        replaced: set[Node] = set()

        def additions(forced: bool) -> dict[Node | None, list[Item]]:
            added: dict[Node | None, list[Item]] = {}
            anchor = None
            for member in members.values():
                twin = twins.get(member.name)
                anchor = twin or anchor
                if (twin is None and member.key not in self.present) or (
                    twin and (not kept[twin] or self.is_empty(twin))
                ):
                    text = self.created(member, own_indent, their_indent, forced, is_new=not children)
                    if text is not None:
                        item = self.laid_out(member, models[member.node], text, own_indent, their_indent)
                        added.setdefault(anchor, []).append(item)
                        if twin:
                            item.lead = self.noted(leads[twin], member.key)
                            replaced.add(twin)
                        elif "\n" not in item.lead and own.indent is not None:
                            item.lead = self.noted(self.style.newline + own_indent, member.key)
            return added

        added = additions(forced)
        if added and not forced and isinstance(next(iter(members)), int):
            added = additions(True)
        items, left = added.get(None, []), ""  # The comments that removed entries leave behind.
        for child, old in zip(children, own.items, strict=True):
            if child not in replaced and not kept[child] and not self.dialect.owns_comments:
                left += self.noted(old.lead, child.key).rstrip() + old.after
            for item in filter(None, [None if child in replaced else kept[child], *added.get(child, [])]):
                item.lead, left = left.rstrip() + item.lead, ""
                items.append(item)
        own.closing = left.rstrip() + own.closing
        if not items:
            return own.opening + own.closing if left.strip() and group is self.root else None
        if not children:
            closing = own.closing if "\n" in own.closing else self.moved(theirs.closing, was, indent)
            own = replace(theirs, opening=own.opening or theirs.opening, closing=closing)
        if own.items and "\n" not in (first := own.items[0]).lead and items[0] is not first:
            items[0].lead, first.lead = first.lead, items[0].lead or " "  # It shares the group's line.
        return own.join(items, (group if children else model).separator)  # type: ignore[union-attr]

    def is_empty(self, node: Node) -> bool:
        return not node.children and self.target[node.body : node.body_end].strip() in EMPTY

    def existing(self, node: Node, item: Item, member: Member | None, indent: str, was: str) -> Item | None:
        if node.children:
            model = member.node if member and member.node.children is not None else None
            body = self.inside(node, model, indent, was, forced=False)
        elif node.key not in self.edits or node.text is None:
            return item
        elif translation := self.edits[node.key]:
            item.lead = self.noted(item.lead, node.key)
            if translation.value == node.text:
                return item
            body = self.encode(translation.value, self.target, node)
        elif isinstance(node.name, int) and member and member.node.text is not None:
            body = self.encode(member.node.text, self.target, node)
        else:
            body = None
        if body is None:
            return None
        item.text = self.target[node.start : node.body] + body + item.text[node.body_end - node.start :]
        return item

    def created(self, member: Member, indent: str, was: str, forced: bool, is_new: bool) -> str | None:
        node, translation = member.node, self.edits.get(member.key)
        if node.text is not None and translation:
            body = self.encode(translation.value, self.source, node)
        elif node.children and self.has_text(node):
            if not (forced or self.is_edited(node)):
                return None
            body = self.inside(None, node, indent, was, forced) or ""
        elif node.name == member.name and (forced or (node.text is None and self.copies(node, is_new))):
            body = self.moved(self.source[node.body : node.body_end], was, indent)
        else:
            return None
        head = self.source[node.start : node.body]
        if node.name != member.name:
            head = member.category.join(head.rsplit("other", 1))
        tail = self.source[node.body_end : node.end]
        return self.moved(head, was, indent) + body + self.moved(tail, was, indent)

    def has_text(self, node: Node) -> bool:
        return node.text is not None or any(map(self.has_text, node.children or ()))

    def is_edited(self, group: Node) -> bool:
        return any(
            self.is_edited(member.node)
            if member.node.children
            else self.edits.get(member.key) and member.key not in self.present
            for member in self.members.get(group, ())
        )

    def laid_out(self, member: Member, model: Item, text: str, indent: str, was: str) -> Item:
        lead, after = self.moved(model.lead, was, indent), model.after
        if member.node.name != member.name:  # The comments belong to the form that it is modelled on.
            lead, after = self.style.newline + indent if "\n" in lead else lead, ""
        return Item(self.noted(lead, member.key), text, after)

    def moved(self, text: str, was: str, indent: str) -> str:
        """A part of the source, with the target's indentation and line ends."""
        if "\n" not in text:
            return text
        return self.style.ends(re.sub(rf"\n{was}(?![\r\n])", f"\n{indent}", text))

    def noted(self, lead: str, key: str) -> str:
        """`lead` with a comment for each of the key's warnings, in place of earlier ones."""
        if not self.dialect.comment or "\n" not in lead:
            return lead
        if NOTE in lead:
            lead = re.sub(rf"[ \t]*{re.escape(self.dialect.comment.split()[0])} {NOTE}.*\n", "", lead)
        end = self.style.newline + indent_of(lead)
        return lead + "".join(
            self.dialect.comment.format(note) + end for note in notes_of(self.edits.get(key))
        )
