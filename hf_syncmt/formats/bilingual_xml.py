"""What XLIFF and Qt's files share: entries that hold a source and its translation, edited in place."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Self

from hf_syncmt.formats.base import Changes, Keys, Translation
from hf_syncmt.formats.xml import Element, XmlDocument, in_encoding
from hf_syncmt.languages import same_language
from hf_syncmt.model.errors import SyncMTError


class BilingualXml(XmlDocument):
    bilingual = marks_review = True

    @abstractmethod
    def named_entries(self) -> Iterator[tuple[str, Element]]: ...

    @abstractmethod
    def identity(self, group: Element) -> object:
        """What is equal in a source's and a target's copies of an element that holds entries."""

    @abstractmethod
    def clear(self, element: Element, language: str) -> None:
        """Take the translations out of an element of this source, which a target is about to copy."""

    @abstractmethod
    def declare(self, language: str) -> None:
        """Make the file name its language."""

    @abstractmethod
    def put(
        self, entry: Element, model: Element | None, language: str, translation: Translation | None
    ) -> None:
        """Set or remove an entry's translation. `model` is the source's entry, if it still has one."""

    @cached_property
    def entries(self) -> dict[str, Element]:
        keys = Keys()
        return {keys.unique(name): entry for name, entry in self.named_entries()}

    def edited(self, changes: Changes) -> Iterator[str]:
        ((language, edits),) = changes.items()
        source, target = self.template, self
        if self.is_new:
            if not (source.language and same_language(source.language, language)):
                source.clear(source.xml.root, language)
            target = self.reparsed(self.style.ends(source.xml.edited()))
        elif source.entries.keys() - self.entries.keys():
            self.graft(source, language)
            target = self.reparsed(self.xml.edited())
        target.xml.newline = self.style.newline
        if self.is_new or (edits and not target.language):
            target.declare(language)
        for key, translation in edits.items():
            if key in target.entries:
                target.put(target.entries[key], source.entries.get(key), language, translation)
        text = target.xml.edited()
        if text != self.text:
            self.reparsed(text)  # What is not well-formed must never be saved.
        yield in_encoding(text, self.style) if text != self.text else text

    def graft(self, source: Self, language: str) -> None:
        """Copy in the source's new entries, each after its neighbour there."""
        keys = {entry: key for key, entry in source.entries.items()}
        holders = {each for entry in keys for each in entry.iterancestors()}
        if source.xml.root.tag != self.xml.root.tag:
            raise SyncMTError(f"{self.path} and {source.path} are in different versions of the format.")

        def visit(theirs: Element, ours: Element) -> None:
            groups = {self.identity(each): each for each in reversed(ours.findall("*"))}
            anchor = None
            for child in (each for each in theirs if each in keys or each in holders):
                twin = self.entries.get(keys[child]) if child in keys else groups.get(source.identity(child))
                if twin is not None:
                    anchor = twin if twin.getparent() is ours else anchor
                    if child in holders:
                        visit(child, twin)
                elif text := copy_of(child):
                    first = ours.find(child.tag)
                    if anchor is not None:
                        self.xml.add_after(anchor, text)
                    elif first is not None:
                        self.xml.add_before(first, text)
                    else:
                        self.xml.add_inside(ours, source.xml.lead(child) + text)

        def copy_of(element: Element) -> str:
            entries = [each for each in element.iter() if each in keys]
            moved = [each for each in entries if keys[each] in self.entries]
            if len(moved) == len(entries):
                return ""
            for entry in moved:
                source.xml.remove(entry)
            source.clear(element, language)
            return source.xml.edited(element)

        visit(source.xml.root, self.xml.root)
