"""The decoder one step at a time, over a cache that holds only the hypotheses that were fed.

Each takes the next free slot. `slots` finds it again from its place in the beam, so a path becomes a list of
slots, and neither a change of ranks nor a sentence's leaving the batch moves any keys.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray
from torch import Tensor

from hf_syncmt.inference.cpu.attention import NO_BOOSTS, KeyLists
from hf_syncmt.inference.cpu.layers import Readable
from hf_syncmt.inference.cpu.stacks import KernelDecoder, Sequences
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.fusion import FUSIONS
from hf_syncmt.model.masks import GIVEN_LOGIT
from hf_syncmt.model.packing import Packing


class SlotDecoder:
    """The twin of `CachedDecoder`. See `stages.StepModel`."""

    fixed_shape = False

    def __init__(
        self,
        config: SyncMTConfig,
        embed: Callable[[ndarray], ndarray],
        decoder: KernelDecoder,
        source: Sequences,
        given: Sequences | None,
        languages: int,
        beams: int,
    ) -> None:
        self.embed, self.decoder, self.source = embed, decoder, source
        self.pooled, self.reads_ahead = FUSIONS[config.fusion].pooled, config.reads_ahead
        batch, _, length = source.slots.shape
        # [batch, beam, language, time]. A path's -1 finds one more beam, which stays empty.
        self.slots = np.full((batch, beams + 1, languages, length + 8), -1)
        self.given = None if given is None else given.slots
        self.used = 0 if given is None else len(given.caches[0])
        self.caches = [np.empty((0, cache.shape[1]), np.float32) for cache in source.caches]
        self.times = np.empty(self.used, np.int64)
        self.boosts = NO_BOOSTS
        if given is not None:
            self._store_given(given)

    def _store_given(self, given: Sequences) -> None:
        real = given.slots >= 0
        self.times[given.slots[real]] = real.nonzero()[2]
        self.caches = [rows.copy() for rows in given.caches]
        if self.pooled and self.reads_ahead:  # Each key gets the next value. See `GatedFusion.as_given`.
            self.boosts = np.full(self.used, GIVEN_LOGIT, np.float32)
            followed = real[..., 1:]
            slots, successors = given.slots[..., :-1][followed], given.slots[..., 1:][followed]
            for cache, rows in zip(self.caches, given.caches, strict=True):
                values = slice(rows.shape[1] // 2, None)
                cache[:, values] = 0
                cache[slots, values] = rows[successors, values]

    def step(self, tokens: Tensor, own: Tensor, partners: Tensor | None, live: Packing) -> Tensor:
        sentence, beam, language = places = live.real.numpy().nonzero()
        time, new = own.shape[-1] - 1, slice(self.used, self.used + len(sentence))
        self._make_room(time, new.stop)
        self.slots[sentence, beam, language, time] = np.arange(new.start, new.stop)
        self.times[new], self.used = time, new.stop

        past = np.arange(time + 1)
        own_slots = self.slots[sentence[:, None], own.numpy()[places], language[:, None], past]
        lists = KeyLists(own_slots[:, None], self.decoder.position_bias, self.times[new], self.times)
        others = self._partner_slots(partners, places, past)
        readable = Readable(
            lists, None if others is None else lists._replace(slots=others, boosts=self.boosts)
        )
        keeps = [partial(_store, cache, new) for cache in self.caches]
        hidden = self.decoder.begin(self.embed(tokens.numpy()[places]), past[-1:])
        return self.decoder.states(self.decoder.run(hidden, readable, keeps, self.source, sentence, language))

    def _partner_slots(
        self, partners: Tensor | None, places: tuple[ndarray, ...], past: ndarray
    ) -> ndarray | None:
        """[hypothesis, language, time], or [hypothesis, 1, language * time] for a fusion that pools them."""
        (sentence, beam, language), parts = places, []
        if partners is not None:
            batch, _, languages, _ = np.ogrid[tuple(map(slice, partners.shape))]
            written = self.slots[batch, partners.numpy(), languages, past][sentence, beam]
            written[np.arange(len(written)), language] = -1
            parts.append(written)
        if self.given is not None:
            parts.append(self.given[sentence, :, : None if self.reads_ahead else len(past)])
        if not parts:
            return None
        if self.pooled:
            return np.concatenate([part.reshape(len(part), 1, -1) for part in parts], axis=2)
        length = max(part.shape[2] for part in parts)
        return np.concatenate([_grown(part, length, -1, axis=2) for part in parts], axis=1)

    def _make_room(self, time: int, slots: int) -> None:
        if time == self.slots.shape[-1]:
            self.slots = _grown(self.slots, 2 * time, -1, axis=3)
        if slots > len(self.times):
            # Enough for full beams of these hypotheses. Memory costs nothing until it is written to.
            size = slots + (slots - self.used) * self.slots.shape[1] * self.slots.shape[3]
            self.times = _grown(self.times, size)
            self.boosts = _grown(self.boosts, size, 0) if len(self.boosts) else NO_BOOSTS
            for layer, cache in enumerate(self.caches):
                self.caches[layer] = _grown(cache, size)

    def select(self, rows: Tensor) -> None:
        kept = rows.numpy()
        self.slots = self.slots[kept]
        self.source = self.source._replace(slots=self.source.slots[kept])
        self.given = None if self.given is None else self.given[kept]

    def all_false(self, flags: Tensor) -> bool:
        return not flags.numpy().any()


def _store(cache: ndarray, slots: slice, projected: ndarray) -> ndarray:
    cache[slots] = projected[:, -cache.shape[1] :]
    return cache


def _grown(values: ndarray, length: int, fill: int | None = None, axis: int = 0) -> ndarray:
    shape = (*values.shape[:axis], length, *values.shape[axis + 1 :])
    grown = np.empty(shape, values.dtype) if fill is None else np.full(shape, fill, values.dtype)
    grown[tuple(map(slice, values.shape))] = values
    return grown
