"""Nested JSON locale files, as i18next, FormatJS and vue-i18n read them."""

import re
from functools import cached_property

from hf_syncmt.formats.base import Unit
from hf_syncmt.formats.icu import is_message, message_faults, rewrite_message
from hf_syncmt.formats.json_tree import DIALECT, parse_json, spelt_json
from hf_syncmt.formats.keyed import KeyedDocument, plural_group
from hf_syncmt.formats.messages import Rewrite
from hf_syncmt.formats.tree import Node

PLURAL_KEY = re.compile(r"(.+_)(zero|one|two|few|many|other)")


class JsonLocale(KeyedDocument):
    name = "json"
    dialect = DIALECT
    explicit_zero = True
    flutter = False

    def parse(self) -> None:
        self.root = parse_json(self.text, self.path)
        for node in self.root.walk() if self.template is self else ():
            if node.text is not None and not node.text.strip():
                node.text = None  # A source's blank strings are copied, as its numbers are.

    def plurals_in(self, group: Node) -> dict[str, dict[str, Node]]:
        """i18next puts the category at the end of a key. `gender_other` alone is no plural."""
        stems: dict[str, dict[str, Node]] = {}
        for child in group.children:
            if child.text is not None and (key := PLURAL_KEY.fullmatch(str(child.name))):
                stems.setdefault(key[1], {})[key[2]] = child
        return plural_group(group) | {
            stem: forms
            for stem, forms in stems.items()
            if "other" in forms and ("one" in forms or "count" in str(forms["other"].text))
        }

    @cached_property
    def ascii_only(self) -> bool:
        """Whether the tool that saves this file escapes every other character."""
        return self.text.isascii() and bool(re.search(r"\\u(?!00[0-9a]|202)", self.text))

    def encode(self, value: str, text: str, node: Node) -> str:
        return spelt_json(value, self.ascii_only)

    def copies(self, node: Node, is_new: bool) -> bool:
        return is_new or self.template.text[node.body : node.body_end].strip('" ') != ""

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        return rewrite_message(text, self.source_language, language, translate, self.flutter)

    def faults(self, unit: Unit, language: str, source: str, translation: str) -> list[str]:
        if is_message(source) or is_message(translation):
            return message_faults(source, translation, language, self.flutter)
        return super().faults(unit, language, source, translation)

    def pairs(self, unit: Unit, language: str, value: str) -> list[tuple[str, str]]:
        return [] if is_message(unit.source) else super().pairs(unit, language, value)


def keep_unchanged(node: Node) -> None:
    """Mark metadata, so that it is copied and not translated."""
    for each in node.walk():
        each.text = None


def dialect_of(root: Node, file_name: str) -> str:
    """The name of the format that a file in JSON is really in."""
    names = {str(entry.name) for entry in root.children}
    if "@@locale" in names or any(f"@{name}" in names for name in names):
        return "arb"
    if {"sourceLanguage", "strings"} <= names:
        return "xcstrings"
    fields = [{field.name for field in entry.children} for entry in root.children]
    if not fields or not all("message" in each for each in fields):
        return "json"
    # One or two groups may have a "message" by chance.
    is_usual = all(each <= {"message", "description"} for each in fields)
    is_extension = any("placeholders" in each for each in fields) or (
        is_usual and (file_name == "messages.json" or len(fields) > 2)
    )
    return "webextension" if is_extension else "json"
