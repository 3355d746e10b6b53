"""CTranslate2, running the weights of one of our models. It has no fusion, so its languages are alone."""

import copy
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import torch

from hf_syncmt import SyncMTConfig

ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_new": "GELUTanh", "silu": "SWISH", "swish": "SWISH"}


class PeerSetting(NamedTuple):
    workers: int  # They share the threads.
    hypotheses: int  # In a batch.
    mkl: bool  # Whether to use MKL with packed weights, which is not the default on every processor.

    def __str__(self) -> str:
        workers = f"{self.workers} worker{'s' * (self.workers > 1)}"
        return f"{workers}, {self.hypotheses} hypotheses a batch{', packed MKL' * self.mkl}"


def peer_settings(device: str) -> list[PeerSetting]:
    """The settings worth trying; none if CTranslate2 is not installed."""
    if find_spec("ctranslate2") is None:
        return []
    if device != "cpu":
        return [PeerSetting(1, 4096, mkl=False)]
    threads = torch.get_num_threads()
    shapes = dict.fromkeys([(threads, 128), (threads, 512), (1, 512)])
    return [PeerSetting(*shape, mkl) for mkl in (False, True) for shape in shapes]


class Peer:
    """Only the first in a process can choose MKL."""

    def __init__(self, folder: Path, config: SyncMTConfig, device: str, setting: PeerSetting) -> None:
        if setting.mkl:
            os.environ |= {"CT2_USE_MKL": "1", "CT2_USE_EXPERIMENTAL_PACKED_GEMM": "1"}
        import ctranslate2

        self.config, self.setting = config, setting
        self.translator = ctranslate2.Translator(
            str(folder),
            torch.device(device).type,
            compute_type="int8" if device == "cpu" else "float16",
            inter_threads=setting.workers,
            intra_threads=torch.get_num_threads() // setting.workers,
        )

    def __call__(
        self, sources: list[list[int]], codes: Sequence[str], beams: int, **lengths: int
    ) -> list[list[int]]:
        """The ids of each source's translations, language by language."""
        config, rows, starts = self.config, [], []
        for ids in sources:
            for tag in map(config.tag, codes):
                in_decoder = config.tag_position == "decoder"
                rows.append(list(map(str, ids if in_decoder else tag + ids)))
                starts.append(list(map(str, tag if in_decoder else [config.decoder_start_token_id])))
        size = min(self.setting.hypotheses // beams, -(-len(rows) // self.setting.workers))
        results = self.translator.translate_batch(
            rows, starts, beam_size=beams, max_batch_size=size, **lengths
        )
        return [
            list(map(int, found.hypotheses[0][len(start) - 1 :]))
            for found, start in zip(results, starts, strict=True)
        ]


@torch.no_grad()
def save_for_peer(model: Any, folder: Path) -> None:
    """Write `model` in CTranslate2's format, with its token ids as the vocabulary."""
    from ctranslate2.specs import Activation, TransformerSpec

    model, config = copy.deepcopy(model), model.config  # CTranslate2 rounds the weights in place.
    spec = TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.decoder_attention_heads,
        pre_norm=config.normalize_before,
        activation=getattr(Activation, ACTIVATIONS[config.activation_function]),
        layernorm_embedding=config.normalize_embedding,
        relative_attention_bias=config.positions == "relative",
        ffn_glu=config.gated_ffn,
        rms_norm=config.norm == "rms",
    )
    spec.encoder.embeddings[0].weight = model.embedding.weight
    spec.decoder.embeddings.weight = (model.target_embedding or model.embedding).weight
    spec.decoder.projection.weight = model.output_weight
    if model.logits_bias is not None:
        spec.decoder.projection.bias = model.logits_bias
    if config.scale_decoder_outputs:
        spec.decoder.scale_outputs = config.d_model**-0.5
    _copy_stack(config, spec.encoder, model.encoder)
    _copy_stack(config, spec.decoder, model.decoder)
    for theirs, ours, source_kv in zip(
        spec.decoder.layer, model.decoder.layers, model.decoder.source_kv_projs, strict=True
    ):
        attention = ours.source_attn
        _copy_attention(theirs.attention, attention, ours.source_attn_residual, attention.q_proj, source_kv)

    spec.register_source_vocabulary(list(map(str, range(config.vocab_size))))
    spec.register_target_vocabulary(list(map(str, range(config.target_vocab_size))))
    spec.config.bos_token = spec.config.unk_token = str(config.pad_token_id)
    spec.config.eos_token, spec.config.decoder_start_token = str(config.eos_token_id), None
    spec.config.layer_norm_epsilon = config.layer_norm_eps
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))


def _copy_stack(config: SyncMTConfig, stack: Any, plain: Any) -> None:
    stack.scale_embeddings = config.scale_embedding
    if config.normalize_before:
        _copy_norm(stack.layer_norm, plain.final_norm)
    if config.normalize_embedding:
        _copy_norm(stack.layernorm_embedding, plain.positions.norm)
    if config.positions != "relative":
        stack.position_encodings.encodings = plain.positions.signals(
            torch.arange(config.max_position_embeddings)
        )
    for theirs, ours in zip(stack.layer, plain.layers, strict=True):
        attention = theirs.self_attention
        _copy_attention(attention, ours.self_attn, ours.self_attn_residual, ours.self_attn.qkv_proj)
        if config.positions == "relative":
            attention.relative_attention_bias = plain.positions.table.weight
            attention.relative_attention_max_distance = (
                torch.tensor(config.relative_attention_max_distance).int().numpy()[()]
            )
        _copy_norm(theirs.ffn.layer_norm, ours.ffn_residual.norm)
        _copy_linear(theirs.ffn.linear_0, ours.ffn.fc1, slice(ours.ffn.fc2.in_features))
        if config.gated_ffn:
            _copy_linear(theirs.ffn.linear_0_noact, ours.ffn.fc1, slice(ours.ffn.fc2.in_features, None))
        _copy_linear(theirs.ffn.linear_1, ours.ffn.fc2)


def _copy_attention(attention: Any, plain: Any, residual: Any, *projections: Any) -> None:
    attention.queries_scale = float(plain.scale)
    _copy_norm(attention.layer_norm, residual.norm)
    for theirs, ours in zip(attention.linear, [*projections, plain.out_proj], strict=True):
        _copy_linear(theirs, ours)


def _copy_linear(linear: Any, plain: Any, rows: slice = slice(None)) -> None:
    linear.weight = plain.weight[rows]
    if plain.bias is not None:
        linear.bias = plain.bias[rows]


def _copy_norm(norm: Any, plain: Any) -> None:
    norm.gamma = plain.weight
    if getattr(plain, "bias", None) is not None:
        norm.beta = plain.bias
