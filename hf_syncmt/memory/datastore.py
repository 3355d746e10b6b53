"""Steering a search by the decoder's own states on approved translations (Khandelwal et al. 2021).

Each example is fed through the model, and each state is kept with the token that followed it. At every step
of the search, the states nearest to a hypothesis's own offer their tokens. A sentence has only its own few
examples to look through (Dai et al. 2023), so a step costs the same for a memory of any size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hf_syncmt.inference.cpu.compiling import kernel
from hf_syncmt.model.network import IGNORED
from hf_syncmt.model.packing import pad_rows
from hf_syncmt.model.rules import Hypotheses, Rules

NEIGHBOURS = 4
# A neighbour's odds against the model are exp(SHARPNESS * (cosine - EVEN_COSINE) - CAUTION * shift). The
# shift is the lead in logits that the model's best token has gained over the neighbour's since the example.
# Where the example said "enable" and this sentence says "disable", the cosine is high, but so is the shift.
SHARPNESS = 9.0
EVEN_COSINE = 0.8
CAUTION = 0.45
# States are whitened, or a few large dimensions would make all of them look alike. Statistics from random
# tokens do nearly as well as the memory's own, and are there however small the memory is.
CALIBRATION_SENTENCES, CALIBRATION_LENGTH, CALIBRATION_LANGUAGES = 256, 8, 32
RIDGE = 0.1
KEY_DEVIATIONS = 5  # The standard deviations that a key's 8 bits span on each side.
KEPT_BYTES = 2**29  # Of keys and states, from one batch to the next.
TOKENS_PER_PASS = 2**13
GATHERED_PER_BLOCK = 2**27


class MemoryExample(NamedTuple):
    """An approved translation as token ids. The target ends with EOS."""

    source: tuple[int, ...]
    language: str  # The model's code.
    target: tuple[int, ...]


class Datastore:
    """The states of `engine`, a model from `for_inference()`, on the examples that it has lately seen."""

    def __init__(self, engine: Any) -> None:
        self.engine = engine
        self.key_scale = 127 * engine.config.d_model**0.5 / KEY_DEVIATIONS
        # Each example's states, [token, d_model]: whitened in 8 bits as keys, and as they were in 16.
        self.states: dict[MemoryExample, tuple[Tensor, Tensor]] = {}
        self.kept_bytes = 0

    @torch.inference_mode()
    def rules(self, examples: Sequence[Sequence[MemoryExample]], codes: list[str]) -> Rules | None:
        """Rules for `generate`, from each sentence's examples. `codes` is its `tgt_lang`."""
        if not (distinct := list(dict.fromkeys(chain.from_iterable(examples)))):
            return None
        if self.kept_bytes > KEPT_BYTES:
            self.states, self.kept_bytes = {}, 0
        self._add([example for example in distinct if example not in self.states])
        places, start = {}, 0
        for example in distinct:
            places[example] = range(start, start := start + len(example.target))
        cells: list[dict[str, list[int]]] = [{code: [] for code in codes} for _ in examples]
        for cell, own in zip(cells, examples, strict=True):
            for example in own:
                cell[example.language] += places[example]
        slots = pad_rows([cell[code] for cell in cells for code in codes], -1)
        keys, states = map(torch.cat, zip(*(self.states[example] for example in distinct), strict=True))
        tokens = torch.tensor([token for example in distinct for token in example.target])
        tables = slots.unflatten(0, (len(examples), len(codes))), keys, states, tokens
        return NearestStates(self, *(table.to(self.engine.device) for table in tables))

    def whiten(self, states: Tensor) -> Tensor:
        """[token, d_model] to unit vectors, whose products are the cosines that count."""
        offset, matrix = self._whitening
        return functional.normalize(torch.addmm(offset, states, matrix))

    @cached_property
    def _whitening(self) -> tuple[Tensor, Tensor]:
        config, random = self.engine.config, np.random.default_rng(0)
        shape = (CALIBRATION_SENTENCES, CALIBRATION_LENGTH)
        sources, targets = (
            [(*row, config.eos_token_id) for row in random.integers(size, size=shape).tolist()]
            for size in (config.vocab_size, config.target_vocab_size)
        )
        codes = random.permutation(list(config.languages))[:CALIBRATION_LANGUAGES].tolist()
        examples = [MemoryExample(sources[n], codes[n % len(codes)], targets[n]) for n in range(len(sources))]
        states = self._force(examples)[1].cpu().double()  # Not every device has doubles.
        mean, deviation = states.mean(dim=0), states.std(dim=0).clamp(min=1e-6)
        standard = (states - mean) / deviation
        variances, axes = torch.linalg.eigh(standard.T @ standard / len(states))
        matrix = axes / (variances + RIDGE).sqrt() / deviation[:, None]
        device = self.engine.device
        return (-mean @ matrix).float().to(device), matrix.float().to(device)

    def _add(self, examples: list[MemoryExample]) -> None:
        # Sources of one length go together, and the languages of one source, which is encoded only once.
        examples.sort(key=lambda example: (len(example.source), example.source))
        passes = np.cumsum([len(example.target) for example in examples]) // TOKENS_PER_PASS
        for number in np.unique(passes):
            ordered, states = self._force([examples[n] for n in np.flatnonzero(passes == number)])
            keys = (self.whiten(states) * self.key_scale).round_().clamp_(-127, 127).to(torch.int8)
            keys, states = keys.cpu(), states.half().cpu()
            self.kept_bytes += keys.nbytes + states.nbytes
            lengths = [len(example.target) for example in ordered]
            parts = zip(keys.split(lengths), states.split(lengths), strict=True)
            self.states.update(zip(ordered, parts, strict=True))

    def _force(self, examples: list[MemoryExample]) -> tuple[list[MemoryExample], Tensor]:
        """The examples in a new order, and their states in that order, [token, d_model]."""
        codes = sorted({example.language for example in examples})
        rows: dict[tuple[tuple[int, ...], int], dict[str, MemoryExample]] = {}
        for example in examples:
            copy = 0  # A source with two translations into one language takes two rows.
            while example.language in (row := rows.setdefault((example.source, copy), {})):
                copy += 1
            row[example.language] = example
        grid = [row.get(code) for row in rows.values() for code in codes]
        labels = pad_rows([example.target if example else () for example in grid], IGNORED)
        labels = labels.unflatten(0, (len(rows), len(codes))).to(self.engine.device)
        sources = pad_rows([source for source, _ in rows], self.engine.config.pad_token_id)
        forced = self.engine.force_decode(sources.to(self.engine.device), labels=labels, tgt_lang=codes)
        return list(filter(None, grid)), forced.states.float()


@dataclass
class NearestStates:
    """The memory's part in the search of one batch. See `Rules`."""

    datastore: Datastore
    slots: Tensor  # [sentence, language, slot]: places in the other tables, padded with -1.
    keys: Tensor  # [place, d_model]
    states: Tensor  # [place, d_model]
    tokens: Tensor  # [place]

    def propose(self, hypotheses: Hypotheses) -> Tensor:
        slots = self.slots[hypotheses.sentence, hypotheses.language]  # [hypothesis, slot]
        products = gathered_products(self.keys, slots, self.datastore.whiten(hypotheses.states.float()))
        self._products, nearest = products.topk(min(NEIGHBOURS, slots.shape[1]))  # [hypothesis, neighbour]
        self._places = slots.gather(1, nearest)
        self._offered = self.tokens[self._places]
        return self._offered.masked_fill(self._places < 0, -1)

    def rescore(self, hypotheses: Hypotheses, tokens: Tensor, log_probs: Tensor) -> Tensor:
        best = tokens.gather(1, log_probs.argmax(dim=1, keepdim=True)).clamp(min=0)
        compared = torch.cat([best, self._offered], dim=1)
        rows = self.datastore.engine.output_rows(compared.flatten()).float().unflatten(0, compared.shape)
        moved = hypotheses.states.float()[:, None] - self.states[self._places]
        shift = torch.linalg.vecdot(rows[:, :1] - rows[:, 1:], moved).clamp_(min=0)
        cosines = self._products / self.datastore.key_scale
        odds = (SHARPNESS * (cosines - EVEN_COSINE) - CAUTION * shift).exp_()  # [hypothesis, neighbour]
        added = ((tokens[:, :, None] == self._offered[:, None]) * odds[:, None]).sum(dim=2)
        mixed = torch.logaddexp(log_probs, added.log_()) - odds.sum(dim=1, keepdim=True).log1p_()
        return mixed.masked_fill_(log_probs == -torch.inf, -torch.inf)  # A banned token stays banned.


def gathered_products(keys: Tensor, slots: Tensor, queries: Tensor) -> Tensor:
    """Each query's products with the keys that its row of `slots` names, and minus infinity for -1."""
    if keys.is_cpu:
        products = np.full(slots.shape, -np.inf, np.float32)
        _products_in_place(keys.numpy(), slots.numpy(), queries.numpy(), products)
        return torch.from_numpy(products)
    return products_by_copy(keys, slots, queries)


def products_by_copy(keys: Tensor, slots: Tensor, queries: Tensor) -> Tensor:
    size = max(1, GATHERED_PER_BLOCK // (slots.shape[1] * keys.shape[1]))
    blocks = zip(slots.split(size), queries.split(size), strict=True)
    products = torch.cat([keys[own].float() @ query[:, :, None] for own, query in blocks])
    return products[:, :, 0].masked_fill_(slots < 0, -torch.inf)


@kernel()
def _products_in_place(
    keys: np.ndarray, slots: np.ndarray, queries: np.ndarray, products: np.ndarray
) -> None:
    """On a CPU, copying each hypothesis's keys would take as long as the decoder's step."""
    for row in range(len(slots)):
        query = queries[row]
        for column in range(slots.shape[1]):
            if slots[row, column] < 0:
                break
            key, total = keys[slots[row, column]], np.float32(0)
            for dimension in range(len(key)):
                total += np.float32(key[dimension]) * query[dimension]
            products[row, column] = total
