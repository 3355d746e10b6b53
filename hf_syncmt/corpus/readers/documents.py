"""The reviewed translations in files that hold their own sources: catalogs, XLIFF, TMX, Qt and Xcode."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path

import pyarrow as pa

from hf_syncmt.corpus.naming import catalog_locale
from hf_syncmt.corpus.readers.rows import CONTEXT, ReadContext, language_in, spread, tables_of
from hf_syncmt.formats.base import Document, Translation
from hf_syncmt.formats.files import format_of
from hf_syncmt.formats.mo import read_compiled
from hf_syncmt.formats.po import Catalog
from hf_syncmt.formats.registry import open_document
from hf_syncmt.formats.tmx import tmx_units
from hf_syncmt.formats.xliff import StreamedXliff
from hf_syncmt.languages import canonical_language, is_language, matching_languages
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import unreviewed_keys


def read_tmx(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    units = filter(None, tmx_units(path, reading.encoding))
    cells = ([(language_in(code, path), text) for code, text in unit] for unit in units)
    return tables_of(row for each in cells for row in spread(each))


def read_xliff(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    return tables_of(bilingual_rows(StreamedXliff(path, reading.encoding), "", reading))


def read_document(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    document = open_document(path, encoding=reading.encoding)
    if not document.multilingual:
        return tables_of(bilingual_rows(document, "", reading))
    document.source_language = source = document.source_language or reading.source or "en"
    codes = document.languages() or [code for unit in document.units() for code in unit.translations]
    targets = {language_in(code, path): document for code in dict.fromkeys(codes)}
    return tables_of(reviewed_rows(document, language_in(source, path), targets, reading))


def read_catalog(path: Path, reading: ReadContext) -> Iterator[pa.Table]:
    locale = catalog_locale(path)
    if "@" in locale and not is_language(locale):  # Such as the generated `en@quot`.
        reading.ignored.append(f"{path.name} (the locale {locale} has no language code)")
        return
    catalog = Catalog(path, encoding=reading.encoding) if format_of(path) == ".po" else read_compiled(path)
    yield from tables_of(bilingual_rows(catalog, locale, reading))


def bilingual_rows(document: Document, locale: str, reading: ReadContext) -> Iterator[dict[str, str]]:
    """A row for each unit, or two for a plural. An untranslated one only holds its source's place."""
    reading.report.skip("obsolete", document.obsolete)
    languages = cache(partial(catalog_languages, document.path, locale, reading))
    for unit in document.units():
        source, target = languages(*document.languages_of(unit))
        found = next(iter(unit.translations.values()), Translation("", reviewed=True))
        if source == target:
            reading.report.skip("same language")
        elif not (pairs := document.pairs(unit, target, found.value)):
            reading.report.skip("not for translation")
        elif not found.reviewed:
            reading.report.skip("fuzzy")
        else:
            yield from ({source: text, target: other, CONTEXT: unit.context} for text, other in pairs)


def reviewed_rows(
    source: Document, language: str, targets: Mapping[str, Document], reading: ReadContext
) -> Iterator[dict[str, str]]:
    """A row for each of a source's units, with what people have approved in each of its targets."""
    reviewed = {}
    for code, target in targets.items():
        found = target.found(code)
        values = {key: each.value for key, each in found.items() if each.reviewed}
        doubted = unreviewed_keys(target.path, code, values)
        reviewed[code] = {key: value for key, value in values.items() if key not in doubted}
        reading.report.skip("not reviewed", len(found) - len(reviewed[code]))
    for unit in source.units():
        rows: dict[str, dict[str, str]] = {}
        for code, values in reviewed.items():
            for text, other in source.pairs(unit, code, values[unit.key]) if unit.key in values else ():
                rows.setdefault(text, {language: text, CONTEXT: unit.context})[code] = other
        yield from rows.values()


def catalog_languages(
    path: Path, locale: str, reading: ReadContext, source: str, target: str
) -> tuple[str, str]:
    """The languages of sources and translations, given those that the file declares."""
    declared, placed = (canonical_language(code) if is_language(code) else "" for code in (target, locale))
    named_source, named_target = ["", "", *reading.positions.values()][-2:]
    # gettext goes by the tree, and a header often says `pt` or `zh` where the name says `pt_BR` or `zh_TW`.
    place_wins = path.absolute().parent.name == "LC_MESSAGES" or placed.startswith(f"{declared}_")
    target = placed if placed and place_wins else declared or placed or named_target
    if not target:
        raise SyncMTError(f"{path} declares no language. Name its two languages, as in --columns en,de.")
    if not matching_languages(named_target, (target,)):
        named_source = ""  # The names are meant for some other file.
    return language_in(source or named_source or "en", path), language_in(target, path)
