"""Opening a project: each pattern's files, with their sources and the languages to fill."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from hf_syncmt.documents.config import EXAMPLE_PATTERN, ProjectConfig
from hf_syncmt.documents.discovery import find_patterns
from hf_syncmt.documents.outputs import Group, Output, SourceFile
from hf_syncmt.documents.patterns import LANGUAGE, FileSet, empty_language_folders, find_sets, without_links
from hf_syncmt.documents.spellings import spell
from hf_syncmt.formats.base import FORM_BREAK, Document, Unit
from hf_syncmt.formats.registry import format_for, open_document
from hf_syncmt.languages import canonical_language, distinct_languages, same_language, spelling_of
from hf_syncmt.model.errors import SyncMTError

DEFAULT_SOURCE = "en"


def is_named(unit: Unit, patterns: Sequence[str]) -> bool:
    """Whether a pattern matches the unit's source, or its key as reports show it. `*` is any text."""
    names = [unit.key.replace("\x04", "|"), unit.name, unit.source.partition(FORM_BREAK)[0]]
    return any(
        fnmatchcase(name, each.replace("[", "[[]").replace("?", "[?]")) for name in names for each in patterns
    )


def _without_source(document: Document, languages: Iterable[str]) -> list[str]:
    return [each for each in languages if not same_language(each, document.source_language)]


class Project:
    """The locale files that a configuration names.

    Args:
        approve: Wildcard patterns of keys or sources, whose translations the user accepts as they stand.

    Attributes:
        approved: How many translations those have matched so far.
    """

    def __init__(self, config: ProjectConfig, approve: Sequence[str] = ()) -> None:
        self.config, self.source_language, self.approve = config, config.source or DEFAULT_SOURCE, approve
        self.approved = 0
        for language in [self.source_language, *config.to]:
            canonical_language(language)
        if source := spelling_of(self.source_language, config.to):
            raise SyncMTError(f"{source} is the source language. Leave it out of the targets.")

    def groups(self) -> Iterator[Group]:
        """Find each file in all its languages.

        Raises:
            SyncMTError: A file cannot be read, or a pattern matches nothing that has a source.
        """
        seen: set[Path] = set()
        for pattern in self._patterns():
            sets = [each for each in find_sets(pattern) if format_for(each.path("xx")) or "*" not in pattern]
            spellings = empty_language_folders(pattern)
            spellings |= {code: spelling for each in sets for code, spelling in each.spellings.items()}
            is_found = False
            for files in sets:
                if (place := Path(files.pattern).resolve()) in seen:
                    is_found = True
                elif group := self._group(files, spellings) if LANGUAGE in pattern else self._single(files):
                    is_found = True
                    seen.add(place)
                    yield group
            if not is_found:
                raise SyncMTError(
                    f"None of the files that match {pattern} is a source in {self.source_language}. "
                    "Name the source language with --from."
                    if sets
                    else f"No locale file matches {pattern}. An example is {EXAMPLE_PATTERN}."
                )

    def _patterns(self) -> Iterator[str]:
        """Those of the configuration, where a folder stands for the ones that `init` would find in it."""
        for path in map(Path, self.config.files):
            yield from (path.is_dir() and find_patterns(self.source_language, path)) or [path.as_posix()]

    def _open(self, path: Path) -> SourceFile:
        document = open_document(path, None, self.config.encoding, self.config.source)
        document.source_language = document.source_language or DEFAULT_SOURCE
        return SourceFile(document)

    def _output(
        self, source: SourceFile, path: Path, own: list[str], targets: list[str], keeps: bool = False
    ) -> Output:
        def approves(unit: Unit, language: str) -> bool:
            is_approved = is_named(unit, self.approve) and bool(spelling_of(language, targets))
            self.approved += is_approved
            return is_approved

        output = Output(source, path, own, keeps, approves if self.approve else None)
        if not output.in_place:
            output.record.input = output.relative(source.path)
        return output

    def _single(self, files: FileSet) -> Group:
        """A file that holds its sources and its translations."""
        source = self._open(path := Path(files.pattern))
        document = source.document
        if not document.multilingual and not (document.bilingual and document.language):
            raise SyncMTError(
                f"{path} does not say which language to fill it in. Put {LANGUAGE} where the language stands "
                f"in the files' names, as in 'locales/{LANGUAGE}.json'."
            )
        own = document.languages()
        targets = self._targets(document, own)
        if document.multilingual:
            own = [
                spelling_of(each, own) or spell(each, files.pattern, document.name, own) for each in targets
            ]
        return Group(source, targets, {"": partial(self._output, source, path, own, targets)}, path)

    def _targets(self, document: Document, existing: Sequence[str]) -> list[str]:
        return _without_source(document, distinct_languages(self.config.to or existing))

    def _group(self, files: FileSet, spellings: dict[str, str]) -> Group | None:
        """A file with a version for each language, unless it has no source."""
        template = files.template()
        path = template or files.existing(self.source_language)
        kind = format_for(path or files.path("xx"))
        if not path and not (kind and kind.bilingual and files.spellings):
            return None
        # Without a source file, each catalog is filled from its own entries, and new ones from the largest.
        catalogs = map(files.path, files.spellings.values())
        source = self._open(path or max(catalogs, key=lambda each: each.stat().st_size))
        document = source.document
        targets = self._targets(document, [*files.spellings, *spellings])
        names = {code: files.spellings[code] for code in _without_source(document, files.spellings)}
        if any(unit.translatable and unit.source.strip() for unit in source.units.values()):
            for code in (each for each in targets if not files.existing(each)):
                if known := spelling_of(code, spellings):
                    names[known] = spellings[known]
                else:
                    names[code] = spell(code, files.pattern, document.name, spellings.values())

        def open_output(code: str, own: Path) -> Output:
            own_source = source if path or own == source.path or not own.exists() else self._open(own)
            return self._output(own_source, own, [code], targets, document.bilingual and not template)

        paths = without_links({code: files.path(name) for code, name in names.items()}, path)
        outputs = {code: partial(open_output, code, own) for code, own in paths.items()}
        return Group(source, targets, outputs, Path(files.pattern))
