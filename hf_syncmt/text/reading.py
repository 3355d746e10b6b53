"""A string without its accelerator mark and its escapes, which its translation gets back."""

import re

from hf_syncmt.text.accelerators import put_accelerator, take_accelerator
from hf_syncmt.text.entities import read_entities
from hf_syncmt.text.placeholders import find_placeholders
from hf_syncmt.text.sentences import Passage
from hf_syncmt.text.syntax import NO_SYNTAX, Syntax

# In ICU's and Java's MessageFormat, a lone apostrophe turns the braces after it into text.
MESSAGE_FORMATS = frozenset({"icu", "java-format", "properties"})
_ARGUMENT = re.compile(r"\{\s*+[\w.-]++\s*+[,}]")
_QUOTED_ARGUMENT = re.compile(r"(?<!')'(?:(\{[^{}]*+\})'|(?=\{))")
_QUOTED_SYNTAX = re.compile(r"''|('[{}][^']*+')")


class Reading:
    """Reads `text`. `passage` is what is left to translate, with its placeholders."""

    def __init__(self, text: str, syntax: Syntax = NO_SYNTAX) -> None:
        text, self.accelerator = take_accelerator(text, syntax)
        self.syntax = syntax
        self.escapes: dict[str, str] = {}  # How the translation must write each of these characters.
        has_ampersand = self.accelerator and self.accelerator.mark == "&"
        if "&&" in text and (has_ampersand or "accelerator:&" in syntax.hints):
            self.escapes["&"] = "&&"
            text = self._replace(text, "&&", "&")
        has_argument = _ARGUMENT.search(text)
        self.quotes_arguments = "'{" in text or not has_argument
        if has_argument and syntax.hints & MESSAGE_FORMATS and "''" not in text and "'{" not in text:
            self.escapes["'"] = "’"
        elif has_argument and "''" in text:
            self.escapes["'"] = "''"
            quoted = tuple(re.escape(found) for found in dict.fromkeys(_QUOTED_SYNTAX.findall(text)) if found)
            self.syntax = syntax._replace(protect=syntax.protect + quoted)
            text = self._replace(text, "''", "'")
        self.passage, entities = read_entities(Passage(text, find_placeholders(text, self.syntax)))
        self.escapes |= entities

    def write(self, translation: str, language: str) -> str:
        """A translation of `passage` into `language`, with the source's escapes and accelerator."""
        for character, escape in self.escapes.items():
            translation = self._replace(translation, character, escape)
        if not self.quotes_arguments:
            translation = _QUOTED_ARGUMENT.sub(
                lambda found: f"‘{found[1]}’" if found[1] else "’", translation
            )
        if self.accelerator:
            return put_accelerator(translation, self.accelerator, language, self.syntax)
        return translation

    def _replace(self, text: str, old: str, new: str) -> str:
        """Replace outside the placeholders that a program reads."""
        prose = Passage(text, find_placeholders(text, self.syntax, literals=False)).prose
        return re.sub(
            re.escape(old), lambda found: new if prose.startswith(old, found.start()) else old, text
        )
