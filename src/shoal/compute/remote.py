"""Parts on Dask's workers. Dask is imported only once a caller has handed over something of its.

Parts are loaded inside tasks, and every task is pure, so Dask can run again whatever a lost worker
held. Nothing here starts a cluster or listens on a port.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

import numpy as np

from shoal.compute.observer import Progress, report
from shoal.compute.parts import Parts, Place, Step
from shoal.compute.threads import Threads
from shoal.errors import InputError

_SECONDS_TO_ANSWER = 5
# Results come back in batches, so that this process never holds those of all the parts.
_PARTS_AT_ONCE = 1024


def is_dask(data: Any) -> bool:
    """Say whether `data` is a Dask collection."""
    return "dask" in sys.modules and sys.modules["dask"].is_dask_collection(data)


def _has_workers() -> bool:
    try:
        return "distributed" in sys.modules and bool(sys.modules["distributed"].default_client())
    except ValueError:
        return False


def _run(step: Step, block: Any, number: int) -> Any:
    # Dask gives each core a task of its own.
    return step(block, Place(number, Threads(1)))


def _typed(step: Step, dtype: Any, block: Any, place: Place) -> Any:
    return np.asarray(step(block, place), dtype)


def opaque(value: Any) -> Any:
    """Return `value` as a task of its own, which is sent once and which Dask does not look into."""
    import dask

    return dask.delayed(lambda: value)()


class Remote(Parts):
    """Parts that are Dask's delayed values. They run on the current client, or else on threads."""

    def __init__(self, blocks: Sequence[Any]) -> None:
        self.blocks = list(blocks)

    @classmethod
    def loading(cls, sources: Sequence[Any], load: Step) -> Self:
        """Return the parts that `load` makes of `sources`, such as places in files, on workers."""
        return cls([opaque(source) for source in sources]).then(load)

    def __len__(self) -> int:
        return len(self.blocks)

    def then(self, step: Step) -> Self:
        import dask

        run, shared = dask.delayed(_run), opaque(step)
        return type(self)([run(shared, block, number) for number, block in enumerate(self.blocks)])

    def map(self, step: Step, stage: str) -> Iterator[Any]:
        import dask

        results = self.then(step).blocks
        for start in range(0, len(self), _PARTS_AT_ONCE):
            report(Progress(stage, start, len(self)))
            yield from dask.compute(*results[start : start + _PARTS_AT_ONCE])

    def rows(self, step: Step, like: Any, stage: str, lengths: Sequence[int] = ()) -> Any:
        import dask.array

        shapes = [(length, *like.shape[1:]) for length in lengths or [np.nan] * len(self)]
        pairs = zip(self.then(partial(_typed, step, like.dtype)).blocks, shapes, strict=True)
        return dask.array.concatenate(
            [dask.array.from_delayed(*pair, like.dtype) for pair in pairs]
        )

    def kept(self) -> Self:
        import dask

        # Workers spill what they cannot hold. Dask's plain threads would keep it all in memory.
        return type(self)(dask.persist(*self.blocks)) if _has_workers() else self


@contextmanager
def connected(scheduler: str) -> Iterator[None]:
    """Run the Dask tasks of the `with` block on the workers of the `scheduler` at that address."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("`scheduler` needs Dask. Install Shoal with its extra, dask.") from None
    if not isinstance(scheduler, str) or not scheduler.strip():
        # Given no address, Dask would start a cluster.
        raise InputError(f"`scheduler` must be an address, as in host:8786, not {scheduler!r}.")
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_ANSWER)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Check `scheduler`, or start one there."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_ANSWER)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {scheduler} has no workers.") from None
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "Each worker that took a certain part died. Give the workers more memory, or "
                "lower `memory` for smaller parts."
            ) from error
