"""Validation during training: the loss, and BLEU and chrF for each language."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import torch

from hf_syncmt.batching.collator import Encoded, SyncMTCollator
from hf_syncmt.batching.examples import Directions, Example
from hf_syncmt.batching.rows import take
from hf_syncmt.evaluation.metrics import score
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.pipeline import SentencePipeline
from hf_syncmt.train.batches import with_masks

LOSS_BATCH = 16


@dataclass
class Translated:
    translations: dict[str, str]
    references: dict[str, str]


def validation_examples(
    rows: Any, directions: Directions, collator: SyncMTCollator, limit: int | None
) -> list[Example]:
    """An example for each row and source; a fixed, uniform sample of `limit` if there are more."""
    rng = random.Random(0)
    indices = range(len(rows)) if limit is None or len(rows) <= limit else rng.sample(range(len(rows)), limit)
    examples = [
        Example(source, {code: texts[code] for code in (source, *targets) if code in texts})
        for texts in take(rows, indices)
        for source, targets in sorted(directions.items())
        if source in texts
    ]
    if limit is not None:
        examples = [example for example in examples if example.targets]
        examples = examples if len(examples) <= limit else rng.sample(examples, limit)
    return with_masks(examples, collator, rng, rate=0.0)


def translate(
    model: SyncMTForConditionalGeneration,
    collator: SyncMTCollator,
    examples: Sequence[Example],
    directions: Directions,
    limit: int,
    **options: Any,
) -> list[Translated]:
    """A source over `limit` tokens gets no translation, which counts against the score."""
    pipeline = SentencePipeline(model, collator.tokenizer, device=model.device)
    results = [
        Translated({}, {code: example.texts[code] for code in example.targets}) for example in examples
    ]
    sources = [example.source for example in collator.encode(examples)]
    for source, targets in directions.items():
        rows = [
            n for n, example in enumerate(examples) if example.source == source and len(sources[n]) <= limit
        ]
        for n, found in zip(
            rows, pipeline.search([sources[n] for n in rows], list(targets), **options), strict=True
        ):
            for code, one in found.items():
                results[n].translations[code] = collator.tokenizer.decode(one.ids, skip_special_tokens=True)
    return results


@torch.no_grad()
def summed_loss(
    model: SyncMTForConditionalGeneration, collator: SyncMTCollator, examples: Sequence[Example], limit: int
) -> tuple[float, int]:
    """The unsmoothed loss and its number of tokens, with the languages grouped as in decoding."""
    grouped = [
        Encoded(example.source, {code: example.targets[code] for code in group})
        for example in (example.fitting(limit) for example in collator.encode(examples))
        if example.targets
        for group in model.config.groups(list(example.targets))
    ]
    grouped.sort(key=lambda example: (len(example.targets), example.tokens))
    total = 0.0
    for start in range(0, len(grouped), LOSS_BATCH):
        examples_in_batch = grouped[start : start + LOSS_BATCH]
        batch = {name: tensor.to(model.device) for name, tensor in collator.pad(examples_in_batch).items()}
        total += model(**batch, output_logits=False).loss.item() * sum(e.tokens for e in examples_in_batch)
    return total, sum(example.tokens for example in grouped)


def language_scores(results: Sequence[Translated]) -> dict[str, float]:
    pairs = defaultdict(list)
    for result in results:
        for code, reference in result.references.items():
            pairs[code].append((result.translations.get(code), reference))
    scores = {
        code: score([h for h, _ in pairs[code]], [r for _, r in pairs[code]], code) for code in sorted(pairs)
    }
    metrics = {}
    for name in ("bleu", "chrf") if scores else ():
        metrics[name] = fmean(getattr(each, name) for each in scores.values())
        metrics |= {f"{name}_{code}": getattr(each, name) for code, each in scores.items()}
    return metrics
