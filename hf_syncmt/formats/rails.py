"""YAML locale files: Rails's, which stand under their language's code, and those with no such root."""

import re

from hf_syncmt.formats.header import names_language
from hf_syncmt.formats.json_tree import spelt_json
from hf_syncmt.formats.keyed import KeyedDocument, flat_root, plural_group
from hf_syncmt.formats.tree import Dialect, Node
from hf_syncmt.formats.yaml_tree import YamlTree, is_string
from hf_syncmt.languages import canonical_language, same_language
from hf_syncmt.model.errors import SyncMTError

SAFE_UNQUOTED = re.compile(r"[^\W\d_](?:[^:#,\[\]{}]*[^\s:#,\[\]{}])?")


class Rails(KeyedDocument):
    name = "yaml"
    dialect = Dialect(r"#[^\r\n]*+", "# {}", free_indentation=False)
    explicit_zero = True
    plurals_in = staticmethod(plural_group)

    def parse(self) -> None:
        self.tree = YamlTree(self.text, self.path)
        documents = self.tree.documents
        if len(documents) > 1 or any(each.text is not None for each in documents):
            raise SyncMTError(f"{self.path} is not a locale file, which is one mapping of keys to texts.")
        children = documents[0].children if documents else ()
        is_rooted = len(children) == 1 and not children[0].text and names_language(str(children[0].name))
        if is_rooted:
            self.root = children[0]
            self.source_language = self.language = str(self.root.name)
            if not self.root.children:  # `de:` or `de: {}`
                self.root.body, self.root.body_end = self.text.index(":", self.root.start) + 1, self.root.end
        elif children and documents[0].separator:
            self.root = documents[0]
        elif children:
            self.root = flat_root(self.text, children)
            if marker := re.match(r"(?:\s*#.*)*\s*---[ \t]*", self.text):
                self.root.body = max(self.root.body, marker.end())

    def encode(self, value: str, text: str, node: Node) -> str:
        was_quoted = text[node.body : node.body + 1] in ('"', "'")
        space = " " * (node.body == node.body_end)
        if not was_quoted and value.isprintable() and SAFE_UNQUOTED.fullmatch(value) and is_string(value):
            return space + (value if value.lower() not in ("y", "n") else spelt_json(value))
        if text.startswith("'", node.body) and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        return space + spelt_json(value)

    def copies(self, node: Node, is_new: bool) -> bool:
        alias = re.match(r"\*(\S+)", self.template.text[node.body : node.body_end])
        return is_new and (not alias or self.is_new or alias[1] in self.tree.anchors)

    def finish(self, text: str, language: str) -> str:
        source = self.template
        if self.root:
            return text
        if not (source.language and source.root):  # Comments that the target held alone stay above.
            return text if self.is_new else self.text.rstrip() + self.style.newline + text
        # Rails takes the locale's name from the root, and projects name the file after it.
        named = (part for part in self.path.stem.split(".") if same_language(part, language))
        code = next(named, canonical_language(language).replace("_", "-"))
        start = len(self.style.ends(source.text[: source.root.start]))
        head = text[:start] if self.is_new else self.text.rstrip() + self.style.newline
        return head + (code if is_string(code) else spelt_json(code)) + text[text.index(":", start) :]
