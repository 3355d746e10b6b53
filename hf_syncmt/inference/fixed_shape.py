"""The search for a GPU, whose step is three graphs: the decoder, the best tokens, and the beams' books.

Every hypothesis is computed, finished or not, and lengths are rounded up, so that few shapes occur.
"""

import copy
import threading
from collections import deque
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from hf_syncmt.inference.base import InferenceModel
from hf_syncmt.inference.graphs import Graph, Graphs, copy_all
from hf_syncmt.model.beams import Beams, Continuations, Ranking, advance
from hf_syncmt.model.cache import CachedDecoder, GivenStates, pad
from hf_syncmt.model.candidates import Selection, best_tokens
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.decoder import EncoderStates
from hf_syncmt.model.packing import Packing
from hf_syncmt.model.search import StepModel, Tuning

GRAIN = 32  # Lengths are rounded up to this.


def round_up(length: int) -> int:
    return -(-length // GRAIN) * GRAIN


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
        self.given = functional.pad(
            self.given, (0, 0, 0, round_up(self.given.shape[1]) - self.given.shape[1])
        )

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
            self.resize(max(round_up(time + 1), self.given.shape[1]))
            self.graph = None
        paths = [pad(path, self.steps) for path in (own, partners) if path is not None]
        inputs = [tokens, tokens.new_full((1,), time), *paths]
        if self.graph is None:
            self.graph = self._take_over(inputs)
        return self.graph(inputs)[0]

    def _take_over(self, inputs: list[Tensor]) -> Graph:
        """Move this search's state into the graph for its shape, and use that graph's cache from here on."""
        encoded = self.encoded
        state = [*self.keys, *self.values, *encoded.keys, *encoded.values, encoded.bias, self.given]
        frozen = copy.copy(self)
        frozen.keys, frozen.values = list(self.keys), list(self.values)
        everything = Packing(torch.ones_like(inputs[0], dtype=torch.bool), keep_all=True)

        # Making a graph runs it once, which writes the same keys as its first call will.
        def function(
            tokens: Tensor, now: Tensor, own: Tensor, partners: Tensor | None = None
        ) -> list[Tensor]:
            return [frozen.run(tokens, now, own, partners, everything)]

        graph, layers = self.graphs.find("decoder", function, inputs, state), len(self.keys)
        copy_all(graph.state, state)
        self.keys, self.values = graph.state[:layers], graph.state[layers : 2 * layers]
        return graph


class GraphModel(InferenceModel):
    """The inference model that searches with steps of fixed shape."""

    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__(config)
        self.graphs = Graphs()
        self.lock = threading.RLock()  # A graph has one set of buffers.

    def tune(self, margin: float) -> None:
        self.tuning = Tuning(self._advance, self._best_tokens, margin)

    def logits(self, hidden: Tensor) -> Tensor:
        if not hidden.is_cuda or hidden.dtype == torch.float32:
            return super().logits(hidden)
        # Rounded to bf16, a logit above 16 would be off by up to 0.06.
        logits = torch.mm(hidden.flatten(0, -2), self.output_weight.T, out_dtype=torch.float32)
        return (logits if self.logits_bias is None else logits.add_(self.logits_bias)).unflatten(
            0, hidden.shape[:-1]
        )

    def _best_tokens(self, states: Tensor, selection: Selection) -> tuple[Tensor, Tensor]:
        def function(states: Tensor, proposed: Tensor, banned: Tensor) -> tuple[Tensor, Tensor]:
            wanted = Selection(best, proposed, banned, renormalize)
            return best_tokens(self.logits, self.config.target_vocab_size, states, wanted)

        best, proposed, banned, renormalize = selection
        # Banning repeated n-grams adds a column at each step.
        inputs = [states, proposed, pad(banned, round_up(banned.shape[1]))]
        tokens, log_probs = self.graphs.find((best, renormalize), function, inputs)(inputs)
        return tokens, log_probs

    def _advance(
        self,
        running: Beams,
        finished: Beams,
        following: Continuations,
        live: Packing,
        length: Tensor,
        limits: Tensor,
        ranking: Ranking,
    ) -> tuple[Beams, Beams]:
        def function(*flat: Tensor) -> list[Tensor]:
            before = Beams(*flat[:3]), Beams(*flat[3:6]), Continuations(*flat[6:9])
            return [part for beams in advance(*before, live, flat[9], flat[10], ranking) for part in beams]

        inputs = [*running, *finished, *following, length, limits]
        after = self.graphs.find(ranking, function, inputs, updates=True)(inputs)
        return Beams(*after[:3]), Beams(*after[3:])

    def start_decoding(
        self, encoded: EncoderStates, given: GivenStates | None, languages: int, beams: int
    ) -> StepModel:
        return FixedShapeDecoder(self.graphs, self, encoded, given, languages, beams)
