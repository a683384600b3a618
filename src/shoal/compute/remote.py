"""Parts on Dask's workers. Dask is imported only once a caller has handed over something of its.

Parts are loaded inside tasks, and every task is pure, so Dask can run again whatever a lost worker
held. Nothing here starts a cluster or listens on a port.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, Self
from uuid import uuid4

import numpy as np

from shoal.compute.blocks import spans
from shoal.compute.memory import DEFAULT_MEMORY, memory_bytes
from shoal.compute.observer import Progress, report
from shoal.compute.parts import Parts, Place, Receiver, Step, Streamed, for_each, in_turn, itself
from shoal.compute.threads import Threads
from shoal.errors import InputError

_SECONDS_TO_ANSWER = 5
# Results come back in batches, so that this process never holds those of all the parts.
_PARTS_AT_ONCE = 1024
# A shuffle goes in rounds of so many ways, lest its tasks grow as the square of the parts.
_WAYS = 16


def is_dask(data: Any) -> bool:
    """Say whether `data` is a Dask collection."""
    return "dask" in sys.modules and sys.modules["dask"].is_dask_collection(data)


def has_workers() -> bool:
    """Say whether Dask has a current client."""
    try:
        return "distributed" in sys.modules and bool(sys.modules["distributed"].default_client())
    except ValueError:
        return False


def _run(step: Step, block: Any, number: int) -> Any:
    # Dask gives each core a task of its own.
    return step(block, Place(number, Threads(1)))


def _typed(step: Step, dtype: Any, block: Any, place: Place) -> Any:
    return np.asarray(step(block, place), dtype)


def _summary(pair: tuple[Any, Any], _: Place) -> tuple[Any, str]:
    from distributed import get_worker

    return pair[0], get_worker().address


def _block(pair: tuple[Any, Any], _: Place) -> Any:
    return pair[1]


def _as_hands(pair: tuple[Any, list[bytes]], _: Place) -> list[list[bytes]]:
    return [[share] for share in pair[1]]


def _divided(hands: list[list[bytes]], cuts: list[slice]) -> list[list[list[bytes]]]:
    return [hands[cut] for cut in cuts]


def _merged(*dealt: list[list[bytes]]) -> list[list[bytes]]:
    return [[share for hand in hands for share in hand] for hands in zip(*dealt, strict=True)]


def _shuffle(blocks: list[Any], n_hands: int) -> list[Any]:
    """Return a task for each hand, from tasks that each have shares of all `n_hands`."""
    import dask

    if n_hands == 1:
        return [dask.delayed(_merged)(*blocks)[0]]
    cuts = spans(n_hands, -(-n_hands // _WAYS))
    divide = dask.delayed(partial(_divided, cuts=cuts))
    divided, hands = [divide(block) for block in blocks], []
    for way, cut in enumerate(cuts):
        groups = (divided[span] for span in spans(len(blocks), len(cuts)))
        merged = [dask.delayed(_merged)(*(own[way] for own in group)) for group in groups]
        hands += _shuffle(merged, cut.stop - cut.start)
    return hands


def _computed(block: Any, _: Place) -> Any:
    return block.compute(scheduler="synchronous")


def opaque(value: Any) -> Any:
    """Return `value` as a task of its own, which is sent once and which Dask does not look into."""
    import dask

    return dask.delayed(lambda: value)()


class Remote(Parts):
    """The parts that `load` makes of `sources`, which are Dask's delayed values or lists of them.

    They run on `client`, or else on the current client, or else on threads. All the steps on a part
    are one task, sent to the part's home if it has one: between tasks, Dask might move the data.
    """

    def __init__(
        self,
        sources: Sequence[Any],
        client: Any = None,
        load: Step = itself,
        homes: Sequence[str] = (),
    ) -> None:
        self._sources, self.client, self._load, self._homes = list(sources), client, load, homes

    @classmethod
    def loading(cls, sources: Sequence[Any], load: Step, client: Any = None) -> Self:
        """Return the parts that `load` makes of `sources`, such as places in files, on workers."""
        return cls([opaque(source) for source in sources], client, load)

    def _like(self, blocks: Sequence[Any]) -> Self:
        return type(self)(blocks, self.client)

    def __len__(self) -> int:
        return len(self._sources)

    @property
    def blocks(self) -> list[Any]:
        """The parts as delayed values."""
        return self._sources if self._load is itself else self._tasks("Making parts")

    def _tasks(self, stage: str) -> list[Any]:
        import dask

        run, shared, tasks = dask.delayed(_run), opaque(self._load), []
        for number, source in enumerate(self._sources):
            # Another worker must be allowed, in case that one is lost.
            home = (
                {"workers": [self._homes[number]], "allow_other_workers": True}
                if self._homes
                else {}
            )
            with dask.annotate(**home):
                # Dask times tasks by name, to judge whether one is worth moving a part for.
                tasks.append(run(shared, source, number, dask_key_name=f"{stage}-{uuid4().hex}"))
        return tasks

    def then(self, step: Step) -> Self:
        load = partial(in_turn, self._load, step)
        return type(self)(self._sources, self.client, load, self._homes)

    def map(self, step: Step, stage: str) -> Iterator[Any]:
        results = self.then(step)._tasks(stage)
        for start in range(0, len(self), _PARTS_AT_ONCE):
            report(Progress(stage, start, len(self)))
            yield from self._results(results[start : start + _PARTS_AT_ONCE])

    def _results(self, tasks: list[Any]) -> Any:
        import dask

        if self.client is None and not has_workers():
            return dask.compute(*tasks)

        from distributed import KilledWorker, default_client

        client = self.client or default_client()
        futures = client.compute(tasks)
        try:
            # Dask's own wait is deaf to Ctrl-C beside Polars, and logs each task that it leaves.
            for future in futures:
                while not future.done():
                    with suppress(TimeoutError):
                        future.exception(timeout=0.1)
                if future.status == "error":
                    future.result()
            return client.gather(futures)
        except KilledWorker as error:
            raise InputError(
                "Each worker that took a certain part died. Give the workers more memory, or lower "
                "`memory` for smaller parts."
            ) from error

    def rows(self, step: Step, like: Any, stage: str, lengths: Sequence[int] = ()) -> Any:
        import dask.array

        heights: Sequence[float] = lengths or [math.nan] * len(self)
        shapes = [(height, *like.shape[1:]) for height in heights]
        pairs = zip(self.then(partial(_typed, step, like.dtype)).blocks, shapes, strict=True)
        return dask.array.concatenate(
            [dask.array.from_delayed(*pair, like.dtype) for pair in pairs]
        )

    def kept(self) -> Self:
        import dask

        # Workers spill what they cannot hold. Dask's plain threads would keep it all in memory.
        if self.client is None and not has_workers():
            return self
        return self._like(dask.persist(*self.blocks, scheduler=self.client))

    def stored(self, step: Step, receive: Receiver, stage: str) -> Parts:
        if (pairs := self._summarised(step, receive, stage)) is None:
            return self._here().stored(step, receive, stage)
        return pairs.then(_block)

    def shuffled(self, step: Step, receive: Receiver, stage: str) -> Parts:
        if (pairs := self._summarised(step, receive, stage)) is None:
            return self._here().shuffled(step, receive, stage)
        return self._like(_shuffle(pairs.then(_as_hands).blocks, len(self)))

    def _summarised(self, step: Step, receive: Receiver, stage: str) -> Self | None:
        """Keep what `step` gives on the workers, if there are any, and fetch only the summaries."""
        if self.client is None and not has_workers():
            return None
        pairs, homes = self.then(step).kept(), []
        for summary, home in pairs.map(_summary, stage):
            receive(summary)
            homes.append(home)
        return type(self)(pairs.blocks, self.client, homes=homes)

    def _here(self) -> Parts:
        return Streamed(self.blocks, _computed, memory_bytes(DEFAULT_MEMORY), Threads())

    def joined(self, most: int) -> Self:
        # Only parts on the same worker are joined, so that none has to move.
        neighbours: dict[str, list[Any]] = {}
        for home, source in zip(self._homes, self._sources, strict=True):
            neighbours.setdefault(home, []).append(source)
        runs = [(home, span) for home, own in neighbours.items() for span in spans(len(own), most)]
        lists = [neighbours[home][span] for home, span in runs]
        load = partial(for_each, self._load)
        return type(self)(lists, self.client, load, [home for home, _ in runs])


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """Give a client of the `scheduler` at that address. It does not become Dask's default."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("`scheduler` needs Dask. Install Shoal with its extra, dask.") from None
    if not isinstance(scheduler, str) or not scheduler.strip():
        # Given no address, Dask would start a cluster.
        raise InputError(f"`scheduler` must be an address, as in host:8786, not {scheduler!r}.")
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_ANSWER, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Check `scheduler`, or start one there."
        ) from error
    with closing(client):
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_ANSWER)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {scheduler} has no workers.") from None
        yield client
