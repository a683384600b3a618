"""Data in parts, too many to hold at once, and the ways to run a step on each of them.

A *step* is `step(block, place)`. It is pure, and can be pickled: a function of a module, or a
`partial` of one. A driver that speaks only to `Parts` runs unchanged on one machine, where each
part is loaded, used and dropped, and on Dask's workers (see `remote`).
"""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.observer import Progress, report
from shoal.compute.spill import Spill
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
Receiver: TypeAlias = Callable[[Any], None]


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

    @abstractmethod
    def stored(self, step: Step, receive: Receiver, stage: str) -> "Parts":
        """Run a `step` that gives a summary, for `receive`, and a block, which becomes a part.

        The new parts are on disk or on the workers, so that to fetch them costs little.
        """

    @abstractmethod
    def shuffled(self, step: Step, receive: Receiver, stage: str) -> "Parts":
        """Do as `stored` does, for a `step` that gives a share, as bytes, for each of the parts.

        A new part is the list of its shares.
        """

    @abstractmethod
    def joined(self, most: int) -> Self:
        """Return parts that are lists of up to `most` of these, which must be `stored`."""

    def kept(self) -> Self:
        """Return the same parts, held where they are if there is room, for many passes."""
        return self

    def total(self, step: Step, stage: str) -> Any:
        """Add up, in order, what `step` gives for each part, leaving out None."""
        return reduce(add, (part for part in self.map(step, stage) if part is not None))


def itself(block: Any, _: Place) -> Any:
    """Take the step that changes nothing."""
    return block


def _put(spill: Spill, step: Step, block: Any, place: Place) -> tuple[Any, Array]:
    summary, pieces = step(block, place)
    return summary, spill.put(pieces)


def _get_shares(spill: Spill, bounds: Array, number: int, _: Place) -> list[bytes]:
    return [spill.get(*own) for own in bounds[:, number : number + 2].tolist()]


def _pickled(step: Step, block: Any, place: Place) -> tuple[Any, list[bytes]]:
    summary, kept = step(block, place)
    return summary, [pickle.dumps(kept, pickle.HIGHEST_PROTOCOL)]


def _unpickled(spill: Spill, bounds: Array, _: Place) -> Any:
    return pickle.loads(spill.get(*bounds.tolist()))


def for_each(load: Step, sources: Sequence[Any], place: Place) -> list[Any]:
    """Take a step on each of several blocks."""
    return [load(source, place) for source in sources]


def in_turn(first: Step, second: Step, block: Any, place: Place) -> Any:
    """Take one step and then another."""
    return second(first(block, place), place)


class Streamed(Parts):
    """The parts that `load` makes of `sources`, in this process, a few at a time."""

    def __init__(self, sources: Sequence[Any], load: Step, memory: int, threads: Threads) -> None:
        self._sources, self._load, self._memory, self._threads = sources, load, memory, threads

    def __len__(self) -> int:
        return len(self._sources)

    def then(self, step: Step) -> Self:
        load = partial(in_turn, self._load, step)
        return type(self)(self._sources, load, self._memory, self._threads)

    def map(self, step: Step, stage: str) -> Iterator[Any]:
        # Side by side, one part is read while another is worked on.
        at_once = min(self._threads.count, _MOST_AT_ONCE, max(len(self), 1))
        outer, inner = Threads(at_once), Threads(self._threads.count // at_once)

        def run(number: int) -> Any:
            return in_turn(self._load, step, self._sources[number], Place(number, inner))

        for start in range(0, len(self), _MOST_AT_ONCE):
            report(Progress(stage, start, len(self)))
            yield from outer.map(run, range(len(self))[start : start + _MOST_AT_ONCE])

    def rows(self, step: Step, like: Any, stage: str, lengths: Sequence[int] = ()) -> Any:
        spill = Spill(int(self._memory * _ROWS_SHARE))
        for part in self.map(step, stage):
            spill.put([np.asarray(part, like.dtype).tobytes()])
        return spill.as_array(like.dtype).reshape(-1, *like.shape[1:])

    def stored(self, step: Step, receive: Receiver, stage: str) -> Parts:
        spill, bounds = self._spilled(partial(_pickled, step), receive, stage)
        return Streamed(list(bounds), partial(_unpickled, spill), self._memory, self._threads)

    def shuffled(self, step: Step, receive: Receiver, stage: str) -> Parts:
        load = partial(_get_shares, *self._spilled(step, receive, stage))
        return Streamed(range(len(self)), load, self._memory, self._threads)

    def _spilled(self, step: Step, receive: Receiver, stage: str) -> tuple[Spill, Array]:
        spill, bounds = Spill(), []
        for summary, own in self.map(partial(_put, spill, step), stage):
            receive(summary)
            bounds.append(own)
        return spill, np.array(bounds)

    def joined(self, most: int) -> Self:
        sources = [self._sources[span] for span in spans(len(self), most)]
        return type(self)(sources, partial(for_each, self._load), self._memory, self._threads)
