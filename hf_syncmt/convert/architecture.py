"""Maps each family's config fields and weight names to those of hf-syncmt."""

import re
from typing import Any

import torch
from torch import Tensor

Weights = dict[str, Tensor]

FAMILIES = {"m2m_100": "M2M100, NLLB", "mbart": "mBART-50", "marian": "Marian", "t5": "T5, MADLAD-400"}

BART_FIELDS = (
    *("d_model", "max_position_embeddings", "activation_function", "scale_embedding"),
    *("encoder_layers", "encoder_attention_heads", "encoder_ffn_dim"),
    *("decoder_layers", "decoder_attention_heads", "decoder_ffn_dim"),
    *("dropout", "attention_dropout", "activation_dropout"),
)

# Applied in order to each name. Parts that we fuse end in `#n`, their place in the fused matrix.
BART_NAMES = {
    r"^model\.": "",
    r"layers\.(\d+)\.encoder_attn\.k_proj(\.\w+)": r"source_kv_projs.\1\2#0",
    r"layers\.(\d+)\.encoder_attn\.v_proj(\.\w+)": r"source_kv_projs.\1\2#1",
    r"self_attn\.q_proj(\.\w+)": r"self_attn.qkv_proj\1#0",
    r"self_attn\.k_proj(\.\w+)": r"self_attn.qkv_proj\1#1",
    r"self_attn\.v_proj(\.\w+)": r"self_attn.qkv_proj\1#2",
    r"encoder_attn": "source_attn",
    r"attn_layer_norm": "attn_residual.norm",
    r"final_layer_norm": "ffn_residual.norm",
    r"\.fc(\d)": r".ffn.fc\1",
    r"coder\.layer_norm": "coder.final_norm",
    r"layernorm_embedding": "positions.norm",
    r"embed_positions": "positions.table",
}
# To BART's names, which then apply.
T5_NAMES = {
    r"block\.0\.layer\.0\.SelfAttention\.relative_attention_bias": "embed_positions",
    r"coder\.final_layer_norm": "coder.layer_norm",
    r"\.block\.": ".layers.",
    r"layer\.0\.layer_norm": "self_attn_layer_norm",
    r"(decoder.*)layer\.1\.layer_norm": r"\1encoder_attn_layer_norm",
    r"layer\.\d\.layer_norm": "final_layer_norm",
    r"layer\.0\.SelfAttention\.(\w)": r"self_attn.\1_proj",
    r"layer\.1\.EncDecAttention\.(\w)": r"encoder_attn.\1_proj",
    r"\.o_proj": ".out_proj",
    r"layer\.\d\.DenseReluDense\.wi_(\d)\.weight": r"fc1.weight#\1",
    r"layer\.\d\.DenseReluDense\.wi": "fc1",
    r"layer\.\d\.DenseReluDense\.wo": "fc2",
}


def network_settings(config: Any) -> dict[str, Any]:
    """The fields of `SyncMTConfig` that rebuild the network of Transformers' `config`."""
    if config.model_type == "t5":
        return _t5_settings(config)
    differences: dict[str, dict[str, Any]] = {
        "m2m_100": {"positions": "fairseq", "position_offset": config.pad_token_id + 1},
        "mbart": {"positions": "learned", "position_offset": 2, "normalize_embedding": True},
        "marian": {"positions": "sinusoidal", "normalize_before": False},
    }
    return {name: getattr(config, name) for name in BART_FIELDS} | differences[config.model_type]


def _t5_settings(config: Any) -> dict[str, Any]:
    return {
        "d_model": config.d_model,
        "d_kv": config.d_kv,
        "encoder_layers": config.num_layers,
        "decoder_layers": config.num_decoder_layers,
        **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], config.num_heads),
        **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim"], config.d_ff),
        **dict.fromkeys(["dropout", "attention_dropout", "activation_dropout"], config.dropout_rate),
        # The same function as "gelu_new", in one kernel.
        "activation_function": config.dense_act_fn.replace("gelu_new", "gelu_pytorch_tanh"),
        "gated_ffn": config.is_gated_act,
        "norm": "rms",
        "layer_norm_eps": config.layer_norm_epsilon,
        "bias": False,
        "scale_embedding": False,
        "scale_attention": False,
        "scale_decoder_outputs": config.scale_decoder_outputs,
        "positions": "relative",
        "relative_attention_num_buckets": config.relative_attention_num_buckets,
        "relative_attention_max_distance": config.relative_attention_max_distance,
    }


def rename_weights(weights: Weights, model_type: str) -> Weights:
    """Return `weights` under our names. It is emptied on the way, so that no matrix is held twice."""
    rules = [*(T5_NAMES.items() if model_type == "t5" else []), *BART_NAMES.items()]
    parts: dict[str, list[str]] = {}
    for renamed, name in sorted((_rename(name, rules), name) for name in weights):
        parts.setdefault(renamed.partition("#")[0], []).append(name)
    ours = {}
    for renamed, names in parts.items():
        tensors = [weights.pop(name) for name in names]
        ours[renamed] = torch.cat(tensors) if len(tensors) > 1 else tensors[0]
    if model_type == "marian":  # Its tables hold the sinusoids that we compute.
        del ours["encoder.positions.table.weight"], ours["decoder.positions.table.weight"]
    if model_type == "t5":
        # Its stacks share a table. MADLAD stores the decoder's, and Transformers 5.17 fills the other
        # from the output table.
        ours["encoder.embed_tokens.weight"] = ours["decoder.embed_tokens.weight"]
    return _store_tables_once(ours)


def _rename(name: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name


def _store_tables_once(weights: Weights) -> Weights:
    """Compares the embedding tables, because T5's config calls them tied even when they are not."""
    weights.pop("shared.weight", None)
    source, target = (weights.pop(f"{stack}.embed_tokens.weight") for stack in ("encoder", "decoder"))
    weights["embedding.weight"] = source
    if not torch.equal(source, target):
        weights["target_embedding.weight"] = target
    if torch.equal(weights["lm_head.weight"], target):
        del weights["lm_head.weight"]
    if (bias := weights.pop("final_logits_bias", None)) is not None and bias.any():
        weights["logits_bias"] = bias[0]
    return weights


def table_settings(weights: Weights) -> dict[str, Any]:
    """The fields of `SyncMTConfig` that follow from the embedding tables in `weights`."""
    target = weights.get("target_embedding.weight")
    return {
        "vocab_size": len(weights["embedding.weight"]),
        "decoder_vocab_size": None if target is None else len(target),
        "share_encoder_decoder_embeddings": target is None,
        "tie_word_embeddings": "lm_head.weight" not in weights,
        "logits_bias": "logits_bias" in weights,
    }
