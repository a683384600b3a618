"""The search for the nearest centre of each dense row that the bounds leave in doubt."""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.kmeans import rivals
from shoal.cluster.kmeans.bounds import Bounds, Drift, list_suspects
from shoal.cluster.kmeans.rivals import keep_bounds, lowest_bound, meet_rivals
from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.atomic import atomic_add
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.distance.metrics import Metric
from shoal.distance.nearest import (
    WIDTH,
    Ranking,
    Sieve,
    new_ranking,
    new_sieve,
    place_in_sieve,
    settle_near_tie,
    sieve_tile,
)
from shoal.distance.points import Points
from shoal.distance.tiles import fill_tile, pad_queue

# From this many columns on, a bound for each centre saves more than it costs.
MANY_COLUMNS = 32


class _Room(NamedTuple):
    """One thread's scratch space."""

    ranking: Ranking
    queue: Array
    rivals: Array
    numbers: Array


@kernel
def _place_centres(metric: Metric, sieve: Sieve, centres: Array, moved: Array) -> None:
    for centre in range(len(centres)):
        if moved[centre] > 0:
            place_in_sieve(metric, sieve, centre, centres[centre])


@subroutine
def _thin_out(
    metric: Metric,
    rows: Array,
    centres: Array,
    bounds: Bounds,
    each: Array,
    travelled: Array,
    slack: np.float32,
    room: _Room,
    count: int,
) -> tuple[int, int]:
    """Settle the queued rows with few rivals. Return how many are left, and distances taken."""
    queue = room.queue
    left = measured = 0
    for place in range(count):
        row = queue[place]
        if row < len(each) and bounds.upper[row] < np.inf:
            bounds.lower[row] = lowest_bound(each, travelled, row)
            if bounds.upper[row] < bounds.lower[row]:
                continue
            taken = meet_rivals(
                metric, rows, row, centres, bounds, each, travelled, slack, room.rivals
            )
            if taken >= 0:
                measured += taken
                continue
        queue[left] = row
        left += 1
    return left, measured


@inline
def _keep_ranking(
    metric: Metric, rows: Array, centres: Array, bounds: Bounds, ranking: Ranking, tiled: Array
) -> None:
    for lane in range(unsigned(WIDTH)):
        row = tiled[lane]
        if ranking.upper[lane] >= ranking.lower[lane]:
            settle_near_tie(metric, rows[row], centres, ranking, lane)
        bounds.labels[row] = ranking.nearest[lane]
        bounds.upper[row], bounds.lower[row] = ranking.upper[lane], ranking.lower[lane]


@kernel
def _search(
    metric: Metric,
    rows: Array,
    centres: Array,
    sieve: Sieve,
    each: Array | None,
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
        count = list_suspects(bounds, drift, start, min(start + batch, stop), queue)
        if each is not None:
            count, taken = _thin_out(
                metric, rows, centres, bounds, each, drift.travelled, sieve.slack, room, count
            )
            measured += taken
        measured += count * len(centres)
        pad_queue(queue, count, ranking.tile)
        for place in range(0, count, WIDTH):
            fill_tile(ranking.tile, rows, queue, place, sieve.origin)
            sieve_tile(metric, sieve, ranking)
            _keep_ranking(metric, rows, centres, bounds, ranking, queue[place:])
            if each is not None:
                keep_bounds(each, drift.travelled, ranking, queue[place:], room.numbers)


class DenseSearch:
    """What the search of one block of dense rows keeps from round to round."""

    def __init__(self, points: Points, n_centres: int, memory: int) -> None:
        """Spend at most `memory` bytes on bounds for each centre. Rows past that go without."""
        self._points = points
        self._sieve = new_sieve(points.rows, n_centres)
        self._padded = round_up(n_centres, rivals.PADDING)
        self._wide = points.n_columns >= MANY_COLUMNS
        n_bounded = min(len(points), memory // (4 * self._padded)) if self._wide else 0
        self._each = aligned((n_bounded, self._padded), np.float32) if n_bounded else None

    def new_room(self, batch: int) -> _Room:
        """Return scratch space for a thread that takes `batch` rows at a time."""
        ranking = new_ranking(self._points.n_columns, self._padded if self._wide else 0)
        ranking.each[:] = np.inf
        numbers = np.arange(self._padded, dtype=np.uint32)
        return _Room(ranking, np.empty(batch + WIDTH, np.uint32), np.empty_like(numbers), numbers)

    def place(self, centres: Array, moved: Array) -> None:
        """Take note of the `centres` for which `moved` is above zero."""
        self._centres = centres
        _place_centres(self._points.metric, self._sieve, centres, moved)

    def run(self, *task: Any) -> int:
        """Do one thread's share, and return how many distances it took."""
        points = self._points
        return _search(points.metric, points.rows, self._centres, self._sieve, self._each, *task)
