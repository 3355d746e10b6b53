"""Translations in files: saving a model's, and reading any system's."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hf_syncmt.atomic import atomic_path
from hf_syncmt.corpus.naming import line_file_language
from hf_syncmt.evaluation.results import FORMAT_VERSION, Evaluation, score_columns
from hf_syncmt.evaluation.rows import (
    Codes,
    Column,
    Columns,
    Direction,
    Rows,
    columns_of,
    data_codes,
    has_language,
    head,
    references_of,
)
from hf_syncmt.formats.delimited import table_rows
from hf_syncmt.formats.files import format_of, plain_name, read_lines
from hf_syncmt.formats.json_lines import json_rows
from hf_syncmt.languages import resolve_language
from hf_syncmt.model.errors import SyncMTError

TABLES = (".jsonl", ".tsv", ".csv")


def save_translations(result: Evaluation, path: Path) -> None:
    """JSON Lines as `syncmt translate` writes it, with the source language named in each row."""
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8") as file:
        for source in dict.fromkeys(direction.source for direction in result.translations):
            written = {
                key.target: texts for key, texts in result.translations.items() if key.source == source
            }
            for row, text in enumerate(result.columns[source]):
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
    columns = columns_of(rows)
    found = read_hypotheses(paths, columns, data_codes(src_lang, columns), limit)
    targets = data_codes(tgt_lang or "all", columns)
    if tgt_lang not in (None, "all") and (missing := set(targets) - {key.target for key in found}):
        raise SyncMTError(f"The files have no translation into {', '.join(sorted(missing))}.")
    scored = head(columns, limit)
    found = {key: found[key] for key in found if key.target in targets and any(references_of(scored, key))}
    if not found:
        raise SyncMTError(f"The data has no reference for any translation in {', '.join(map(str, paths))}.")
    return score_columns(found, columns, limit=limit, tokenize=tokenize)


def evaluate_files_like(paths: Sequence[str | Path], result: Evaluation, rows: Rows) -> Evaluation:
    """Score a baseline's files in the directions of `result`, which came from `rows`."""
    sources = list(dict.fromkeys(direction.source for direction in result.scores))
    found = read_hypotheses(paths, columns_of(rows), sources, result.rows)
    if not (found := {key: found[key] for key in result.scores if key in found}):
        raise SyncMTError(
            f"The baseline, {', '.join(map(str, paths))}, has none of the directions that were scored."
        )
    return score_columns(found, result.examples, limit=result.rows, tokenize=result.tokenize)


def read_hypotheses(
    paths: Sequence[str | Path], columns: Columns, sources: Sequence[str], limit: int | None = None
) -> dict[Direction, Column]:
    """What files and folders hold for the first `limit` rows of `columns`."""
    found: dict[Direction, Column] = {}
    for path in map(Path, paths):
        files = sorted(file for file in path.rglob("[!.]*") if file.is_file()) if path.is_dir() else [path]
        count = len(found)
        for file in files:
            read = _read_table if format_of(file) in TABLES else _read_lines
            for direction, texts in read(file, columns, sources, limit):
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
    path: Path, columns: Columns, sources: Sequence[str], limit: int | None
) -> Iterator[tuple[Direction, Column]]:
    direction = _named_direction(path, columns, sources)
    if direction and direction.source != direction.target:
        yield direction, _by_position(list(read_lines(path)), columns[direction.target], limit, path)


def _named_direction(path: Path, columns: Columns, sources: Sequence[str]) -> Direction | None:
    """Reads `en-de.txt`, `out.de`, `out.de.txt` and `de/out.txt`."""
    for part in plain_name(path).split("."):
        for cut in (index for index, character in enumerate(part) if character == "-"):
            source, target = part[:cut], part[cut + 1 :]
            if has_language(source, sources) and has_language(target, columns):
                return Direction(resolve_language(source, sources), resolve_language(target, columns))
    code, _ = line_file_language(path) or ("", None)
    if has_language(code, columns):
        return Direction(_only_source(sources, path), resolve_language(code, columns))
    return None


def _read_table(
    path: Path, columns: Columns, sources: Sequence[str], limit: int | None
) -> Iterator[tuple[Direction, Column]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for row in _table_rows(path):
        if row.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise SyncMTError(
                f"{path} has format version {row['format_version']}. Upgrade hf-syncmt to read it."
            )
        groups.setdefault(row.get("source_language") or _only_source(sources, path), []).append(row)
    for code, rows in groups.items():
        if not has_language(code, sources):
            continue
        source, cells = resolve_language(code, sources), columns_of(rows, keep_empty=True)
        written = {
            resolve_language(name, columns): cells[name] for name in cells if has_language(name, columns)
        }
        if source in written:
            order = _match_sources(written.pop(source), columns[source][:limit], path)
            for target, texts in written.items():
                yield Direction(source, target), [None if row is None else texts[row] for row in order]
        else:
            for target, texts in written.items():
                yield Direction(source, target), _by_position(texts, columns[target], limit, path)


def _table_rows(path: Path) -> list[dict[str, Any]]:
    if format_of(path) == ".jsonl":
        return [row for _, row in json_rows(read_lines(path), path)]
    rows = table_rows(path)
    _, header = next(rows, (0, []))
    return [dict(zip(map(str.strip, header), cells, strict=False)) for _, cells in rows]


def _match_sources(translated: Column, wanted: Column, path: Path) -> list[int | None]:
    """The row of `translated` that has each wanted text. The nth repeat of a text takes its nth row."""
    rows: dict[str, list[int]] = {}
    for row, text in enumerate(translated):
        rows.setdefault(_key(text), []).append(row)
    seen: Counter[str] = Counter()
    order: list[int | None] = []
    for key in map(_key, wanted):
        if key and key not in rows:
            raise SyncMTError(f"{path} has no translation of {key!r}.")
        order.append(rows[key][min(seen[key], len(rows[key]) - 1)] if key else None)
        seen[key] += 1
    return order


def _by_position(texts: Column, references: Column, limit: int | None, path: Path) -> Column:
    if len(texts) not in (len(references), len(references[:limit])):
        raise SyncMTError(f"{path} has {len(texts)} translations, but the data has {len(references)} rows.")
    return texts[:limit]


def _only_source(sources: Sequence[str], path: Path) -> str:
    if len(sources) > 1:
        raise SyncMTError(f"{path} does not say which of {', '.join(sources)} it was translated from.")
    return sources[0]


def _key(text: str | None) -> str:
    return " ".join(unicodedata.normalize("NFC", text or "").split())
