"""Translating one file into a folder, keeping all that people and earlier runs have done there."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hf_syncmt.documents.filling import Filling
from hf_syncmt.documents.models import LazyModel
from hf_syncmt.documents.outputs import Group, Output, SourceFile
from hf_syncmt.documents.parts import PartwiseFilling, is_large
from hf_syncmt.documents.patterns import LANGUAGE
from hf_syncmt.documents.requests import Setup
from hf_syncmt.documents.spellings import language_in
from hf_syncmt.documents.summary import Notice, Summary
from hf_syncmt.formats.base import Document
from hf_syncmt.formats.files import plain_name
from hf_syncmt.formats.registry import open_document
from hf_syncmt.formats.scratch import Scratch
from hf_syncmt.languages import same_language, spelling_of
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.glossary import Entries


def translate_file(
    path: str | Path,
    output: str | Path,
    *,
    pipeline: Any = None,
    src_lang: str | None = None,
    tgt_lang: str | Sequence[str] | None = None,
    glossary: Entries | str | Path | None = None,
    memory: Any = None,
    protect: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    input_format: str | None = None,
    encoding: str | None = None,
    retranslate: bool = False,
    **options: Any,
) -> Summary:
    """Translate a file into a folder. Running it again translates only what is new, and keeps human edits.

    Args:
        path: The input.
        output: The folder, which gets a file for each language, or one filled table.
        pipeline: A "sync-translation" pipeline. The default is the starter, loaded only if it is needed.
        src_lang: The default is the language that the file declares, or else the model's.
        tgt_lang: The default is a table's language columns, or else all of the model's targets.
        glossary: `{term: {language: term}}`, or the name of a table of terms.
        memory: Approved translations to reuse besides the files' own, as for the pipeline. False uses none.
        protect: Regular expressions whose matches are kept unchanged.
        keep: Names that are never translated.
        input_format: Such as `po`. The default goes by the file's name.
        encoding: That of files which are not Unicode and declare none.
        retranslate: Whether to redo the machine translations of earlier runs.
        options: Search options, such as `num_beams`.

    Returns:
        The outputs, the numbers of translations made and kept, and the warnings.

    Raises:
        SyncMTError: An input is wrong, or an output cannot be written without losing something.
    """
    document = open_document(Path(path), input_format, encoding, src_lang)
    model = LazyModel.loaded(pipeline.translator, options) if pipeline else LazyModel(None, options)
    document.source_language = document.source_language or model.languages.default_source
    setup = Setup(model, document.source_language, glossary, memory, protect, keep, encoding)
    targets = setup.targets(document, [tgt_lang] if isinstance(tgt_lang, str) else tgt_lang)
    summary = plan_file(document, Path(output), targets, setup, retranslate, is_named=True).run()
    return replace(summary, warnings=list(summary.warnings))  # Those of a large file are on disk.


def plan_file(
    document: Document, folder: Path, targets: list[str], setup: Setup, retranslate: bool, is_named: bool
) -> Filling | PartwiseFilling:
    """Read the input and its earlier outputs. An input that is not `is_named` is a temporary file."""
    if folder.exists() and not folder.is_dir():
        raise SyncMTError(f"The output {folder} must be a folder.")
    for language in targets:
        if not re.fullmatch(r"[\w@-]+", language):
            raise SyncMTError(f"The language {language!r} cannot be part of a file name.")
    paths = {language: folder / output_name(document, language) for language in targets}
    if any(path.exists() and path.samefile(document.path) for path in paths.values()):
        raise SyncMTError(
            f"An output would overwrite the input {document.path}. "
            "Choose another folder, or use `syncmt update` to fill a file in place."
        )
    document.scratch = Scratch() if is_large(document) else None
    source, pattern = SourceFile(document), folder / output_name(document, LANGUAGE)
    open_output = partial(_open_output, source, is_named)
    if document.multilingual:
        files = {"": partial(open_output, paths[targets[0]], targets)}
    else:
        others = {code: path for code, path in _outputs_in(folder, document) if not spelling_of(code, paths)}
        files = {code: partial(open_output, path, [code]) for code, path in (paths | others).items()}
    group, summary = Group(source, targets, files, pattern), Summary(paths, warnings=document.new_list())
    if not document.streams and any("" in unit.translations for unit in source.units.values()):
        message = "Its translations are not used, because it does not declare their language."
        summary.warnings.append(Notice(str(document.path), "", message))
    if document.scratch:
        return PartwiseFilling(group, setup, retranslate, summary)
    return Filling([group], setup, retranslate, summary)


def output_name(document: Document, language: str) -> str:
    """`film.srt` gives `film.de.srt`. A language that ends the name is replaced: `en.json`, `de.json`."""
    name = Path(plain_name(document.path))
    if document.multilingual:
        return name.name
    known = [code for code in (document.source_language, document.language) if code]
    if document.name == "txt" and spelling_of(name.suffix[1:], known):
        return f"{name.stem}.{language}"
    suffix = ".po" if name.suffix.lower() == ".pot" else name.suffix
    for start in [0, *(match.end() for match in re.finditer(r"[._-]", name.stem))]:
        if spelling_of(name.stem[start:], known):
            return f"{name.stem[:start]}{language}{suffix}"
    return f"{name.stem}.{language}{suffix}"


def _open_output(source: SourceFile, is_named: bool, path: Path, languages: list[str]) -> Output:
    """Refuse a file that is another input's output, or that has nothing to do with this one."""
    output = Output(source, path, languages)
    output.unplaced_path = path.with_name(f"{path.name}.unplaced.jsonl")
    if _has_other_owner(output):
        owner = os.path.normpath(path.parent / output.record.input)
        raise SyncMTError(f"{path} is the translation of {owner}. Choose another folder for {source.path}.")
    if not (output.record.versions or output.target.is_new or output.target.positional):
        shares_a_key = any(unit.key in source.units for unit in output.target.units())
        if not shares_a_key and next(output.target.units(), None):
            raise SyncMTError(
                f"{path} exists, and has no string in common with {source.path}. "
                "Move it away, or choose another folder."
            )
    output.record.input = output.relative(source.path) if is_named else ""
    return output


def _has_other_owner(output: Output) -> bool:
    """Whether the output was made from another file, with strings that this input lacks."""
    owner = output.path.parent.resolve() / output.record.input
    if not (owner.is_file() and output.path.exists()) or owner.samefile(output.source.path):
        return False
    held = (version for history in output.histories.values() for version in history.last.values())
    return not all(each.key in output.units and output.units[each.key].source == each.source for each in held)


def _outputs_in(folder: Path, document: Document) -> Iterator[tuple[str, Path]]:
    """The files in `folder` that are named as translations of `document`, with their languages."""
    start, _, end = output_name(document, LANGUAGE).partition(LANGUAGE)
    for path in sorted(folder.iterdir()) if folder.exists() else ():
        code = path.name.removeprefix(start).removesuffix(end)
        is_output = language_in(code) == code and path.name == f"{start}{code}{end}"
        if is_output and not (path.samefile(document.path) or same_language(code, document.source_language)):
            yield code, path
