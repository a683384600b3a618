"""The thread executor: tasks that call kernels, run on a shared pool, with results in order.

Which thread runs a task never shows in a result. A driver keeps that true by cutting its work at
places that do not depend on the thread count wherever it adds floating-point numbers across tasks.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from itertools import count
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_THREADS = 256

# Waking a thread takes about as long as this many vectorised multiply-adds.
_WORK_TO_SHARE = 3_000_000
# Few enough multiply-adds that Ctrl-C is felt at once.
WORK_PER_TASK = 1_000_000_000


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS, "shoal")


@cache
def usable_cores() -> int:
    """Count the cores that this process may use, under its affinity and its container's quota.

    Joblib and job schedulers give each of their processes its share in OMP_NUM_THREADS.
    """
    import joblib

    share = os.environ.get("OMP_NUM_THREADS", "")
    cores: int = joblib.cpu_count()
    return min(cores, int(share) or cores) if share.isdecimal() else cores


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def stop_flag() -> Array:
    """Return a cell for `Threads.map`. A long kernel returns once `atomic_read` finds it set."""
    return np.zeros(1, np.int64)


class Threads:
    """Runs tasks on up to `n_jobs` threads. None or -1 is every usable core, -2 all but one."""

    def __init__(self, n_jobs: int | None = None) -> None:
        if n_jobs is None:
            n_jobs = -1
        elif not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise InputError(f"`n_jobs` must be a whole number other than 0, not {n_jobs!r}.")
        wanted = n_jobs if n_jobs > 0 else usable_cores() + 1 + n_jobs
        self.count: int = min(max(int(wanted), 1), MOST_THREADS)

    def worth(self, work: float) -> int:
        """Say how many threads repay their waking, for `work` vectorised multiply-adds."""
        return min(self.count, int(work / _WORK_TO_SHARE)) if work > _WORK_TO_SHARE else 1

    def spans(self, length: int, work_each: float, most: int | None = None) -> list[slice]:
        """Cut `range(length)` into tasks, for work whose result does not depend on the cuts."""
        size = most or length
        if length * work_each > _WORK_TO_SHARE:
            share = -(-length // self.worth(length * work_each))
            size = min(size, share, int(WORK_PER_TASK / work_each))
        return spans(length, size)

    def map(
        self,
        function: Callable[[Task], Result],
        tasks: Sequence[Task],
        stop: Array | None = None,
    ) -> list[Result]:
        """Return `function` of each task, in order. Threads take the tasks in order too.

        An error or Ctrl-C ends the run as soon as the tasks under way have returned. Tasks that
        may run for long should watch a `stop_flag`, given here as `stop`: it is set at that moment,
        and the calling thread then does no work itself, so that it is free to notice Ctrl-C.
        """
        if stop is None and (len(tasks) < 2 or self.count == 1):
            return [function(task) for task in tasks]
        return self._share(function, tasks, stop)

    def _share(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], stop: Array | None
    ) -> list[Result]:
        results: list[Any] = [None] * len(tasks)
        errors: list[BaseException] = []
        tickets = count()

        def fail(error: BaseException) -> None:
            errors.append(error)
            if stop is not None:
                stop[0] = 1

        def work() -> None:
            try:
                while not errors and (ticket := next(tickets)) < len(tasks):
                    results[ticket] = function(tasks[ticket])
            except BaseException as error:
                fail(error)

        futures = []
        try:
            for _ in range(min(self.count, len(tasks)) - (stop is None)):
                futures.append(_pool().submit(copy_context().run, work))
            if stop is None:
                work()
                futures = [future for future in futures if not future.cancel()]
            # Once Polars is imported, a signal no longer ends a wait, so each is kept short.
            for future in futures:
                while not future.done():
                    with suppress(TimeoutError):
                        future.result(timeout=0.05)
        except BaseException as error:
            fail(error)
            wait(futures)
        if errors:
            raise errors[0]
        return results
