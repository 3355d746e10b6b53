"""Speed and quality on real text, from text to text, beside CTranslate2 at its best setting."""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from benchmarks.measuring import apart
from benchmarks.peer import Peer, PeerSetting, peer_settings, save_for_peer
from hf_syncmt import load_model, load_pipeline
from hf_syncmt.corpus.loading import load_test_set
from hf_syncmt.evaluation.metrics import score
from hf_syncmt.languages import matching_languages

LONGEST = 100  # Characters. We would split a paragraph into sentences, and so do less work than the peer.
OURS, PEER = "hf-syncmt", "CTranslate2"

Translate = Callable[[list[str], int], list[dict[str, str]]]  # From texts and the number of beams.


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", required=True, help="a test set, as for syncmt evaluate")
    parser.add_argument("--models", nargs="+", default=["starter", "google-t5/t5-small"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--strings", type=int, default=100, help="how many to translate in bulk")
    parser.add_argument("--singles", type=int, default=25, help="how many to translate one a call")
    parser.add_argument("--beams", type=int, nargs="+", default=[4, 2, 1])
    parser.add_argument("--rounds", type=int, default=1, help="the systems take turns; the best time counts")
    parser.add_argument("--plot", type=Path, help="where to draw quality against speed")


@dataclass
class Workload:
    model: str | None
    device: str
    folder: Path  # The model in the peer's format.
    source: str
    bulk: list[str]
    singles: list[str]
    beams: list[int]


class Timing(NamedTuple):
    single: float  # Seconds for one string in a call of its own.
    bulk: float  # Seconds for each string of one call.
    translations: list[dict[str, str]]


def open_ours(work: Workload) -> Translate:
    pipeline = load_pipeline(work.model, device=work.device)
    return lambda texts, beams: [
        row["translation"] for row in pipeline(texts, src_lang=work.source, num_beams=beams)
    ]


def open_peer(work: Workload, setting: PeerSetting) -> Translate:
    model, tokenizer = load_model(work.model)
    peer, codes = Peer(work.folder, model.config, work.device, setting), model.config.targets(work.source)

    def translate(texts: list[str], beams: int) -> list[dict[str, str]]:
        sources = tokenizer(texts, src_lang=work.source)["input_ids"]
        found = peer(sources, codes, beams, max_decoding_length=3 * max(map(len, sources)) + 10)
        decoded = iter(tokenizer.batch_decode(found, skip_special_tokens=True))
        return [{code: next(decoded) for code in codes} for _ in texts]

    return translate


def time_system(work: Workload, setting: PeerSetting | None) -> dict[int, Timing]:
    """Our timings, or the peer's with a `setting`, for each number of beams."""
    translate = open_ours(work) if setting is None else open_peer(work, setting)
    timings = {}
    for beams in work.beams:
        translate(["Warm up the caches."], beams)
        start = time.perf_counter()
        for text in work.singles:
            translate([text], beams)
        middle = time.perf_counter()
        translations = translate(work.bulk, beams) if work.bulk else []
        seconds = (
            (middle - start) / max(1, len(work.singles)),
            (time.perf_counter() - middle) / max(1, len(work.bulk)),
        )
        timings[beams] = Timing(*seconds, translations)
    return timings


def best_peer_settings(work: Workload) -> tuple[PeerSetting, PeerSetting]:
    """The fastest for one string and in bulk, tried on a quarter of the strings."""
    trial = replace(work, bulk=work.bulk[::4], singles=work.singles[::4], beams=work.beams[:1])
    tried = {
        setting: apart(time_system, trial, setting)[work.beams[0]] for setting in peer_settings(work.device)
    }
    return min(tried, key=lambda s: tried[s].single), min(tried, key=lambda s: tried[s].bulk)


def compare(work: Workload, rounds: int) -> dict[str, dict[int, Timing]]:
    """Each system's best timings."""
    runs: dict[str, list[dict[int, Timing]]] = {OURS: []}
    settings = best_peer_settings(work) if peer_settings(work.device) else None
    for _ in range(rounds):
        runs[OURS].append(apart(time_system, work, None))
        if settings:
            single = apart(time_system, replace(work, bulk=[]), settings[0])
            bulk = apart(time_system, replace(work, singles=[]), settings[1])
            runs.setdefault(PEER, []).append(
                {n: bulk[n]._replace(single=single[n].single) for n in work.beams}
            )
    if settings:
        print(
            f"{PEER} with {work.model or 'the starter'}: {settings[0]} for one string; {settings[1]} in bulk."
        )
    return {
        system: {
            n: Timing(
                min(run[n].single for run in own), min(run[n].bulk for run in own), own[0][n].translations
            )
            for n in work.beams
        }
        for system, own in runs.items()
    }


def chrf(translations: list[dict[str, str]], rows: list[dict[str, Any]]) -> float:
    """The mean over the languages that have references."""
    columns = {code: matching_languages(code, tuple(rows[0])) for code in translations[0]}
    references = {code: [row[found[0]] for row in rows] for code, found in columns.items() if found}
    return mean(
        score([row[code] for row in translations], texts, code).chrf
        for code, texts in references.items()
        if any(texts)
    )


def spread_out(items: list[Any], count: int) -> list[Any]:
    return items[:: max(1, len(items) // count)][:count]


def sample(data: str, count: int) -> tuple[str, list[dict[str, Any]]]:
    """A test set's source language, and `count` of its rows, whose sources are short and distinct."""
    corpus = load_test_set(data)
    (split,) = corpus.splits.values()
    rows = {row[corpus.source]: row for row in split if 0 < len(row[corpus.source] or "") <= LONGEST}
    return corpus.source, spread_out(list(rows.values()), count)


def prepare(work: Workload) -> None:
    save_for_peer(load_model(work.model)[0], work.folder)


def run(options: argparse.Namespace) -> None:
    source, rows = sample(options.data, options.strings)
    texts = [row[source] for row in rows]
    singles = spread_out(texts, options.singles)
    lines, curves = [], {}
    for name in options.models:
        with tempfile.TemporaryDirectory() as folder:
            model = None if name == "starter" else name
            work = Workload(model, options.device, Path(folder), source, texts, singles, options.beams)
            if peer_settings(options.device):
                apart(prepare, work)
            systems = compare(work, options.rounds)
        label = f"{name}, {len(systems[OURS][options.beams[0]].translations[0])} languages"
        curves[label] = {
            system: {n: (1 / timing.bulk, chrf(timing.translations, rows)) for n, timing in own.items()}
            for system, own in systems.items()
        }
        for n in options.beams:
            for system, own in systems.items():
                cells = [f"{1000 * own[n].single:.1f}", f"{1 / own[n].bulk:.1f}"]
                if system == OURS and PEER in systems:
                    ratios = systems[PEER][n].single / own[n].single, systems[PEER][n].bulk / own[n].bulk
                    cells = [f"{cell} ({ratio:.1f}×)" for cell, ratio in zip(cells, ratios, strict=True)]
                lines.append(
                    f"| {label} | {n} | {system} | {' | '.join(cells)} | {curves[label][system][n][1]:.1f} |"
                )
    print("| Model | Beams | System | One string, ms | In bulk, strings a second | chrF |")
    print("|---|--:|---|--:|--:|--:|", *lines, sep="\n")
    if options.plot:
        plot(curves, options.plot)


def plot(curves: dict[str, dict[str, dict[int, tuple[float, float]]]], path: Path) -> None:
    """`curves` has the speed and the chrF for each model, system and number of beams."""
    figure = Figure(figsize=(4.2 * len(curves), 3.4), layout="constrained")
    for axes, (model, systems) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        for system, points in systems.items():
            axes.plot(*zip(*points.values(), strict=True), marker="o", label=system)
            for beams, point in points.items():
                label, above = f"{beams} beam{'s' * (beams > 1)}", -12 if beams == 2 else 6
                axes.annotate(label, point, (0, above), textcoords="offset points", size=8, ha="center")
        axes.margins(0.2)
        axes.set(title=model, xlabel="Strings a second, in bulk", ylabel="chrF", xlim=0)
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="center left")
    figure.savefig(path, dpi=110)
