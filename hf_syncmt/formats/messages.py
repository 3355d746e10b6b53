"""One form of a message on its way to the model and back."""

import re
from collections.abc import Callable
from typing import NamedTuple

Rewrite = Callable[[str], str]
"""Gives the translation of a plain text."""


class Damaged(Exception):
    """A translation would break the file's syntax, and must not be written."""


class Form(NamedTuple):
    """The source of one form of a translation.

    A model cannot know which plural form `%d files` calls for, so it is shown `3 files`, and the placeholder
    goes back where the number stands in its translation.

    Attributes:
        placeholder: The one that holds the count, if `sample` stands in for it.
        alternatives: Other sources that a person's translation of this form may have followed.
    """

    source: str
    placeholder: str = ""
    sample: int = 0
    alternatives: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return self.sampled(self.source)

    def sampled(self, text: str) -> str:
        return text.replace(self.placeholder, str(self.sample)) if self.placeholder else text

    def restore(self, translation: str) -> str:
        if not self.placeholder:
            return translation
        parts = around(self.sample, translation)
        if len(parts) != 2:
            raise Damaged(f"the placeholder {self.placeholder} was lost or repeated")
        return self.placeholder.join(parts)


def around(number: int, text: str) -> list[str]:
    """Split `text` where `number` stands by itself, and not in another number or a placeholder."""
    return re.split(rf"(?<![0-9A-Z_%$#{{<=])(?<!\d[.,])(?<![</{{]x){number}(?![\d$}}>]|[.,]\d)", text)
