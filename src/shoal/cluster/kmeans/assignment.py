"""Each row's true nearest centre, kept up to date as the centres move.

A row's label depends on that row and the centres alone, so threads may share the rows in any way.
"""

from typing import Any

import numpy as np

from shoal.cluster.kmeans import rivals
from shoal.cluster.kmeans.bounds import measure_drift, new_bounds, new_drift
from shoal.cluster.kmeans.dense_search import DenseSearch
from shoal.cluster.kmeans.sparse_search import SparseSearch
from shoal.compute.arrays import Array, frozen, round_up
from shoal.compute.blocks import row_blocks
from shoal.compute.threads import WORK_PER_TASK, Threads
from shoal.distance.nearest import WIDTH
from shoal.distance.points import Points

BLOCK_ROWS = 1 << 22

_BATCH_ROWS = (8 * WIDTH, 4096)
_BATCHES_PER_THREAD = 8
# Loosening one row's bounds takes as long as this many vectorised multiply-adds.
_WORK_TO_LOOSEN = 80
# Gaps between centres may take this share of the time of a search of every row.
_FENCE_SHARE = 0.02


class Assignment:
    """The labels of one block of rows. `memory` is the bytes it may spend to save distances."""

    def __init__(self, points: Points, n_centres: int, threads: Threads, memory: int) -> None:
        self._threads = threads
        self._metric = points.metric
        self._search = (
            SparseSearch(points, n_centres)
            if points.is_sparse
            else DenseSearch(points, n_centres, memory)
        )
        self._bounds = new_bounds(len(points))
        self._drift = new_drift(n_centres, round_up(n_centres, rivals.PADDING))
        self._centres: Array | None = None
        self._rooms: list[Any] = []
        self._row_work = points.work(n_centres)
        self._work = len(points) * self._row_work
        gaps_work = n_centres * 4 * (points.n_columns + 64)
        self._most_fenced = int(_FENCE_SHARE * self._work / gaps_work)
        shared = len(points) // (threads.count * _BATCHES_PER_THREAD)
        self._batch = round_up(min(max(shared, _BATCH_ROWS[0]), _BATCH_ROWS[1]), WIDTH)
        self.labels = self._bounds.labels.view(np.int32)
        self.n_distances = 0
        """How many distances from a row to a centre have been computed so far."""

    def move_to(self, centres: Array) -> None:
        """Update `labels` for `centres`, a frozen array that will not change."""
        if self._centres is None:
            self._search.place(centres, np.ones(len(centres), np.float32))
        else:
            measure_drift(
                self._metric, self._centres, centres, self._bounds, self._drift, self._most_fenced
            )
            self._search.place(centres, self._drift.own)
        self._centres = centres
        n_rows = len(self.labels)
        sharing = self._threads.worth(self._work)
        while len(self._rooms) < sharing:
            self._rooms.append(self._search.new_room(self._batch))
        stretch = sharing * max(int(WORK_PER_TASK / self._row_work), self._batch)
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
        return self._bounds.upper >= self._bounds.lower


def nearest_centres(points: Points, centres: Array, threads: Threads) -> Array:
    """Return the number of each row's nearest centre: the lowest, where several are as near."""
    labels = []
    for block in row_blocks(points, BLOCK_ROWS):
        assignment = Assignment(block, len(centres), threads, memory=0)
        assignment.move_to(frozen(centres))
        labels.append(assignment.labels)
    return np.concatenate(labels)
