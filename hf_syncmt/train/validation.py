"""Validation: the loss, and the scores of the translations that users would get."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import torch
from accelerate.state import PartialState
from accelerate.utils import gather_object

from hf_syncmt.batching.collator import Encoded, SyncMTCollator
from hf_syncmt.batching.examples import Directions, Example
from hf_syncmt.batching.rows import take
from hf_syncmt.evaluation.results import Evaluation, score_columns
from hf_syncmt.evaluation.rows import Column, Columns, Direction, EvaluationSet
from hf_syncmt.evaluation.scoring import translate_columns
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.train.pools import with_masks
from hf_syncmt.translation.pipeline import SyncTranslationPipeline

LOSS_BATCH = 16
MIN_ROWS = 20  # However many sources share the budget of sentences.

Row = dict[str, str]


def sample_rows(rows: Any, directions: Directions, sentences: int) -> list[Row]:
    """The same uniform sample every time, of rows that together hold about `sentences` sources."""
    size = min(sentences, max(MIN_ROWS, sentences // len(directions)))
    sample = take(rows, sorted(random.Random(0).sample(range(len(rows)), min(size, len(rows)))))
    if not any(example.targets for example in examples_of(sample, directions)):
        raise SyncMTError("No validation row has both a source and a target of the trained directions.")
    return sample


def examples_of(rows: Sequence[Row], directions: Directions) -> list[Example]:
    """An example for each row and source."""
    return [
        Example(source, {code: row[code] for code in (source, *targets) if code in row})
        for row in rows
        for source, targets in sorted(directions.items())
        if source in row
    ]


def own_share(rows: list[Any]) -> list[Any]:
    """This process's part. The parts follow each other, and no row is in two."""
    rank, world = PartialState().process_index, PartialState().num_processes
    return rows[len(rows) * rank // world : len(rows) * (rank + 1) // world]


def translate(
    model: Any, tokenizer: Any, rows: list[Row], directions: Directions, **options: Any
) -> dict[Direction, Column]:
    """Translate `rows` through the pipeline. Every process takes part, and gets all the translations."""
    pipeline = SyncTranslationPipeline(model, tokenizer, device=model.device)
    pairs = [Direction(source, target) for source, targets in directions.items() for target in targets]
    own = translate_columns(pipeline, _columns(own_share(rows), directions), pairs, given=(), **options)
    shares = gather_object([own])
    return {pair: [text for share in shares for text in share[pair]] for pair in pairs}


def by_example(rows: list[Row], translations: dict[Direction, Column], directions: Directions) -> list[Row]:
    """The translations in the order of `examples_of`."""
    return [
        {target: translations[Direction(source, target)][number] or "" for target in targets}
        for number, row in enumerate(rows)
        for source, targets in sorted(directions.items())
        if source in row
    ]


def score(rows: list[Row], translations: dict[Direction, Column]) -> Evaluation:
    """The scores of the directions for which `rows` have a reference."""
    data = EvaluationSet(_columns(rows, sorted(set().union(*translations))))
    return score_columns({key: texts for key, texts in translations.items() if data.can_score(key)}, data)


def _columns(rows: list[Row], codes: Iterable[str]) -> Columns:
    return {code: [row.get(code) for row in rows] for code in codes}


def metrics_of(evaluation: Evaluation) -> dict[str, float]:
    """BLEU and chrF: the mean over the directions, and over those into each language."""
    by_target = defaultdict(list)
    for scores in evaluation.scores.values():
        by_target[scores.target].append(scores)
    metrics = {}
    for name in ("bleu", "chrf") if by_target else ():
        metrics[name] = getattr(evaluation.mean, name)
        for code in sorted(by_target):
            metrics[f"{name}_{code}"] = fmean(getattr(scores, name) for scores in by_target[code])
    return metrics


@torch.no_grad()
def mean_loss(
    model: SyncMTForConditionalGeneration, collator: SyncMTCollator, examples: list[Example], limit: int
) -> float | None:
    """The unsmoothed loss of a token, with the languages grouped as in decoding. Every process takes part."""
    limit = min(limit, model.config.max_sentence_tokens)
    masked = with_masks(own_share(examples), collator, random.Random(0), rate=0.0)
    grouped = [
        Encoded(example.source, {code: example.targets[code] for code in group})
        for example in (example.fitting(limit) for example in collator.encode(masked))
        if example.targets
        for group in model.config.groups(list(example.targets))
    ]
    grouped.sort(key=lambda example: (len(example.targets), example.tokens))
    sums = []
    for start in range(0, len(grouped), LOSS_BATCH):
        part = grouped[start : start + LOSS_BATCH]
        batch = {name: tensor.to(model.device) for name, tensor in collator.pad(part).items()}
        tokens = sum(example.tokens for example in part)
        sums.append((model(**batch, output_logits=False).loss.item() * tokens, tokens))
    sums = gather_object(sums)
    return sum(loss for loss, _ in sums) / sum(tokens for _, tokens in sums) if sums else None
