"""What callers hand to the `Translator` and get back. Nothing here needs torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from hf_syncmt.memory import Match, Memory
from hf_syncmt.text.glossary import Glossary
from hf_syncmt.text.syntax import Syntax


@dataclass(frozen=True)
class Request:
    """One text to translate. Language codes may have any usual spelling."""

    text: str
    source: str | None
    """None is the model's default source."""
    targets: tuple[str, ...]
    given: Mapping[str, str] = field(default_factory=dict)
    """Approved translations. One in a target language comes back unchanged, and all may guide the rest."""
    glossary: Glossary | None = None
    key: str = ""
    """The text's name in its file."""
    context: str = ""
    """What tells it from an equal text with another meaning, such as a `msgctxt`."""
    syntax: Syntax = field(default_factory=Syntax)
    memory: Memory | None = None


class WarningCode(StrEnum):
    """The values are stable, so programs may test them. docs/translating.md explains each."""

    LENGTH_LIMIT = "length-limit"
    LOW_CONFIDENCE = "low-confidence"
    MEMORY_CONFLICT = "memory-conflict"
    MISSED_TERM = "missed-term"
    NEGATION_MISSING = "negation-missing"
    NOT_TRANSLATED = "not-translated"
    NUMBER_CHANGED = "number-changed"
    TAGS_MISPLACED = "tags-misplaced"
    ZERO_SHOT = "zero-shot"


class TranslationWarning(NamedTuple):
    """Something that could not be guaranteed. `str()` gives the message for people."""

    code: WarningCode
    detail: str = ""

    def __str__(self) -> str:
        name = self.code.value if self.code is WarningCode.ZERO_SHOT else self.code.replace("-", " ")
        return f"{name}: {self.detail}" if self.detail else name


@dataclass(frozen=True)
class Result:
    """A text's translation into one language."""

    text: str
    warnings: tuple[TranslationWarning, ...] = ()
    match: Match | None = None
    """The entry of the memory that was reused or guided the search. None for a plain translation."""
