"""The twin of `beams.advance`, which keeps the books in place and skips the languages that are done."""

from typing import Any

import numpy as np
from numpy import ndarray
from torch import Tensor

from hf_syncmt.inference.cpu.compiling import kernel
from hf_syncmt.model.beams import Beams, Continuations, Ranking
from hf_syncmt.model.packing import Packing


def advance_in_place(
    running: Beams,
    finished: Beams,
    following: Continuations,
    live: Packing,
    length: Tensor,
    limits: Tensor,
    ranking: Ranking,
) -> tuple[Beams, Beams]:
    (penalty, stopping, margin), beams = ranking, running.scores.shape[1]
    parents = np.empty((2, beams, int(length)), np.int64)
    _advance(
        Beams._make(part.numpy() for part in running),
        Beams._make(part.numpy() for part in finished),
        Continuations._make(part.contiguous().numpy() for part in following),
        live.real.numpy().cumsum().reshape(live.real.shape) - 1,
        int(length),
        limits.numpy(),
        float(penalty),
        stopping is True,
        stopping == "never" and penalty > 0,
        margin,
        np.empty(2 * beams, np.int64),  # Room for the best continuations,
        np.empty(2 * beams, np.float32),  # their scores,
        Beams._make([*parents, np.empty(beams, np.float32)]),  # and the beam as it was.
    )
    return running, finished


@kernel()
def _advance(
    all_running: Any,
    all_finished: Any,
    following: Any,
    all_rows: ndarray,
    length: int,
    limits: ndarray,
    penalty: float,
    eager: bool,
    patient: bool,
    margin: float,
    picks: ndarray,
    totals: ndarray,
    parents: Any,
) -> None:
    """`all_rows`, [batch, beam, language], has each live hypothesis's row in `following`."""
    batch, beams, languages = all_rows.shape
    width, divisor = following.tokens.shape[1], np.float32(length**penalty)
    for sentence, language in np.ndindex(batch, languages):
        running, finished = _beam(all_running, sentence, language), _beam(all_finished, sentence, language)
        rows, limit = all_rows[sentence, :, language], limits[sentence]
        if running.scores[0] == -np.inf:
            continue

        totals[:] = -np.inf
        for beam in range(beams):
            score = running.scores[beam]
            for n in range(width if score > -np.inf else 0):
                total = score + following.log_probs[rows[beam], n]
                if total > totals[-1]:
                    insert(picks, totals, beam * width + n, total)
            _copy(running, beam, parents, beam, length)
            running.scores[beam] = -np.inf

        kept = 0
        for rank in range(2 * beams):
            if totals[rank] == -np.inf:
                break
            parent, n = divmod(picks[rank], width)
            token, score = following.tokens[rows[parent], n], totals[rank] / divisor
            ends = following.ends[rows[parent], n] or length >= limit
            if not ends and kept < beams:
                _copy(parents, parent, running, kept, length)
                running.tokens[kept, length], running.paths[kept, length] = token, kept
                running.scores[kept] = totals[rank]
                kept += 1
            elif ends and rank < beams and score > finished.scores[-1]:
                place = beams - 1
                while place and score > finished.scores[place - 1]:
                    _copy(finished, place - 1, finished, place, length + 1)
                    place -= 1
                _copy(parents, parent, finished, place, length)
                finished.tokens[place, length], finished.paths[place, length] = token, -1
                finished.scores[place] = score

        best, worst = running.scores[0], finished.scores[-1]
        hopeful = best / (np.float32(limit**penalty) if patient else divisor) > worst
        goes_on = hopeful and not (eager and worst > -np.inf)
        leader = max(best, finished.scores[0] * divisor)
        for beam in range(kept):
            if not goes_on or running.scores[beam] < leader - margin:
                running.scores[beam] = -np.inf


@kernel(inner=True)
def _beam(beams: Any, sentence: int, language: int) -> Any:
    """A view of one beam: tokens and paths as [beam, time], and scores as [beam]."""
    place = sentence, slice(None), language
    return Beams(beams.tokens[place], beams.paths[place], beams.scores[place])


@kernel(inner=True)
def _copy(source: Any, rank: int, target: Any, place: int, length: int) -> None:
    """Copy the first `length` steps of a hypothesis, and its score, from one beam to another."""
    for time in range(length):
        target.tokens[place, time] = source.tokens[rank, time]
        target.paths[place, time] = source.paths[rank, time]
    target.scores[place] = source.scores[rank]


@kernel(inner=True)
def insert(items: ndarray, scores: ndarray, item: int, score: float) -> None:
    """Put an item among those with the highest scores, after its equals. The last of them drops out."""
    place = len(scores) - 1
    while place and score > scores[place - 1]:
        items[place], scores[place] = items[place - 1], scores[place - 1]
        place -= 1
    items[place], scores[place] = item, score
