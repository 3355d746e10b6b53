"""Test rows as a column per language, and the directions that they and a model have in common."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from hf_syncmt.evaluation.wrong_language import LanguageIdentifier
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


def columns_of(rows: Rows, *, keep_empty: bool = False) -> Columns:
    """The languages in `rows`, each of which is `{code: text}` or `{"translation": {code: text}}`."""
    cells = [row["translation"] if isinstance(row.get("translation"), Mapping) else row for row in rows]
    header = list(dict.fromkeys(name for row in cells for name in row))
    table = [[_text(row.get(name)) for name in header] for row in cells]
    columns = {code: [row[index] for row in table] for index, code in language_columns(header, table).items()}
    if not (columns := {code: column for code, column in columns.items() if keep_empty or any(column)}):
        raise SyncMTError("The data has no text under a language code such as en or pt_BR.")
    return columns


class EvaluationSet:
    """The rows on which systems are scored, which are the first `limit`, and BLEU's tokeniser for them."""

    def __init__(self, columns: Columns, limit: int | None = None, tokenize: str | None = None) -> None:
        self.unlimited, self.limit, self.tokenize = columns, limit, tokenize
        self.columns = {code: column[:limit] for code, column in columns.items()}

    @cached_property
    def identifier(self) -> LanguageIdentifier:
        """It also learns from the rows that are not scored."""
        return LanguageIdentifier(self.unlimited)

    def references(self, direction: Direction) -> Column:
        """The target's column, less the rows that have nothing to translate from."""
        references = self.columns[direction.target]
        sources = self.columns.get(direction.source, references)
        return [reference if source else None for source, reference in zip(sources, references, strict=True)]

    def can_score(self, direction: Direction) -> bool:
        return direction.source != direction.target and any(self.references(direction))

    def codes(self, codes: Codes) -> list[str]:
        """The columns that a user means by a list of codes, by "de,fr", or by "all"."""
        if codes == "all":
            return list(self.columns)
        codes = codes.replace(",", " ").split() if isinstance(codes, str) else codes or []
        try:
            return list(dict.fromkeys(resolve_language(code, self.columns) for code in codes))
        except SyncMTError as error:
            raise SyncMTError(f"The data lacks a language that was asked for: {error}") from error

    def directions(
        self, config: Any, sources: Codes, targets: Codes, given: Sequence[str] = ()
    ) -> list[Direction]:
        """What was asked for; by default, from the model's usual source into its trained targets."""
        from_codes = self.codes(sources or [config.default_source])
        if sources == "all":
            from_codes = [code for code in from_codes if find_language(code, config.source_languages)]
        directions = []
        for source in from_codes:
            trained = config.targets(resolve_language(source, config.source_languages))
            if targets and targets != "all":
                to_codes = self.codes(targets)
            else:
                written = config.languages if targets else trained
                to_codes = [code for code in self.columns if find_language(code, written)]
            directions += [Direction(source, code) for code in to_codes if code not in given]
        if not (directions := list(filter(self.can_score, directions))):
            raise SyncMTError(
                f"There is nothing to score. The model translates into {', '.join(config.languages)}, and "
                f"the data has {', '.join(self.columns)}. The source and given languages are not scored."
            )
        return directions


def find_language(code: str, choices: Iterable[str]) -> str | None:
    """The one of `choices` that `code` means, or None if there is none or there are several."""
    matches = matching_languages(code, tuple(choices))
    return matches[0] if len(matches) == 1 else None


def known_directions(config: Any, directions: Iterable[Direction], role: str) -> dict[Direction, Direction]:
    """Those of `directions` that a model has, each with the model's spelling. `role` names it in errors."""
    known = {
        direction: Direction(source, target)
        for direction in directions
        if (source := find_language(direction.source, config.source_languages))
        and (target := find_language(direction.target, config.languages))
    }
    if not known:
        raise SyncMTError(
            f"The {role} has none of the directions. It translates into {', '.join(config.languages)}."
        )
    return known


def _text(cell: Any) -> str | None:
    return cell if isinstance(cell, str) and cell.strip() else None
