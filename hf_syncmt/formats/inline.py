"""A format's own markup inside a text, shown to the pipeline as plain tags and placeholders."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hf_syncmt.formats.messages import Damaged, Rewrite

TOKENS = {"open": "<{}>", "close": "</{}>", "alone": "<{}/>", "value": "{{{}}}"}
ORDERED_TOKEN = "{{:{}}}"  # The search keeps unnumbered fields in their order.


@dataclass(eq=False)
class Code:
    """Markup that must come back once, unchanged. A `value` stands for words; the rest are tags."""

    kind: Literal["open", "close", "alone", "value"]
    content: Any
    pair: object = None
    """Equal in an opening code and the one that closes it."""
    is_ordered: bool = False
    """Whether it must keep its order among the codes that are."""


class Inline:
    """`text` is the parts with a token for each code; `restore` turns its translation back into parts."""

    def __init__(self, parts: Sequence[str | Code]) -> None:
        literal = "".join(part for part in parts if isinstance(part, str))
        name = "x"
        while re.search(rf"[</{{:]{name}\d", literal):  # Text that looks like a token must stay text.
            name += "x"
        codes = [part for part in parts if isinstance(part, Code)]
        self.openers = openers(codes)
        self.paired = {*self.openers, *self.openers.values()}
        numbers = {code: number for number, code in enumerate(codes)}
        tokens = {}
        for code in codes:
            kind = code.kind if code in self.paired or code.kind == "value" else "alone"
            if code.is_ordered:
                tokens[code] = ORDERED_TOKEN.format(f"{name}{numbers[code]}")
            else:
                tokens[code] = TOKENS[kind].format(f"{name}{numbers[self.openers.get(code, code)]}")
        self.codes = {token: code for code, token in tokens.items()}
        self.pattern = re.compile(rf"(</?{name}\d+/?>|\{{:?{name}\d+\}})")
        self.text = "".join(tokens[part] if isinstance(part, Code) else part for part in parts)

    def rewrite(self, translate: Rewrite) -> list[str | Code]:
        """The translated parts. Codes with no words between them are not shown to the model."""
        has_words = any(each.strip() for each in self.pattern.split(self.text)[::2])
        return self.restore(translate(self.text) if has_words else self.text)

    def restore(self, translation: str) -> list[str | Code]:
        parts = [self.codes.get(part, part) for part in self.pattern.split(translation) if part]
        codes = [part for part in parts if isinstance(part, Code)]
        if len(codes) != len(self.codes) or len(set(codes)) != len(codes):
            raise Damaged("a tag or placeholder was lost or repeated")
        if openers([code for code in codes if code in self.paired]) != self.openers:
            raise Damaged("its tags do not nest")
        return parts


def openers(codes: Sequence[Code]) -> dict[Code, Code]:
    """The opening code of each closing one, for the pairs that nest."""
    found: dict[Code, Code] = {}
    stack: list[Code] = []
    for code in codes:
        if code.kind == "open":
            stack.append(code)
        elif code.kind == "close" and any(opener.pair == code.pair for opener in stack):
            while (opener := stack.pop()).pair != code.pair:
                pass
            found[code] = opener
    return found
