"""Pools of examples: read, tokenised, sorted by shape and cut into batches of equal token counts."""

import random
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from hf_syncmt.batching.augmentation import mask_row
from hf_syncmt.batching.collator import Encoded, SyncMTCollator
from hf_syncmt.batching.examples import Example, ExampleStream
from hf_syncmt.batching.noise import SubwordDropout, respell
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.masking import MASKS
from hf_syncmt.train.arguments import SyncMTTrainingArguments

SAMPLE = 2048  # Examples from which the mean length is taken.
# What is sorted by length together. More means less padding, but a longer wait for the first batch.
POOL_TOKENS, MIN_POOL_BATCHES, MAX_POOL_BATCHES = 2**20, 16, 96

Arrays = dict[str, NDArray[np.int64]]


def with_masks(
    examples: list[Example], collator: SyncMTCollator, rng: random.Random, rate: float
) -> list[Example]:
    """Placeholders as the pipeline will show them to the model, if its vocabulary has masks."""
    if collator.tokenizer.backend_tokenizer.token_to_id(MASKS[0]) is None:
        return examples
    return [Example(each.source, mask_row(each.texts, each.source, rng, rate)) for each in examples]


class Pools:
    """A stream's pools. Each is a function of its number, so any process can read any of them."""

    def __init__(
        self, stream: ExampleStream, collator: SyncMTCollator, args: SyncMTTrainingArguments
    ) -> None:
        self.stream = stream
        self.collator = collator
        self.limit = min(args.max_sentence_tokens, collator.config.max_sentence_tokens)
        self.placeholder_rate, self.respelling_rate = args.placeholder_rate, args.respelling_rate
        self.subword_dropout = SubwordDropout(collator.tokenizer.backend_tokenizer, args.subword_dropout)

        size = min(SAMPLE, len(stream))
        sample = self._encode(0, size)
        tokens = sum(example.fitting(self.limit).tokens for example in sample)
        if not tokens:
            raise SyncMTError(f"Every training sentence is longer than max_sentence_tokens, {self.limit}.")
        kept = sum(len(example.fitting(self.limit).targets) for example in sample)
        self.share_too_long = 1 - kept / sum(len(example.targets) for example in sample)
        per_batch = min(max(1.0, args.batch_tokens * size / tokens), len(stream))
        self.batches_per_epoch = len(stream) / per_batch
        wanted = min(max(POOL_TOKENS // args.batch_tokens, MIN_POOL_BATCHES), MAX_POOL_BATCHES)
        # A pool longer than an epoch would sort an example's repeats into one batch.
        self.batches_per_pool = min(max(1, int(self.batches_per_epoch)), wanted)
        self.pool_size = round(per_batch * self.batches_per_pool)

    def read(self, number: int) -> list[Arrays]:
        examples: list[Encoded] = []
        start = number * self.pool_size
        while not examples:  # A very small pool can hold nothing but sentences that are too long.
            fitting = (example.fitting(self.limit) for example in self._encode(start, start + self.pool_size))
            examples = [example for example in fitting if example.targets]
            start += self.pool_size
        examples.sort(key=_shape)
        ends = list(accumulate(example.tokens for example in examples))
        parts = groupby(
            zip(examples, ends, strict=True), lambda pair: (pair[1] - 1) * self.batches_per_pool // ends[-1]
        )
        batches = [self.collator.pad([example for example, _ in part]) for _, part in parts]
        random.Random(f"{self.stream.seed} pool {number}").shuffle(batches)
        return [{name: tensor.numpy() for name, tensor in batch.items()} for batch in batches]

    def _encode(self, start: int, stop: int) -> list[Encoded]:
        rng = random.Random(f"{self.stream.seed} masks {start}")
        examples = with_masks(self.stream.read(start, stop), self.collator, rng, self.placeholder_rate)
        examples = [respell(each, rng) if rng.random() < self.respelling_rate else each for each in examples]
        return [
            Encoded(self.subword_dropout(example.source, rng), example.targets)
            for example in self.collator.encode(examples)
        ]


def _shape(example: Encoded) -> tuple[int, int]:
    """Examples with about as many languages, and then of about one length, pad each other least.

    Every other width runs from long to short, so that a batch that spans two has one length.
    """
    width = len(example.targets).bit_length()
    return width, (-1) ** width * max(map(len, example.targets.values()))
