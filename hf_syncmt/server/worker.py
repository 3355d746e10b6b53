"""The one thread that uses the model, and the queue in front of it."""

import asyncio
import logging
import time
import traceback
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

from fastapi import HTTPException

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.translation.request import Request, Result

if TYPE_CHECKING:
    from hf_syncmt.translation.translator import Translator

# A size is the characters of a call's texts times their targets, plus those of its given translations.
MAX_CALL_SIZE, MAX_QUEUE_SIZE, MAX_QUEUE_CALLS = 100_000, 1_000_000, 256
# Calls join a batch up to this size. A larger one gains no speed, and keeps its first callers waiting.
BATCH_SIZE = 20_000
# After a batch, the next waits for those callers to ask again: this share of its time, and at most so long.
PATIENCE_SHARE, PATIENCE_SECONDS = 0.25, 0.02

Results = list[dict[str, Result]]


def call_size(texts: list[str], targets: int, given: list[dict[str, str]]) -> int:
    """The size of a call. Raises `HTTPException` if it is too large."""
    size = sum(map(len, texts)) * targets + sum(len(text) for row in given for text in row.values())
    if size > MAX_CALL_SIZE:
        limit = f"at most {MAX_CALL_SIZE:,} characters, counted once for each target language"
        raise HTTPException(413, f"A request may have {limit}. This one has {size:,}.")
    return size


class Call(NamedTuple):
    """What one HTTP request asks for."""

    requests: list[Request]
    size: int
    outcome: "asyncio.Future[Results | Exception]"


class Worker:
    """Translates the calls that arrived during one batch as the next batch. Use it from one event loop."""

    def __init__(self, translator: "Translator") -> None:
        self.translator = translator
        self.waiting: deque[Call] = deque()
        self._thread = ThreadPoolExecutor(1, "syncmt-worker")
        self._draining: asyncio.Task[None] | None = None
        self._callers, self._deadline = 0, 0.0  # How many were active at the last batch's end, and the wait.

    async def translate(self, requests: list[Request], size: int) -> Results:
        """`Translator.translate`, in turn. Raises `HTTPException` at once if there is no room."""
        if len(self.waiting) >= MAX_QUEUE_CALLS or size + sum(c.size for c in self.waiting) > MAX_QUEUE_SIZE:
            raise HTTPException(
                429, "Too many requests are waiting. Try again shortly.", {"Retry-After": "1"}
            )
        call = Call(requests, size, asyncio.get_running_loop().create_future())
        self.waiting.append(call)
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        # Shielded, so that a caller who is cancelled leaves a future that can still be set.
        if isinstance(outcome := await asyncio.shield(call.outcome), Exception):
            raise outcome
        return outcome

    async def _drain(self) -> None:
        while self.waiting:
            # Otherwise busy clients fall into two groups that take turns, and batches are half as full.
            while len(self.waiting) < self._callers and time.monotonic() < self._deadline:
                await asyncio.sleep(0.001)
            start = time.monotonic()
            batch = [self.waiting.popleft()]
            size = batch[0].size
            while self.waiting and (size := size + self.waiting[0].size) <= BATCH_SIZE:
                batch.append(self.waiting.popleft())
            outcomes = await asyncio.get_running_loop().run_in_executor(self._thread, self._run, batch)
            end = time.monotonic()
            self._callers = len(batch) + len(self.waiting)
            self._deadline = end + min(PATIENCE_SECONDS, PATIENCE_SHARE * (end - start))
            for call, outcome in zip(batch, outcomes, strict=True):
                call.outcome.set_result(outcome)

    def _run(self, batch: list[Call]) -> list[Results | Exception]:
        try:
            results = iter(self.translator.translate([each for call in batch for each in call.requests]))
        except Exception as error:
            if len(batch) == 1:
                return [error if isinstance(error, SyncMTError) else _logged(error)]
        else:
            return [[next(results) for _ in call.requests] for call in batch]
        # Only the call that is at fault may fail.
        return self._run(batch[: len(batch) // 2]) + self._run(batch[len(batch) // 2 :])


def _logged(error: Exception) -> HTTPException:
    """Log where a fault arose, but not its message, which may quote a user's text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger(__name__).error("A translation failed with %s:\n%s", type(error).__name__, frames)
    return HTTPException(500, "The translation failed. The server's log says where.")
