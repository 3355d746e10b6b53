"""gettext catalogs, PO and MO."""

import gettext
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polib
import pyarrow as pa

from hf_syncmt.corpus.naming import catalog_language
from hf_syncmt.corpus.readers.rows import CONTEXT, Reading, language_in, tables_of
from hf_syncmt.formats.catalogs import parse_mo, parse_po
from hf_syncmt.formats.files import format_of, read_bytes
from hf_syncmt.languages import canonical_language, is_language, matching_languages
from hf_syncmt.model.errors import SyncMTError

# Messages whose "translation" is the translator's name and address.
CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


def read_catalog(path: Path, reading: Reading) -> Iterator[pa.Table]:
    locale = locale_of(path)
    if locale and "@" in locale and not is_language(locale):  # Such as the generated `en@quot`.
        reading.ignored.append(f"{path.name} (the locale {locale} has no language code)")
        return
    catalog = (parse_po if format_of(path) == ".po" else parse_mo)(read_bytes(path), path)
    if not catalog:
        return
    source, target = catalog_languages(catalog.metadata, path, reading)
    if source == target:
        reading.report.skip("same language", len(catalog))
    else:
        rows = messages(catalog, reading)
        yield from tables_of({source: text, target: other, CONTEXT: context} for text, other, context in rows)


def locale_of(path: Path) -> str | None:
    """The locale whose tree the catalog is in, or which it is named after."""
    folder = path.absolute().parent
    if folder.name == "LC_MESSAGES":
        return folder.parent.name
    return path.stem if "@" in path.stem else catalog_language(path)


def catalog_languages(header: dict[str, str], path: Path, reading: Reading) -> tuple[str, str]:
    """The languages of msgid and msgstr."""
    declared, placed = (
        code if is_language(code) else "" for code in (header.get("Language", ""), locale_of(path) or "")
    )
    named_source, named_target = ["", "", *reading.positions.values()][-2:]
    # gettext goes by the tree, and a header often says `pt` or `zh` where the name says `pt_BR` or `zh_TW`.
    refines = (
        declared and placed and canonical_language(placed).startswith(f"{canonical_language(declared)}_")
    )
    if placed and (refines or path.absolute().parent.name == "LC_MESSAGES"):
        declared = placed
    target = declared or placed or named_target
    if not target:
        raise SyncMTError(f"{path} declares no language; name its two languages, as in --columns en,de")
    if not matching_languages(named_target, (target,)):
        named_source = ""  # The names are meant for some other file.
    source = header.get("X-Source-Language", "")
    return language_in(source if is_language(source) else named_source or "en", path), language_in(
        target, path
    )


def messages(catalog: polib.POFile | polib.MOFile, reading: Reading) -> Iterator[tuple[str, str, str]]:
    """The source, translation and context of each finished message. A plural gives two."""
    one, many = plural_forms(catalog.metadata)
    for entry in catalog:
        context = entry.msgctxt or ""
        if entry.obsolete or "fuzzy" in entry.flags:
            reading.report.skip("obsolete" if entry.obsolete else "fuzzy")
        elif entry.msgid in CREDITS:
            reading.report.skip("not for translation")
        elif entry.msgid_plural:
            yield entry.msgid, entry.msgstr_plural.get(one, ""), context
            yield entry.msgid_plural, entry.msgstr_plural.get(many, ""), context
        else:
            yield entry.msgid, entry.msgstr, context


def plural_forms(header: dict[str, str]) -> tuple[int, int]:
    """Which forms the language uses for one thing and for five. In Arabic they are not 0 and 1."""
    if rule := re.search(r"\bplural\s*=([^;]+)", header.get("Plural-Forms", "")):
        with suppress(ValueError, ZeroDivisionError):  # A template's rule is the word EXPRESSION.
            form = gettext.c2py(rule[1].strip())
            return form(1), form(5)
    return 0, 1
