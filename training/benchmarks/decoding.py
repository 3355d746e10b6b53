"""The engine alone: load time, speed and memory at forced lengths, with random weights."""

import argparse
import gc
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import M2M100Config, M2M100ForConditionalGeneration

from benchmarks.measuring import apart, process_memory
from benchmarks.peer import Peer, PeerSetting, peer_settings, save_for_peer
from hf_syncmt import SyncMTConfig, SyncMTForConditionalGeneration
from hf_syncmt.inference.hardware import has_fast_bf16

LENGTH, BEAMS = 24, 4
FIRST_TAG, FIRST_WORD = 4, 100
SEARCH = {"num_beams": BEAMS, "min_new_tokens": LENGTH, "max_new_tokens": LENGTH}
STACK_SIZES = {"layers": 12, "ffn_dim": 4096, "attention_heads": 16}
M2M100 = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in STACK_SIZES.items()}
M2M100 |= {"d_model": 1024, "vocab_size": 128112}
# The shape, the number of targets, and the fusions to time.
SIZES = {"iwslt": ({}, 6, ("attention", "gated")), "m2m100": (M2M100, 10, ("none",))}
ENOUGH_SECONDS = 3.0  # A case is repeated for this long, and its best time counts.

Engine = Callable[[Tensor], object]  # Translates sources, [batch, source], into every language.


class Measured(NamedTuple):
    load_seconds: float
    speeds: list[float]  # Output tokens a second, for each batch size.
    memory: int  # The peak while translating, beyond what the process had before loading.


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", choices=SIZES, default="iwslt")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sentences", type=int, default=16, help="the larger batch; try 64 on a GPU")
    parser.add_argument("--only", default="", help="a pattern that the systems' names must contain")


def m2m100_like(config: SyncMTConfig, **settings: Any) -> Any:
    sizes = {name: getattr(config, name) for name in (*M2M100, "dropout", "attention_dropout")}
    return M2M100ForConditionalGeneration(
        M2M100Config(**sizes, encoder_layerdrop=0.0, decoder_layerdrop=0.0, **settings)
    )


def save_models(configs: list[SyncMTConfig], folder: Path, for_peer: bool) -> None:
    torch.manual_seed(0)
    for config in configs:
        model = SyncMTForConditionalGeneration(config)
        model.save_pretrained(folder / config.fusion)
    if for_peer:
        save_for_peer(model, folder / "peer")


def open_ours(folder: Path, device: str) -> Engine:
    model = SyncMTForConditionalGeneration.from_pretrained(folder).for_inference(device=device)

    def translate(sources: Tensor) -> object:
        size = model.batch_size(LENGTH, len(model.config.languages), BEAMS)
        # With an n-best list, no hypothesis is dropped.
        return [model.generate(batch, num_return_sequences=BEAMS, **SEARCH) for batch in sources.split(size)]

    return translate


def open_peer(folder: Path, config: SyncMTConfig, device: str, setting: PeerSetting) -> Engine:
    peer = Peer(folder, config, device, setting)
    lengths = {"min_decoding_length": LENGTH, "max_decoding_length": LENGTH}
    return lambda sources: peer(sources.tolist(), config.codes, BEAMS, **lengths)


def open_transformers(config: SyncMTConfig, device: str) -> Engine:
    """All languages in one batch. Their tags are in the source, which spares a decoding step."""
    model = m2m100_like(config).to(
        device, torch.bfloat16 if has_fast_bf16(torch.device(device)) else torch.float32
    )
    torch.backends.cuda.enable_cudnn_sdp(
        False
    )  # It is the slower attention here, for Transformers as for us.
    return lambda sources: model.eval().generate(sources.repeat(len(config.languages), 1), **SEARCH)


def measure(
    open_engine: Callable[[], Engine], config: SyncMTConfig, batches: list[int], device: str
) -> Measured:
    before, start = process_memory("VmRSS"), time.perf_counter()
    engine = open_engine()
    load_seconds, speeds = time.perf_counter() - start, []
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    for sentences in batches:
        sources = torch.randint(FIRST_WORD, config.vocab_size, (sentences, LENGTH), device=device)
        times: list[float] = []
        while sum(times) < ENOUGH_SECONDS:
            start = time.perf_counter()
            engine(sources)
            if device != "cpu":
                torch.accelerator.synchronize()
            times.append(time.perf_counter() - start)
        speeds.append(sentences * len(config.languages) * LENGTH / min(times))
    return Measured(load_seconds, speeds, process_memory("VmHWM") - before)


def run(options: argparse.Namespace) -> None:
    shape, targets, fusions = SIZES[options.size]
    languages = {f"l{n}": FIRST_TAG + n for n in range(targets)}
    configs = [SyncMTConfig(languages=languages, fusion=fusion, **shape) for fusion in fusions]
    device, settings = options.device, peer_settings(options.device)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        apart(save_models, configs, folder, bool(settings))
        systems = {
            f"hf-syncmt, fusion {fusion}": partial(open_ours, folder / fusion, device) for fusion in fusions
        }
        systems |= {
            f"CTranslate2, {s}": partial(open_peer, folder / "peer", configs[0], device, s) for s in settings
        }
        systems["Transformers"] = partial(open_transformers, configs[0], device)
        print(
            f"| Tokens a second | 1 sentence | {options.sentences} sentences | Loading | Peak host memory |"
        )
        print("|---|--:|--:|--:|--:|")
        for name, open_engine in systems.items():
            if re.search(options.only, name):
                load, speeds, memory = apart(measure, open_engine, configs[0], [1, options.sentences], device)
                cells = [
                    name,
                    *(f"{speed:,.0f}" for speed in speeds),
                    f"{load:.1f} s",
                    f"{memory / 1e6:,.0f} MB",
                ]
                print(f"| {' | '.join(cells)} |", flush=True)
