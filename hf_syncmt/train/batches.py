"""Every batch of a run, as a function of its number. Resuming is indexing, and nothing is tokenised ahead."""

import random
from functools import lru_cache
from itertools import accumulate, groupby

import torch
from torch import Tensor
from torch.utils.data import Dataset

from hf_syncmt.batching.augmentation import mask_row
from hf_syncmt.batching.collator import Encoded, SyncMTCollator
from hf_syncmt.batching.examples import Example, ExampleStream
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.tokenization import MASKS
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.objective import Objective

SAMPLE = 2048  # Examples from which the mean length is taken.
POOL_BATCHES = 96  # Batches that are sorted by length together. More means less padding, but a longer wait.


def length_limit(collator: SyncMTCollator, args: SyncMTTrainingArguments) -> int:
    config = collator.config
    longest_tag = max(len(config.tag(code)) for code in config.languages)
    return min(args.max_sentence_tokens, config.max_position_embeddings - longest_tag)


def with_masks(
    examples: list[Example], collator: SyncMTCollator, rng: random.Random, rate: float
) -> list[Example]:
    """Placeholders as the pipeline will show them to the model, if its vocabulary has masks."""
    if collator.tokenizer.backend_tokenizer.token_to_id(MASKS[0]) is None:
        return examples
    return [Example(each.source, mask_row(each.texts, each.source, rng, rate)) for each in examples]


class Batches(Dataset[dict[str, Tensor]]):
    """An update takes one batch from each lane: a lane for each process and accumulation step.

    A lane reads a pool of examples, sorts it by shape, and cuts it into batches of equal token counts. So the
    data depend on the number of lanes, but not on how they are spread over processes.
    """

    def __init__(
        self, stream: ExampleStream, collator: SyncMTCollator, args: SyncMTTrainingArguments
    ) -> None:
        self.stream = stream
        self.collator = collator
        self.args = args
        self.lanes = args.world_size * args.gradient_accumulation_steps
        self.limit = length_limit(collator, args)

        size = min(SAMPLE, len(stream))
        sample = self._encode(0, size)
        self.source_lengths = sorted(len(example.source) for example in sample)
        tokens = sum(example.fitting(self.limit).tokens for example in sample)
        if not tokens:
            raise SyncMTError(f"Every training sentence is longer than max_sentence_tokens, {self.limit}.")
        kept = sum(len(example.fitting(self.limit).targets) for example in sample)
        self.share_too_long = 1 - kept / sum(len(example.targets) for example in sample)
        per_batch = min(max(1.0, args.batch_tokens * size / tokens), len(stream))
        self.steps_per_epoch = len(stream) / per_batch / self.lanes
        # A pool longer than an epoch would sort an example's repeats into one batch.
        self.pool_batches = min(max(1, int(self.steps_per_epoch)), POOL_BATCHES)
        self.pool_size = round(per_batch * self.pool_batches)
        self.steps = (
            args.max_steps if args.max_steps > 0 else round(args.num_train_epochs * self.steps_per_epoch) or 1
        )
        self.objective = Objective(collator.config, args, self.steps)
        self._pool = lru_cache(args.gradient_accumulation_steps)(self._read_pool)

    def __len__(self) -> int:
        return self.steps * self.lanes

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        step, lane = divmod(index, self.lanes)
        turn, place = divmod(step, self.pool_batches)
        pool = self._pool(turn * self.lanes + lane)
        rng = torch.Generator().manual_seed(
            random.Random(f"{self.stream.seed} batch {index}").getrandbits(32)
        )
        return self.objective.assign_tasks(self.collator.pad(pool[place % len(pool)]), step, rng)

    def _encode(self, start: int, stop: int) -> list[Encoded]:
        rng = random.Random(f"{self.stream.seed} masks {start}")
        examples = self.stream.read(start, stop)
        return self.collator.encode(with_masks(examples, self.collator, rng, self.args.placeholder_rate))

    def _read_pool(self, number: int) -> list[list[Encoded]]:
        examples: list[Encoded] = []
        start = number * self.pool_size
        while not examples:  # A very small pool can hold nothing but sentences that are too long.
            fitting = (example.fitting(self.limit) for example in self._encode(start, start + self.pool_size))
            examples = [example for example in fitting if example.targets]
            start += self.pool_size
        examples.sort(key=_shape)
        ends = list(accumulate(example.tokens for example in examples))
        parts = groupby(
            zip(examples, ends, strict=True), lambda pair: (pair[1] - 1) * self.pool_batches // ends[-1]
        )
        batches = [[example for example, _ in part] for _, part in parts]
        random.Random(f"{self.stream.seed} pool {number}").shuffle(batches)
        return batches


def _shape(example: Encoded) -> tuple[int, int]:
    """Examples with about as many languages, and then of about one length, pad each other least.

    Every other width runs from long to short, so that a batch that spans two has one length.
    """
    width = len(example.targets).bit_length()
    return width, (-1) ** width * max(map(len, example.targets.values()))
