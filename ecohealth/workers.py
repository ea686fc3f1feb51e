"""Runs independent tasks on this machine's threads, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from ecohealth.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Each thread holds a strip in memory, and with more threads than this the disk is the limit.
MOST_THREADS = 8
# How long a cluster may be without workers, for example while it restarts one.
PATIENCE_S = 30


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int
    any_left: Callable[[], bool] = lambda: True

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield results in order. Only a few tasks are started at once, so memory stays bounded.

        For a cluster, the function and the tasks must pickle, and paths must be absolute.
        """
        pending: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                pending.append(self.executor.submit(function, task))
                if len(pending) > 2 * self.count:
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        finally:
            for future in pending:
                future.cancel()

    def _result(self, future: Future[Result]) -> Result:
        """Wait for a result. Give up if no worker is left, because Dask would wait for ever."""
        had_workers = True
        while not wait([future], PATIENCE_S).done and not future.cancelled():
            has_workers = self.any_left()
            if not (had_workers or has_workers):
                future.cancel()
            had_workers = has_workers
        return future.result()


@contextmanager
def start_workers(*, threads: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """Start threads or, if a scheduler's address is given, connect to that cluster."""
    if scheduler is not None:
        with _connect(scheduler) as workers:
            yield workers
        return
    if threads is not None and threads < 1:
        raise InputError(f"threads is {threads}. Give 1 or more.")
    count = threads or min(os.cpu_count() or 1, MOST_THREADS)
    with ThreadPoolExecutor(count) as pool:
        yield Workers(pool, count)


@contextmanager
def _connect(scheduler: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. In the ecohealth folder, run: pip install ".[dask]"'
        ) from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from error
    with client:
        count = sum(client.nthreads().values())
        if not count:
            raise InputError(
                f"The scheduler at {scheduler} has no workers. "
                f"Start some with `dask worker {scheduler}`."
            )
        try:
            yield Workers(client.get_executor(pure=False), count, lambda: bool(client.nthreads()))
        except (CancelledError, CommClosedError, KilledWorker) as error:
            raise InputError(
                f"The cluster at {scheduler} stopped, or lost its workers. Their logs say why. "
                "A common cause is too little memory. Start it again, and repeat the command."
            ) from error
