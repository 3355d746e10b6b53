"""Qt Linguist's `.ts` files."""

import re
from collections.abc import Iterator, Sequence

from hf_syncmt.formats.base import FORM_BREAK, NOTE, Translation, Unit, notes_of
from hf_syncmt.formats.bilingual_xml import BilingualXml
from hf_syncmt.formats.directives import check_directives
from hf_syncmt.formats.messages import Form
from hf_syncmt.formats.plurals import plural_form, usual_rule
from hf_syncmt.formats.xml import FORBIDDEN, Element, escape_xml
from hf_syncmt.languages import canonical_language

GONE = ("obsolete", "vanished")
OPTIONAL_ENDING = re.compile(r"(?<=\w)\((e?s)\)")  # Qt's sources say "%n file(s)".


class QtLinguist(BilingualXml):
    name = "ts"
    title, root_name = "a Qt Linguist file", "TS"
    hints = ("qt-format", "accelerator:&")

    def parse(self) -> None:
        super().parse()
        root = self.xml.root
        self.language, self.source_language = root.get("language", ""), root.get("sourcelanguage", "")
        self.obsolete = sum(each.get("type") in GONE for each in root.iter("translation"))

    def named_entries(self) -> Iterator[tuple[str, Element]]:
        for message in self.xml.root.iter("message"):
            source = message.find("source")
            if source is not None and (self.template is not self or not is_gone(message)):
                yield message.get("id") or f"{context_of(message)}\x04{text_of(source)}", message

    def identity(self, group: Element) -> object:
        return group.tag, group.findtext("name")

    def units(self) -> Iterator[Unit]:
        for key, message in self.entries.items():
            source, context = source_in(message), context_of(message)
            unit = Unit(key, source, message.sourceline, message.get("id") or context, context, self.syntax)
            if found := self.translation_in(message):
                unit.translations[self.language] = found
            yield unit

    def translation_in(self, message: Element) -> Translation | None:
        if (translation := message.find("translation")) is None:
            return None
        forms = [text_of(each) for each in translation.findall("numerusform") or [translation]]
        if not "".join(forms).strip():
            return None
        reviewed = translation.get("type") is None
        is_outdated = not reviewed and message.find("oldsource") is not None
        source = source_in(message, "oldsource" if is_outdated else "source")
        value, line = FORM_BREAK.join(forms), translation.sourceline
        return Translation(value, reviewed=reviewed, source=source, line=line)

    def forms(self, unit: Unit, language: str) -> Sequence[Form]:
        if FORM_BREAK not in unit.source:
            return super().forms(unit, language)
        source = unit.source.partition(FORM_BREAK)[0]
        sources = {"one": OPTIONAL_ENDING.sub("", source), "other": OPTIONAL_ENDING.sub(r"\1", source)}
        count = "%Ln" if "%Ln" in source else "%n"
        rule = usual_rule(language, qt=True)
        return [plural_form(sources, self.source_language, numbers, count) for numbers in rule.forms]

    def validate(self, unit: Unit, source: str, translation: str) -> None:
        check_directives(unit.syntax, source, translation)

    def pairs(self, unit: Unit, language: str, value: str) -> list[tuple[str, str]]:
        if FORM_BREAK not in unit.source:
            return [(unit.source, value)]
        index, values = usual_rule(language, qt=True).form_of(5), value.split(FORM_BREAK)
        return [(self.forms(unit, language)[index].source, "".join(values[index : index + 1]))]

    def clear(self, element: Element, language: str) -> None:
        for message in element.iter("message"):
            if is_gone(message):
                self.xml.remove(message)
            for each in message.iter("translatorcomment", "oldsource", "oldcomment"):
                self.xml.remove(each)
            self.put_translation(message, language, None)

    def declare(self, language: str) -> None:
        self.xml.set(self.xml.root, "language", canonical_language(language))

    def put(
        self, entry: Element, model: Element | None, language: str, translation: Translation | None
    ) -> None:
        old, xml = self.translation_in(entry), self.xml
        if translation is None and model is None:
            if old and (old.reviewed or is_gone(entry)):
                xml.set(entry.find("translation"), "type", "vanished")
            else:
                xml.remove(entry)
            return
        if model is not None and source_in(model) != source_in(entry):
            xml.replace(entry.find("source"), self.template.xml.outer(model.find("source")))
            xml.set(entry, "numerus", model.get("numerus"))
        if (stale := entry.find("oldsource")) is not None and (translation is None or translation.by_machine):
            xml.remove(stale)
        self.put_comment(entry, notes_of(translation))
        if old and translation and old.value == translation.value:
            xml.set(entry.find("translation"), "type", None if translation.reviewed else "unfinished")
        else:
            self.put_translation(entry, language, translation, entry if model is None else model)

    def put_translation(
        self, message: Element, language: str, translation: Translation | None, model: Element | None = None
    ) -> None:
        forms = [spell(form) for form in translation.value.split(FORM_BREAK)] if translation else []
        body = "".join(forms)
        if (message if model is None else model).get("numerus") == "yes":
            forms = forms or [""] * len(usual_rule(language, qt=True).forms)
            lead = self.xml.lead(message.find("source"))
            step = lead.removeprefix(self.xml.lead(message))
            body = "".join(f"{lead}{step}<numerusform>{form}</numerusform>" for form in forms) + lead
        mark = "" if translation and translation.reviewed else ' type="unfinished"'
        text = f"<translation{mark}>{body}</translation>"
        if (old := message.find("translation")) is None:
            self.xml.add_after(message.findall("*")[-1], text)
        else:
            self.xml.replace(old, text)

    def put_comment(self, message: Element, notes: list[str]) -> None:
        old = message.find("translatorcomment")
        before = [] if old is None else text_of(old).split("\n")
        lines = [line for line in before if not line.startswith(NOTE)] + notes
        text = "<translatorcomment>{}</translatorcomment>".format(spell("\n".join(lines)))
        if old is None and lines:
            self.xml.add_after(message.xpath("*[not(self::translation)]")[-1], text)
        elif lines and lines != before:
            self.xml.replace(old, text)
        elif before and not lines:
            self.xml.remove(old)


def is_gone(message: Element) -> bool:
    translation = message.find("translation")
    return translation is not None and translation.get("type") in GONE


def context_of(message: Element) -> str:
    # `findtext` would look through all of the context's messages for a second name.
    first = next(each for each in message.getparent() if each.tag in ("name", "message"))
    name = first.text if first.tag == "name" else ""
    return "|".join(filter(None, [name, message.findtext("comment")]))


def source_in(message: Element, name: str = "source") -> str:
    """A plural has one source. It is given twice, as if it were a catalog's singular and plural."""
    return FORM_BREAK.join([text_of(message.find(name))] * (2 if message.get("numerus") == "yes" else 1))


def text_of(element: Element) -> str:
    """Of several variants, the first is the longest. `<byte>` spells what XML forbids."""
    if (variant := element.find("lengthvariant")) is not None:
        return text_of(variant)
    text = element.text or ""
    for child in element:
        number = re.fullmatch(r"x([0-9a-fA-F]{1,4})|(\d{1,4})", child.get("value") or "")
        if child.tag == "byte" and number:
            text += chr(int(number[1], 16) if number[1] else int(number[2]))
        text += child.tail or ""
    return text


def spell(text: str) -> str:
    """As lupdate does, so that its next run changes nothing."""
    parts = re.split(f"({FORBIDDEN.pattern})", text)
    parts[::2] = [escape_xml(part).replace('"', "&quot;").replace("'", "&apos;") for part in parts[::2]]
    parts[1::2] = [f'<byte value="x{ord(part):x}"/>' for part in parts[1::2]]
    return "".join(parts)
