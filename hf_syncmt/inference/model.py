"""`model.for_inference()`: the same model and search, with faster parts swapped in."""

import platform
from typing import Any, NoReturn

import torch
from torch import nn

from hf_syncmt.inference.folding import FoldedAttentionFusion
from hf_syncmt.inference.graphs import FixedShapeDecoder, Graphs
from hf_syncmt.inference.hardware import has_fast_bf16
from hf_syncmt.inference.linear import Int8Linear, Int8Output, PackedLinear
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.fusion import AttentionFusion
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.search import StepModel, Tuning

# What all but the matrix products run in. "mixed" is bf16 with an int8 output projection: only there does the
# faster product repay quantising its input.
DTYPES = {
    "mixed": torch.bfloat16,
    "int8": torch.float32,
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
    "fp32": torch.float32,
}


class InferenceModel(SyncMTForConditionalGeneration):
    precision: str
    graphs: Graphs | None = None

    def output_rows(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.output_table[tokens]

    def start_decoding(self, *arguments: Any) -> StepModel:
        if self.graphs is None:
            return super().start_decoding(*arguments)
        return FixedShapeDecoder(self.graphs, self, *arguments)

    def _only_generates(self, *arguments: Any, **options: Any) -> NoReturn:
        raise SyncMTError("A model from for_inference() only generates; use the model that it was made from.")

    forward = save_pretrained = clone = _only_generates

    def for_inference(self, precision: str = "auto", **options: Any) -> "InferenceModel":
        return self if precision in ("auto", self.precision) and not options else self._only_generates()


def has_onednn(device: torch.device) -> bool:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


def choose_precision(precision: str, device: torch.device) -> str:
    if precision == "auto":
        if has_onednn(device):
            return "mixed" if has_fast_bf16(device) else "int8"
        return "bf16" if has_fast_bf16(device) else "fp32"
    if precision not in DTYPES:
        raise SyncMTError(f"precision is {precision!r}; choose from auto, {', '.join(DTYPES)}.")
    if precision in ("int8", "mixed") and not has_onednn(device):
        raise SyncMTError(
            f"Precision {precision} needs an x86 CPU, and the model is on {device} ({platform.machine()})."
        )
    return precision


@torch.no_grad()
def build_inference_model(
    model: SyncMTForConditionalGeneration,
    precision: str = "auto",
    device: torch.device | str | None = None,
    cuda_graphs: bool | None = None,
) -> InferenceModel:
    """`cuda_graphs` decodes with a step of fixed shape, which a GPU replays as a graph."""
    device = model.device if device is None else torch.device(device)
    precision = choose_precision(precision, device)
    dtype = DTYPES[precision]
    copied: InferenceModel = model.clone(InferenceModel).requires_grad_(False)
    copied.precision = precision
    copied.output_table = copied.output_weight.to(device, dtype)
    for layer in copied.decoder.layers:
        if isinstance(layer.self_attn, AttentionFusion):
            layer.self_attn = FoldedAttentionFusion(copied.config, layer.self_attn.float())
    if has_onednn(device):
        _pack_weights(copied, precision)
        # glibc keeps freed memory up to twice the largest block yet freed, of at most 32 MiB. Freeing such a
        # block now stops it from returning the logits' memory to the system at every step.
        torch.empty(31 * 2**20, dtype=torch.uint8)
    for weight in copied.parameters():
        weight.data = weight.to(device, dtype, copy=True)  # Until now, they were the original's.
    if device.type == "cuda" if cuda_graphs is None else cuda_graphs:
        copied.graphs = Graphs()
        copied.tuning = Tuning(advance=copied.graphs.advance)
    return copied.eval()


def _pack_weights(model: InferenceModel, precision: str) -> None:
    dtype = DTYPES[precision]
    # oneDNN packs a half-precision type only where the processor has it.
    packable = dtype == torch.float32 or (dtype == torch.bfloat16 and has_fast_bf16(model.device))
    if precision in ("int8", "mixed"):
        model.lm_head = Int8Output(model.output_weight, model.logits_bias)
    elif packable:
        model.lm_head = PackedLinear(model.output_weight, model.logits_bias, dtype)
    else:
        return
    model.logits_bias = None
    packed = Int8Linear if precision == "int8" else PackedLinear
    for parent in list(model.modules()) if packable else []:
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, packed(child.weight, child.bias, dtype))
