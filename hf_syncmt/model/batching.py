"""Searching any number of tokenised sources, in batches of similar length."""

import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from .errors import SyncMTError
from .packing import pad_rows

# Makes `generate`'s `rules` or `constraint` for a batch, from its sources' indices and `tgt_lang`.
BatchHooks = Callable[[list[int], list[str]], dict[str, Any]]


@dataclass
class Found:
    """One sentence in one language."""

    ids: list[int]  # Without tag, EOS or padding.
    log_prob: float  # The mean per token.
    cut_off: bool


@dataclass
class SourceRow:
    """One source of a search."""

    ids: list[int]
    targets: Collection[str]
    given: dict[str, list[int]] = field(default_factory=dict)
    limit: int | None = None  # The most new tokens. Either every row has one, or none does.


def search_in_batches(
    model: Any,
    rows: Sequence[SourceRow],
    hooks: BatchHooks | None = None,
    batch_size: int | None = None,
    **options: Any,
) -> list[dict[str, Found]]:
    """Translate each row into its own targets, and return the results in the rows' order.

    Rows share a batch whatever their languages. A batch that does not fit on a GPU is tried again in halves.
    `options` go to `generate`.
    """
    if options.get("num_return_sequences", 1) != 1:
        raise SyncMTError("The pipeline returns one translation; for n-best lists, call model.generate().")
    if batch_size is not None and batch_size < 1:
        raise SyncMTError(f"batch_size is {batch_size}; it must be at least 1.")
    beams = options.get("num_beams") or model.generation_config.num_beams or 1
    # Where languages are written in groups, a row's groups must not depend on the other rows' targets.
    grouped = model.config.writes_together and model.config.group_size
    queues: dict[frozenset[str], list[int]] = {}
    # Longest first, so that a source that is too long is refused before any work is done.
    for n in sorted(range(len(rows)), key=lambda n: -len(rows[n].ids)):
        queues.setdefault(frozenset(rows[n].targets if grouped else ()), []).append(n)
    results: dict[int, dict[str, Found]] = {}
    for queue in queues.values():
        languages = len({code for n in queue for code in rows[n].targets})
        written, given = max(len(rows[n].targets) for n in queue), max(len(rows[n].given) for n in queue)
        most_tokens = sys.maxsize  # Of a batch's sources. It drops whenever a batch does not fit.
        while queue:
            length = len(rows[queue[0]].ids)
            fitting = model.languages_at_once(length, beams) // languages
            size = batch_size or min(fitting, model.batch_size(length, written, beams, given))
            batch = queue[: max(1, min(size, most_tokens // length))]
            try:
                results |= _search_batch(model, {n: rows[n] for n in batch}, hooks, options)
                del queue[: len(batch)]
            except torch.OutOfMemoryError as error:
                if len(batch) == 1:
                    advice = "use fewer beams or languages, or another device"
                    raise SyncMTError(f"One sentence does not fit into {model.device}; {advice}.") from error
                most_tokens = len(batch) // 2 * length
    return [results[n] for n in range(len(rows))]


def _search_batch(
    model: Any, batch: dict[int, SourceRow], hooks: BatchHooks | None, options: dict[str, Any]
) -> dict[int, dict[str, Found]]:
    """One call of `generate`. Both `batch` and the result are keyed by the rows' indices."""
    config, rows = model.config, list(batch.values())
    codes = sorted({code for row in rows for code in row.targets})
    given = {code for row in rows for code in row.given}
    options = options | {
        "input_ids": pad_rows([row.ids for row in rows], config.pad_token_id).to(model.device),
        "tgt_lang": codes,
        "wanted": torch.tensor([[code in row.targets for code in codes] for row in rows]),
        "given": {code: [row.given.get(code) for row in rows] for code in given},
        "return_dict_in_generate": True,
        "num_return_sequences": 1,
    }
    if rows[0].limit:
        options["max_new_tokens"] = [row.limit for row in rows]
    output = model.generate(**options | (hooks(list(batch), codes) if hooks else {}))

    results: dict[int, dict[str, Found]] = {n: {} for n in batch}
    columns = output.sequences.tolist(), output.log_probs.tolist(), output.cut_off.tolist()
    special = (config.eos_token_id, config.pad_token_id)
    for n, *cells in zip(batch, *columns, strict=True):
        for code, ids, log_prob, cut_off in zip(codes, *cells, strict=True):
            if code in batch[n].targets:
                text = [token for token in ids[len(config.prefix(code)) :] if token not in special]
                results[n][code] = Found(text, log_prob, cut_off)
    return results
