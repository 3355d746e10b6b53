"""A search of fixed shape, whose steps a GPU replays as CUDA graphs instead of hundreds of launches.

Every hypothesis is computed, finished or not, and lengths are rounded up, so that few shapes occur. Off a GPU
the same buffers are used and the functions simply run, which is how they are tested.
"""

import copy
import gc
import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from hf_syncmt.inference.base import InferenceModel
from hf_syncmt.model.beams import Beams, Continuations, Ranking, advance
from hf_syncmt.model.cache import CachedDecoder, GivenStates
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.decoder import EncoderStates
from hf_syncmt.model.packing import Packing, pad_to
from hf_syncmt.model.stages import StepModel

GRAIN = 32  # Lengths are rounded up to this.
KEPT_GRAPHS = 64
KEPT_BYTES = 2**31  # A decoder's graph holds a whole cache.


def round_up(length: int) -> int:
    return -(-length // GRAIN) * GRAIN


class Graph:
    """A function of tensors of fixed shapes. Each call overwrites the result of the one before."""

    def __init__(self, function: Callable[..., Any], inputs: Sequence[Tensor], state: Sequence[Tensor] = ()):
        """`state` holds the tensors that `function` uses without being passed them."""
        self.function = function
        self.inputs = [tensor.clone(memory_format=torch.contiguous_format) for tensor in inputs]
        self.state = list(state)
        self.bytes = sum(tensor.nbytes for tensor in (*inputs, *state))
        self.graph = self._capture() if inputs[0].is_cuda else None

    def _capture(self) -> torch.cuda.CUDAGraph:
        # Not `torch.cuda.graph`, which empties the allocator's cache each time, and keeps to one device.
        device, graph = self.inputs[0].device, torch.cuda.CUDAGraph()
        main, side = torch.cuda.current_stream(device), _capture_stream(device)
        side.wait_stream(main)
        with torch.cuda.device(device), torch.cuda.stream(side):
            self.function(*self.inputs)  # Libraries set themselves up on first use, which cannot be captured.
            graph.capture_begin(capture_error_mode="thread_local")
            collects = gc.isenabled()
            gc.disable()  # Freeing an old graph would spoil the capture.
            try:
                self.output = self.function(*self.inputs)
            finally:
                if collects:
                    gc.enable()
                graph.capture_end()
        main.wait_stream(side)
        return graph

    def __call__(self, inputs: Sequence[Tensor]) -> Any:
        for buffer, tensor in zip(self.inputs, inputs, strict=True):
            buffer.copy_(tensor)
        if self.graph is None:
            return self.function(*self.inputs)
        self.graph.replay()
        return self.output


@cache
def _capture_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


class Graphs:
    """A model's graphs, by their shapes. Those unused for longest are dropped."""

    def __init__(self) -> None:
        self.kept: dict[Hashable, Graph] = {}

    def find(self, tensors: Sequence[Tensor], kind: Hashable, record: Callable[[], Graph]) -> Graph:
        key = (kind, *(tensor.shape for tensor in tensors))
        if (graph := self.kept.pop(key, None)) is None:
            while len(self.kept) >= KEPT_GRAPHS or sum(old.bytes for old in self.kept.values()) > KEPT_BYTES:
                del self.kept[next(iter(self.kept))]
            graph = record()
        self.kept[key] = graph
        return graph


class FixedShapeDecoder(CachedDecoder):
    fixed_shape = True

    def __init__(self, graphs: Graphs, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.graphs = graphs
        self.graph: Graph | None = None
        self.answers: deque[tuple[Tensor, torch.cuda.Event | None]] = deque()
        encoded = self.encoded
        more = round_up(encoded.bias.shape[-1]) - encoded.bias.shape[-1]
        self.encoded = EncoderStates(
            [functional.pad(key, (0, 0, 0, more)) for key in encoded.keys],
            [functional.pad(value, (0, 0, 0, more)) for value in encoded.values],
            functional.pad(encoded.bias, (0, more), value=torch.finfo(encoded.bias.dtype).min / 2),
        )
        self.given = pad_to(self.given, round_up(self.given.shape[2]), False)

    def all_false(self, flags: Tensor) -> bool:
        """Answers for the previous call, so that the device always has a step of work in its queue."""
        answer = flags.any().to("cpu", non_blocking=True)
        self.answers.append(
            (answer, torch.cuda.current_stream(flags.device).record_event() if flags.is_cuda else None)
        )
        if len(self.answers) == 1:
            return False
        answer, arrived = self.answers.popleft()
        if arrived is not None:
            arrived.synchronize()
        return not answer

    def step(self, tokens: Tensor, own: Tensor, partners: Tensor | None, live: Packing) -> Tensor:
        time = own.shape[-1] - 1
        if self.graph is None or time == self.steps:
            self.resize(max(round_up(time + 1), self.given.shape[2]))
            self.graph = None
        paths = [pad_to(path, self.steps) for path in (own, partners) if path is not None]
        inputs = [tokens, tokens.new_full((1,), time), *paths]
        if self.graph is None:
            self.graph = self._take_over(inputs)
        return self.graph(inputs)

    def _take_over(self, inputs: list[Tensor]) -> Graph:
        """Move this search's state into the graph for its shape, and use that graph's cache from here on."""
        encoded = self.encoded
        state = [*self.keys, *self.values, *encoded.keys, *encoded.values, encoded.bias, self.given]
        graph = self.graphs.find([*inputs, *state], "decoder", lambda: self._record(inputs, state))
        for buffer, tensor in zip(graph.state, state, strict=True):
            buffer.copy_(tensor)
        layers = len(self.keys)
        self.keys, self.values = graph.state[:layers], graph.state[layers : 2 * layers]
        return graph

    def _record(self, inputs: list[Tensor], state: list[Tensor]) -> Graph:
        frozen = copy.copy(self)
        frozen.keys, frozen.values = list(self.keys), list(self.values)
        everything = Packing(torch.ones_like(inputs[0], dtype=torch.bool), keep_all=True)

        def function(tokens: Tensor, now: Tensor, own: Tensor, partners: Tensor | None = None) -> Tensor:
            return frozen.run(tokens, now, own, partners, everything)

        return Graph(function, inputs, state)  # Its warm-up writes the same keys as its first replay will.


class GraphModel(InferenceModel):
    """The inference model that searches with steps of fixed shape."""

    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__(config)
        self.graphs = Graphs()
        self.lock = threading.RLock()  # A graph has one set of buffers.

    def advance(
        self,
        running: Beams,
        finished: Beams,
        following: Continuations,
        live: Packing,
        length: Tensor,
        limits: Tensor,
        ranking: Ranking,
    ) -> tuple[Beams, Beams]:
        """`beams.advance` as a graph."""

        def function(*flat: Tensor) -> tuple[Beams, Beams]:
            running, finished, following = Beams(*flat[:3]), Beams(*flat[3:6]), Continuations(*flat[6:9])
            return advance(running, finished, following, live, flat[9], flat[10], ranking)

        inputs = [*running, *finished, *following, length, limits]
        return self.graphs.find(inputs, ranking, lambda: Graph(function, inputs))(inputs)

    def start_decoding(
        self, encoded: EncoderStates, given: GivenStates | None, languages: int, beams: int
    ) -> StepModel:
        return FixedShapeDecoder(self.graphs, self, encoded, given, languages, beams)
