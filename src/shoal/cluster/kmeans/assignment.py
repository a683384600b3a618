"""Each row's true nearest centre, kept up to date as the centres move.

A row's label depends on that row and the centres alone, so threads may share the rows in any way.
"""

from typing import Any

import numpy as np

from shoal.cluster.kmeans.bounds import measure_drift, new_bounds, new_drift
from shoal.cluster.kmeans.dense_search import DenseSearch
from shoal.cluster.kmeans.sparse_search import SparseSearch
from shoal.compute.arrays import Array, frozen, round_up
from shoal.compute.blocks import row_blocks
from shoal.compute.kernel import kernel
from shoal.compute.threads import WORK_PER_TASK, Threads
from shoal.distance.assigned import paired_costs
from shoal.distance.metrics import Metric
from shoal.distance.pairs import nearest_among
from shoal.distance.points import Points
from shoal.distance.sieves import WIDTH

BLOCK_ROWS = 1 << 22

_LEAST_BATCH = 8 * WIDTH
_BATCHES_PER_THREAD = 8
# Loosening one row's bounds takes as long as this many vectorised multiply-adds.
_WORK_TO_LOOSEN = 40
# Gaps between centres may take this share of the time of a search of every row.
_FENCE_SHARE = 0.02
# A search that is made just once packs this many numbers at a time.
_NUMBERS_AT_ONCE = 1 << 24
# Laying out the centres for a search takes as long as labelling this many rows without one, and
# this many float64 terms more.
_FEW_ROWS, _WORK_TO_SET_UP = 4, 300_000


class Assignment:
    """The labels of one block of rows. `memory` is the bytes it may spend to save distances."""

    def __init__(self, points: Points, n_centres: int, threads: Threads, memory: int) -> None:
        self._threads = threads
        self._metric = points.metric
        self._search = (
            SparseSearch(points, n_centres, threads)
            if points.is_sparse
            else DenseSearch(points, n_centres, threads, memory)
        )
        self._row_work = points.work(n_centres)
        self._work = len(points) * self._row_work
        gaps_work = n_centres * 4 * (points.n_columns + 64)
        self._drift = new_drift(n_centres, most_fenced=int(_FENCE_SHARE * self._work / gaps_work))
        self._bounds = new_bounds(len(points))
        self._centres: Array | None = None
        self._rooms: list[Any] = []
        shared = max(len(points) // (threads.count * _BATCHES_PER_THREAD), _LEAST_BATCH)
        self._batch = round_up(min(shared, self._search.batch_rows), WIDTH)
        self.labels = self._bounds.labels[: len(points)].view(np.int32)
        self.n_distances = 0
        """How many distances from a row to a centre have been computed so far."""

    def move_to(self, centres: Array, costs: Array | None = None) -> None:
        """Update `labels` for frozen `centres` that will not change, and moved at most `costs`."""
        if self._centres is None:
            self._drift.own[:] = np.inf
        else:
            if costs is None:
                costs = paired_costs(self._metric, self._centres, centres, self._threads)
            measure_drift(self._metric, centres, costs, self._bounds, self._drift)
        self._search.place(centres, self._drift.own, self._bounds.labels)
        self._centres = centres
        n_rows = len(self.labels)
        sharing = self._threads.worth(self._work)
        while len(self._rooms) < sharing:
            self._rooms.append(self._search.new_room(self._batch))
        stretch = sharing * round_up(int(4 * WORK_PER_TASK / self._row_work) + 1, self._batch)
        measured = sum(
            self._search_rows(start, min(start + stretch, n_rows), sharing)
            for start in range(0, n_rows, stretch)
        )
        self.n_distances += measured
        self._work = measured * self._row_work / len(centres) + n_rows * _WORK_TO_LOOSEN

    def _search_rows(self, start: int, stop: int, sharing: int) -> int:
        cursor = np.array([start], np.int64)

        def share(room: Any) -> int:
            return self._search.run(self._bounds, self._drift, room, cursor, self._batch, stop)

        return sum(self._threads.map(share, self._rooms[:sharing]))

    def close_calls(self) -> Array:
        """Return a mask of the rows that may be just as near to a second centre."""
        return (self._bounds.upper >= self._bounds.lower)[: len(self.labels)]


@kernel
def _label_few(metric: Metric, rows: Array, centres: Array, numbers: Array, labels: Array) -> None:
    for row in range(len(rows)):
        labels[row] = nearest_among(metric, rows[row], centres, numbers)


def nearest_centres(points: Points, centres: Array, threads: Threads) -> Array:
    """Return the number of each row's nearest centre: the lowest, where several are as near."""
    if (
        not points.is_sparse
        and (len(points) - _FEW_ROWS) * (centres.size + 48 * len(centres)) < _WORK_TO_SET_UP
    ):
        few, numbers = np.empty(len(points), np.int32), np.arange(len(centres), dtype=np.uint32)
        _label_few(points.metric, points.rows, frozen(centres), numbers, few)
        return few
    labels = []
    most = BLOCK_ROWS if points.is_sparse else _NUMBERS_AT_ONCE // points.n_columns + 1024
    for block in row_blocks(points, min(most, BLOCK_ROWS)):
        assignment = Assignment(block, len(centres), threads, memory=0)
        assignment.move_to(frozen(centres))
        labels.append(assignment.labels)
    return labels[0] if len(labels) == 1 else np.concatenate(labels)
