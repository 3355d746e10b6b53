"""The twin of `beams.advance`, which keeps the books in place and skips the languages that are done."""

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
    _advance(
        *(part.numpy() for part in (*running, *finished)),
        *(part.contiguous().numpy() for part in following),
        live.real.numpy().cumsum().reshape(live.real.shape) - 1,
        int(length),
        limits.numpy(),
        float(penalty),
        stopping is True,
        stopping == "never" and penalty > 0,
        margin,
        np.empty(2 * beams, np.int64),  # The best continuations,
        np.empty(2 * beams, np.float32),  # their scores,
        np.empty((2, beams, int(length)), np.int64),  # and their parents' tokens and paths.
    )
    return running, finished


@kernel()
def _advance(
    tokens: ndarray,
    paths: ndarray,
    scores: ndarray,
    final_tokens: ndarray,
    final_paths: ndarray,
    final_scores: ndarray,
    next_tokens: ndarray,
    log_probs: ndarray,
    ends: ndarray,
    rows: ndarray,
    length: int,
    limits: ndarray,
    penalty: float,
    eager: bool,
    patient: bool,
    margin: float,
    picks: ndarray,
    totals: ndarray,
    parents: ndarray,
) -> None:
    """`rows`, [batch, beam, language], has each live hypothesis's row among the continuations."""
    batch, beams, languages = scores.shape
    width, divisor = log_probs.shape[1], np.float32(length**penalty)
    for sentence in range(batch):
        for language in range(languages):
            if scores[sentence, 0, language] == -np.inf:
                continue
            for rank in range(2 * beams):
                totals[rank] = -np.inf
            for beam in range(beams):
                score, row = scores[sentence, beam, language], rows[sentence, beam, language]
                for n in range(width if score > -np.inf else 0):
                    if score + log_probs[row, n] > totals[-1]:
                        insert(picks, totals, beam * width + n, score + log_probs[row, n])
                for time in range(length):
                    parents[0, beam, time] = tokens[sentence, beam, language, time]
                    parents[1, beam, time] = paths[sentence, beam, language, time]
                scores[sentence, beam, language] = -np.inf

            kept = 0
            for rank in range(2 * beams):
                if totals[rank] == -np.inf:
                    break
                parent, n = picks[rank] // width, picks[rank] % width
                row = rows[sentence, parent, language]
                if not ends[row, n] and length < limits[sentence]:
                    if kept < beams:
                        _extend(
                            tokens,
                            paths,
                            (sentence, kept, language),
                            parents,
                            parent,
                            next_tokens[row, n],
                            kept,
                        )
                        scores[sentence, kept, language] = totals[rank]
                        kept += 1
                elif rank < beams and totals[rank] / divisor > final_scores[sentence, -1, language]:
                    place = beams - 1
                    while place and totals[rank] / divisor > final_scores[sentence, place - 1, language]:
                        final_scores[sentence, place, language] = final_scores[sentence, place - 1, language]
                        for time in range(length + 1):
                            final_tokens[sentence, place, language, time] = final_tokens[
                                sentence, place - 1, language, time
                            ]
                            final_paths[sentence, place, language, time] = final_paths[
                                sentence, place - 1, language, time
                            ]
                        place -= 1
                    _extend(
                        final_tokens,
                        final_paths,
                        (sentence, place, language),
                        parents,
                        parent,
                        next_tokens[row, n],
                        -1,
                    )
                    final_scores[sentence, place, language] = totals[rank] / divisor

            best, worst = scores[sentence, 0, language], final_scores[sentence, -1, language]
            hopeful = best / (np.float32(limits[sentence] ** penalty) if patient else divisor) > worst
            leader = max(best, final_scores[sentence, 0, language] * divisor)
            for beam in range(kept):
                if (
                    not hopeful
                    or (eager and worst > -np.inf)
                    or scores[sentence, beam, language] < leader - margin
                ):
                    scores[sentence, beam, language] = -np.inf


@kernel(inner=True)
def _extend(
    tokens: ndarray,
    paths: ndarray,
    place: tuple[int, int, int],
    parents: ndarray,
    parent: int,
    token: int,
    beam: int,
) -> None:
    """Write a parent at `place`, followed by a token that is to be fed in `beam`."""
    own_tokens, own_path, length = tokens[place], paths[place], parents.shape[2]
    for time in range(length):
        own_tokens[time], own_path[time] = parents[0, parent, time], parents[1, parent, time]
    own_tokens[length], own_path[length] = token, beam


@kernel(inner=True)
def insert(items: ndarray, scores: ndarray, item: int, score: float) -> None:
    """Put an item among those with the highest scores, after its equals. The last of them drops out."""
    place = len(scores) - 1
    while place and score > scores[place - 1]:
        items[place], scores[place] = items[place - 1], scores[place - 1]
        place -= 1
    items[place], scores[place] = item, score
