"""Functions of fixed shape, which a GPU replays as CUDA graphs instead of hundreds of launches.

Off a GPU the same buffers are used and the functions simply run, which is how they are tested.
"""

import gc
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

KEPT_GRAPHS = 128
KEPT_BYTES = 2**31  # A decoder's graph holds a whole cache.

Function = Callable[..., Sequence[Tensor]]


def copy_all(buffers: Sequence[Tensor], tensors: Sequence[Tensor]) -> None:
    if pairs := [pair for pair in zip(buffers, tensors, strict=True) if pair[0] is not pair[1]]:
        torch._foreach_copy_(*zip(*pairs, strict=True))


class Graph:
    """A function from tensors to tensors. Each call overwrites the results of the one before.

    Args:
        state: The tensors that the function uses without being passed them.
        updates: Whether its results replace its first inputs, so that passing them back copies nothing.
        pool: Memory for its intermediate values, which graphs share.
    """

    def __init__(
        self, function: Function, inputs: Sequence[Tensor], state: Sequence[Tensor], updates: bool, pool: Any
    ) -> None:
        self.function, self.state = function, list(state)
        self.inputs = [tensor.clone(memory_format=torch.contiguous_format) for tensor in inputs]
        self.bytes = sum(tensor.nbytes for tensor in (*inputs, *state))
        first = function(*self.inputs)
        self.outputs = (
            self.inputs[: len(first)] if updates else [torch.empty_like(result) for result in first]
        )
        self.captured = self._capture(pool) if inputs[0].is_cuda else None

    def __call__(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        copy_all(self.inputs, inputs)
        if self.captured is None:
            self._run()
        else:
            self.captured.replay()
        return self.outputs

    def _run(self) -> None:
        copy_all(self.outputs, self.function(*self.inputs))

    def _capture(self, pool: Any) -> torch.cuda.CUDAGraph:
        # Not `torch.cuda.graph`, which empties the allocator's cache each time, and keeps to one device.
        device, graph = self.inputs[0].device, torch.cuda.CUDAGraph()
        with torch.cuda.device(device), torch.cuda.stream(_capture_stream(device)):
            graph.capture_begin(pool, capture_error_mode="thread_local")
            collects = gc.isenabled()
            gc.disable()  # Freeing an old graph would spoil the capture.
            try:
                self._run()
            finally:
                graph.capture_end()
                if collects:
                    gc.enable()
        return graph


@cache
def _capture_stream(device: torch.device) -> torch.cuda.Stream:
    stream = torch.cuda.Stream(device)
    with torch.cuda.stream(stream):  # cuBLAS takes its memory for a stream on first use, and keeps it.
        square = torch.zeros(16, 16, device=device)
        torch.addmm(square[0], square, square) @ square
    return stream


class Graphs:
    """A model's graphs, by their kind and shapes. Those unused for longest are dropped."""

    def __init__(self) -> None:
        self.kept: dict[Hashable, Graph] = {}

    def find(
        self,
        kind: Hashable,
        function: Function,
        inputs: Sequence[Tensor],
        state: Sequence[Tensor] = (),
        updates: bool = False,
    ) -> Graph:
        """The graph for these shapes, made from `function` if there is none. See `Graph`."""
        key = (kind, *(tensor.shape for tensor in (*inputs, *state)))
        if (graph := self.kept.pop(key, None)) is None:
            while len(self.kept) >= KEPT_GRAPHS or sum(old.bytes for old in self.kept.values()) > KEPT_BYTES:
                del self.kept[next(iter(self.kept))]
            pool = next((old.captured.pool() for old in self.kept.values() if old.captured), None)
            graph = Graph(function, inputs, state, updates, pool)
        self.kept[key] = graph
        return graph
