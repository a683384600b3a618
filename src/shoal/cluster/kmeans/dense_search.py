"""The search for the nearest centre of each dense row that the bounds leave in doubt."""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.kmeans.bounds import Bounds, Drift, list_suspects
from shoal.cluster.kmeans.rivals import (
    RivalRoom,
    Rivals,
    keep_bounds,
    new_rival_room,
    new_rivals,
    note_travel,
    thin_out,
)
from shoal.compute.arrays import Array
from shoal.compute.atomic import atomic_add
from shoal.compute.bits import unsigned
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads
from shoal.distance.metrics import Metric
from shoal.distance.nearest import Ranking, new_ranking, rank_tile
from shoal.distance.points import Points
from shoal.distance.sieves import (
    PASSES_IN_A_FIT,
    WIDTH,
    PackedSieve,
    Sieve,
    fetch_row,
    new_sieve,
    packing_pays,
    place_moved,
)
from shoal.distance.tiles import pad_queue

# From this many columns on, a bound for each centre saves more than it costs.
MANY_COLUMNS = 32


class _Room(NamedTuple):
    """One thread's scratch space."""

    ranking: Ranking
    queue: Array
    rivals: RivalRoom


@kernel
def _search(
    metric: Metric,
    sieve: Sieve,
    centres: Array,
    rivals: Rivals | None,
    fresh: bool,
    bounds: Bounds,
    drift: Drift,
    room: _Room,
    cursor: Array,
    batch: int,
    stop: int,
) -> int:
    """Take batches of rows from `cursor` up to `stop`, and settle their labels and bounds."""
    queue, ranking = room.queue, room.ranking
    measured = 0
    while True:
        start = atomic_add(cursor, batch)
        if start >= stop:
            return measured
        end = min(start + batch, stop)
        count = list_suspects(bounds, drift, start, end, queue)
        if rivals is not None and end <= len(rivals.each) and not fresh:
            count, taken = thin_out(sieve, centres, bounds, rivals, room.rivals, queue, count)  # type: ignore[arg-type]
            measured += taken
        measured += count * len(centres)
        pad_queue(queue, count, ranking.tile)
        for place in range(0, count, WIDTH):
            for coming in queue[place + WIDTH : min(place + 2 * WIDTH, count)]:
                fetch_row(sieve, coming)
            blur = rank_tile(metric, sieve, centres, queue, place, ranking)
            for lane in range(unsigned(WIDTH)):
                row = queue[unsigned(place) + lane]
                bounds.labels[row] = ranking.nearest[lane]
                bounds.upper[row], bounds.lower[row] = ranking.upper[lane], ranking.lower[lane]
            if rivals is not None and end <= len(rivals.each):
                keep_bounds(rivals, ranking, blur, queue[place:], len(centres))


class DenseSearch:
    """What the search of one block of dense rows keeps from round to round."""

    def __init__(self, points: Points, n_centres: int, threads: Threads, memory: int) -> None:
        """Spend about `memory` bytes to speed up later searches: 0, if there is to be just one."""
        self._metric = points.metric
        self._n_centres = n_centres
        packed = packing_pays(points, n_centres, PASSES_IN_A_FIT if memory else 1)
        sieve = self._sieve = new_sieve(points, n_centres, threads, packed=packed)
        self._rivals = None
        if memory and isinstance(sieve, PackedSieve) and points.n_columns >= MANY_COLUMNS:
            self._rivals = new_rivals(sieve, n_centres, memory - sieve.packed_rows.words.nbytes)
        self._n_placings = 0
        self.batch_rows = 1024 if self._rivals else 16_384

    def new_room(self, batch: int) -> _Room:
        """Return scratch space for a thread that takes `batch` rows at a time."""
        n_places = len(self._rivals.travelled) if self._rivals else self._n_centres
        queue = np.empty(batch + WIDTH, np.uint32)
        return _Room(
            new_ranking(self._sieve, n_places), queue, new_rival_room(self._n_centres, batch)
        )

    def place(self, centres: Array, moved: Array, labels: Array) -> None:
        """Take note of the `centres`, and of how far each has `moved`."""
        self._centres = centres
        place_moved(self._sieve, centres, moved)
        if self._rivals and self._n_placings:
            note_travel(self._rivals, moved, labels)
        self._n_placings += 1

    def run(self, *task: Any) -> int:
        """Do one thread's share, and return how many distances it took."""
        fresh = self._n_placings == 1
        return _search(self._metric, self._sieve, self._centres, self._rivals, fresh, *task)
