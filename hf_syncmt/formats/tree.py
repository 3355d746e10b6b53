"""A file as a tree of spans."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

DEEPEST = 100


@dataclass(slots=True, eq=False)
class Node:
    """A named value. `start` to `body` is its name, and `body` to `body_end` is the value itself.

    Attributes:
        name: Its position, in a list.
        text: None for a group, and for a value that is not text to translate.
        separator: What stands between the children.
        key: The key of its unit.
    """

    name: str | int
    start: int
    body: int
    body_end: int
    end: int
    text: str | None = None
    children: Sequence["Node"] = ()
    separator: str = ""
    key: str = ""

    def distinct_children(self) -> Iterable["Node"]:
        """Of two with the same name, programs read the last."""
        return {child.name: child for child in self.children}.values()

    def walk(self) -> Iterator["Node"]:
        """The node and all below it."""
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(slots=True)
class Member:
    """A child that targets may have. A plural has one for each category, whichever the source has.

    Attributes:
        node: What the source has under that name, or else the form that it is laid out like.
        forms: For a plural, the source's forms by category.
    """

    name: str | int
    node: Node
    category: str = ""
    forms: Mapping[str, str] = field(default_factory=dict)
    key: str = ""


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
