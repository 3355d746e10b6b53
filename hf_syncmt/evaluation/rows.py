"""Test rows as a column per language, and the directions that they and a model have in common."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from hf_syncmt.formats.header import language_columns
from hf_syncmt.languages import matching_languages, resolve_language
from hf_syncmt.model.errors import SyncMTError

Rows = Iterable[Mapping[str, Any]]
Column = list[str | None]
Columns = dict[str, Column]
Codes = str | Sequence[str] | None


class Direction(NamedTuple):
    """Both codes are spelt as the data spells them, so that two models' results line up."""

    source: str
    target: str


def columns_of(rows: Rows, limit: int | None = None, *, keep_empty: bool = False) -> Columns:
    """The languages in the first `limit` rows, each `{code: text}` or `{"translation": {code: text}}`."""
    cells = [
        row["translation"] if isinstance(row.get("translation"), Mapping) else row
        for row in islice(rows, limit)
    ]
    header = list(dict.fromkeys(name for row in cells for name in row))
    table = [[_text(row.get(name)) for name in header] for row in cells]
    columns = {code: [row[index] for row in table] for index, code in language_columns(header, table).items()}
    if not (columns := {code: column for code, column in columns.items() if keep_empty or any(column)}):
        raise SyncMTError("The data has no text under a language code such as en or pt_BR.")
    return columns


def head(columns: Columns, limit: int | None) -> Columns:
    return {code: column[:limit] for code, column in columns.items()}


def references_of(columns: Columns, direction: Direction) -> Column:
    """The target's column, less the rows that have nothing to translate from."""
    references = columns[direction.target]
    sources = columns.get(direction.source, references)
    return [reference if source else None for source, reference in zip(sources, references, strict=True)]


def data_codes(codes: Codes, columns: Columns) -> list[str]:
    """The columns that a user means by a list of codes, by "de,fr", or by "all"."""
    if codes == "all":
        return list(columns)
    codes = [code for code in codes.split(",") if code.strip()] if isinstance(codes, str) else codes or []
    try:
        return list(dict.fromkeys(resolve_language(code.strip(), columns) for code in codes))
    except SyncMTError as error:
        raise SyncMTError(f"The data lacks a language that was asked for: {error}") from error


def choose_directions(
    config: Any, columns: Columns, sources: Codes = None, targets: Codes = None, given: Sequence[str] = ()
) -> list[Direction]:
    """What was asked for; by default, from the model's usual source into the targets that it trained on."""
    from_codes = data_codes(sources or [config.default_source], columns)
    if sources == "all":
        from_codes = [code for code in from_codes if has_language(code, config.source_languages)]
    directions = []
    for source in from_codes:
        trained = config.targets(resolve_language(source, config.source_languages))
        if targets and targets != "all":
            to_codes = data_codes(targets, columns)
        else:
            to_codes = [
                code for code in columns if has_language(code, config.languages if targets else trained)
            ]
        directions += [Direction(source, code) for code in to_codes if code != source and code not in given]
    if not (directions := [direction for direction in directions if any(references_of(columns, direction))]):
        raise SyncMTError(
            f"There is nothing to score. The model translates into {', '.join(config.languages)}, and the "
            f"data has {', '.join(columns)}. The source language and given languages are not scored."
        )
    return directions


def has_language(code: str, choices: Iterable[str]) -> bool:
    return len(matching_languages(code, tuple(choices))) == 1


def _text(cell: Any) -> str | None:
    return cell if isinstance(cell, str) and cell.strip() else None
