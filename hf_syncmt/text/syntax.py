"""What a caller knows about a string's syntax, beyond what the string itself shows."""

from typing import NamedTuple


class Syntax(NamedTuple):
    """Settles what is ambiguous in a string, and names more text to keep.

    Attributes:
        hints: The name of the file's format, such as `po` or `json`, the string's flags, such as
            `c-format`, and `accelerator:&` if the file declares its accelerator mark.
        protect: Regular expressions whose matches are kept unchanged.
        keep: Names that are never translated.
    """

    hints: frozenset[str] = frozenset()
    protect: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
