"""One form of a message on its way to the model and back."""

import re
from collections.abc import Callable
from typing import NamedTuple

Rewrite = Callable[[str], str]
"""Gives the translation of a plain text."""
UNNUMBERED = re.compile(r"%%|(%[-+#0',\d.*]*[hlqjzt]*[a-zA-Z@](?![$])|\{\})")


class Damaged(Exception):
    """A translation would break the file's syntax, and must not be written."""


class Form(NamedTuple):
    """The source of one form of a translation.

    A model cannot know which plural form `%d files` calls for, so it is shown `3 files`, and the placeholder
    goes back where the number stands in its translation.

    Attributes:
        placeholder: The one that holds the count, if `sample` stands in for it.
        alternatives: Other sources that a person's translation of this form may have followed.
        turn: Which of several unnumbered directives the placeholder is, as in `%d files in %s`.
    """

    source: str
    placeholder: str = ""
    sample: int = 0
    alternatives: tuple[str, ...] = ()
    turn: int | None = None

    @property
    def text(self) -> str:
        return self.sampled(self.source)

    @property
    def attempts(self) -> list["Form"]:
        """The forms to translate. Nothing keeps a number in its turn, so the bare source is a fallback."""
        return [self] if self.turn is None else [self, Form(self.source)]

    def sampled(self, text: str) -> str:
        if self.turn is None:
            return text.replace(self.placeholder, str(self.sample)) if self.placeholder else text
        for count in unnumbered(text)[self.turn : self.turn + 1]:
            text = f"{text[: count.start()]}{self.sample}{text[count.end() :]}"
        return text

    def restore(self, translation: str, fallback: str | None = None) -> str:
        """The form's value, given the translation of each of `attempts`."""
        if not self.placeholder:
            return translation
        parts = around(self.sample, translation)
        if len(parts) == 2 and self.turn in (None, len(unnumbered(parts[0]))):
            return self.placeholder.join(parts)
        if fallback is None:
            raise Damaged(f"the placeholder {self.placeholder} was lost or repeated")
        return fallback


def unnumbered(text: str) -> list[re.Match[str]]:
    """The directives that take their arguments in turn, and so must keep their order."""
    return [each for each in UNNUMBERED.finditer(text) if each[1]]


def around(number: int, text: str) -> list[str]:
    """Split `text` where `number` stands by itself, and not in another number or a placeholder."""
    return re.split(rf"(?<![0-9A-Z_%$#{{<=])(?<!\d[.,])(?<![</{{]x){number}(?![\d$}}>]|[.,]\d)", text)
