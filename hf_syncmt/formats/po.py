"""gettext catalogs and templates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from hf_syncmt.formats.base import FORM_BREAK, NOTE, Changes, Document, Edits, Translation, Unit, notes_of
from hf_syncmt.formats.directives import check_directives
from hf_syncmt.formats.messages import Form, Rewrite
from hf_syncmt.formats.plurals import PluralRule, parse_rule, plural_form, usual_rule
from hf_syncmt.formats.po_entries import Entry, read_entries, spell_field
from hf_syncmt.languages import canonical_language, is_language, same_language
from hf_syncmt.model.errors import SyncMTError

# Messages whose "translation" is the translator's name and address.
CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}
UTF8 = "text/plain; charset=UTF-8"
PREVIOUS = re.compile(r"^#~?\|(.*\n)", re.MULTILINE)
OUR_NOTES = re.compile(rf"^# {NOTE}.*\n", re.MULTILINE)


class Catalog(Document):
    name = "po"
    bilingual = marks_review = True
    all_entries: Sequence[Entry] = ()
    rest = "\n"

    def declared_encoding(self, data: bytes) -> str | None:
        found = re.search(rb'Content-Type:[^\n]*(?:"\s*"[^\n]*)?charset=([\w.:-]+)', data)
        return found[1].decode() if found and found[1].upper() not in (b"CHARSET", b"ASCII") else None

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
        lines = self.header_entry.forms[0].split("\n") if self.header_entry else []
        return {
            name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines) if name
        }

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
                made_for = source if reviewed else self.previous_source(entry) or source
                unit.translations[self.language] = Translation(
                    FORM_BREAK.join(entry.forms), reviewed=reviewed, source=made_for, line=entry.line
                )
            yield unit

    def previous_source(self, entry: Entry) -> str:
        lines = "".join(PREVIOUS.findall(entry.comments))
        try:
            return (
                FORM_BREAK.join(read_entries(lines + 'msgstr ""', self.path)[0][0].sources) if lines else ""
            )
        except SyncMTError:
            return ""  # It is only a comment.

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
        if "python-format" in unit.syntax and len(re.findall("%[^(%]", singular)) < len(
            re.findall("%[^(%]", plural)
        ):
            singular = plural
        sources = {"one": singular, "other": plural}
        return [plural_form(sources, "en", numbers or (5,)) for numbers in self.rule(language).forms]

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        """msgfmt demands that both begin with a newline or neither does, and the same of their ends."""
        start, end = len(text) - len(text.lstrip("\n")), len(text.rstrip("\n"))
        return text[:start] + translate(text).strip("\n") + text[end:] if text.strip() else text

    def validate(self, unit: Unit, source: str, translation: str) -> None:
        check_directives(unit.syntax, source, translation)

    def faults(self, unit: Unit, language: str, source: str, translation: str) -> list[str]:
        if [text[end] == "\n" for text in (source, translation) for end in (0, -1) if text] not in NEWLINES:
            return ["It must begin and end with a line break where the source does, and only there."]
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
        return not re.search(r'^(?=.{81})(msg\S+ )?"(?!Plural-Forms).* .* .*"\r?$', text, re.MULTILINE)

    def edited(self, changes: Changes) -> Iterator[str]:
        ((language, edits),) = changes.items()
        own = self.own_catalog(language) or self
        entries = [entry for entry in self.merged(own, edits, language) if entry is not own.header_entry]
        text = "".join(map(str, entries)) + own.rest
        header = own.header_entry
        if (
            not self.is_new
            and text == "".join(str(each) for each in own.all_entries if each is not header) + own.rest
        ):
            yield self.text
            return
        is_utf8 = self.style.encoding.startswith("utf") or not self.style.holds(text)
        head = self.header_for(own, language, is_utf8, any(len(entry.sources) > 1 for entry in entries))
        text = head + (text if text[:1].isspace() else self.style.ends("\n\n") + text)
        yield self.style.ends(text) if self.is_new else text

    def merged(self, own: "Catalog", edits: Edits, language: str) -> Iterator[Entry]:
        """The entries of `own` with `edits` made, and each of the source's new ones after its neighbour."""
        added: dict[str, list[Entry]] = {}
        anchor = ""
        for key, model in self.template.entries.items():
            old = own.entries.get(key)
            if old and not old.is_obsolete:
                anchor = key
                continue
            entry = with_obsolete(old, False) if old else self.with_translation(model, model, language, None)
            entry.lead, entry.comments, entry.head = map(
                self.style.ends, ("\n\n", entry.comments, entry.head)
            )
            added.setdefault(anchor, []).append(entry)
        entries = added.get("", [])
        for entry in own.all_entries:
            if not entry.is_obsolete:
                entries += [entry, *(added.get(entry.key, []) if entry.key else [])]
            elif own.entries.get(entry.key) is not entry:
                entries.append(entry)
        retired = []
        for entry in entries:
            if entry.key not in edits or entry.is_obsolete:
                yield entry
            elif entry.key in self.template.entries or edits[entry.key]:
                model = self.template.entries.get(entry.key, entry)
                yield self.with_translation(entry, model, language, edits[entry.key])
            elif any(entry.forms) and "fuzzy" not in entry.flags:
                retired.append(with_obsolete(entry, True))
        yield from retired

    def with_translation(self, entry: Entry, model: Entry, language: str, new: Translation | None) -> Entry:
        """`entry` with the translation `new`, and with the source that `model` has."""
        entry, ends = replace(entry), self.style.ends
        forms = new.value.split(FORM_BREAK) if new else [""]
        is_fuzzy, flags = bool(new and not new.reviewed), entry.flags
        if entry.sources != model.sources:
            entry.head, entry.sources, flags = ends(model.head), model.sources, [*flags, *model.flags]
        if len(entry.sources) > 1:
            count = len(self.rule(language).forms)
            is_fuzzy |= (
                bool(new) and len(forms) != count
            )  # It was made for another rule, and would not compile.
            forms += forms[-1:] * (count - len(forms))
        if forms != entry.forms or ("msgstr[" in entry.body) != (len(entry.sources) > 1):
            names = [f"msgstr[{at}]" for at in range(len(forms))] if len(entry.sources) > 1 else ["msgstr"]
            fields = (spell_field(name, form, self.wraps) for name, form in zip(names, forms, strict=False))
            entry.body, entry.forms = ends("\n".join(fields)), forms
        comments = OUR_NOTES.sub("", entry.comments)
        was_for = new.source if new and is_fuzzy and not new.by_machine else None
        if not was_for or was_for not in (FORM_BREAK.join(entry.sources), self.previous_source(entry)):
            comments = PREVIOUS.sub("", comments)
            for name, source in zip(
                ("msgid", "msgid_plural"), (was_for or "").split(FORM_BREAK), strict=False
            ):
                lines = spell_field(name, source, self.wraps).split("\n") if was_for else []
                comments += ends("".join(f"#| {line}\n" for line in lines))
        flags = list(dict.fromkeys(["fuzzy"] * is_fuzzy + [flag for flag in flags if flag != "fuzzy"]))
        if set(flags) != set(entry.flags):
            comments = re.sub(r"(?m)^#,.*\n", "", comments)
            comments = insert_before(r"#~?\|", ends(f"#, {', '.join(flags)}\n") if flags else "", comments)
        entry.comments = insert_before(
            "#[.:,|]", ends("".join(f"# {note}\n" for note in notes_of(new))), comments
        )
        return entry

    def header_for(self, own: "Catalog", language: str, is_utf8: bool, has_plurals: bool) -> str:
        """A catalog keeps its header, but for what it must say to work. A new one gets a whole header."""
        base = own if own.header_entry else self.template
        fields, needed = dict(base.header), {}
        if base is not own or self.is_new:
            needed = {"MIME-Version": "1.0", "Content-Transfer-Encoding": "8bit"}
            if fields.get("Project-Id-Version", "PACKAGE VERSION") == "PACKAGE VERSION":
                needed["Project-Id-Version"] = self.template.path.stem
        if base is not own or not own.header_entry:
            needed |= {
                "PO-Revision-Date": datetime.now(UTC).strftime("%Y-%m-%d %H:%M%z"),
                "Last-Translator": "Automatically generated",
                "Language-Team": "none",
            }
        if base is not own or not own.language:
            needed["Language"] = canonical_language(language)
        if is_utf8 and not re.search("(?i)=utf-?8", fields.get("Content-Type", "")):
            needed["Content-Type"] = UTF8
        if has_plurals or self.is_new:
            needed["Plural-Forms"] = self.rule(language).header
        entry = base.header_entry or Entry("", "", 'msgid ""\n', "", None, [""], [""])
        if base is own and fields | needed == fields:
            return str(entry).lstrip()
        text = "".join(f"{name}: {value}\n" for name, value in (fields | needed).items())
        comments = entry.comments if base is own else re.sub(r"(?m)^#, fuzzy\s*\n", "", entry.comments)
        return self.style.ends(comments + entry.head + spell_field("msgstr", text, wraps=True))


NEWLINES = [[start, end] * 2 for start in (False, True) for end in (False, True)]


@lru_cache(maxsize=256)
def syntax_of(*hints: str) -> frozenset[str]:
    return frozenset(hints) - {"fuzzy"}


def insert_before(kind: str, lines: str, comments: str) -> str:
    """gettext keeps the kinds of comment in a fixed order."""
    found = re.search(f"(?m)^{kind}", comments)
    at = found.start() if found else len(comments)
    return comments[:at] + lines + comments[at:]


def with_obsolete(entry: Entry, is_obsolete: bool) -> Entry:
    head, body = (
        re.sub(r"(?m)^(#~ *)?(?=\S)", "#~ " * is_obsolete, text) for text in (entry.head, entry.body)
    )
    comments = re.sub(r"(?m)^#~?\|", "#~|" if is_obsolete else "#|", entry.comments)
    return replace(entry, comments=comments, head=head, body=body)
