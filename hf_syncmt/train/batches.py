"""Every batch of a run, as a function of its number. Resuming is indexing, and nothing is tokenised ahead."""

import multiprocessing
import os
import random
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial

import torch
from torch import Tensor
from torch.utils.data import Dataset

from hf_syncmt.batching.collator import SyncMTCollator
from hf_syncmt.batching.examples import ExampleStream
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.objective import Objective
from hf_syncmt.train.pools import Arrays, Pools

_worker_pools: dict[bool, Pools] = {}


class Batches(Dataset[dict[str, Tensor]]):
    """An update takes one batch from each lane: a lane for each process and accumulation step.

    Each lane reads pools of its own. So the data depend on the number of lanes, but not on how they are
    spread over processes, nor on how many workers read ahead.
    """

    def __init__(
        self,
        stream: ExampleStream,
        collator: SyncMTCollator,
        args: SyncMTTrainingArguments,
        fusion_only: bool,
    ) -> None:
        partnered = stream.with_partners()
        if fusion_only and partnered is None:
            raise SyncMTError(
                "With a frozen base only the fusion learns, and it needs rows that have two or more target "
                "languages. This corpus has none."
            )
        self.seed = stream.seed
        self.lanes = args.world_size * args.gradient_accumulation_steps
        main = Pools(partnered if partnered and fusion_only else stream, collator, args)
        self.limit, self.share_too_long = main.limit, main.share_too_long
        self.steps_per_epoch = main.batches_per_epoch / self.lanes
        self.steps = (
            args.max_steps if args.max_steps > 0 else round(args.num_train_epochs * self.steps_per_epoch) or 1
        )
        self.objective = Objective(
            collator.config, args, self.steps, fusion_only=fusion_only, has_partners=partnered is not None
        )
        self.pools = {fusion_only: main}  # By whether every example has several targets.
        if partnered and not fusion_only and self.objective.needs_partners.any():
            self.pools[True] = Pools(partnered, collator, args)
        # Each kind keeps the current pool of each lane. In one cache, the kinds would evict each other.
        keep = lru_cache(args.gradient_accumulation_steps)
        self._readers = {kind: keep(partial(self._read_pool, kind)) for kind in self.pools}
        self._workers: ProcessPoolExecutor | None = None
        self._ahead: dict[tuple[bool, int], Future[list[Arrays]]] = {}
        self._turns_ahead = 0

    def __len__(self) -> int:
        return self.steps * self.lanes

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        step, lane = divmod(index, self.lanes)
        partnered = bool(self.objective.needs_partners[step])
        earlier = int((self.objective.needs_partners[:step] == partnered).sum())
        turn, place = divmod(earlier, self.pools[partnered].batches_per_pool)
        pool = self._readers[partnered](turn * self.lanes + lane)
        batch = {name: torch.from_numpy(array) for name, array in pool[place % len(pool)].items()}
        rng = torch.Generator().manual_seed(random.Random(f"{self.seed} batch {index}").getrandbits(32))
        return self.objective.assign_tasks(batch, step, rng)

    @contextmanager
    def reading_ahead(self, workers: int) -> Iterator[None]:
        """Have worker processes read whole pools. A DataLoader's workers would each read every pool."""
        if workers:
            self._workers = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(self.pools,))
            self._turns_ahead = workers
        try:
            yield
        finally:
            if self._workers:
                self._workers.shutdown(wait=False, cancel_futures=True)
            self._workers, self._ahead = None, {}

    def _read_pool(self, partnered: bool, number: int) -> list[Arrays]:
        if self._workers is None:
            return self.pools[partnered].read(number)
        for turn in range(self._turns_ahead + 1):
            if (key := (partnered, number + turn * self.lanes)) not in self._ahead:
                self._ahead[key] = self._workers.submit(_read_in_worker, *key)
        return self._ahead.pop((partnered, number)).result()


def _start_worker(pools: dict[bool, Pools]) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    _worker_pools.update(pools)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The worker of a killed run would wait for ever, and hold the run's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read_in_worker(partnered: bool, number: int) -> list[Arrays]:
    return _worker_pools[partnered].read(number)
