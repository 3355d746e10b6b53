"""The inference model whose stages are kernels."""

import threading
from typing import Any

import torch
from torch import Tensor

from hf_syncmt.inference.base import InferenceModel
from hf_syncmt.inference.cpu.beams import advance_in_place
from hf_syncmt.inference.cpu.cache import SlotDecoder
from hf_syncmt.inference.cpu.linear import KernelLinear
from hf_syncmt.inference.cpu.screening import fit_screen
from hf_syncmt.inference.cpu.stacks import KernelDecoder, KernelEncoder, Sequences
from hf_syncmt.inference.cpu.vocabulary import ByteTable, FloatTable, ScreenedOutput
from hf_syncmt.model.candidates import Edit, Selection
from hf_syncmt.model.decoder import DecoderInputs
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.stages import StepModel


class KernelModel(InferenceModel):
    """It holds no torch parameters: its weights are packed for the kernels."""

    device, dtype = torch.device("cpu"), torch.float32
    lock = threading.RLock()  # One for the process: without OpenMP, Numba runs one parallel kernel at a time.
    advance = staticmethod(advance_in_place)
    lm_head: Any
    embedding: Any
    target_embedding: Any
    encoder: Any
    decoder: Any

    def prepare_weights(self, device: torch.device) -> None:
        self.to(device)
        int8 = self.precision == "int8"
        weights = (weight for weight in self.parameters() if weight is not self.logits_bias)
        if not all(weight.sum().isfinite() for weight in weights):  # The kernels could hide them.
            raise SyncMTError("The model's weights hold NaN or infinity.")
        table = ByteTable if int8 else FloatTable
        source, target, bias = self.embedding, self.target_embedding, self.logits_bias
        self.embedding = table(source.weight)
        self.target_embedding = table(target.weight) if target else self.embedding
        self.output_table = table(self.lm_head.weight) if self.lm_head else self.target_embedding
        self.lm_head = self.logits_bias = None
        self.encoder = KernelEncoder(self.config, self.encoder, int8)
        self.decoder = KernelDecoder(self.config, self.decoder, int8)
        self.output: KernelLinear | ScreenedOutput
        if isinstance(self.output_table, ByteTable):
            self.output = ScreenedOutput(self.output_table, bias)
            fit_screen(self, self.output)
        else:
            self.output = KernelLinear(torch.from_numpy(self.output_table.rows), bias, int8=False)

    def logits(self, hidden: Tensor) -> Tensor:
        with self.lock:
            return torch.from_numpy(self.output(hidden.float().contiguous().numpy()))

    def best_tokens(self, states: Tensor, selection: Selection, edit: Edit | None) -> tuple[Tensor, Tensor]:
        if edit is None and isinstance(self.output, ScreenedOutput):
            return self.output.best_tokens(states, selection)
        return super().best_tokens(states, selection, edit)

    def output_rows(self, tokens: Tensor) -> Tensor:
        return self.output_table(tokens)

    def start_decoding(
        self, encoded: Sequences, given: Sequences | None, languages: int, beams: int
    ) -> StepModel:
        return SlotDecoder(
            self.config, self.target_embedding.look_up, self.decoder, encoded, given, languages, beams
        )

    def read_given(self, encoded: Sequences, inputs: DecoderInputs) -> Sequences:
        return self.decoder.read_given(inputs, encoded)

    def read_alone(self, encoded: Sequences, inputs: DecoderInputs) -> Tensor:
        hidden, _ = self.decoder.read_whole(inputs, encoded, [None] * self.config.decoder_layers)
        return self.decoder.states(hidden)
