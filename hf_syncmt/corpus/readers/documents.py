"""Localisation files: the reviewed translations in catalogs, XLIFF and TMX."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import pyarrow as pa

from hf_syncmt.corpus.naming import catalog_language
from hf_syncmt.corpus.readers.rows import CONTEXT, Reading, language_in, spread, tables_of
from hf_syncmt.formats.base import Document, Translation
from hf_syncmt.formats.files import format_of
from hf_syncmt.formats.mo import read_compiled
from hf_syncmt.formats.po import Catalog
from hf_syncmt.formats.registry import format_named
from hf_syncmt.formats.tmx import tmx_units
from hf_syncmt.languages import canonical_language, is_language, matching_languages
from hf_syncmt.model.errors import SyncMTError


def read_tmx(path: Path, reading: Reading) -> Iterator[pa.Table]:
    units = ([(language_in(code, path), text) for code, text in unit] for unit in tmx_units(path))
    return tables_of(row for cells in units if cells for row in spread(cells))


def read_xliff(path: Path, reading: Reading) -> Iterator[pa.Table]:
    return tables_of(reviewed_rows(format_named("xliff")(path), None, reading))


def read_catalog(path: Path, reading: Reading) -> Iterator[pa.Table]:
    locale = locale_of(path)
    if locale and "@" in locale and not is_language(locale):  # Such as the generated `en@quot`.
        reading.ignored.append(f"{path.name} (the locale {locale} has no language code)")
    else:
        catalog = Catalog(path) if format_of(path) == ".po" else read_compiled(path)
        yield from tables_of(reviewed_rows(catalog, locale, reading))


def reviewed_rows(document: Document, locale: str | None, reading: Reading) -> Iterator[dict[str, str]]:
    """A row for each unit, or two for a plural. An untranslated one only holds its source's place."""
    reading.report.skip("obsolete", document.obsolete)
    languages = cache(partial(catalog_languages, document.path, locale or "", reading))
    for unit in document.units():
        source, target = languages(*document.languages_of(unit))
        found = next(iter(unit.translations.values()), Translation("", reviewed=True))
        pairs = document.pairs(unit, target, found.value)
        if source == target or not pairs or not found.reviewed:
            reading.report.skip(
                "same language" if source == target else "fuzzy" if pairs else "not for translation"
            )
        else:
            yield from ({source: text, target: other, CONTEXT: unit.context} for text, other in pairs)


def locale_of(path: Path) -> str | None:
    """The locale whose tree the catalog is in, or which it is named after."""
    folder = path.absolute().parent
    if folder.name == "LC_MESSAGES":
        return folder.parent.name
    return path.stem if "@" in path.stem else catalog_language(path)


def catalog_languages(path: Path, locale: str, reading: Reading, source: str, target: str) -> tuple[str, str]:
    """The languages of sources and translations, given those that the file declares."""
    declared, placed = (code if is_language(code) else "" for code in (target, locale))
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
    return language_in(source or named_source or "en", path), language_in(target, path)
