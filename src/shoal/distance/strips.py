"""Costs among the rows of `Points` themselves, a strip at a time.

The rows are put in some order, and known by their *places* in it. A *strip* holds the costs from
one tile of places, across the lanes, to a run of places: `strip[place - first, lane]`. Runs and
tiles begin and end at multiples of `WIDTH`. Costs of places past the last row mean nothing.

A source of strips is a named tuple with a static method `fill_strip`.
"""

from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from shoal.compute.arrays import Array, aligned, frozen, round_up
from shoal.compute.bits import signed, unsigned
from shoal.compute.blocks import spans
from shoal.compute.kernel import inline, kernel, method
from shoal.compute.vector_moves import lanes_in, load, splat, split, store
from shoal.distance.metrics import Metric, add_term
from shoal.distance.pairwise import table_dtype
from shoal.distance.points import Points
from shoal.distance.sparse import TOO_CLOSE, SparseRows
from shoal.distance.tiles import (
    GROUP,
    TILE_REGISTERS,
    Panel,
    fill_tile,
    new_panel,
    new_tile,
    tile_costs,
    tile_rows,
)

WIDTH = tile_rows(np.float32)
"""A whole number of tiles of either type."""

_NUMBERS_AT_ONCE = 1 << 16
# The lanes of a sparse pair's sums: the terms of the columns that both rows store, and what
# each row's entries in those columns would have cost against an empty row.
_BOTH, _OURS, _THEIRS = range(3)
_SUMS = 4


class DenseStrips(NamedTuple):
    """Dense rows, laid out a second time as one panel."""

    rows: Array
    queue: Array
    """The row at each place."""
    origin: Array
    panel: Panel

    @staticmethod
    def fill_strip(
        source: Any, metric: Metric, tile: int, first: int, strip: Array, room: Array
    ) -> None:
        fill_tile(room, source.rows, source.queue, tile, source.origin)
        place = 0
        for group in range(first // GROUP, (first + len(strip)) // GROUP):
            for costs in split(tile_costs(metric, room, source.panel, group), GROUP):
                store(strip, (place, 0), costs)
                place += 1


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
    zero = splat(0.0, _SUMS)
    for other in range(len(sums)):
        store(sums, (other, 0), zero)
    for entry in range(rows.starts[place], rows.starts[place + 1]):
        ours = load(source.sides, (0, 0), _SUMS) * rows.values[entry]
        theirs = load(source.sides, (1, 0), _SUMS)
        column = rows.columns[entry]
        low, high = signed(columns.starts[column]), signed(columns.starts[column + 1])
        low = _first_from(columns.columns, low, high, first)
        for match in range(unsigned(low), unsigned(high)):
            other = columns.columns[match] - first
            if other >= len(sums):
                break
            before = load(sums, (other, 0), _SUMS)
            store(sums, (other, 0), add_term(metric, before, ours, theirs * columns.values[match]))


@inline
def _merged_cost(metric: Metric, rows: SparseRows, left: int, right: int) -> Any:
    """Return the cost between two rows with sorted entries, term by term."""
    ours, our_end = signed(rows.starts[left]), signed(rows.starts[left + 1])
    theirs, their_end = signed(rows.starts[right]), signed(rows.starts[right + 1])
    cost = 0.0
    while ours < our_end or theirs < their_end:
        our_column = rows.columns[ours] if ours < our_end else np.inf
        their_column = rows.columns[theirs] if theirs < their_end else np.inf
        our_value = rows.values[ours] if our_column <= their_column else 0.0
        their_value = rows.values[theirs] if their_column <= our_column else 0.0
        cost = add_term(metric, cost, our_value, their_value)
        ours, theirs = ours + (our_column <= their_column), theirs + (their_column <= our_column)
    return cost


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


StripSource: TypeAlias = DenseStrips | SparseStrips

fill_strip = method("fill_strip")
"""`fill_strip(source, metric, tile, first, strip, room)` writes the costs of the tile that begins
at place `tile` to the `len(strip)` places from `first` on."""


def _dense_source(points: Points, queue: Array, dtype: Any) -> DenseStrips:
    panel = new_panel(len(queue), points.n_columns, dtype)
    for groups in spans(len(panel.groups), _NUMBERS_AT_ONCE // points.n_columns):
        rows = points.rows[queue.reshape(-1, GROUP)[groups]]
        panel.groups[groups] = rows.transpose(0, 2, 1)
    return DenseStrips(points.rows, queue, np.zeros(points.n_columns, points.matrix.dtype), panel)


def _sparse_source(points: Points, queue: Array) -> SparseStrips:
    ordered = points[queue]
    ordered.matrix.sort_indices()
    from_empty, levels = np.zeros(len(queue)), np.zeros(len(queue))
    _costs_from_empty(points.metric, ordered.rows, from_empty)
    if points.metric_name == "correlation":
        levels = ordered.matrix.sum(axis=1) / np.sqrt(points.n_columns)
    by_column = replace(ordered, matrix=ordered.matrix.T.tocsr(), extras=None).rows
    sides = np.zeros((2, _SUMS))
    sides[0, [_BOTH, _OURS]] = sides[1, [_BOTH, _THEIRS]] = 1
    return SparseStrips(ordered.rows, by_column, from_empty, levels, sides)


class Strips:
    """The rows of `points` in an `order`, ready for `fill_strip`."""

    source: StripSource

    def __init__(self, points: Points, order: Array) -> None:
        self._points = points
        self._dtype = table_dtype(points)
        self.n_places = round_up(len(order), WIDTH)
        queue = frozen(np.resize(order, self.n_places), np.uint32)
        if points.is_sparse:
            self.source = _sparse_source(points, queue)
            sizes = np.diff(self.source.by_column.starts).astype(np.float64)
            self.pair_work = 32 * (2 + float(sizes @ sizes) / self.n_places**2)
        else:
            self.source = _dense_source(points, queue, self._dtype)
            self.pair_work = (points.n_columns + 8) * self._dtype.itemsize / 4

    def new_room(self, length: int) -> tuple[Array, Array]:
        """Return one thread's strip, of that `length`, and its `room`."""
        strip = aligned((length, tile_rows(self._dtype)), self._dtype)
        if self._points.is_sparse:
            return strip, aligned((length, _SUMS), np.float64)
        return strip, new_tile(self._points.n_columns, self._dtype)
