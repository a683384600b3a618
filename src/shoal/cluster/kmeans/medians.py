"""The weighted median of each column in each cluster: the best centres under the Manhattan metric.

The columns are sorted once. Each round then walks them in order, and notes where each cluster
passes half of its weight. A sparse column's zeros are stepped over all at once.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.distance.points import Points, weight_of

# Weights that add up to half but for rounding count as half.
_ROUNDING = 1e-12


class _Sorted(NamedTuple):
    """Column c's entries lie from `starts[c]` to `starts[c + 1]`, in rising order of value."""

    starts: Array
    rows: Array
    values: Array


@inline
def _step(
    passed: Array, totals: Array, medians: Array, cluster: int, value: float, weight: float
) -> None:
    """Walk past `value`. If exactly half lies below it, the median is midway to the one before."""
    before = passed[cluster]
    passed[cluster] += weight
    half, rounding = totals[cluster] / 2, totals[cluster] * _ROUNDING
    if before < half - rounding:
        medians[cluster] = value
    elif before <= half + rounding and weight > rounding:
        medians[cluster] = (medians[cluster] + value) / 2


@inline
def _step_over_zeros(passed: Array, totals: Array, stored: Array, medians: Array) -> None:
    for cluster in range(len(totals)):
        zeros = totals[cluster] - stored[cluster]
        if zeros > totals[cluster] * _ROUNDING:
            _step(passed, totals, medians, cluster, 0.0, zeros)


@kernel
def _walk_columns(
    entries: _Sorted,
    labels: Array,
    weights: Array,
    totals: Array,
    room: Array,
    medians: Array,
    start: int,
    stop: int,
) -> None:
    """Write `medians[column, cluster]` for the columns from `start` to `stop`."""
    passed, stored = room[0], room[1]
    for column in range(start, stop):
        first, last = entries.starts[column], entries.starts[column + 1]
        zeros_ahead = last - first < len(labels)
        for cluster in range(len(totals)):
            passed[cluster] = stored[cluster] = 0.0
        if zeros_ahead:
            for row in entries.rows[first:last]:
                stored[labels[row]] += weight_of(weights, row)
        for entry in range(first, last):
            row, value = entries.rows[entry], entries.values[entry]
            if zeros_ahead and value > 0:
                _step_over_zeros(passed, totals, stored, medians[column])
                zeros_ahead = False
            weight = weight_of(weights, row)
            if weight > 0:
                _step(passed, totals, medians[column], labels[row], value, weight)
        if zeros_ahead:
            _step_over_zeros(passed, totals, stored, medians[column])


def _sort_dense(rows: Array, threads: Threads) -> _Sorted:
    n_rows, n_columns = rows.shape
    order, values = (
        np.empty((n_columns, n_rows), np.uint32),
        np.empty((n_columns, n_rows), rows.dtype),
    )

    def sort(column: int) -> None:
        unsorted = rows[:, column].copy()
        order[column] = np.argsort(unsorted)
        values[column] = unsorted[order[column]]

    (threads if n_rows > 2000 else Threads(1)).map(sort, range(n_columns))
    return _Sorted(np.arange(n_columns + 1) * n_rows, order.reshape(-1), values.reshape(-1))


def _sort_sparse(points: Points) -> _Sorted:
    entries = points.matrix.tocoo()
    order = np.lexsort((entries.data, entries.col))
    starts = np.searchsorted(entries.col[order], np.arange(points.n_columns + 1))
    return _Sorted(starts, entries.row[order].astype(np.uint32), entries.data[order])


class Medians:
    """Finds the medians of the clusters of `points`, under any labels."""

    def __init__(self, points: Points, threads: Threads) -> None:
        self._points = points
        self._threads = threads
        self._entries = (
            _sort_sparse(points) if points.is_sparse else _sort_dense(points.rows, threads)
        )

    def __call__(self, labels: Array, totals: Array) -> Array:
        """Return the medians, shaped (clusters, columns), of clusters that weigh `totals`."""
        n_columns, weights = self._points.n_columns, self._points.weights
        medians = np.zeros((n_columns, len(totals)))
        numbers = frozen(labels).view(np.uint32)

        def walk(span: slice) -> None:
            room = np.empty((2, len(totals)))
            _walk_columns(
                self._entries, numbers, weights, totals, room, medians, span.start, span.stop
            )

        work = 64 * (len(self._entries.rows) / n_columns + len(totals))
        self._threads.map(walk, self._threads.spans(n_columns, work))
        return medians.T
