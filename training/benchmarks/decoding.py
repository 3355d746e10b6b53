"""Decoding speed and memory at forced lengths, and how the time grows with the number of targets.

Each setting runs in a process of its own, so that it has its own peak memory and its own threads.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure

from benchmarks import engines
from benchmarks.engines import GROUP, LENGTH, Engine
from hf_syncmt.inference.hardware import has_fast_bf16

TARGET_COUNTS = (1, 3, 6, 12, 24)
# A case's best time counts. It is repeated until it has taken SHORT seconds, and twice unless it is LONG.
SHORT, LONG = 4.0, 20.0

Case = tuple[int, int]  # Sentences and targets.


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sentences", type=int, default=16, help="the larger batch; try 64 on a GPU")
    parser.add_argument("--only", default="", help="a pattern that the settings' names must contain")
    parser.add_argument("--plot", type=Path, help="also time each system's best setting at 1 to 24 targets")


def settings(folder: Path, device: str) -> dict[str, Callable[[], Engine]]:
    found: dict[str, Any] = {"hf-syncmt, default": partial(engines.Ours, folder, device)}
    found["hf-syncmt, default, gated fusion"] = partial(engines.Ours, folder, device, "gated")
    for precision in ("bf16", "int8", "fp32") if device == "cpu" else ():
        if precision != "bf16" or has_fast_bf16(torch.device(device)):
            found[f"hf-syncmt, {precision}"] = partial(engines.Ours, folder, device, precision=precision)
    if device != "cpu":
        found["hf-syncmt, CUDA graphs"] = partial(engines.Ours, folder, device, cuda_graphs=True)
    for workers in sorted({1, torch.get_num_threads() if device == "cpu" else 1}):
        for mkl in (False, True) if device == "cpu" else (False,):
            name = f"CTranslate2, int8, {workers} worker{'s' * (workers > 1)}{', packed MKL' * mkl}"
            found[name] = partial(engines.ctranslate2_engine, folder, device, workers, mkl)
    dtype, label = (
        (torch.bfloat16, "bf16") if has_fast_bf16(torch.device(device)) else (torch.float32, "fp32")
    )
    for batched in (False, True):
        name = f"Transformers, {label}, {'batched' if batched else 'looped'}"
        found[name] = partial(engines.transformers_engine, folder, device, dtype, batched)
    return found


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(build: Callable[[], Engine], cases: list[Case], device: str) -> dict[str, Any]:
    before = memory("VmRSS")
    engine = build()
    seconds, floors = {}, {}
    for sentences, targets in cases:
        sources = torch.randint(engines.FIRST_WORD, 32000, (sentences, LENGTH), device=device)
        times: list[float] = []
        while sum(times) < (LONG if len(times) < 2 else SHORT):
            start = time.perf_counter()
            engine(sources, targets)
            if device != "cpu":
                torch.accelerator.synchronize()
            times.append(time.perf_counter() - start)
        seconds[sentences, targets] = min(times)
        if isinstance(engine, engines.Ours):
            floors[sentences, targets] = engine.floor(sources, targets)
    return {"seconds": seconds, "floors": floors, "memory": memory("VmHWM") - before}


def measure_apart(*arguments: Any) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def run(options: argparse.Namespace) -> None:
    cases = [(1, GROUP), (options.sentences, GROUP)]
    with tempfile.TemporaryDirectory() as scratch:
        engines.save_models(Path(scratch))
        builds = {
            n: b for n, b in settings(Path(scratch), options.device).items() if re.search(options.only, n)
        }
        print(
            f"| Setting | 1 sentence | {options.sentences} sentences | Peak host memory |\n|---|--:|--:|--:|"
        )
        results = {}
        for name, build in builds.items():
            result = results[name] = measure_apart(build, cases, options.device)
            speeds = [f"{n * targets * LENGTH / result['seconds'][n, targets]:,.0f}" for n, targets in cases]
            print(f"| {name} | {' | '.join(speeds)} | {result['memory'] / 1e6:,.0f} MB |", flush=True)
        ours = next(iter(results))
        for case in cases:
            best = best_settings(results, case) | {"hf-syncmt": ours}
            seconds = results[ours]["seconds"][case]
            ratios = [
                f"{results[name]['seconds'][case] / seconds:.2f}x {peer}"
                for peer, name in best.items()
                if name != ours
            ]
            if floor := results[ours]["floors"].get(case):
                ratios.append(f"{seconds / floor:.2f}x the time of its matrix products")
            print(f"{case[0]} sentences: {', '.join(ratios)}")
        if options.plot:
            scaling = [(options.sentences, targets) for targets in TARGET_COUNTS]
            plot(
                {
                    peer: measure_apart(builds[name], scaling, options.device)["seconds"]
                    for peer, name in best.items()
                },
                options.plot,
            )


def best_settings(results: dict[str, dict[str, Any]], case: Case) -> dict[str, str]:
    slowest_first = sorted(results, key=lambda name: -results[name]["seconds"][case])
    return {name.partition(",")[0]: name for name in slowest_first}


def plot(curves: dict[str, dict[Case, float]], path: Path) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for system, seconds in curves.items():
        print(
            system, ", ".join(f"{targets} targets {value:.2f} s" for (_, targets), value in seconds.items())
        )
        axes.plot(TARGET_COUNTS, list(seconds.values()), marker="o", label=system)
    axes.set(
        xlabel="Target languages",
        ylabel=f"Seconds for {next(iter(seconds))[0]} sentences",
        xticks=TARGET_COUNTS,
        ylim=0,
    )
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
