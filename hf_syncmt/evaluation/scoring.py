"""Evaluate a pipeline, or the translations of any other system, on rows of `{code: text}`."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from hf_syncmt.evaluation.metrics import check_tokenizer
from hf_syncmt.evaluation.results import Evaluation, score_columns
from hf_syncmt.evaluation.rows import (
    Codes,
    Column,
    Columns,
    Direction,
    EvaluationSet,
    Rows,
    columns_of,
    find_language,
    known_directions,
)
from hf_syncmt.evaluation.wrong_language import TEXTS_PER_LANGUAGE
from hf_syncmt.languages import resolve_language
from hf_syncmt.memory import Memory, open_memory
from hf_syncmt.model.errors import SyncMTError


def evaluate_pipeline(
    pipeline: Any,
    rows: Rows,
    *,
    src_lang: Codes = None,
    tgt_lang: Codes = None,
    given: Codes = None,
    limit: int | None = None,
    tokenize: str | None = None,
    **options: Any,
) -> Evaluation:
    """Translate `rows` as users would, and score the translations.

    Args:
        rows: A `Dataset`, or any sequence of `{code: text}` or `{"translation": {code: text}}`.
        src_lang: One or more source languages, or "all". By default, the model's usual source.
        tgt_lang: The same for targets. By default, the trained targets that the rows have.
        given: Languages whose references are passed as given translations, and are not scored.
        limit: Score only this many rows, from the first.
        tokenize: BLEU's tokeniser. By default it follows the script.
        options: Passed to the pipeline, such as `num_beams`. A `memory` first loses every row that has
            the source of a scored row.

    Returns:
        The scores and the translations of each direction.
    """
    check_tokenizer(tokenize)
    columns = columns_of(islice(rows, limit and max(limit, TEXTS_PER_LANGUAGE)))
    data, config = EvaluationSet(columns, limit, tokenize), pipeline.model.config
    given = data.codes(given)
    for code in given:  # The pipeline passes over a language that it cannot read, which would mislead here.
        resolve_language(code, config.languages)
    return _evaluate(pipeline, data, data.directions(config, src_lang, tgt_lang, given), given, options)


def evaluate_like(pipeline: Any, result: Evaluation, **options: Any) -> Evaluation:
    """Evaluate a baseline for `compare`: on the rows of `result`, in those of its languages that it has.

    `options` are passed to the pipeline.
    """
    config = pipeline.model.config
    directions = list(known_directions(config, result.scores, "baseline"))
    given = [code for code in result.given if find_language(code, config.languages)]
    return _evaluate(pipeline, result.data, directions, given, options)


def evaluate_translations(
    translations: Rows, rows: Rows, *, src_lang: str = "", tokenize: str | None = None
) -> Evaluation:
    """Score any system's translations: one `{code: text}`, or one output of the pipeline, for each row.

    `rows`, `tokenize` and the result are as in `evaluate_pipeline`. `src_lang` is not scored.
    """
    data, written = EvaluationSet(columns_of(rows), None, tokenize), columns_of(translations, keep_empty=True)
    (source,) = data.codes([src_lang]) if src_lang else [""]
    found = {
        Direction(source, target): texts
        for code, texts in written.items()
        if (target := find_language(code, data.columns)) and data.can_score(Direction(source, target))
    }
    if not found:
        raise SyncMTError(
            f"The translations are in {', '.join(written)}, but the rows have {', '.join(data.columns)}."
        )
    return score_columns(found, data)


def translate_columns(
    pipeline: Any, columns: Columns, directions: Sequence[Direction], given: Sequence[str], **options: Any
) -> dict[Direction, Column]:
    """One call for each source. A row gets every target, with a reference or not, as it would in use."""
    translations: dict[Direction, Column] = {}
    memory = open_memory(options.get("memory"))
    for source in dict.fromkeys(direction.source for direction in directions):
        targets = [direction.target for direction in directions if direction.source == source]
        texts = {row: text for row, text in enumerate(columns[source]) if text}
        approved = [{c: columns[c][row] for c in given if c != source and columns[c][row]} for row in texts]
        if memory:
            options["memory"] = _without_test_rows(memory, texts.values(), source)
        outputs = pipeline(
            list(texts.values()),
            src_lang=source,
            tgt_lang=targets,
            given=approved if given else None,
            **options,
        )
        by_row = {row: output["translation"] for row, output in zip(texts, outputs, strict=True)}
        for target in targets:
            column = [by_row.get(row, {}).get(target) for row in range(len(columns[source]))]
            translations[Direction(source, target)] = column
    return translations


def _without_test_rows(memory: Memory, texts: Iterable[str], source: str) -> Memory:
    if not (rest := memory.without(texts, source)).indexes(source):
        raise SyncMTError(
            "The memory has only rows that are to be scored, and those are always left out of it. "
            "Score other rows, or only the first of these with --limit."
        )
    return rest


def _evaluate(
    pipeline: Any, data: EvaluationSet, directions: list[Direction], given: list[str], options: dict[str, Any]
) -> Evaluation:
    translations = translate_columns(pipeline, data.columns, directions, given, **options)
    config = pipeline.model.config
    spelt = known_directions(config, directions, "model")
    zero_shot = {direction for direction, codes in spelt.items() if config.is_zero_shot(*codes)}
    return score_columns(translations, data, zero_shot, given)
