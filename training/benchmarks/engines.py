"""The three systems at the IWSLT size with random weights, each writing exactly LENGTH tokens a language."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from hf_syncmt.inference.linear import Int8Linear, PackedLinear
from torch import Tensor
from transformers import M2M100Config, M2M100ForConditionalGeneration

from hf_syncmt import SyncMTConfig, SyncMTForConditionalGeneration

LENGTH, BEAMS, GROUP, MOST_TARGETS = 24, 4, 6, 24
FIRST_TAG, FIRST_WORD = 4, 100
SEARCH = {"num_beams": BEAMS, "min_new_tokens": LENGTH, "max_new_tokens": LENGTH}
CODES = [f"l{n:02}" for n in range(MOST_TARGETS)]
SIZES = ("vocab_size", "d_model", "dropout", "attention_dropout")
STACK_SIZES = [
    f"{side}_{size}" for side in ("encoder", "decoder") for size in ("layers", "ffn_dim", "attention_heads")
]

Engine = Callable[[Tensor, int], object]  # Translates sources, [batch, source], into that many languages.


def m2m100_like(config: SyncMTConfig, **settings: Any) -> Any:
    sizes = {name: getattr(config, name) for name in (*SIZES, *STACK_SIZES)}
    return M2M100ForConditionalGeneration(
        M2M100Config(**sizes, encoder_layerdrop=0.0, decoder_layerdrop=0.0, **settings)
    )


def save_models(folder: Path) -> None:
    from ctranslate2.converters.transformers import M2M100Loader

    torch.manual_seed(0)
    languages = {code: FIRST_TAG + n for n, code in enumerate(CODES)}
    for fusion in ("attention", "gated"):
        config = SyncMTConfig(languages=languages, fusion=fusion, group_size=GROUP)
        SyncMTForConditionalGeneration(config).save_pretrained(folder / fusion)
    peer = m2m100_like(config).eval()
    peer.save_pretrained(folder / "transformers")
    spec = M2M100Loader().get_model_spec(peer)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *map(str, range(FIRST_TAG, config.vocab_size))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.validate()
    spec.optimize(quantization="int8")
    (folder / "ctranslate2").mkdir()
    spec.save(str(folder / "ctranslate2"))


def tagged(sources: Tensor, targets: int) -> Tensor:
    """The peers get the tag in the source, which spares them a decoding step: [language, batch, source]."""
    copies = sources.repeat(targets, 1, 1)
    copies[:, :, 0] = FIRST_TAG + torch.arange(targets, device=sources.device)[:, None]
    return copies


class Ours:
    def __init__(self, folder: Path, device: str, fusion: str = "attention", **tuning: Any) -> None:
        plain = SyncMTForConditionalGeneration.from_pretrained(folder / fusion)
        self.model = plain.to(device).for_inference(**tuning)

    def __call__(self, sources: Tensor, targets: int) -> Tensor:
        return self.model.generate(sources, tgt_lang=CODES[:targets], **SEARCH)

    def floor(self, sources: Tensor, targets: int) -> float | None:
        """The seconds that a search's weight products take when nothing else runs between them."""
        calls: list[tuple[Any, Tensor]] = []
        layers = [module for module in self.model.modules() if isinstance(module, Int8Linear | PackedLinear)]
        hooks = [
            layer.register_forward_pre_hook(lambda m, x: calls.append((m, x[0].to("meta"))))
            for layer in layers
        ]
        self(sources, targets)
        for hook in hooks:
            hook.remove()
        inputs = {like.shape: torch.randn(like.shape, dtype=like.dtype) for _, like in calls}
        start = time.perf_counter()
        for layer, like in calls:
            layer.forward(inputs[like.shape])
        return time.perf_counter() - start if calls else None


def transformers_engine(folder: Path, device: str, dtype: torch.dtype, batched: bool) -> Engine:
    model = M2M100ForConditionalGeneration.from_pretrained(folder / "transformers", dtype=dtype).to(device)

    def translate(sources: Tensor, targets: int) -> object:
        batches = tagged(sources, targets)
        return [
            model.generate(batch, **SEARCH) for batch in ([batches.flatten(0, 1)] if batched else batches)
        ]

    return translate


def ctranslate2_engine(folder: Path, device: str, workers: int, mkl: bool) -> Engine:
    if mkl:
        os.environ |= {"CT2_USE_MKL": "1", "CT2_USE_EXPERIMENTAL_PACKED_GEMM": "1"}
    import ctranslate2

    threads = {"inter_threads": workers, "intra_threads": torch.get_num_threads() // workers}
    translator = ctranslate2.Translator(str(folder / "ctranslate2"), device, compute_type="int8", **threads)

    def translate(sources: Tensor, targets: int) -> object:
        rows = [list(map(str, row)) for row in tagged(sources, targets).flatten(0, 1).tolist()]
        lengths = {"min_decoding_length": LENGTH, "max_decoding_length": LENGTH}
        size = min(96, -(-len(rows) // workers))
        results = translator.translate_batch(rows, beam_size=BEAMS, max_batch_size=size, **lengths)
        assert all(len(result.hypotheses[0]) == LENGTH for result in results)
        return results

    return translate
