"""What a memory holds, and how a result names the entry that it came from."""

from typing import Any, Literal, NamedTuple


class MemoryEntry(NamedTuple):
    """An approved translation. `context` and `key` are as in a `Request`."""

    source: str
    language: str  # Of the translation.
    translation: str
    context: str = ""
    key: str = ""


class Match(NamedTuple):
    """The entry that was reused ("exact"), or the most similar of those that steered the search ("guided").

    Attributes:
        similarity: Of the two sources, by their characters, from 0 to 1.
        needs_review: False only for an exact match that was approved for this language and context.
    """

    origin: Literal["exact", "guided"]
    source: str
    translation: str
    similarity: float
    context: str
    needs_review: bool


def provenance(match: Match | None) -> dict[str, Any]:
    """Where a translation came from, as the pipeline and JSON output give it."""
    return match._asdict() if match else {"origin": "plain"}
