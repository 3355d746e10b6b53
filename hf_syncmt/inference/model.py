"""`model.for_inference()`: the same model and search, with faster parts swapped in."""

import math

import torch

from hf_syncmt.inference.base import DTYPES, InferenceModel
from hf_syncmt.inference.folding import FoldedAttentionFusion
from hf_syncmt.inference.graphs import GraphModel
from hf_syncmt.inference.hardware import has_fast_bf16
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.fusion import AttentionFusion
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration

MARGIN = 1.5  # In nats: how far a hypothesis may trail its language's best, except in fp32.


def choose_precision(precision: str, device: torch.device) -> str:
    if precision == "auto":
        return "int8" if device.type == "cpu" else "bf16" if has_fast_bf16(device) else "fp32"
    if precision in ("int8", "mixed"):
        if device.type != "cpu":
            raise SyncMTError(f"Precision {precision} runs only on a CPU, not on {device}.")
        return "int8"
    if precision not in DTYPES:
        raise SyncMTError(f"precision is {precision!r}; choose from auto, int8, {', '.join(DTYPES)}.")
    return precision


@torch.no_grad()
def build_inference_model(
    model: SyncMTForConditionalGeneration,
    precision: str = "auto",
    device: torch.device | str | None = None,
    cuda_graphs: bool | None = None,
) -> InferenceModel:
    """A tuned copy of `model` that only generates.

    Args:
        precision: "auto", "int8", "bf16", "fp16", or "fp32", which also turns every approximation off.
        device: Where the copy runs; by default, where `model` is. `model` itself is not moved.
        cuda_graphs: Whether to search with steps of fixed shape, which a GPU replays. A GPU does by default.
    """
    device = model.device if device is None else torch.device(device)
    precision = choose_precision(precision, device)
    graphs = device.type == "cuda" if cuda_graphs is None else cuda_graphs
    if precision == "int8" or (precision == "fp32" and device.type == "cpu" and not graphs):
        from hf_syncmt.inference.cpu.model import KernelModel  # Only a CPU pays for importing Numba.

        tuned = model.clone(KernelModel)
    else:
        tuned = model.clone(GraphModel if graphs else InferenceModel)
    for layer in tuned.decoder.layers:
        if isinstance(layer.self_attn, AttentionFusion):
            layer.self_attn = FoldedAttentionFusion(tuned.config, layer.self_attn.float())
    tuned.precision = precision
    tuned.margin = math.inf if precision == "fp32" else MARGIN
    tuned.requires_grad_(False).eval().prepare_weights(device)
    return tuned
