"""The weighted median of each column in each cluster: the best centres under the Manhattan metric.

The columns are sorted once. Each round then walks them in order, and notes where each cluster
passes half of its weight. A sparse column's zeros are stepped over all at once.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.bits import signed, unsigned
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
    """One for each entry if the rows are sparse, and otherwise the rows themselves, end to end."""
    dense: bool


@inline
def _step(passed: Array, totals: Array, cluster: int, weight: float) -> int:
    """Walk past a value. Return 1 if it is the median, 2 if that is midway to it, or else 0."""
    before = passed[cluster]
    passed[cluster] += weight
    half, rounding = totals[cluster] / 2, totals[cluster] * _ROUNDING
    if (before + weight < half - rounding) | (before > half + rounding):
        return 0
    return 1 if before < half - rounding else 2 * (weight > rounding)


@inline
def _note(medians: Array, cluster: int, found: int, value: float) -> None:
    medians[cluster] = value if found == 1 else (medians[cluster] + value) / 2


@inline
def _step_over_zeros(passed: Array, totals: Array, stored: Array, medians: Array) -> None:
    for cluster in range(len(totals)):
        zeros = totals[cluster] - stored[cluster]
        found = _step(passed, totals, cluster, zeros) if zeros > totals[cluster] * _ROUNDING else 0
        if found:
            _note(medians, cluster, found, 0.0)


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
        for entry in range(unsigned(first), unsigned(last)):
            if zeros_ahead and entries.values[entry] > 0:
                _step_over_zeros(passed, totals, stored, medians[column])
                zeros_ahead = False
            row = entries.rows[entry]
            weight = weight_of(weights, row)
            found = _step(passed, totals, labels[row], weight) if weight > 0 else 0
            if found:
                place = signed(row) * len(medians) + column if entries.dense else signed(entry)
                _note(medians[column], labels[row], found, np.float64(entries.values[place]))
        if zeros_ahead:
            _step_over_zeros(passed, totals, stored, medians[column])


def _sort_dense(rows: Array, threads: Threads) -> _Sorted:
    n_rows, n_columns = rows.shape
    order = np.empty((n_columns, n_rows), np.uint32)

    def sort(column: int) -> None:
        order[column] = np.argsort(rows[:, column])

    (threads if n_rows > 2000 else Threads(1)).map(sort, range(n_columns))
    return _Sorted(np.arange(n_columns + 1) * n_rows, order.reshape(-1), rows.reshape(-1), True)


def _sort_sparse(points: Points) -> _Sorted:
    entries = points.matrix.tocoo()
    order = np.lexsort((entries.data, entries.col))
    starts = np.searchsorted(entries.col[order], np.arange(points.n_columns + 1))
    return _Sorted(starts, entries.row[order].astype(np.uint32), frozen(entries.data[order]), False)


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
