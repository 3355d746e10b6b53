"""Searching any number of tokenised sources, in batches of similar length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .errors import SyncMTError
from .rules import Constraint

# A search's hypotheses times its source length. Beyond this, a batch gains no speed and only takes memory.
CPU_BUDGET, GPU_BUDGET = 2**14, 2**17


@dataclass
class Found:
    """One sentence in one language."""

    ids: list[int]  # Without tag, EOS or padding.
    log_prob: float  # The mean per token.
    cut_off: bool


def search_in_batches(
    model: Any,
    sources: Sequence[list[int]],
    targets: list[str],
    *,
    given_ids: Sequence[dict[str, list[int]]] | None = None,
    limits: Sequence[int] | None = None,
    constrain: Callable[[list[int]], Constraint | None] | None = None,
    batch_size: int | None = None,
    **options: Any,
) -> list[dict[str, Found]]:
    """Translate `sources` into `targets`, and return the results in the sources' order.

    `given_ids` and `limits` (the most new tokens) have an entry per source. `constrain` makes the
    constraint for a batch from the indices of its sources. `options` go to `generate`.
    """
    if options.get("num_return_sequences", 1) != 1:
        raise SyncMTError("The pipeline returns one translation; for n-best lists, call model.generate().")
    if batch_size is not None and batch_size < 1:
        raise SyncMTError(f"batch_size is {batch_size}; it must be at least 1.")
    config = model.config
    beams = options.get("num_beams") or model.generation_config.num_beams or 1
    width = beams * max(map(len, config.groups(targets)))
    budget = CPU_BUDGET if model.device.type == "cpu" else GPU_BUDGET
    results: list[dict[str, Found]] = [{} for _ in sources]
    # Longest first, so that a source that is too long is refused before any work is done.
    order = sorted(range(len(sources)), key=lambda n: -len(sources[n]))
    while order:
        length = len(sources[order[0]])
        size = batch_size or max(1, budget // (width * max(16, length)))
        rows, order = order[:size], order[size:]
        padded = [sources[n] + [config.pad_token_id] * (length - len(sources[n])) for n in rows]
        given = [given_ids[n] if given_ids else {} for n in rows]
        settings = {"return_dict_in_generate": True, "num_return_sequences": 1} | options
        if limits is not None:
            settings["max_new_tokens"] = [limits[n] for n in rows]
        output = model.generate(
            torch.tensor(padded, device=model.device),
            tgt_lang=targets,
            given={code: [row.get(code) for row in given] for code in set().union(*given)},
            constraint=constrain(rows) if constrain else None,
            **settings,
        )
        columns = output.sequences.tolist(), output.log_probs.tolist(), output.cut_off.tolist()
        for n, *row in zip(rows, *columns, strict=True):
            for code, ids, log_prob, cut_off in zip(targets, *row, strict=True):
                written = ids[len(config.tag(code)) if config.tag_position == "decoder" else 1 :]
                text = [token for token in written if token not in (config.eos_token_id, config.pad_token_id)]
                results[n][code] = Found(text, log_prob, cut_off)
    return results
