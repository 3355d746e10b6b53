"""ICU messages: `{n, plural, one {# file} other {# files}}`. Only the words between the syntax change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hf_syncmt.formats.base import Damaged
from hf_syncmt.formats.inline import Code, Inline

TYPED_ARGUMENT = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|selectordinal|select|number|date|time)\s*[,}]")
CHOICE = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|selectordinal|select)\s*,")
BRANCH = re.compile(r"\s*(offset:\s*\d+\s*)?[^\s{}]+\s*\{")
CHOICE_END = re.compile(r"\s*\}")
ARGUMENT = r"\{[^{}]*\}|'[{}](?:[^']|'')*'?"  # Or quoted syntax, which is copied in the same way.
FIXED = {False: re.compile(ARGUMENT), True: re.compile(rf"{ARGUMENT}|#|'#(?:[^']|'')*'?")}
DEEPEST = 20


@dataclass
class Message:
    """A whole message or one branch. Each code holds syntax and, for a choice, the branches within it."""

    inline: Inline
    in_plural: bool
    branches: list["Message"] = field(default_factory=list)

    def pieces(self) -> list[str]:
        return [self.inline.text, *(piece for branch in self.branches for piece in branch.pieces())]

    def compose(self, translations: Iterator[str]) -> str:
        """Takes the translations in the order of `pieces`."""
        parts = self.inline.restore(next(translations))
        branches = iter([branch.compose(translations) for branch in self.branches])
        syntax = {
            code: "".join(next(branches) if each is None else each for each in code.content)
            for code in self.inline.codes.values()
        }
        return "".join(syntax[part] if isinstance(part, Code) else self.escape(part) for part in parts)

    def escape(self, text: str) -> str:
        if re.search("[{}#]" if self.in_plural else "[{}]", text):
            raise Damaged("it holds a character that is ICU syntax")
        # Beside a brace, an apostrophe would turn the argument into literal text.
        return re.sub(r"^'|'$|'(?=['<>|])", "’", text)


def parse_message(text: str) -> Message | None:
    """None for a text that needs no ICU parser. Raises `Damaged` for one that starts to be ICU but is not."""
    if not TYPED_ARGUMENT.search(text):
        return None
    message, end = read_message(text, 0, in_plural=False, depth=0)
    if end < len(text):
        raise Damaged("its ICU braces do not match")
    return message


def read_message(text: str, position: int, in_plural: bool, depth: int) -> tuple[Message, int]:
    """Read up to the brace that closes the message."""
    parts: list[str | Code] = []
    branches: list[Message] = []
    while position < len(text) and text[position] != "}":
        if (choice := CHOICE.match(text, position)) and depth < DEEPEST:
            syntax: list[str | None] = [choice[0]]  # None is where a branch goes.
            position = choice.end()
            while start := BRANCH.match(text, position):
                branch, position = read_message(
                    text, start.end(), in_plural or choice[1] != "select", depth + 1
                )
                branches.append(branch)
                syntax += [start[0], None, "}"]
                position += 1
            if not (end := CHOICE_END.match(text, position)):
                raise Damaged("its ICU braces do not match")
            parts.append(Code("value", [*syntax, end[0]]))
            position = end.end()
        elif fixed := FIXED[in_plural].match(text, position):
            parts.append(Code("value", [fixed[0]]))
            position = fixed.end()
        elif text[position] == "{":
            raise Damaged("its ICU braces do not match")
        else:
            parts.append(text[position])
            position += 2 if text.startswith("''", position) else 1
    return Message(Inline(parts), in_plural, branches), position
