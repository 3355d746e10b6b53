"""Browser extensions' `messages.json`. Only each `message` is text."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hf_syncmt.formats.base import Unit
from hf_syncmt.formats.inline import Code, Inline
from hf_syncmt.formats.json_locale import JsonLocale, keep_unchanged
from hf_syncmt.formats.messages import Damaged, Rewrite
from hf_syncmt.formats.tree import Node

PLACEHOLDER = re.compile(r"(\$[A-Za-z0-9_@]+\$|\$[1-9]|\$\$+)")


class WebExtension(JsonLocale):
    name = "webextension"

    def parse(self) -> None:
        super().parse()
        assert self.root is not None
        for entry in self.root.children:
            for field in entry.children or [entry]:
                if field.name != "message":
                    keep_unchanged(field)

    def units(self) -> Iterator[Unit]:
        return (replace(unit, context=unit.context.removesuffix(".message")) for unit in super().units())

    def copies(self, node: Node, is_new: bool) -> bool:
        """A browser refuses a message whose placeholders are not defined beside it."""
        return is_new or node.name == "placeholders"

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        parts = [Code("value", part) if at % 2 else part for at, part in enumerate(PLACEHOLDER.split(text))]
        if len(parts) == 1:
            return super().rewrite(unit, text, language, translate)
        translated = Inline(parts).rewrite(translate)
        return "".join(part if isinstance(part, str) else part.content for part in translated)

    def plain(self, value: str) -> str:
        return PLACEHOLDER.sub("", value)

    def validate(self, unit: Unit, source: str, translation: str) -> None:
        wanted, found = (set(PLACEHOLDER.findall(text.lower())) for text in (source, translation))
        if wanted - {"$$"} != found - {"$$"}:
            raise Damaged(f"its placeholders differ from the source's: {', '.join(sorted(wanted ^ found))}")
