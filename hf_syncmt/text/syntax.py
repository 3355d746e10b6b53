"""What a caller knows about a string's syntax, beyond what the string itself shows."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.kinds import WORD_CHARACTER

# A user's pattern can take exponential time.
SEARCH_SECONDS = 5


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


NO_SYNTAX = Syntax()


def read_syntax(
    protect: str | Iterable[str] | None = None,
    keep: str | Iterable[str] | None = None,
    hints: Iterable[str] = (),
) -> Syntax:
    """Check a user's options.

    Args:
        protect: A regular expression, or several.
        keep: A name that is never translated, or several.
        hints: As in `Syntax`.

    Raises:
        SyncMTError: A pattern is not valid, or a value is not text.
    """
    patterns, names = _texts("protect", protect), _texts("keep", keep)
    for pattern in patterns:
        try:
            regex.compile(pattern)
        except regex.error as error:
            raise SyncMTError(
                f"The protect pattern {pattern!r} is not a regular expression: {error}."
            ) from None
    return Syntax(frozenset(hints), patterns, tuple(name.strip() for name in names))


def _texts(option: str, value: str | Iterable[str] | None) -> tuple[str, ...]:
    if value is None:
        return ()
    values = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(each, str) and each.strip() for each in values):
        raise SyncMTError(
            f"{option} must be a text that is not empty, or a list of such texts, not {value!r}."
        )
    return values


def protected_spans(text: str, syntax: Syntax) -> list[tuple[int, int]]:
    """Where each of the user's patterns matches."""
    found: list[tuple[int, int]] = []
    for pattern in syntax.protect:
        try:
            found += [
                match.span() for match in regex.finditer(pattern, text, timeout=SEARCH_SECONDS) if match[0]
            ]
        except TimeoutError:
            raise SyncMTError(
                f"The protect pattern {pattern!r} took over {SEARCH_SECONDS} seconds on one text."
            ) from None
    return found


def name_spans(text: str, syntax: Syntax) -> list[tuple[int, int]]:
    """Where the names that are never translated stand."""
    return [match.span() for match in _names(syntax.keep).finditer(text)] if syntax.keep else []


@lru_cache(maxsize=16)
def _names(names: tuple[str, ...]) -> regex.Pattern[str]:
    """Matches the longest name that stands as whole words, as written or in capitals."""
    edge = rf"(?:(?<!{WORD_CHARACTER})|(?!{WORD_CHARACTER}))"
    return regex.compile(rf"{edge}\L<names>{edge}", names=[*names, *map(str.upper, names)])
