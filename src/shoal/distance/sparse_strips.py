"""Sources of strips for sparse rows. See `strips` for what a strip is.

Under an additive metric, a tile's rows are spread out densely, over just the columns that they use.
Each entry of another row then meets the whole tile at once, as in `sparse.sparse_costs`.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned
from shoal.compute.bits import lowest_bit, signed, without_lowest_bit
from shoal.compute.kernel import inline, kernel
from shoal.compute.vector_math import mask_bits, maximum, total
from shoal.compute.vector_moves import load, splat, store
from shoal.distance.metrics import ADDITIVE, Metric, add_term, close_sums, open_sums
from shoal.distance.points import Points
from shoal.distance.sparse import TOO_CLOSE, SparseRows
from shoal.distance.tiles import tile_rows

_WIDTH = tile_rows(np.float64)


class _Spread(NamedTuple):
    """One thread's tile of rows."""

    slots: Array
    """Each column's line of `values`. Line 0 is all zeros, for the columns that no row uses."""
    values: Array
    """Shaped (lines, _WIDTH)."""


@inline
def _spread_out(rows: SparseRows, tile: int, spread: _Spread) -> None:
    n_used = 0
    for lane in range(_WIDTH):
        for entry in range(rows.starts[tile + lane], rows.starts[tile + lane + 1]):
            column = rows.columns[entry]
            if spread.slots[column] == 0:
                n_used += 1
                spread.slots[column] = n_used
                store(spread.values, (n_used, 0), splat(0.0, _WIDTH))
            spread.values[spread.slots[column], lane] = rows.values[entry]


@inline
def _merged_cost(metric: Metric, rows: SparseRows, left: int, right: int) -> Any:
    """Return the cost between two rows with sorted entries, term by term."""
    ours, our_end = signed(rows.starts[left]), signed(rows.starts[left + 1])
    theirs, their_end = signed(rows.starts[right]), signed(rows.starts[right + 1])
    sums = open_sums(metric, splat(0.0, 1))
    while ours < our_end or theirs < their_end:
        our_column = rows.columns[ours] if ours < our_end else np.inf
        their_column = rows.columns[theirs] if theirs < their_end else np.inf
        our_value = rows.values[ours] if our_column <= their_column else 0.0
        their_value = rows.values[theirs] if their_column <= our_column else 0.0
        sums = add_term(metric, sums, splat(our_value, 1), splat(their_value, 1))
        ours, theirs = ours + (our_column <= their_column), theirs + (their_column <= our_column)
    return total(close_sums(metric, sums))


class MergedStrips(NamedTuple):
    """Sparse rows in order, for a metric that must see every entry of both rows."""

    by_row: SparseRows

    @staticmethod
    def fill_strip(
        source: Any, metric: Metric, tile: int, first: int, strip: Array, room: Array
    ) -> None:
        for other in range(len(strip)):
            for lane in range(strip.shape[1]):
                strip[other, lane] = _merged_cost(metric, source.by_row, tile + lane, first + other)


class SparseStrips(NamedTuple):
    """Sparse rows in order, for a metric whose cost is a plain sum of terms."""

    by_row: SparseRows
    from_empty: Array
    """Each row's cost to an empty row."""
    levels: Array
    """The length of each row's mean, where that is to be taken off and was left in."""
    most_columns: int
    """No tile uses more."""
    n_columns: int

    @staticmethod
    def fill_strip(
        source: Any, metric: Metric, tile: int, first: int, strip: Array, room: _Spread
    ) -> None:
        rows = source.by_row
        _spread_out(rows, tile, room)
        from_empty, levels = (
            load(source.from_empty, tile, _WIDTH),
            load(source.levels, tile, _WIDTH),
        )
        for other in range(len(strip)):
            place = first + other
            stored = replaced = zero = splat(0.0, _WIDTH)
            for entry in range(rows.starts[place], rows.starts[place + 1]):
                ours = load(room.values, (room.slots[rows.columns[entry]], 0), _WIDTH)
                stored = add_term(metric, stored, ours, splat(rows.values[entry], _WIDTH))
                replaced = add_term(metric, replaced, ours, zero)
            costs = stored + (from_empty - replaced)
            store(strip, (other, 0), costs)
            close = mask_bits(costs < from_empty * TOO_CLOSE)
            while close:
                lane = signed(lowest_bit(close))
                strip[other, lane] = _merged_cost(metric, rows, tile + lane, place)
                close = without_lowest_bit(close)
            shifts = levels - source.levels[place]
            store(strip, (other, 0), maximum(load(strip, (other, 0), _WIDTH) - shifts * shifts, 0))
        for entry in range(rows.starts[tile], rows.starts[tile + _WIDTH]):
            room.slots[rows.columns[entry]] = 0


@kernel
def _costs_from_empty(metric: Metric, rows: SparseRows, costs: Array) -> None:
    for row in range(len(costs)):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            costs[row] = add_term(metric, costs[row], rows.values[entry], 0.0)


def sparse_source(points: Points, queue: Array) -> tuple[SparseStrips | MergedStrips, float]:
    """Return the source for the rows in `queue`, and the work of a pair in multiply-adds."""
    ordered = points[queue]
    ordered.matrix.sort_indices()
    if not isinstance(points.metric, ADDITIVE):
        return MergedStrips(ordered.rows), 256 * (1 + ordered.matrix.nnz / len(queue))
    from_empty, levels = np.zeros(len(queue)), np.zeros(len(queue))
    _costs_from_empty(points.metric, ordered.rows, from_empty)
    if points.metric_name == "correlation":
        levels = ordered.matrix.sum(axis=1) / np.sqrt(points.n_columns)
    most = min(int(np.diff(ordered.matrix.indptr[::_WIDTH]).max()), points.n_columns)
    source = SparseStrips(ordered.rows, from_empty, levels, most, points.n_columns)
    return source, 8 * (8 + ordered.matrix.nnz / len(queue))


def sparse_room(source: Any) -> _Spread | None:
    """Return one thread's `room` for any source that is not dense."""
    if not isinstance(source, SparseStrips):
        return None
    values = aligned((source.most_columns + 1, _WIDTH), np.float64)
    return _Spread(np.zeros(source.n_columns, np.uint32), values)
