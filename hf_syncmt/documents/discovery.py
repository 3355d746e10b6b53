"""Finding a project's locale files, for `syncmt init`."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from hf_syncmt.documents.patterns import FOREIGN_FOLDERS, LANGUAGE, FileSet, find_sets
from hf_syncmt.documents.spellings import SPELLING, language_in
from hf_syncmt.formats.registry import format_for, open_document
from hf_syncmt.model.errors import SyncMTError

# These hold data more often than they hold a program's strings.
NOT_LOCALE_FORMATS = {"txt", "srt", "vtt", "jsonl", "tsv", "csv"}
NAME_WITH_LANGUAGE = re.compile(rf"(?<![^._-])(?=({SPELLING})$)")
FOLDER_WITH_LANGUAGE = re.compile(r"(values-)?(.+?)(\.lproj)?")


def find_patterns(source_language: str, root: Path = Path()) -> list[str]:
    """Patterns for the locale files under `root` that have a source in `source_language`."""
    candidates = dict.fromkeys(pattern for path in _files(root) for pattern in _patterns_for(path))
    sets = (files for pattern in candidates for files in find_sets(pattern))
    patterns = list(dict.fromkeys(each.pattern for each in sets if _has_source(each, source_language)))
    # A template that existing catalogs use needs no pattern of its own.
    translated = [each for each in patterns if find_sets(each)[0].spellings]
    used = {FileSet(each).template() for each in translated} - {None}
    patterns = [each for each in patterns if each in translated or FileSet(each).template() not in used]
    # A folder for each language most often gains files, which the pattern should then match too.
    wider = {each: _folder_pattern(each) for each in patterns}
    shares = Counter(wider.values())
    return sorted({wide if shares[wide] > 1 or _is_namespace(each) else each for each, wide in wider.items()})


def _files(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(each for each in set(folders) - FOREIGN_FOLDERS if not each.startswith("."))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if (kind := format_for(path)) and kind.name not in NOT_LOCALE_FORMATS:
                yield path


def _patterns_for(path: Path) -> Iterator[str]:
    """The patterns that would match the file, or have it as their template."""
    *folders, _ = path.as_posix().split("/")
    if path.suffix == ".xcstrings":
        yield path.as_posix()
    elif path.suffix == ".pot":
        # A name that gettext looks up at run time, or else the usual `po/` of a source tree.
        in_tree = path.parent.name in ("locale", "locales")
        name = f"{LANGUAGE}/LC_MESSAGES/{path.stem}.po" if in_tree else f"{LANGUAGE}.po"
        yield "/".join([*folders, name])
    elif folders[-1:] == ["values"]:
        if path.name == "strings.xml":
            yield "/".join([*folders[:-1], f"values-{LANGUAGE}", path.name])
    else:
        for at in reversed(range(len(folders))[-3:]):
            match = FOLDER_WITH_LANGUAGE.fullmatch(folders[at])
            if match and (folders[at] == "Base.lproj" or _spells_language(match[2])):
                folder = f"{match[1] or ''}{LANGUAGE}{match[3] or ''}"
                name = re.sub(rf"(?<![^._-]){re.escape(match[2])}(?=\.)", LANGUAGE, path.name)
                yield "/".join([*folders[:at], folder, *folders[at + 1 :], name])
        endings = (each for each in NAME_WITH_LANGUAGE.finditer(path.stem) if language_in(each[1]))
        if match := next(endings, None):
            yield "/".join([*folders, f"{path.stem[: match.start()]}{LANGUAGE}{path.suffix}"])


def _spells_language(name: str) -> bool:
    return bool(re.fullmatch(SPELLING, name) and language_in(name))


def _has_source(files: FileSet, language: str) -> bool:
    # `tsconfig.json` is not the source of `tsconfig.es.json`.
    template = None if files.path("xx").suffix in (".json", ".yml", ".yaml") else files.template()
    source = template or files.existing(language)
    try:
        document = open_document(source or files.path(min(files.spellings.values(), default="")))
    except SyncMTError:
        return False  # Such as TypeScript, whose suffix is Qt's.
    return bool(source or document.bilingual) and any(unit.translatable for unit in document.units())


def _folder_pattern(pattern: str) -> str:
    path = Path(pattern)
    is_per_language = LANGUAGE in path.parent.as_posix() and LANGUAGE not in path.name
    return path.with_name(f"*{path.suffix}").as_posix() if is_per_language else pattern


def _is_namespace(pattern: str) -> bool:
    return pattern.endswith(".json") and not pattern.endswith("/messages.json")
