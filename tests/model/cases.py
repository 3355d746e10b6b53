"""The models and sentences that the comparisons run on."""

import pytest
import torch

from tests.tiny import tiny_model

PAD, EOS, VOCAB = 0, 1, 12
CODES = ["de", "fr", "ja"]

FUSIONS = {
    "none": {"fusion": "none"},
    "linear": {"fusion": "linear"},
    **{name: {"fusion": "nonlinear", "fusion_activation": name} for name in ("tanh", "relu", "sigmoid")},
    "attention": {"fusion": "attention"},
    "gated": {"fusion": "gated"},
}
UNEQUAL_TAGS = {"de": [2], "fr": [5, 3], "ja": [6, 5, 4]}
LAYOUTS = {
    "plain": {},
    "unequal-tags": {"languages": UNEQUAL_TAGS, "positions": "fairseq", "position_offset": 2},
    "source-tags": {
        "tag_position": "source",
        "languages": UNEQUAL_TAGS | {"de": []},
        "positions": "learned",
        "position_offset": 2,
        "normalize_before": False,
        "normalize_embedding": True,
        "share_encoder_decoder_embeddings": False,
    },
    "relative": {
        "positions": "relative",
        "relative_attention_num_buckets": 8,
        "relative_attention_max_distance": 7,
        "norm": "rms",
        "bias": False,
        "d_kv": 6,
        "gated_ffn": True,
        "activation_function": "gelu",
        "scale_embedding": False,
        "scale_attention": False,
        "scale_decoder_outputs": True,
    },
}

SOURCES = [[7, 8, 9, 10, 11, 5, EOS], [9, EOS], [11, 6, 6, 7, EOS]]
ROWS = [
    {"de": [5, 6, 7, EOS], "fr": [8, 9, 10, 11, 5, 6, 9, EOS], "ja": [11, EOS]},
    {"de": [9, 9, 8, 7, 6, EOS], "ja": [10, 5, 7, EOS]},
    {"fr": [7, 6, EOS]},
]

each_fusion = pytest.mark.parametrize("fusion", FUSIONS)
# The activations of nonlinear fusion share all their other code with linear fusion.
each_kind_of_fusion = pytest.mark.parametrize("fusion", ["none", "sigmoid", "attention", "gated"])
each_layout = pytest.mark.parametrize("layout", LAYOUTS)


def small_model(fusion="attention", layout="plain", **settings):
    """Twelve tokens, so that translations end at different times; untied, so that they do not stutter."""
    defaults = {
        "vocab_size": VOCAB,
        "languages": {"de": 2, "fr": 3, "ja": 4},
        "tie_word_embeddings": False,
        "logits_bias": True,
        "fusion_weight": 0.7,
        "dropout": 0.0,
    }
    return tiny_model(**defaults | FUSIONS[fusion] | LAYOUTS[layout] | settings)


def padded(sources, left=False):
    width = max(map(len, sources))
    rows = [[PAD] * (width - len(ids)) + ids if left else ids + [PAD] * (width - len(ids)) for ids in sources]
    return {"input_ids": torch.tensor(rows), "attention_mask": (torch.tensor(rows) != PAD).long()}


def labelled(sources, rows, codes=CODES):
    width = max(len(ids) for row in rows for ids in row.values())
    labels = [[(row.get(code, []) + [-100] * width)[:width] for code in codes] for row in rows]
    return padded(sources) | {"labels": torch.tensor(labels), "tgt_lang": codes}


def assert_close(actual, expected):
    torch.testing.assert_close(actual.double(), expected.double(), atol=1e-4, rtol=1e-4)
