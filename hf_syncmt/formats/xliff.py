"""XLIFF 1.x and 2: which segments to translate, and their review states."""

import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TextIO

from lxml import etree

from hf_syncmt.formats.base import Document, Translate, Translation, Unit, pieces_of, spelling_of
from hf_syncmt.formats.files import read_bytes
from hf_syncmt.formats.xliff_content import (
    Element,
    content_of,
    fill,
    inherited,
    plain_text,
    to_inline,
    to_value,
)
from hf_syncmt.formats.xml import XML_LANG, XML_SPACE, local_name, parse_xml
from hf_syncmt.languages import canonical_language
from hf_syncmt.model.errors import SyncMTError

MACHINE = "syncmt:needs-review"
MACHINE_MARKS = {
    1: {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"},
    2: {"state": "translated", "subState": MACHINE},
}
UNTRANSLATED = ("new", "needs-translation", "initial")
# Marks that stand on the unit or the segment. XLIFF 1 has all others on the target.
SEGMENT_MARKS = {1: ("approved",), 2: ("state", "subState")}


class Xliff(Document):
    name = "xliff"
    bilingual = marks_review = True

    def load(self) -> None:
        self.tree = parse_xml(read_bytes(self.path), self.path)
        root = self.tree.getroot()
        if local_name(root) != "xliff":
            raise SyncMTError(f"{self.path} is not XLIFF: its root element is <{local_name(root)}>")
        self.version = 2 if root.get("version", "").startswith("2") else 1
        self.namespace = root.tag.removesuffix("xliff")
        self.language_attribute = "trgLang" if self.version == 2 else "target-language"
        holders = self.language_holders(root)
        sources = {each.get("srcLang") or each.get("source-language") or "" for each in holders} - {""}
        self.source_language = min(sources, default="")
        if not all(spelling_of(each, [self.source_language]) for each in sources):
            raise SyncMTError(f"{self.path} mixes source languages ({', '.join(sorted(sources))}); split it")
        targets = {each.get(self.language_attribute, "") for each in holders}
        self.language = targets.pop() if len(targets) == 1 else ""
        self.segments = self.find_segments(root)

    def language_holders(self, root: Element) -> list[Element]:
        return [root] if self.version == 2 else root.findall(self.namespace + "file")

    def find_segments(self, root: Element) -> list[Element]:
        names = ["segment", "ignorable"] if self.version == 2 else ["trans-unit"]
        found = root.iter(*(self.namespace + name for name in names))
        return [segment for segment in found if self.source_of(segment) is not None]

    def source_of(self, segment: Element) -> Element:
        """A target mirrors the segmented source, where there is one."""
        segmented = segment.find(self.namespace + "seg-source")
        return segment.find(self.namespace + "source") if segmented is None else segmented

    def unit_of(self, segment: Element) -> Element:
        return segment.getparent() if self.version == 2 else segment

    def key_of(self, segment: Element) -> str:
        file = next(segment.iterancestors(self.namespace + "file"), segment)
        unit = self.unit_of(segment)
        # Many exporters number their ids afresh each time, and keep the lasting name in `resname`.
        return f"{file.get('original') or file.get('id', '')} {unit.get('resname') or unit.get('id', '')}"

    def units(self) -> Iterator[Unit]:
        for index, segment in enumerate(self.segments):
            source = self.source_of(segment)
            wanted = inherited(segment, "translate") != "no" and local_name(segment) != "ignorable"
            pieces = pieces_of(to_inline(source).text) if wanted else []
            unit = Unit(f"line {source.sourceline}", content_of(source), pieces, self.key_of(segment))
            unit.index = index
            target = segment.find(self.namespace + "target")
            if target is not None and (found := self.read_target(segment, target, unit.source)):
                unit.existing[target.get(XML_LANG) or inherited(target, self.language_attribute)] = found
            yield unit

    def languages_of(self, unit: Unit) -> tuple[str, str]:
        segment = self.segments[unit.index]
        source = self.source_language or self.source_of(segment).get(XML_LANG, "")
        return source, next(iter(unit.existing), "") or inherited(segment, self.language_attribute)

    def pairs(self, unit: Unit, value: str) -> list[tuple[str, str]]:
        segment = self.segments[unit.index]
        if not unit.pieces or segment.get("restype") == "x-gettext-domain-header":
            return []
        source, target = (plain_text(fill(etree.Element("text"), each)) for each in (unit.source, value))
        if inherited(self.source_of(segment), XML_SPACE) != "preserve":  # The file's indentation.
            source, target = (re.sub(r"[ \t\r]*\n\s*", " ", each).strip(" ") for each in (source, target))
        return [(source, target)]

    def read_target(self, segment: Element, target: Element, source: str) -> Translation | None:
        marks = {name: value for name, value in target.items() if name != XML_LANG}
        marks |= {name: segment.get(name) for name in SEGMENT_MARKS[self.version] if name in segment.attrib}
        value, state = content_of(target), marks.get("state", "")
        is_copy = value == source and state in UNTRANSLATED
        if is_copy or not ("".join(target.itertext()).strip() or (len(target) and value == source)):
            return None
        pending = state in UNTRANSLATED or state.startswith("needs-")
        pending |= state == "translated" and marks.get("subState") == MACHINE
        return Translation(value, reviewed=marks.get("approved") == "yes" or not pending, marks=marks)

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        return to_value(to_inline(self.source_of(self.segments[unit.index])).restore(pieces[0]))

    def guidance(self, unit: Unit, language: str, value: str) -> list[str]:
        return [to_inline(fill(etree.Element("target"), value)).text]

    def write(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        (language,) = languages
        tree = copy.deepcopy(self.tree)
        root, tag = tree.getroot(), canonical_language(language).replace("_", "-")
        for suggestion in list(root.iter("{*}alt-trans", "{*}matches", "{*}glossary", "{*}bin-target")):
            if not spelling_of(language, [inherited(suggestion, self.language_attribute)]):
                remove(suggestion)
        for holder in self.language_holders(root):
            holder.set(self.language_attribute, tag)
        segments = self.find_segments(root)
        for segment, translations in zip(segments, translate(self.units()), strict=True):
            self.write_target(segment, tag, translations.get(language))
        if isinstance(earlier := self.earlier.get(language), Xliff):
            self.carry_notes(earlier, segments)
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{etree.tostring(tree, encoding="unicode")}\n')

    def write_target(self, segment: Element, tag: str, translation: Translation | None) -> None:
        for old in segment.findall(self.namespace + "target"):
            remove(old)
        for name in SEGMENT_MARKS[self.version]:
            segment.attrib.pop(name, None)
        if translation is None:
            return
        source = self.source_of(segment)
        target = etree.SubElement(segment, self.namespace + "target")
        insert_after(source, fill(target, translation.value))
        if XML_LANG in source.attrib:
            target.set(XML_LANG, tag)
        if XML_SPACE in source.attrib:
            target.set(XML_SPACE, source.get(XML_SPACE))
        marks = MACHINE_MARKS[self.version] if translation.by_machine else translation.marks
        for name, value in marks.items():
            (segment if name in SEGMENT_MARKS[self.version] else target).set(name, value)

    def carry_notes(self, earlier: "Xliff", segments: list[Element]) -> None:
        """Keep the notes that a reviewer added to the earlier output."""
        theirs = dict(earlier.numbered_units(earlier.segments))
        path = f"{self.namespace}notes/" * (self.version == 2) + f"{self.namespace}note"
        for key, unit in self.numbered_units(segments):
            known = {note.text for note in unit.iterfind(path)}
            for note in theirs[key].iterfind(path) if key in theirs else ():
                if note.text in known:
                    continue
                parent = unit if self.version == 1 else unit.find(self.namespace + "notes")
                if parent is None:
                    parent = etree.Element(self.namespace + "notes")
                    unit.find(self.namespace + "*").addprevious(parent)
                parent.append(copy.deepcopy(note))

    def numbered_units(self, segments: list[Element]) -> Iterator[tuple[tuple[str, int], Element]]:
        """Ids may be missing or repeated, so each key comes with the number of times that it was seen."""
        seen: Counter[str] = Counter()
        for unit, key in {self.unit_of(segment): self.key_of(segment) for segment in segments}.items():
            seen[key] += 1
            yield (key, seen[key]), unit


def remove(element: Element) -> None:
    """Take the element's line with it."""
    if (previous := element.getprevious()) is not None:
        previous.tail = element.tail
    element.getparent().remove(element)


def insert_after(anchor: Element, element: Element) -> None:
    """On a line of its own, indented as `anchor` is."""
    anchor.addnext(element)
    element.tail, anchor.tail = anchor.tail or element.tail, anchor.getparent().text
