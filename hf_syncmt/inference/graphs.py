"""A decoding step of fixed shape, which a GPU can replay as one CUDA graph instead of hundreds of launches.

Every hypothesis is computed, finished or not, and lengths are rounded up, so that few shapes occur. Off a GPU
the same buffers are used and the step simply runs, which is how it is tested.
"""

import copy
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from hf_syncmt.model.cache import CachedDecoder, pad
from hf_syncmt.model.decoder import EncoderStates
from hf_syncmt.model.packing import Packing

GRAIN = 32  # Lengths are rounded up to this.
KEPT_RECORDINGS = 8  # Each holds a whole cache.


def round_up(length: int) -> int:
    return -(-length // GRAIN) * GRAIN


class Recording:
    """One shape's step, with the buffers that it reads: a decoder's state, and the step's inputs."""

    def __init__(self, decoder: "FixedShapeDecoder", inputs: tuple[Tensor, ...]) -> None:
        self.decoder = copy.copy(decoder)
        self.inputs = [tensor.clone() for tensor in inputs]
        self.packing = Packing(torch.ones_like(inputs[0], dtype=torch.bool), keep_all=True)
        self.graph = None
        if inputs[0].is_cuda:
            # The warm-up writes the same keys to the same slots as the replay will.
            self._run()
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.output = self._run()

    def _run(self) -> Tensor:
        tokens, now, own, partners = self.inputs
        return self.decoder.run(tokens, now, own, partners, self.packing)

    def take_over(self, decoder: "FixedShapeDecoder") -> None:
        """Copy a search's state into the buffers, and have the search use them from here on."""
        for buffer, state in zip(self.decoder.state(), decoder.state(), strict=True):
            buffer.copy_(state)
        decoder.keys, decoder.values = list(self.decoder.keys), list(self.decoder.values)

    def replay(self, inputs: tuple[Tensor, ...]) -> Tensor:
        for buffer, tensor in zip(self.inputs, inputs, strict=True):
            buffer.copy_(tensor)
        if self.graph is None:
            return self._run()
        self.graph.replay()
        return self.output


class FixedShapeDecoder(CachedDecoder):
    shrinks = False

    def __init__(self, *arguments: Any, recordings: dict[Any, Recording]) -> None:
        super().__init__(*arguments)
        self.recordings = recordings
        self.recording: Recording | None = None
        encoded = self.encoded
        more = round_up(encoded.bias.shape[-1]) - encoded.bias.shape[-1]
        self.encoded = EncoderStates(
            [functional.pad(key, (0, 0, 0, more)) for key in encoded.keys],
            [functional.pad(value, (0, 0, 0, more)) for value in encoded.values],
            functional.pad(encoded.bias, (0, more), value=torch.finfo(encoded.bias.dtype).min / 2),
        )
        self.given = functional.pad(
            self.given, (0, 0, 0, round_up(self.given.shape[1]) - self.given.shape[1])
        )

    def state(self) -> list[Tensor]:
        return [
            *self.keys,
            *self.values,
            *self.encoded.keys,
            *self.encoded.values,
            self.encoded.bias,
            self.given,
        ]

    def step(self, tokens: Tensor, own: Tensor, partners: Tensor, live: Tensor) -> Tensor:
        time = own.shape[-1] - 1
        reshaped = self.recording is None or time == self.steps
        if reshaped:
            self.resize(max(round_up(time + 1), self.given.shape[1]))
        inputs = tokens[..., -1], tokens.new_tensor([time]), pad(own, self.steps), pad(partners, self.steps)
        if self.recording is None or reshaped:
            shape = tuple(tensor.shape for tensor in [*self.state(), *inputs])
            self.recording = self.recordings.pop(shape, None) or Recording(self, inputs)
            self.recording.take_over(self)
            self.recordings[shape] = self.recording
            if len(self.recordings) > KEPT_RECORDINGS:
                del self.recordings[next(iter(self.recordings))]  # The one unused for longest.
        return self.recording.replay(inputs)[live.flatten()]
