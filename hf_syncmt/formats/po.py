"""gettext catalogs and templates."""

import copy
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TextIO

import polib

from hf_syncmt.formats.base import Document, Translate, Translation, Unit, pieces_of, spelling_of
from hf_syncmt.formats.catalogs import parse_mo, parse_po
from hf_syncmt.formats.directives import BRACES, PRINTF, check_directives, directives
from hf_syncmt.formats.files import format_of, read_bytes
from hf_syncmt.formats.plurals import PluralRule, parse_rule, usual_rule
from hf_syncmt.languages import canonical_language, is_language
from hf_syncmt.model.errors import SyncMTError

FORM_BREAK = "\0"  # As in a compiled catalog.
# Messages whose "translation" is the translator's name and address.
CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


def with_outer_newlines(source: str, translation: str) -> str:
    """msgfmt demands that both begin with a newline or neither does, and the same of their ends."""
    start, end = len(source) - len(source.lstrip("\n")), len(source.rstrip("\n"))
    return source[:start] + translation.strip("\n") + source[end:] if source.strip() else source


def identity(entry: polib.POEntry) -> tuple[str | None, str]:
    return entry.msgctxt, entry.msgid


def forms_of(entry: polib.POEntry) -> list[str]:
    return [form for _, form in sorted(entry.msgstr_plural.items())] or [entry.msgstr]


class Catalog(Document):
    name = "po"
    bilingual = marks_review = True

    def load(self) -> None:
        parse = parse_mo if format_of(self.path) in (".mo", ".gmo") else parse_po
        self.catalog = parse(read_bytes(self.path), self.path)
        self.language = self.catalog.metadata.get("Language", "").strip()
        source = self.catalog.metadata.get("X-Source-Language", "").strip()
        self.source_language = source if is_language(source) else ""
        self.entries: dict[tuple[str | None, str], polib.POEntry] = {}
        for entry in self.catalog:
            if not entry.obsolete and self.entries.setdefault(identity(entry), entry) is not entry:
                raise SyncMTError(
                    f"{self.path}, line {entry.linenum}: {entry.msgid!r} is defined twice; run msguniq on it"
                )
        self.active = list(self.entries.values())
        self.obsolete = len(self.catalog) - len(self.active)

    def units(self) -> Iterator[Unit]:
        for index, entry in enumerate(self.active):
            sources = [entry.msgid, *filter(None, [entry.msgid_plural])]
            pieces = sources if pieces_of(entry.msgid) else []
            key = "" if entry.msgctxt is None else entry.msgctxt + "\x04"
            unit = Unit(
                f"line {getattr(entry, 'linenum', 0) or 1}",
                FORM_BREAK.join(sources),
                pieces,
                key,
                index=index,
            )
            if any(forms := forms_of(entry)):
                reviewed = "fuzzy" not in entry.flags
                unit.existing[self.language] = Translation(FORM_BREAK.join(forms), reviewed=reviewed)
            yield unit

    def pairs(self, unit: Unit, value: str) -> list[tuple[str, str]]:
        sources, forms = unit.source.split(FORM_BREAK), dict(enumerate(value.split(FORM_BREAK)))
        if len(sources) == 1:
            return [] if unit.source in CREDITS else [(unit.source, value)]
        rule = parse_rule(self.catalog.metadata.get("Plural-Forms", "")) or usual_rule("en")
        return [(sources[0], forms.get(rule.singular or 0, "")), (sources[1], forms.get(rule.plural, ""))]

    def catalogs_in(self, language: str) -> list["Catalog"]:
        """Those that hold people's work in `language`: the earlier output, then the input."""
        candidates = [self.earlier.get(language), self if spelling_of(language, [self.language]) else None]
        return [each for each in candidates if isinstance(each, Catalog)]

    def rule(self, language: str) -> PluralRule:
        """People's plural forms follow the rule of the catalog that they wrote them in."""
        headers = (each.catalog.metadata.get("Plural-Forms", "") for each in self.catalogs_in(language)[::-1])
        return next(filter(None, map(parse_rule, headers)), None) or usual_rule(language)

    def grammar(self, language: str) -> str:
        return self.rule(language).header

    def compose(self, unit: Unit, language: str, pieces: list[str]) -> str:
        entry = self.active[unit.index]
        for source, piece in zip(unit.pieces, pieces, strict=True):
            check_directives(entry.flags, source, piece)
        pieces = [with_outer_newlines(entry.msgid, piece) for piece in pieces]
        if not entry.msgid_plural:
            return pieces[0]
        rule = self.rule(language)
        forms = [pieces[1]] * rule.count
        # "One file" will not do for a form that also serves 21: that one needs the plural's "%d".
        in_singular, in_plural = (sorted(directives(f"{PRINTF}|{BRACES}", text)) for text in unit.pieces)
        # Nor will it ever do for Python's `%`, which insists on using every unnamed argument.
        needs_all = "python-format" in entry.flags and any(re.match(r"%[^(]", each) for each in in_plural)
        if rule.singular is not None and (in_singular == in_plural or (rule.only_one and not needs_all)):
            forms[rule.singular] = pieces[0]
        return FORM_BREAK.join(forms)

    def guidance(self, unit: Unit, language: str, value: str) -> list[str]:
        forms = value.split(FORM_BREAK)
        if len(unit.pieces) == 1:
            return forms
        rule = self.rule(language)
        return [forms[rule.singular or 0], forms[-1]] if len(forms) == rule.count else []

    def write(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        (language,) = languages
        catalog = self.empty_catalog(language)
        for entry, translations in zip(self.active, translate(self.units()), strict=True):
            catalog.append(self.translated(entry, language, translations.get(language)))
        catalog.extend(self.obsolete_entries(language))
        file.write(str(catalog))

    def empty_catalog(self, language: str) -> polib.POFile:
        own = self.catalogs_in(language)
        base = (own[0] if own else self).catalog
        catalog = polib.POFile(wrapwidth=0)  # polib's wrapping cuts comments and can split an escape.
        catalog.header = base.header
        catalog.metadata = dict(base.metadata)
        if catalog.metadata.get("Project-Id-Version", "PACKAGE VERSION") == "PACKAGE VERSION":
            catalog.metadata["Project-Id-Version"] = self.path.stem
        credits = {
            "PO-Revision-Date": datetime.now(UTC).strftime("%Y-%m-%d %H:%M%z"),
            "Last-Translator": "Automatically generated",
            "Language-Team": "none",
        }
        catalog.metadata = credits | catalog.metadata if own else catalog.metadata | credits
        catalog.metadata |= {
            **{name: value for name, value in self.catalog.metadata.items() if name == "POT-Creation-Date"},
            "Language": (own and own[0].language) or canonical_language(language),
            "MIME-Version": "1.0",
            "Content-Type": "text/plain; charset=UTF-8",
            "Content-Transfer-Encoding": "8bit",
            "Plural-Forms": self.rule(language).header,
        }
        return catalog

    def translated(self, source: polib.POEntry, language: str, found: Translation | None) -> polib.POEntry:
        entry = copy.copy(source)
        versions = [
            version for each in self.catalogs_in(language) if (version := each.entries.get(identity(source)))
        ]
        # A reviewer's comments live in the output, and a draft's former source beside the draft.
        comments = [each.tcomment for each in [*versions, source] if each.tcomment]
        if len(comments) > 1:
            added = [line for line in comments[-1].split("\n") if line not in comments[0].split("\n")]
            comments[0] = "\n".join([comments[0], *added])
        entry.tcomment = comments[0] if comments else ""
        is_draft = found is not None and not found.reviewed
        for name in ("previous_msgctxt", "previous_msgid", "previous_msgid_plural"):
            is_theirs = versions and found and is_draft and not found.by_machine
            setattr(entry, name, getattr(versions[0], name) if is_theirs else None)
        entry.flags = ["fuzzy"] * is_draft + [flag for flag in source.flags if flag != "fuzzy"]
        forms = found.value.split(FORM_BREAK) if found else [""]
        if entry.msgid_plural:
            count = self.rule(language).count
            if found and len(forms) != count and not is_draft:
                entry.flags.insert(0, "fuzzy")  # It was written for another rule, and would not compile.
            entry.msgstr_plural = dict(enumerate(forms + forms[-1:] * (count - len(forms))))
        else:
            entry.msgstr, entry.msgstr_plural = forms[0], {}
        return entry

    def obsolete_entries(self, language: str) -> Iterator[polib.POEntry]:
        """The language's obsolete entries, and its reviewed ones whose source has gone."""
        seen = set(self.entries)
        for each in self.catalogs_in(language):
            for entry in each.catalog:
                if identity(entry) not in seen and (entry.obsolete or entry.translated()):
                    seen.add(identity(entry))
                    retired = copy.copy(entry)
                    retired.obsolete = True
                    yield retired
