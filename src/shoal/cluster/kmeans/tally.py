"""Each cluster's weight, mean and scatter, updated from only the rows that changed cluster.

Sums are float64 and, for dense rows, taken from an *anchor*: the first row that the cluster got. So
they are precise far from the origin, and equal rows have exactly their own value as their mean. A
far or heavy row that leaves a cluster leaves its rounding behind: that cluster is counted afresh.

Each cluster's sums are made by one thread in the order of the rows, whatever the thread count.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from shoal.compute.arrays import CACHE_LINE, Array, aligned, round_up
from shoal.compute.bits import lowest_bit, unsigned, without_lowest_bit
from shoal.compute.blocks import spans
from shoal.compute.kernel import by_type, inline, kernel, subroutine
from shoal.compute.lanes import LANES
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, fma, mask_bits, total
from shoal.compute.vector_moves import load, splat, store
from shoal.distance.metrics import Euclidean
from shoal.distance.pairs import exact_cost
from shoal.distance.points import Points
from shoal.distance.sparse import SparseRows

_UNCOUNTED = -1
_SCAN = 2 * LANES
_COLUMNS = 8
# Sums that have shrunk to this share of their peak have lost too many digits.
_WORN_OUT = 1e-7

# One cache line a cluster, so that threads do not slow each other down.
_CLUSTER = np.dtype(
    {
        "names": ["size", "changed", "weight", "spread", "peak_weight", "peak_spread"],
        "formats": [np.int64, np.int64, np.float64, np.float64, np.float64, np.float64],
        "itemsize": CACHE_LINE,
    }
)


@dataclass(frozen=True)
class Moments:
    """For each cluster: its weight, its mean, and its sum of squared distances to that mean."""

    weights: Array
    means: Array
    scatters: Array
    n_moved: int
    """How many rows changed cluster since the last moments."""

    def __add__(self, other: Self) -> Self:
        weights = self.weights + other.weights
        share = np.divide(other.weights, weights, np.zeros_like(weights), where=weights > 0)
        ours = np.where(self.weights[:, None] > 0, self.means, other.means)
        gaps = other.means - ours
        between = self.weights * share * np.einsum("ij,ij->i", gaps, gaps)
        scatters = self.scatters + other.scatters + between
        return type(self)(
            weights, ours + share[:, None] * gaps, scatters, self.n_moved + other.n_moved
        )


class _Sums(NamedTuple):
    clusters: Array
    """Records of `_CLUSTER`. `spread` is the sum of weight * |row - anchor|^2."""
    anchors: Array
    offsets: Array
    """The sum of weight * (row - anchor)."""
    counted: Array
    """The label under which each row is in the sums."""
    weights: Array
    means: Array
    scatters: Array


def _add_dense(rows: Array, row: int, weight: float, sums: _Sums, cluster: int) -> Any:
    n_columns = rows.shape[1]
    if sums.clusters[cluster].size == 0:
        for column in range(n_columns):
            sums.anchors[cluster, column] = rows[row, column]
    whole = n_columns // _COLUMNS * _COLUMNS
    square = 0.0
    if whole:
        squares = splat(0.0, _COLUMNS)
        for column in range(0, whole, _COLUMNS):
            place = cluster, column
            gaps = convert(load(rows, (row, column), _COLUMNS), np.float64) - load(
                sums.anchors, place, _COLUMNS
            )
            store(sums.offsets, place, fma(gaps, weight, load(sums.offsets, place, _COLUMNS)))
            squares += gaps * gaps
        square = total(squares)
    for last in range(unsigned(whole), unsigned(n_columns)):
        gap = rows[row, last] - sums.anchors[cluster, last]
        sums.offsets[cluster, last] += weight * gap
        square += gap * gap
    return square


def _add_sparse(rows: SparseRows, row: int, weight: float, sums: _Sums, cluster: int) -> Any:
    square = rows.extras[row]
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        sums.offsets[cluster, rows.columns[entry]] += weight * rows.values[entry]
        square += rows.values[entry] ** 2
    return square


@by_type
def _add_offset(rows: Any, row: Any, weight: Any, sums: Any, cluster: Any) -> Any:
    """Add a row to a cluster's offsets, and return its squared distance to the anchor."""
    return _add_dense if hasattr(rows, "ndim") else _add_sparse


@subroutine
def _clear(sums: _Sums, cluster: int) -> None:
    record = sums.clusters[cluster]
    record.size = 0
    record.weight = record.spread = record.peak_weight = record.peak_spread = 0.0
    for column in range(sums.offsets.shape[1]):
        sums.offsets[cluster, column] = 0.0


@inline
def _add_row(rows: Any, row: int, weight: float, sums: _Sums, cluster: int) -> None:
    """Add a row to a cluster, or with a negative `weight` take it out."""
    record = sums.clusters[cluster]
    record.spread += weight * _add_offset(rows, row, weight, sums, cluster)
    record.weight += weight
    record.size += 1 if weight > 0 else -1
    record.changed = 1
    record.peak_weight = max(record.peak_weight, record.weight)
    record.peak_spread = max(record.peak_spread, record.spread)
    if record.size == 0:
        _clear(sums, cluster)


@inline
def _summarise(sums: _Sums, cluster: int, anchored: bool) -> bool:
    """Write a cluster's moments, and say whether its sums are worn out."""
    record = sums.clusters[cluster]
    record.changed = 0
    sums.weights[cluster] = record.weight
    sums.scatters[cluster] = 0.0
    if record.size == 0:
        return False
    mean = sums.means[cluster]
    for column in range(len(mean)):
        mean[column] = 0.0
    shift = exact_cost(Euclidean(), sums.offsets[cluster, : len(mean)], mean) / record.weight
    sums.scatters[cluster] = record.spread - shift
    for column in range(len(mean)):
        mean[column] = sums.anchors[cluster, column] + sums.offsets[cluster, column] / record.weight
    left = sums.scatters[cluster] if anchored else record.spread
    return bool(
        left < _WORN_OUT * record.peak_spread or record.weight < _WORN_OUT * record.peak_weight
    )


@kernel
def _update(
    rows: Any, weights: Array, labels: Array, sums: _Sums, anchored: bool, first: int, stop: int
) -> int:
    """Update the clusters from `first` to `stop`, and return how many rows joined them."""
    n_joined = 0
    for start in range(0, len(labels), _SCAN):
        if start + _SCAN <= len(labels):
            now, before = load(labels, start, _SCAN), load(sums.counted, start, _SCAN)
            ours = ((now >= first) & (now < stop)) | ((before >= first) & (before < stop))
            moved = mask_bits((now != before) & ours)
        else:
            moved = unsigned((1 << (len(labels) - start)) - 1)
        while moved:
            row = unsigned(start + lowest_bit(moved))
            moved = without_lowest_bit(moved)
            weight = weights[row] if len(weights) else 1.0
            if weight > 0 and labels[row] != sums.counted[row]:
                if first <= sums.counted[row] < stop:
                    _add_row(rows, row, -weight, sums, unsigned(sums.counted[row]))
                if first <= labels[row] < stop:
                    _add_row(rows, row, weight, sums, unsigned(labels[row]))
                    n_joined += 1
    for cluster in range(first, stop):
        if sums.clusters[cluster].changed and _summarise(sums, cluster, anchored):
            _clear(sums, cluster)
            for member in range(unsigned(len(labels))):
                weight = weights[member] if len(weights) else 1.0
                if labels[member] == cluster and weight > 0:
                    _add_row(rows, member, weight, sums, unsigned(cluster))
            _summarise(sums, cluster, anchored)
    return n_joined


class Tally:
    """The moments of the clusters of one block of rows."""

    def __init__(self, points: Points, n_clusters: int, threads: Threads) -> None:
        self._points = points
        self._threads = threads
        padded = n_clusters, round_up(points.n_columns, _COLUMNS)
        self._sums = _Sums(
            aligned((n_clusters,), _CLUSTER),
            aligned(padded, np.float64),
            aligned(padded, np.float64),
            np.full(len(points), _UNCOUNTED, np.int32),
            np.zeros(n_clusters),
            np.zeros((n_clusters, points.n_columns)),
            np.zeros(n_clusters),
        )
        self._n_moved = len(points)

    def update(self, labels: Array) -> Moments:
        """Return the moments under int32 `labels`. Their arrays are reused by the next update."""
        points, sums = self._points, self._sums
        n_clusters = len(sums.weights)
        work = self._n_moved * points.work(16) + 16 * sums.means.size
        stripes = spans(n_clusters, -(-n_clusters // self._threads.worth(work)))

        def update(stripe: slice) -> int:
            anchored = not points.is_sparse
            return _update(
                points.rows, points.weights, labels, sums, anchored, stripe.start, stripe.stop
            )

        self._n_moved = sum(self._threads.map(update, stripes))
        sums.counted[:] = labels
        return Moments(sums.weights, sums.means, sums.scatters, self._n_moved)
