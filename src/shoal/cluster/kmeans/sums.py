"""Each cluster's running sums, and the kernels that move rows between them.

Sums are float64 and, for dense rows, taken from an *anchor*: the first row that the cluster got. So
they are precise far from the origin, and equal rows have exactly their own value as their mean. A
far or heavy row that leaves a cluster leaves its rounding behind: that cluster is counted afresh.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import CACHE_LINE, Array, aligned, round_up
from shoal.compute.bits import unsigned
from shoal.compute.compress import STEP, append_lanes
from shoal.compute.kernel import by_type, inline, kernel, subroutine
from shoal.compute.vector_math import convert, fma, mask_bits, total
from shoal.compute.vector_moves import load, prefetch_row, splat, store
from shoal.distance.points import Points, weight_of
from shoal.distance.sparse import SparseRows

_SCAN = 32
_AHEAD = 4
_COLUMNS = 8
# Sums that have shrunk to this share of their peak have lost too many digits.
WORN_OUT = 1e-7

# One cache line a cluster, so that threads do not slow each other down.
_CLUSTER = np.dtype(
    {
        "names": ["size", "changed", "weight", "spread", "peak_weight", "peak_spread"],
        "formats": [np.int64, np.int64, np.float64, np.float64, np.float64, np.float64],
        "itemsize": CACHE_LINE,
    }
)


class Sums(NamedTuple):
    """For each cluster: its sums, and the moments that were last worked out from them."""

    clusters: Array
    """Records of `_CLUSTER`. `spread` is the sum of weight * |row - anchor|^2."""
    anchors: Array
    offsets: Array
    """The sum of weight * (row - anchor)."""
    weights: Array
    means: Array
    scatters: Array
    anchored: bool


class Moves(NamedTuple):
    """Rows that have changed cluster."""

    rows: Array
    sources: Array
    """The cluster that each has left."""


@by_type
def _fetch_row(rows: Any, row: Any) -> Any:
    """Start to bring a dense row into the cache."""
    return (
        (lambda rows, row: prefetch_row(rows, row))
        if hasattr(rows, "ndim")
        else lambda rows, row: None
    )


def _add_dense(rows: Array, row: int, weight: float, sums: Sums, cluster: int) -> Any:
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


def _add_sparse(rows: SparseRows, row: int, weight: float, sums: Sums, cluster: int) -> Any:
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
def _clear(sums: Sums, cluster: int) -> None:
    record = sums.clusters[cluster]
    record.size = 0
    record.weight = record.spread = record.peak_weight = record.peak_spread = 0.0
    for column in range(sums.offsets.shape[1]):
        sums.offsets[cluster, column] = 0.0


@inline
def _add_row(rows: Any, row: int, weight: float, sums: Sums, cluster: int) -> None:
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
def _write_mean(sums: Sums, cluster: int, weight: float) -> float:
    """Write a cluster's mean, and return the squared length of its offsets."""
    n_columns = sums.means.shape[1]
    whole = n_columns // _COLUMNS * _COLUMNS
    squares = splat(0.0, _COLUMNS)
    for first in range(0, whole, _COLUMNS):
        offsets = load(sums.offsets, (cluster, first), _COLUMNS)
        squares = fma(offsets, offsets, squares)
        means = offsets / weight
        if sums.anchored:
            means += load(sums.anchors, (cluster, first), _COLUMNS)
        store(sums.means, (cluster, first), means)
    square: float = total(squares)
    for column in range(whole, n_columns):
        square += sums.offsets[cluster, column] ** 2
        sums.means[cluster, column] = (
            sums.anchors[cluster, column] + sums.offsets[cluster, column] / weight
        )
    return square


@subroutine
def _summarise(sums: Sums, cluster: int) -> bool:
    """Write a cluster's moments, and say whether its sums are worn out."""
    record = sums.clusters[cluster]
    record.changed = 0
    sums.weights[cluster] = record.weight
    sums.scatters[cluster] = 0.0
    if record.size == 0:
        return False
    sums.scatters[cluster] = (
        record.spread - _write_mean(sums, cluster, record.weight) / record.weight
    )
    left = sums.scatters[cluster] if sums.anchored else record.spread
    return bool(
        left < WORN_OUT * record.peak_spread or record.weight < WORN_OUT * record.peak_weight
    )


@kernel
def list_moves(labels: Array, counted: Array, start: int, moves: Moves) -> tuple[int, int]:
    """List the rows from `start` whose label is new. Return how many, and where the list ends."""
    count, whole = 0, len(labels) // _SCAN * _SCAN
    while start < whole and count + 2 * _SCAN + STEP <= len(moves.rows):
        changed = mask_bits(load(labels, start, _SCAN) != load(counted, start, _SCAN))
        for first in range(0, _SCAN if changed else 0, STEP):
            count = append_lanes(moves.rows, count, start + first, changed >> unsigned(first))
        start += _SCAN
    if start == whole:
        for row in range(whole, len(labels)):
            moves.rows[count] = row
            count += labels[row] != counted[row]
        start = len(labels)
    for place in range(unsigned(count)):
        moved = moves.rows[place]
        moves.sources[place], counted[moved] = counted[moved], labels[moved]
    return count, start


@subroutine
def _recount(rows: Any, weights: Array, labels: Array, sums: Sums, cluster: int) -> None:
    """Count a cluster afresh from its heaviest row, which the mean cannot be far from."""
    anchor, heaviest = 0, 0.0
    for row in range(len(labels)):
        if labels[row] == cluster and weight_of(weights, row) > heaviest:
            anchor, heaviest = row, weight_of(weights, row)
    _clear(sums, cluster)
    for place in range(-1, len(labels)):
        row = anchor if place < 0 else place
        if labels[row] == cluster and weight_of(weights, row) > 0 and place != anchor:
            _add_row(rows, unsigned(row), weight_of(weights, row), sums, unsigned(cluster))


@kernel
def apply_moves(
    rows: Any,
    weights: Array,
    labels: Array,
    sums: Sums,
    moves: Moves,
    count: int,
    first: int,
    stop: int,
    last: bool,
) -> int:
    """Update the clusters from `first` to `stop`, and return how many rows joined them.

    After the `last` list of moves, also write their moments.
    """
    n_joined = 0
    for place in range(count):
        _fetch_row(rows, moves.rows[unsigned(min(place + _AHEAD, count - 1))])
        row, source = moves.rows[unsigned(place)], moves.sources[unsigned(place)]
        weight = weight_of(weights, row)
        if weight > 0 and first <= source < stop:
            _add_row(rows, row, -weight, sums, unsigned(source))
        if weight > 0 and first <= labels[row] < stop:
            _add_row(rows, row, weight, sums, unsigned(labels[row]))
            n_joined += 1
    for cluster in range(first, stop if last else first):
        if sums.clusters[cluster].changed and _summarise(sums, cluster):
            _recount(rows, weights, labels, sums, cluster)
            _summarise(sums, cluster)
    return n_joined


def new_sums(points: Points, n_clusters: int) -> Sums:
    """Return the sums of clusters that have no rows."""
    padded = n_clusters, round_up(points.n_columns, _COLUMNS)
    return Sums(
        aligned((n_clusters,), _CLUSTER),
        aligned(padded, np.float64),
        aligned(padded, np.float64),
        np.zeros(n_clusters),
        np.zeros((n_clusters, points.n_columns)),
        np.zeros(n_clusters),
        anchored=not points.is_sparse,
    )


def new_moves(most: int) -> Moves:
    """Return room to list about so many moves at a time."""
    size = most + 2 * _SCAN + STEP
    return Moves(np.empty(size, np.uint32), np.empty(size, np.int32))
