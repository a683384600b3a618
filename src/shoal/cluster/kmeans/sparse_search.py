"""The search for the nearest centre of each sparse row that the bounds leave in doubt."""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.kmeans.bounds import Bounds, Drift, list_suspects
from shoal.compute.arrays import Array
from shoal.compute.atomic import atomic_add
from shoal.compute.compress import STEP
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_moves import store
from shoal.distance.blur import LEAST_COST, Blur, at_least, at_most
from shoal.distance.metrics import Metric
from shoal.distance.points import Points
from shoal.distance.sparse import (
    WIDTH,
    SparsePanel,
    SparseRows,
    fill_sparse_panel,
    new_sparse_panel,
    sparse_costs,
)

_SLOPE = np.float32(1e-6)
# What float64 sums can lose, as a share of a centre's cost to an empty row.
_CANCELLATION = 1e-12


class _Room(NamedTuple):
    """One thread's scratch space."""

    queue: Array
    costs: Array


@kernel
def _search(
    metric: Metric,
    rows: SparseRows,
    n_centres: int,
    panel: SparsePanel,
    bounds: Bounds,
    drift: Drift,
    room: _Room,
    cursor: Array,
    batch: int,
    stop: int,
) -> int:
    """Take batches of rows from `cursor` up to `stop`, and settle their labels and bounds."""
    measured = 0
    while True:
        start = atomic_add(cursor, batch)
        if start >= stop:
            return measured
        count = list_suspects(bounds, drift, start, min(start + batch, stop), room.queue)
        measured += count * n_centres
        for tile in range(len(panel.tiles)):
            for place in range(count):
                costs = sparse_costs(metric, rows, room.queue[place], panel, tile)
                store(room.costs, (place, tile * WIDTH), costs)
        for place, row in enumerate(room.queue[:count]):
            label, best, second = 0, np.inf, np.inf
            for centre in range(n_centres):
                cost = room.costs[place, centre]
                label = centre if cost < best else label
                second = min(second, max(best, cost))
                best = min(best, cost)
            floor = _CANCELLATION * (panel.from_empty[0, label] - rows.extras[row])
            blur = Blur(np.float32(floor) + LEAST_COST, _SLOPE, np.float32(0))
            bounds.labels[row] = label
            bounds.upper[row] = at_least(metric, np.float32(best), blur)
            bounds.lower[row] = at_most(metric, np.float32(second), blur)


class SparseSearch:
    """What the search of one block of sparse rows keeps from round to round."""

    batch_rows = 512

    def __init__(self, points: Points, n_centres: int, threads: Threads) -> None:
        self._threads = threads
        self._points = points
        self._n_centres = n_centres
        self._panel = new_sparse_panel(n_centres, points.n_columns)

    def new_room(self, batch: int) -> _Room:
        """Return scratch space for a thread that takes `batch` rows at a time."""
        return _Room(np.empty(batch + STEP, np.uint32), np.empty((batch, len(self._panel.numbers))))

    def place(self, centres: Array, moved: Array, labels: Array) -> None:
        """Take note of the `centres` for which `moved` is above zero."""
        tiles = np.unique(np.flatnonzero(moved) // WIDTH)
        fill_sparse_panel(self._points.metric, self._panel, centres, tiles, self._threads)

    def run(self, *task: Any) -> int:
        """Do one thread's share, and return how many distances it took."""
        points = self._points
        return _search(points.metric, points.rows, self._n_centres, self._panel, *task)
