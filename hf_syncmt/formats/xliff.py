"""XLIFF 1.x and 2: which segments to translate, and their review states."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

from hf_syncmt.formats.base import NOTE, Translation, Unit, notes_of
from hf_syncmt.formats.bilingual_xml import BilingualXml
from hf_syncmt.formats.messages import Damaged, Rewrite
from hf_syncmt.formats.xliff_content import MARKERS, content_of, inherited, parsed, plain_text
from hf_syncmt.formats.xliff_inline import Switches, follow_marker, rewrite_content
from hf_syncmt.formats.xml import (
    XML_LANG,
    XML_SPACE,
    Element,
    escape_xml,
    local_name,
    stream_elements,
    with_attributes,
)
from hf_syncmt.languages import canonical_language, distinct_languages
from hf_syncmt.model.errors import SyncMTError

MACHINE = "syncmt:needs-review"
NEEDS_REVIEW = {1: {"state": "needs-review-translation"}, 2: {"state": "translated", "subState": MACHINE}}
LANGUAGE_ATTRIBUTES = {1: ("source-language", "target-language"), 2: ("srcLang", "trgLang")}
UNTRANSLATED = ("new", "needs-translation", "initial")
# Marks that stand on the unit or the segment. XLIFF 1 has all others on the target.
SEGMENT_MARKS = {1: ("approved",), 2: ("state", "subState")}


class Segment(NamedTuple):
    element: Element
    switches: Switches
    """Those that apply where it starts."""


class Xliff(BilingualXml):
    name = root_name = "xliff"
    title = "XLIFF"

    def parse(self) -> None:
        super().parse()
        self.read_root(self.xml.root)

    def read_root(self, root: Element) -> None:
        self.version = 2 if root.get("version", "").startswith("2") else 1
        self.namespace = root.tag.removesuffix("xliff")
        self.prefix = f"{root.prefix}:" if root.prefix else ""
        self.source_attribute, self.language_attribute = LANGUAGE_ATTRIBUTES[self.version]
        self.holders = [root] if self.version == 2 else root.findall(self.namespace + "file")
        self.sources = {each.get(self.source_attribute, "") for each in self.holders} - {""}
        self.source_language = min(self.sources, default="")
        targets = {each.get(self.language_attribute, "") for each in self.holders}
        self.language = targets.pop() if len(targets) == 1 else ""

    def named_entries(self) -> Iterator[tuple[str, Element]]:
        return ((self.name_of(segment), segment) for segment in self.segments_in(self.xml.root))

    def segments_in(self, element: Element) -> Iterator[Element]:
        names = ["segment", "ignorable"] if self.version == 2 else ["trans-unit"]
        segments = element.iter(*(self.namespace + name for name in names))
        return (segment for segment in segments if source_of(segment) is not None)

    def identity(self, group: Element) -> object:
        return group.tag, group.get("original") or group.get("resname") or group.get("id")

    def unit_of(self, segment: Element) -> Element:
        return segment.getparent() if self.version == 2 else segment

    def name_of(self, segment: Element) -> str:
        file = next(segment.iterancestors(self.namespace + "file"), segment)
        unit = self.unit_of(segment)
        # Many exporters number their ids afresh each time, and keep the lasting name in `resname`.
        return f"{file.get('original') or file.get('id', '')} {unit.get('resname') or unit.get('id', '')}"

    def units(self) -> Iterator[Unit]:
        return self.units_of(self.entries.items())

    def units_of(self, entries: Iterable[tuple[str, Element]]) -> Iterator[Unit]:
        markers: Switches = {}
        holder = None
        for key, segment in entries:
            if self.unit_of(segment) is not holder:
                holder, markers = self.unit_of(segment), {}
            switches = {holder: inherited(holder, "translate") != "no", **markers}
            source, context = source_of(segment), holder.get("resname", "")
            name, line = self.name_of(segment), source.sourceline
            unit = Unit(key, content_of(source), line, name, context, self.syntax)
            unit.data = Segment(segment, switches)
            unit.translatable = (
                local_name(segment) != "ignorable"
                and segment.get("restype") != "x-gettext-domain-header"
                and (any(switches.values()) or 'translate="yes"' in unit.source)
                and bool(len(source) or (source.text or "").strip())
            )
            for marker in source.iterdescendants():
                follow_marker(marker, markers)
            if found := self.translation_in(segment, unit.source):
                target = segment.find(self.namespace + "target")
                unit.translations[target.get(XML_LANG) or inherited(target, self.language_attribute)] = found
            yield unit

    def translation_in(self, segment: Element, source: str) -> Translation | None:
        if (target := segment.find(self.namespace + "target")) is None:
            return None
        marks = {name: value for name, value in target.items() if name != XML_LANG}
        marks |= {name: segment.get(name) for name in SEGMENT_MARKS[self.version] if name in segment.attrib}
        value, state = content_of(target), marks.get("state", "")
        is_copy = value == source and state in UNTRANSLATED
        if is_copy or not ("".join(target.itertext()).strip() or (len(target) and value == source)):
            return None
        pending = state in UNTRANSLATED or state.startswith("needs-")
        pending |= state == "translated" and marks.get("subState") == MACHINE
        reviewed = marks.get("approved") == "yes" or not pending
        return Translation(value, reviewed=reviewed, source=source, line=target.sourceline, marks=marks)

    def open_target(self, path: Path) -> Self:
        if len(distinct_languages(self.sources)) > 1:
            languages = ", ".join(sorted(self.sources))
            raise SyncMTError(f"{self.path} mixes source languages ({languages}). Split it.")
        return super().open_target(path)

    def languages_of(self, unit: Unit) -> tuple[str, str]:
        segment = unit.data.element
        source = inherited(segment, self.source_attribute) or source_of(segment).get(XML_LANG, "")
        return source, next(iter(unit.translations), "") or inherited(segment, self.language_attribute)

    def plain(self, value: str) -> str:
        return plain_text(parsed(value)) if "<" in value or "&" in value else value

    def pairs(self, unit: Unit, language: str, value: str) -> list[tuple[str, str]]:
        source, target = self.plain(unit.source), self.plain(value)
        if "\n" in source + target and not keeps_space(unit):  # The file's indentation.
            source, target = (re.sub(r"[ \t\r]*\n\s*", " ", each).strip(" ") for each in (source, target))
        return [(source, target)] if unit.translatable else []

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        return rewrite_content(parsed(text), unit.data.switches, keeps_space(unit), translate)

    def validate(self, unit: Unit, source: str, translation: str) -> None:
        if "<" in source + translation and codes_in(source) != codes_in(translation):
            raise Damaged("its inline tags differ from the source's")

    def clear(self, element: Element, language: str) -> None:
        for each in element.iter("{*}target", "{*}alt-trans", "{*}matches", "{*}glossary", "{*}bin-target"):
            self.xml.remove(each)
        for segment in element.iter(self.namespace + ("segment" if self.version == 2 else "trans-unit")):
            for name in SEGMENT_MARKS[self.version]:
                self.xml.set(segment, name, None)
        for file in element.iter(self.namespace + "file") if self.version == 1 else ():
            self.xml.set(file, self.language_attribute, tag_of(language))

    def declare(self, language: str) -> None:
        for holder in self.holders:
            if not holder.get(self.language_attribute) or self.version == 2:
                self.xml.set(holder, self.language_attribute, tag_of(language))

    def put(
        self, entry: Element, model: Element | None, language: str, translation: Translation | None
    ) -> None:
        if translation is None and model is None and not self.has_notes(entry):
            unit = self.unit_of(entry)
            self.xml.remove(unit if len(unit.findall(entry.tag)) < 2 else entry)
            return
        if model is not None and content_of(source_of(model)) != content_of(source_of(entry)):
            self.copy_source(entry, model)
        self.put_target(entry, language, translation)
        self.put_notes(entry, notes_of(translation))

    def put_target(self, entry: Element, language: str, translation: Translation | None) -> None:
        xml, source, target = self.xml, source_of(entry), entry.find(self.namespace + "target")
        old, marks = self.translation_in(entry, content_of(source)), self.marks_for(translation)
        if old and translation and (old.value, old.reviewed) == (translation.value, translation.reviewed):
            return
        for name in SEGMENT_MARKS[self.version]:
            xml.set(entry, name, marks.pop(name, None))
        if translation is None:
            if target is not None:
                xml.remove(target)
        elif old and old.value == translation.value:
            for name in ("state", "state-qualifier"):
                xml.set(target, name, marks.get(name))
        else:
            own = {XML_LANG: source.get(XML_LANG) and tag_of(language), XML_SPACE: source.get(XML_SPACE)}
            own |= {} if target is None else {**target.attrib, "state": None, "state-qualifier": None}
            value = translation.value
            if not self.prefix:  # Canonical XML repeats the namespace on each tag.
                value = re.sub(f'(<\\w+) xmlns="{re.escape(self.namespace[1:-1])}"', r"\1", value)
            value = re.sub(r"<([\w:]+)([^<>]*)(?<!/)></\1>", r"<\1\2/>", value)
            text = with_attributes(f"<{self.prefix}target", own | marks) + f">{value}</{self.prefix}target>"
            if target is None:
                xml.add_after(source, text)
            else:
                xml.replace(target, text)

    def marks_for(self, translation: Translation | None) -> dict[str, str]:
        if translation is None:
            return {}
        if translation.reviewed:
            return dict(translation.marks) or {"state": "translated"}
        is_suggestion = translation.by_machine and self.version == 1
        return NEEDS_REVIEW[self.version] | ({"state-qualifier": "mt-suggestion"} if is_suggestion else {})

    def copy_source(self, entry: Element, model: Element) -> None:
        """Bring a changed source over, with the data that its tags refer to."""
        for name in ("source", "seg-source", "originalData"):
            ours, theirs = (
                (self.unit_of(each) if name == "originalData" else each).find(self.namespace + name)
                for each in (entry, model)
            )
            if ours is not None:
                self.xml.replace(ours, "" if theirs is None else self.template.xml.outer(theirs))
            elif theirs is not None and name == "originalData":
                self.xml.add_before(self.unit_of(entry).find(entry.tag), self.template.xml.outer(theirs))

    def has_notes(self, entry: Element) -> bool:
        """Whether anyone but us has left a note on the entry."""
        notes = self.unit_of(entry).iter(self.namespace + "note")
        return any(not (note.text or "").startswith(NOTE) for note in notes)

    def put_notes(self, entry: Element, notes: list[str]) -> None:
        """XLIFF 2 has notes only on whole units, so there ours are XML comments."""
        tag = f"{self.prefix}note"
        opening, closing = ("<!-- ", " -->") if self.version == 2 else (f"<{tag}>", f"</{tag}>")
        start, inner = self.xml.spans[entry].body, self.xml.inner(entry)
        for old in re.finditer(rf"\s*{opening}{NOTE}.*?{closing}", inner) if NOTE in inner else ():
            self.xml.splice(start + old.start(), start + old.end(), "")
        for note in notes:
            self.xml.add_inside(entry, self.xml.lead(source_of(entry)) + opening + escape_xml(note) + closing)


class StreamedXliff(Xliff):
    """An XLIFF file of any size that is only read. Each unit lasts until the next, and has no key."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        super().__init__(path, iter(()), encoding)

    def parse(self) -> None:
        """Nothing is read before `units`."""

    def units(self) -> Iterator[Unit]:
        holders = stream_elements(self.path, "trans-unit", "unit", encoding=self.encoding)
        if (first := next(holders, None)) is not None:
            self.read_root(first.getroottree().getroot())
            segments = (each for holder in chain([first], holders) for each in self.segments_in(holder))
            yield from self.units_of(("", segment) for segment in segments)


def source_of(segment: Element) -> Element:
    """A target mirrors the segmented source, where there is one."""
    sources = list(segment.iterchildren("{*}source", "{*}seg-source"))
    return sources[-1] if sources else None


def keeps_space(unit: Unit) -> bool:
    return inherited(source_of(unit.data.element), XML_SPACE) == "preserve"


def tag_of(language: str) -> str:
    return canonical_language(language).replace("_", "-")


def codes_in(value: str) -> Counter[tuple[str, str]]:
    """Annotations are left out, since a reviewer may add them."""
    tags = ((local_name(each), each.get("id", "")) for each in parsed(value).iterdescendants())
    return Counter(tag for tag in tags if tag[0] not in MARKERS)
