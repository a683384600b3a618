"""Data in parts, too many to hold at once, and the ways to run a step on each of them.

A *step* is `step(block, place)`. It is pure, and can be pickled: a function of a module, or a
`partial` of one. A driver that speaks only to `Parts` runs unchanged on one machine, where each
part is loaded, used and dropped, and on Dask's workers (see `remote`).
"""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads

BLOCKS_IN_MEMORY = 64
"""A block is to take this share of the memory allowed, which leaves room for work on several."""

_MOST_AT_ONCE = 8
# Results for each row stay in memory while they take no more than this share of it.
_ROWS_SHARE = 1 / 8


class Place(NamedTuple):
    """Where a step runs: the number of its part, and the threads that it may use."""

    number: int
    threads: Threads


Step: TypeAlias = Callable[[Any, Place], Any]


class Parts(ABC):
    """Blocks of data that can be fetched again and again, always the same."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def then(self, step: Step) -> Self:
        """Return the parts that `step` makes of these. Nothing runs yet."""

    @abstractmethod
    def map(self, step: Step, stage: str) -> Iterator[Any]:
        """Yield what `step` gives for each part, in order, and report progress as `stage`."""

    @abstractmethod
    def rows(self, step: Step, like: Any, stage: str, lengths: Sequence[int] = ()) -> Any:
        """Return the arrays that `step` gives, end to end. Each is `like` that one but in length.

        The result does not take memory: it is a mapped temporary file if large, or a Dask array,
        which knows its shape if it is told the `lengths`.
        """

    def kept(self) -> Self:
        """Return the same parts, held where they are if there is room, for many passes."""
        return self

    def total(self, step: Step, stage: str) -> Any:
        """Add up, in order, what `step` gives for each part, leaving out None."""
        return reduce(add, (part for part in self.map(step, stage) if part is not None))


def _chained(first: Step, second: Step, block: Any, place: Place) -> Any:
    return second(first(block, place), place)


class Streamed(Parts):
    """The parts that `load` makes of `sources`, in this process, a few at a time."""

    def __init__(self, sources: Sequence[Any], load: Step, memory: int, threads: Threads) -> None:
        self._sources, self._load, self._memory, self._threads = sources, load, memory, threads

    def __len__(self) -> int:
        return len(self._sources)

    def then(self, step: Step) -> Self:
        load = partial(_chained, self._load, step)
        return type(self)(self._sources, load, self._memory, self._threads)

    def map(self, step: Step, stage: str) -> Iterator[Any]:
        # Side by side, one part is read while another is worked on.
        at_once = min(self._threads.count, _MOST_AT_ONCE, max(len(self), 1))
        outer, inner = Threads(at_once), Threads(self._threads.count // at_once)

        def run(number: int) -> Any:
            return _chained(self._load, step, self._sources[number], Place(number, inner))

        for start in range(0, len(self), _MOST_AT_ONCE):
            report(Progress(stage, start, len(self)))
            yield from outer.map(run, range(len(self))[start : start + _MOST_AT_ONCE])

    def rows(self, step: Step, like: Any, stage: str, lengths: Sequence[int] = ()) -> Any:
        most = int(self._memory * _ROWS_SHARE)
        with tempfile.SpooledTemporaryFile(most) as file:
            for part in self.map(step, stage):
                file.write(np.ascontiguousarray(part, like.dtype).data)
            if file.tell() > most:
                flat: Any = np.memmap(file, like.dtype)
            else:
                file.seek(0)
                flat = np.frombuffer(bytearray(file.read()), like.dtype)
        return flat.reshape(-1, *like.shape[1:])
