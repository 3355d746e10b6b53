"""Flutter's Application Resource Bundles."""

import re

from hf_syncmt.formats.json_locale import JsonLocale, keep_unchanged
from hf_syncmt.formats.json_tree import child_named
from hf_syncmt.formats.tree import Node
from hf_syncmt.languages import canonical_language, is_language


class Arb(JsonLocale):
    name = "arb"
    flutter = True

    def parse(self) -> None:
        super().parse()
        assert self.root is not None
        locale = child_named(self.root, "@@locale")
        self.language = locale.text if locale and locale.text and is_language(locale.text) else ""
        self.source_language = self.language
        for child in self.root.children:
            if str(child.name).startswith("@"):
                keep_unchanged(child)

    def plurals_in(self, group: Node) -> dict[str, dict[str, Node]]:
        return {}

    def copies(self, node: Node, is_new: bool) -> bool:
        """Flutter reads metadata from the source alone, so a target that does without it is left so."""
        return is_new and node.name != "@@last_modified"

    def finish(self, text: str, language: str) -> str:
        if self.language:
            return text
        # Flutter demands the spelling that the file's name has.
        named = re.search(r"(?:^|_)([a-z]{2,3}(?:_[A-Z0-9]\w+)*)$", self.path.stem)
        code = named[1] if named and is_language(named[1]) else canonical_language(language)
        return re.sub(r'("@@locale"\s*:\s*")[^"]*', rf"\g<1>{code}", text, count=1)
