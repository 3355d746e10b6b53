"""gettext catalogs and templates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from hf_syncmt.formats.base import FORM_BREAK, Changes, Document, Edits, Translation, Unit, notes_of
from hf_syncmt.formats.directives import check_directives
from hf_syncmt.formats.icu import is_message, message_faults, rewrite_message
from hf_syncmt.formats.messages import Form, Rewrite
from hf_syncmt.formats.plurals import PluralRule, parse_rule, plural_form, usual_rule
from hf_syncmt.formats.po_entries import Entry, read_entries
from hf_syncmt.formats.po_header import completed_header, header_fields, new_header
from hf_syncmt.languages import canonical_language, is_language, same_language
from hf_syncmt.model.errors import SyncMTError

# Messages whose "translation" is the translator's name and address.
CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


class Catalog(Document):
    name = "po"
    bilingual = marks_review = True
    all_entries: Sequence[Entry] = ()
    rest = "\n"

    def declared_encoding(self, data: bytes) -> str | None:
        found = re.search(rb'Content-Type:[^\n]*(?:"\s*"[^\n]*)?charset=([\w.:-]+)', data)
        name = found[1].decode().upper() if found else None
        return None if name in ("CHARSET", "ASCII", "UTF-8", "UTF8") else name

    def parse(self) -> None:
        encoding = "utf-8" if self.style.encoding.startswith("utf") else self.style.encoding
        self.all_entries, self.rest = read_entries(self.text, self.path, encoding)
        self.language = self.header.get("Language", "")
        source = self.header.get("X-Source-Language", "")
        self.source_language = source if is_language(source) else ""
        self.obsolete = sum(entry.is_obsolete for entry in self.all_entries)

    @cached_property
    def header_entry(self) -> Entry | None:
        return next((entry for entry in self.all_entries if not entry.key and not entry.is_obsolete), None)

    @cached_property
    def header(self) -> dict[str, str]:
        return header_fields(self.header_entry)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The entries in use. In a target, that includes obsolete ones whose source has come back."""
        entries: dict[str, Entry] = {}
        for entry in self.all_entries:
            if entry.key and not entry.is_obsolete and entries.setdefault(entry.key, entry) is not entry:
                raise SyncMTError(
                    f"{self.path}, line {entry.line}: {entry.sources[0]!r} is defined twice. "
                    "Run msguniq on it."
                )
        for entry in self.all_entries if self.obsolete and self.template is not self else ():
            if entry.key in self.template.entries:
                entries.setdefault(entry.key, entry)
        return entries

    def units(self) -> Iterator[Unit]:
        marker = self.header.get("X-Accelerator-Marker")
        hints = (self.name, *([f"accelerator:{marker}"] if marker else []))
        for key, entry in self.entries.items():
            name = "" if entry.context is None else entry.context + "\x04"
            flags = entry.flags
            source, syntax = FORM_BREAK.join(entry.sources), syntax_of(*hints, *flags)
            unit = Unit(key, source, entry.line, name, entry.context or "", syntax)
            unit.translatable = entry.sources[0] not in CREDITS and "read-only" not in flags
            if any(entry.forms):
                reviewed = "fuzzy" not in flags
                made_for = source if reviewed else entry.previous_source or source
                unit.translations[self.language] = Translation(
                    FORM_BREAK.join(entry.forms), reviewed=reviewed, source=made_for, line=entry.line
                )
            yield unit

    def own_catalog(self, language: str) -> "Catalog | None":
        """The catalog that holds people's work in `language`: this one, or else the source."""
        if not self.is_new and (self.template is not self or not self.language):
            return self
        return self.template if same_language(self.template.language or "und", language) else None

    def rule(self, language: str) -> PluralRule:
        """People's plural forms follow the rule of the catalog that they wrote them in."""
        own = self.own_catalog(language)
        return (own and parse_rule(own.header.get("Plural-Forms", ""))) or usual_rule(language)

    def grammar(self, language: str) -> str:
        return self.rule(language).header

    def forms(self, unit: Unit, language: str) -> Sequence[Form]:
        if FORM_BREAK not in unit.source or not unit.translatable:
            return super().forms(unit, language)
        singular, plural = unit.source.split(FORM_BREAK)[:2]
        # Python's `%` insists on using every unnamed argument, so there no form may leave the count out.
        in_singular, in_plural = (len(re.findall("%[^(%]", text)) for text in (singular, plural))
        if "python-format" in unit.syntax and in_singular < in_plural:
            singular = plural
        sources = {"one": singular, "other": plural}
        return [plural_form(sources, "en", numbers or (5,)) for numbers in self.rule(language).forms]

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        """msgfmt demands that both begin with a newline or neither does, and the same of their ends."""
        start, end = len(text) - len(text.lstrip("\n")), len(text.rstrip("\n"))
        if is_icu(unit):
            translation = rewrite_message(text, self.source_language, language, translate)
        else:
            translation = translate(text)
        return text[:start] + translation.strip("\n") + text[end:] if text.strip() else text

    def validate(self, unit: Unit, source: str, translation: str) -> None:
        check_directives(unit.syntax, source, translation)

    def faults(self, unit: Unit, language: str, source: str, translation: str) -> list[str]:
        if len({(text.startswith("\n"), text.endswith("\n")) for text in (source, translation)}) > 1:
            return ["It must begin and end with a line break where the source does, and only there."]
        if is_icu(unit):
            return message_faults(source, translation, language)
        return super().faults(unit, language, source, translation)

    def problems(self, unit: Unit, language: str, value: str) -> list[str]:
        if (entry := self.entries.get(unit.key)) and entry.is_obsolete:
            return ["Its entry is marked as obsolete, so programs do not use it."]
        return super().problems(unit, language, value)

    def pairs(self, unit: Unit, language: str, value: str) -> list[tuple[str, str]]:
        if FORM_BREAK not in unit.source:
            return super().pairs(unit, language, value)
        rule = parse_rule(self.header.get("Plural-Forms", "")) or usual_rule("en")
        forms, sources = dict(enumerate(value.split(FORM_BREAK))), unit.source.split(FORM_BREAK)
        return [(source, forms.get(rule.form_of(n), "")) for source, n in zip(sources, (1, 5), strict=False)]

    @cached_property
    def wraps(self) -> bool:
        """Whether long strings are broken into lines, as they are unless `--no-wrap` was used."""
        text = self.template.text if self.is_new else self.text
        return not re.search(r'^(?=.{81})(msg\S+ )?"(?!Plural-Forms)\S+ \S+ ', text, re.MULTILINE)

    def edited(self, changes: Changes) -> Iterator[str]:
        ((language, edits),) = changes.items()
        own = self.own_catalog(language) or self
        header = own.header_entry
        old = [entry for entry in own.all_entries if entry is not header]
        entries = self.with_edits(self.with_new_entries(own, old, language), edits, language)
        # An entry that has not been touched keeps even its line ends.
        untouched = set(map(id, old))
        text = "".join(str(each) if id(each) in untouched else self.style.ends(str(each)) for each in entries)
        if not self.is_new and text == "".join(map(str, old)):
            yield self.text
            return
        needed = {} if header and own.language else {"Language": canonical_language(language)}
        is_utf8 = self.style.encoding.startswith("utf") or not self.style.holds(text)
        if is_utf8 and not re.search("(?i)=utf-?8", own.header.get("Content-Type", "")):
            needed["Content-Type"] = "text/plain; charset=UTF-8"
        if self.is_new or any(len(entry.sources) > 1 for entry in entries):
            needed["Plural-Forms"] = self.rule(language).header
        if header:
            head = completed_header(header, needed)
        else:
            head = new_header(self.template.header_entry, self.template.path.stem, needed)
        text = self.style.ends(head + "\n\n" * bool(text[:1].strip())) + text + own.rest
        yield self.style.ends(text) if self.is_new else text

    def with_new_entries(self, own: "Catalog", old: list[Entry], language: str) -> list[Entry]:
        """The `old` entries of `own`, and each of the source's others after its neighbour there."""
        added: dict[str, list[Entry]] = {}
        anchor = ""
        for key, model in self.template.entries.items():
            entry = own.entries.get(key)
            if entry and not entry.is_obsolete:
                anchor = key
            else:
                entry = entry or self.with_translation(model, model, language, None)
                added.setdefault(anchor, []).append(entry.with_obsolete(False))
        entries = added.get("", [])
        for entry in old:
            if not entry.is_obsolete:
                entries += [entry, *added.get(entry.key, [])]
            elif own.entries.get(entry.key) is not entry:
                entries.append(entry)
        return entries

    def with_edits(self, entries: list[Entry], edits: Edits, language: str) -> list[Entry]:
        kept, retired, models = [], [], self.template.entries
        for entry in entries:
            if entry.key not in edits or entry.is_obsolete:
                kept.append(entry)
            elif (translation := edits[entry.key]) or entry.key in models:
                kept.append(self.with_translation(entry, models.get(entry.key, entry), language, translation))
            elif any(entry.forms) and "fuzzy" not in entry.flags:
                retired.append(entry.with_obsolete(True))
        return kept + retired

    def with_translation(self, entry: Entry, model: Entry, language: str, new: Translation | None) -> Entry:
        """A copy of `entry` with the translation `new`, and with the source that `model` has."""
        entry, flags = replace(entry), entry.flags
        if entry.sources != model.sources:
            entry.head, entry.sources, flags = model.head, model.sources, [*flags, *model.flags]
        forms = new.value.split(FORM_BREAK) if new else [""]
        count = len(self.rule(language).forms) if len(entry.sources) > 1 else len(forms)
        entry.set_forms(forms + forms[-1:] * (count - len(forms)), self.wraps)
        # Forms that were made for another rule would not compile.
        is_fuzzy = new is not None and (not new.reviewed or len(forms) != count)
        entry.set_flags(["fuzzy"] * is_fuzzy + [flag for flag in flags if flag != "fuzzy"])
        made_for = (new.source or "") if new and is_fuzzy and not new.by_machine else ""
        if made_for != FORM_BREAK.join(entry.sources):
            entry.set_previous_source(made_for, self.wraps)
        entry.set_notes(notes_of(new))
        return entry


@lru_cache(maxsize=256)
def syntax_of(*hints: str) -> frozenset[str]:
    return frozenset(hints) - {"fuzzy"}


def is_icu(unit: Unit) -> bool:
    """Lingui and others keep ICU messages in catalogs, with no flag to say so."""
    return is_message(unit.source) and not any(hint.endswith("-format") for hint in unit.syntax)
