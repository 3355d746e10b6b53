"""Patterns such as `locales/{lang}/*.json`: the files that one matches, and the source of each."""

import glob
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from hf_syncmt.documents.spellings import SPELLING, language_in
from hf_syncmt.languages import spelling_of

LANGUAGE = "{lang}"
TOKEN = re.compile(r"(\{lang\}|\*\*/|\*|\?)")
WILDCARDS = {"**/": "((?:[^/]+/)*?)", "*": "([^/]*?)", "?": "([^/])"}
# Other people's code and build products hold locale files too.
FOREIGN_FOLDERS = {"node_modules", "site-packages", "vendor", "Pods", "build", "dist", "target"}


@dataclass
class FileSet:
    """One file in all its languages.

    Attributes:
        pattern: Its path, with `{lang}` but no wildcards. A file that holds its languages has no `{lang}`.
        spellings: How the files that exist spell their languages, by language code.
    """

    pattern: str
    spellings: dict[str, str] = field(default_factory=dict)

    def path(self, spelling: str) -> Path:
        return Path(self.pattern.replace(LANGUAGE, spelling))

    def existing(self, language: str) -> Path | None:
        code = spelling_of(language, self.spellings)
        return self.path(self.spellings[code]) if code else None

    def template(self) -> Path | None:
        """The source file that has no language in its name: a `.pot`, `values/` or `Base.lproj`."""
        paths = (Path(name) for pattern in _template_patterns(self.pattern) for name in _glob(pattern))
        template = next((path for path in paths if path.stat().st_size), None)
        if template is None and Path(self.pattern).name == f"{LANGUAGE}.po":
            templates = list(Path(self.pattern).parent.glob("*.pot"))
            return templates[0] if len(templates) == 1 else None
        return template


def find_sets(pattern: str) -> list[FileSet]:
    """The files that `pattern` matches, and the templates that it implies, grouped across languages."""
    sets: dict[str, FileSet] = {}
    for name in _glob(pattern):
        if LANGUAGE not in pattern:
            sets[name] = FileSet(name)
        elif found := _match(pattern, name):
            own, spelling = found
            sets.setdefault(own, FileSet(own)).spellings[language_in(spelling) or ""] = spelling
    # Beside `messages_de.properties`, an `application.properties` is not a source that waits for translation.
    if LANGUAGE in pattern and not (sets and re.search(r"\*[^/]*\{lang\}", pattern)):
        for template in _template_patterns(pattern):
            for name in _glob(template):
                match = _expression(template, lazy=True).fullmatch(name)
                if match and not _match(pattern, name):
                    own = _filled(pattern, match)
                    sets.setdefault(own, FileSet(own))
        if not sets and not re.search(r"[*?]", pattern) and FileSet(pattern).template():
            sets[pattern] = FileSet(pattern)
    return [sets[name] for name in sorted(sets)]


def without_links(paths: dict[str, Path], source: Path | None) -> dict[str, Path]:
    """Each language's path, unless it is only a link to the source or to another language's file."""
    owners = {source.resolve(): ""} if source else {}
    links = {code: sum(map(Path.is_symlink, [path, *path.parents])) for code, path in paths.items()}
    for code in sorted(paths, key=lambda code: links[code]):
        owners.setdefault(paths[code].resolve(), code)
    return {code: path for code, path in paths.items() if code in owners.values()}


def empty_language_folders(pattern: str) -> dict[str, str]:
    """The spellings of languages that have a folder but no files yet, by language code."""
    folder = re.match(r".*?\{lang\}[^/]*(?=/)", pattern)
    names = _glob(folder[0], folders=True) if folder else []
    empty = (name for name in names if not any(map(Path.is_file, Path(name).rglob("[!.]*"))))
    spellings = (found[1] for name in empty if folder and (found := _match(folder[0], name)))
    return {language_in(spelling) or "": spelling for spelling in spellings}


def _template_patterns(pattern: str) -> list[str]:
    """Where a template may be, likeliest first. Each has the wildcards of `pattern`, in the same order."""
    bare = re.sub(r"(?<=[^/])[-_.]\{lang\}|(?<![^/])\{lang\}[-_.](?=[^/]+\.[^/]+$)", "", pattern)
    if pattern.endswith(".po"):
        flat = pattern.replace("/LC_MESSAGES/", "/")
        folders = ("", "templates/", "pot/")
        places = [each.replace(f"{LANGUAGE}/", folder) for each in (flat, pattern) for folder in folders]
        candidates = [f"{each}t" for each in (bare, *places)]
    else:
        candidates = [bare, pattern.replace(f"{LANGUAGE}.lproj", "Base.lproj")]
    return [each for each in dict.fromkeys(candidates) if LANGUAGE not in each]


def _glob(pattern: str, folders: bool = False) -> list[str]:
    wildcards = "".join(
        "*" if part == LANGUAGE else part if part in WILDCARDS else glob.escape(part)
        for part in TOKEN.split(pattern)
    )
    foreign = FOREIGN_FOLDERS - set(pattern.split("/"))
    paths = map(Path, glob.glob(wildcards, recursive=True))  # noqa: PTH207 (it leaves out hidden files)
    return sorted(
        path.as_posix() for path in paths if path.is_dir() == folders and foreign.isdisjoint(path.parts[:-1])
    )


@cache
def _expression(pattern: str, lazy: bool) -> re.Pattern[str]:
    language = iter([f"(?P<language>{SPELLING})"])
    wildcards = {name: each if lazy else each.replace("*?", "*") for name, each in WILDCARDS.items()}
    return re.compile(
        "".join(
            next(language, "(?P=language)") if part == LANGUAGE else wildcards.get(part) or re.escape(part)
            for part in TOKEN.split(pattern)
        )
    )


def _match(pattern: str, name: str) -> tuple[str, str] | None:
    """The file's own pattern, and the spelling of its language."""
    for lazy in (True, False):  # `*_{lang}` has to find `pt_BR` in `app_pt_BR`, and `de` in `my_app_de`.
        match = _expression(pattern, lazy).fullmatch(name)
        if match and language_in(match["language"]):
            return _filled(pattern, match), match["language"]
    return None


def _filled(pattern: str, match: re.Match[str]) -> str:
    """`pattern` with what `match` found for each wildcard."""
    language = match.re.groupindex.get("language")
    values = (value for number, value in enumerate(match.groups(), 1) if number != language)
    return "".join(next(values) if part in WILDCARDS else part for part in TOKEN.split(pattern))
