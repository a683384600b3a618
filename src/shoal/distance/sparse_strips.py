"""Sources of strips for sparse rows. See `strips` for what a strip is."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.bits import signed, unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.vector_math import total
from shoal.compute.vector_moves import lanes_in, load, splat, store
from shoal.distance.metrics import ADDITIVE, Metric, add_term, close_sums, open_sums
from shoal.distance.points import Points
from shoal.distance.sparse import TOO_CLOSE, SparseRows
from shoal.distance.tiles import TILE_REGISTERS

# The lanes of a sparse pair's sums: the terms of the columns that both rows store, and what
# each row's entries in those columns would have cost against an empty row.
_BOTH, _OURS, _THEIRS = range(3)
SUMS = 4


@inline
def _first_from(places: Array, low: int, high: int, wanted: int) -> int:
    """Bisect the rising `places[low:high]` for the first that is at least `wanted`."""
    while low < high:
        middle = (low + high) >> 1
        if places[unsigned(middle)] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _add_shared_columns(source: Any, metric: Metric, place: int, first: int, sums: Array) -> None:
    """Write the sums between the row at `place` and each of those from `first` on."""
    rows, columns = source.by_row, source.by_column
    zero = splat(0.0, SUMS)
    for other in range(len(sums)):
        store(sums, (other, 0), zero)
    for entry in range(rows.starts[place], rows.starts[place + 1]):
        ours = load(source.sides, (0, 0), SUMS) * rows.values[entry]
        theirs = load(source.sides, (1, 0), SUMS)
        column = rows.columns[entry]
        low, high = signed(columns.starts[column]), signed(columns.starts[column + 1])
        low = _first_from(columns.columns, low, high, first)
        for match in range(unsigned(low), unsigned(high)):
            other = columns.columns[match] - first
            if other >= len(sums):
                break
            before = load(sums, (other, 0), SUMS)
            store(sums, (other, 0), add_term(metric, before, ours, theirs * columns.values[match]))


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
    """Sparse rows in order, and by column, so that a pair costs only the columns it shares."""

    by_row: SparseRows
    by_column: SparseRows
    from_empty: Array
    """Each row's cost to an empty row."""
    levels: Array
    """The length of each row's mean, where that is to be taken off and was left in."""
    sides: Array
    """Which lanes of the sums take our entry, and which take theirs."""

    @staticmethod
    def fill_strip(
        source: Any, metric: Metric, tile: int, first: int, strip: Array, room: Array
    ) -> None:
        sums = room[: len(strip)]
        for lane in range(lanes_in(TILE_REGISTERS, strip)):
            place = tile + lane
            _add_shared_columns(source, metric, place, first, sums)
            from_empty, levels = source.from_empty[first:], source.levels[first:]
            for other in range(unsigned(len(strip))):
                apart = source.from_empty[place] + from_empty[other]
                cost = sums[other, _BOTH] + (apart - sums[other, _OURS] - sums[other, _THEIRS])
                if cost < apart * TOO_CLOSE:
                    cost = _merged_cost(metric, source.by_row, place, first + signed(other))
                shift = source.levels[place] - levels[other]
                strip[other, lane] = max(cost - shift * shift, 0.0)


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
    by_column = replace(ordered, matrix=ordered.matrix.T.tocsr(), extras=None).rows
    sides = np.zeros((2, SUMS))
    sides[0, [_BOTH, _OURS]] = sides[1, [_BOTH, _THEIRS]] = 1
    sizes = np.diff(by_column.starts).astype(np.float64)
    pair_work = 32 * (2 + float(sizes @ sizes) / len(queue) ** 2)
    return SparseStrips(ordered.rows, by_column, from_empty, levels, sides), pair_work
