"""Translations in files: saving a model's, and reading any system's."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from hf_syncmt.atomic import atomic_path
from hf_syncmt.corpus.naming import line_file_language
from hf_syncmt.evaluation.results import FORMAT_VERSION, Evaluation, score_columns
from hf_syncmt.evaluation.rows import Codes, Column, Direction, EvaluationSet, Rows, columns_of, find_language
from hf_syncmt.formats.delimited import fitted, table_rows
from hf_syncmt.formats.files import format_of, plain_name, read_lines
from hf_syncmt.formats.header import find_header
from hf_syncmt.formats.json_lines import json_rows
from hf_syncmt.model.errors import SyncMTError

TABLES = (".jsonl", ".tsv", ".csv")


def save_translations(result: Evaluation, path: Path) -> None:
    """JSON Lines as `syncmt translate` writes it, with the source language named in each row."""
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8") as file:
        for source in dict.fromkeys(direction.source for direction in result.translations):
            written = {
                key.target: texts for key, texts in result.translations.items() if key.source == source
            }
            for row, text in enumerate(result.data.columns[source]):
                if text:
                    cells = {source: text, **{target: texts[row] for target, texts in written.items()}}
                    line = {"format_version": FORMAT_VERSION, "source_language": source, "translation": cells}
                    print(json.dumps(line, ensure_ascii=False), file=file)


def evaluate_files(
    paths: Sequence[str | Path],
    rows: Rows,
    *,
    src_lang: Codes,
    tgt_lang: Codes = None,
    limit: int | None = None,
    tokenize: str | None = None,
) -> Evaluation:
    """Score the translations of `rows` that files and folders hold."""
    data = EvaluationSet(columns_of(rows), limit, tokenize)
    found = read_hypotheses(paths, data, data.codes(src_lang))
    targets = data.codes(tgt_lang or "all")
    if tgt_lang not in (None, "all") and (missing := set(targets) - {key.target for key in found}):
        raise SyncMTError(f"The files have no translation into {', '.join(sorted(missing))}.")
    found = {key: texts for key, texts in found.items() if key.target in targets and data.can_score(key)}
    if not found:
        raise SyncMTError(f"The data has no reference for any translation in {', '.join(map(str, paths))}.")
    return score_columns(found, data)


def evaluate_files_like(paths: Sequence[str | Path], result: Evaluation, rows: Rows) -> Evaluation:
    """Score a baseline's files in the directions of `result`, which came from `rows`."""
    sources = list(dict.fromkeys(direction.source for direction in result.scores))
    found = read_hypotheses(paths, EvaluationSet(columns_of(rows), result.data.limit), sources)
    if not (found := {key: found[key] for key in result.scores if key in found}):
        raise SyncMTError(
            f"The baseline, {', '.join(map(str, paths))}, has none of the directions that were scored."
        )
    return score_columns(found, result.data)


def read_hypotheses(
    paths: Sequence[str | Path], data: EvaluationSet, sources: Sequence[str]
) -> dict[Direction, Column]:
    """The translations of `data` from `sources` that files and folders hold."""
    found: dict[Direction, Column] = {}
    for path in map(Path, paths):
        files = sorted(file for file in path.rglob("[!.]*") if file.is_file()) if path.is_dir() else [path]
        count = len(found)
        for file in files:
            read = _read_table if format_of(file) in TABLES else _read_lines
            for direction, texts in read(file, data, sources):
                if direction in found:
                    raise SyncMTError(f"{file} repeats the translations from {' into '.join(direction)}.")
                found[direction] = texts
        if len(found) == count:
            raise SyncMTError(
                f"{path} has no translation from {', '.join(sources)} into a language of the data. "
                "Name a text file like out.de or en-de.txt, or give a table language codes as its header."
            )
    return found


def _read_lines(
    path: Path, data: EvaluationSet, sources: Sequence[str]
) -> Iterator[tuple[Direction, Column]]:
    direction = _named_direction(path, list(data.columns), sources)
    if direction and direction.source != direction.target:
        yield direction, _by_position(list(read_lines(path)), data, direction.target, path)


def _named_direction(path: Path, codes: Sequence[str], sources: Sequence[str]) -> Direction | None:
    """Reads `en-de.txt`, `out.de`, `out.de.txt` and `de/out.txt`."""
    for part in plain_name(path).split("."):
        for cut in (index for index, character in enumerate(part) if character == "-"):
            source, target = find_language(part[:cut], sources), find_language(part[cut + 1 :], codes)
            if source and target:
                return Direction(source, target)
    code, _ = line_file_language(path) or ("", None)
    target = find_language(code, codes)
    return Direction(_only_source(sources, path), target) if target else None


def _read_table(
    path: Path, data: EvaluationSet, sources: Sequence[str]
) -> Iterator[tuple[Direction, Column]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for row in _table_rows(path):
        if row.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise SyncMTError(
                f"{path} has format version {row['format_version']}. Upgrade hf-syncmt to read it."
            )
        groups.setdefault(row.get("source_language") or _only_source(sources, path), []).append(row)
    for code, group in groups.items():
        if not (source := find_language(code, sources)):
            continue
        cells = columns_of(group, keep_empty=True)
        written = {own: texts for name, texts in cells.items() if (own := find_language(name, data.columns))}
        if source in written:
            order = _match_sources(written.pop(source), data.columns[source], path)
            for target, texts in written.items():
                yield Direction(source, target), [None if row is None else texts[row] for row in order]
        else:
            for target, texts in written.items():
                yield Direction(source, target), _by_position(texts, data, target, path)


def _table_rows(path: Path) -> list[dict[str, Any]]:
    if format_of(path) == ".jsonl":
        return [row for _, row in json_rows(read_lines(path), path)]
    rows = list(table_rows(path))
    if not (header := find_header([cells for _, cells in rows], bool)):
        return []
    (_, headings), *body = rows[header[0] :]
    names = [heading.strip() for heading in headings]
    return [
        dict(zip(names, fitted(cells or [""], len(names), path, line), strict=False)) for line, cells in body
    ]


def _match_sources(translated: Column, wanted: Column, path: Path) -> list[int | None]:
    """The row of `translated` that has each wanted text. The nth repeat of a text takes its nth row."""
    rows: dict[str, list[int]] = {}
    for row, text in enumerate(translated):
        rows.setdefault(_key(text), []).append(row)
    keys = list(map(_key, wanted))
    if missing := [key for key in keys if key and key not in rows]:
        raise SyncMTError(f"{path} has no translation of {missing[0]!r}.")
    turns = {key: chain(found, repeat(found[-1])) for key, found in rows.items()}
    return [next(turns[key]) if key else None for key in keys]


def _by_position(texts: Column, data: EvaluationSet, target: str, path: Path) -> Column:
    total = len(data.unlimited[target])
    if len(texts) not in (total, len(data.columns[target])):
        raise SyncMTError(f"{path} has {len(texts)} translations, but the data has {total} rows.")
    return texts[: data.limit]


def _only_source(sources: Sequence[str], path: Path) -> str:
    if len(sources) > 1:
        raise SyncMTError(f"{path} does not say which of {', '.join(sources)} it was translated from.")
    return sources[0]


def _key(text: str | None) -> str:
    return " ".join(unicodedata.normalize("NFC", text or "").split())
