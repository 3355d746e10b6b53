"""The decoder one step at a time, over a cache that is never reordered.

Step t writes the keys of beam b to slot `t * beams + b`, where they stay. A hypothesis is a path through the
slots, and reads its past through a mask. With two beams, one that was beam 1, 0 and 0 at steps 0, 1 and 2 has

    step   0     1     2
    slot   0  1  2  3  4  5
    mask   .  x  x  .  x  .

So beams change places without a copy, and a partner of any rank, finished or not, is just another mask.
"""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from .decoder import EncoderStates
from .fusion import FUSIONS
from .network import SyncMTNetwork
from .packing import Packing, pad_to

GROWTH = 4  # The fewest steps by which the cache grows.


@dataclass
class GivenStates:
    """The decoder's states for given translations, which are computed once, before the search."""

    keys: list[Tensor]  # For each layer, [batch, head, language, time, dim].
    values: list[Tensor]
    real: Tensor  # [batch, language, time]


class CachedDecoder:
    """The search's view of the network. See `stages.StepModel`."""

    fixed_shape = False

    def __init__(
        self,
        network: SyncMTNetwork,
        encoded: EncoderStates,
        given: GivenStates | None,
        languages: int,
        beams: int,
    ) -> None:
        self.network = network
        self.encoded = encoded
        self.beams = beams
        like = encoded.keys[0]
        batch, heads, _, _, dim = like.shape
        # Most attention reads the filled part of a preallocated cache in place. Pooling the languages, or
        # bf16 on a CPU, would copy that part at every step, so then it grows by little and is read whole.
        reads_others = network.config.reads_partners or given is not None
        pooled = FUSIONS[network.config.fusion].pooled and reads_others
        self.preallocates = not (pooled or (like.is_cpu and like.dtype == torch.bfloat16))
        self.given = encoded.bias.new_zeros(batch, 0, 0, dtype=torch.bool) if given is None else given.real
        _, given_languages, given_steps = self.given.shape
        shape = (batch, heads, languages + given_languages, given_steps * beams, dim)
        # For each layer, [batch, head, language, slot, dim].
        self.keys = [key.new_zeros(shape) for key in encoded.keys]
        self.values = [key.new_zeros(shape) for key in encoded.keys]
        if given is not None:
            for cache, states in zip(self.keys + self.values, given.keys + given.values, strict=True):
                cache[:, :, languages:, ::beams] = states

    def step(self, tokens: Tensor, own: Tensor, partners: Tensor | None, live: Packing) -> Tensor:
        time = own.shape[-1] - 1
        if time == self.steps and self.preallocates:
            # A translation is about as long as its source.
            self.resize(max(self.encoded.bias.shape[-1], time * 3 // 2) + GROWTH)
        elif time == self.steps:
            self.resize(time + max(GROWTH, time // 8))
        steps = max(time + 1, self.given.shape[2]) if self.preallocates else self.steps
        partners = None if partners is None else pad_to(partners, steps)
        return self.run(tokens, tokens.new_tensor([time]), pad_to(own, steps), partners, live)

    def all_false(self, flags: Tensor) -> bool:
        return not flags.any()

    def select(self, rows: Tensor) -> None:
        self.encoded = self.encoded.select(rows)
        self.given = self.given[rows]
        self.keys = [key[rows] for key in self.keys]
        self.values = [value[rows] for value in self.values]

    @property
    def steps(self) -> int:
        return self.keys[0].shape[3] // self.beams

    def resize(self, steps: int) -> None:
        batch, heads, languages, _, dim = self.keys[0].shape
        more = self.keys[0].new_zeros(batch, heads, languages, (steps - self.steps) * self.beams, dim)
        for cache in (self.keys, self.values):
            for layer, filled in enumerate(cache):
                cache[layer] = torch.cat([filled, more], dim=3)

    def run(
        self, tokens: Tensor, now: Tensor, own: Tensor, partners: Tensor | None, packing: Packing
    ) -> Tensor:
        """One step. Nothing here reads a tensor's value, so a CUDA graph can record it."""
        _, beams, languages, steps = own.shape
        beam = torch.arange(beams, device=own.device)
        others = given = None
        if partners is not None or self.given.shape[1]:
            partners = torch.full_like(own, -1) if partners is None else partners
            paths = torch.cat([partners, self._given_paths(now, steps).expand(-1, beams, -1, -1)], dim=2)
            others = (paths[..., None] == beam).flatten(3)[:, None].expand(-1, languages, -1, -1, -1)
            if self.given.shape[1]:
                given = functional.pad(self.given[..., 0], (languages, 0))
        embeddings = self.network.embed_targets(packing.pack(tokens))
        times = now.expand(beams), torch.arange(steps, device=own.device).repeat_interleave(beams)
        past = (own[..., None] == beam).flatten(3).transpose(1, 2)  # [batch, language, beam, slot]
        masks = self.network.decoder.masks(packing, past, others, given, times, like=embeddings)
        stores = [partial(self._store, n, now * beams + beam, steps * beams) for n in range(len(self.keys))]
        return self.network.decoder(embeddings, now, masks, self.encoded, stores)

    def _given_paths(self, now: Tensor, steps: int) -> Tensor:
        """[batch, 1, language, step]: a given translation lies in beam 0."""
        readable = pad_to(self.given, steps, False)
        if not self.network.config.reads_ahead:
            readable = readable & (torch.arange(steps, device=now.device) <= now)
        return readable[:, None].long() - 1

    def _store(
        self, layer: int, slots: Tensor, read: int, key: Tensor, value: Tensor
    ) -> tuple[Tensor, Tensor]:
        keys, values = self.keys[layer], self.values[layer]
        keys[:, :, : key.shape[2]].index_copy_(3, slots, key)
        values[:, :, : key.shape[2]].index_copy_(3, slots, value)
        return keys[:, :, :, :read], values[:, :, :, :read]
