"""Costs between sparse rows and dense points, in float64 and in time linear in the entries.

A row's cost to a point is that of an empty row, corrected at each entry that the row stores. The
points go across the lanes, a cache line of them at a time. Far from the origin the correction
cancels nearly all of that cost, so there the sums are made again with twice the digits.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import CACHE_LINE, Array, aligned, frozen
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, mask_bits, maximum, select
from shoal.compute.vector_moves import load, load_columns, splat, store
from shoal.distance.metrics import Metric, add_term

WIDTH = CACHE_LINE // 8

TOO_CLOSE = 1e-6
"""A cost below this share of the cost to an empty row has lost too many digits in a plain sum."""

# Two precise sums of the same terms in another order agree to within this share.
_ROUNDING = 1e-29


class SparseRows(NamedTuple):
    """Compressed rows: row r holds `values` at `columns`, from `starts[r]` to `starts[r + 1]`."""

    starts: Array
    columns: Array
    values: Array
    extras: Array
    """Added to each cost of a row. It makes up for a centring that would have filled the row."""


class SparsePanel(NamedTuple):
    """Dense points laid out for `sparse_costs`."""

    tiles: Array
    """Shaped (tiles, columns, WIDTH)."""
    from_empty: Array
    """Each point's cost to an empty row, and in a second row what rounding left out of it."""
    numbers: Array
    """The point at each place. The last point is repeated to fill up its tile."""


def new_sparse_panel(n_points: int, n_columns: int) -> SparsePanel:
    """Return room for `n_points`."""
    n_tiles = -(-n_points // WIDTH)
    numbers = np.minimum(np.arange(n_tiles * WIDTH), n_points - 1).astype(np.uint32)
    tiles = aligned((n_tiles, n_columns, WIDTH), np.float64)
    return SparsePanel(tiles, np.zeros((2, len(numbers))), numbers)


@inline
def add_empty_term(metric: Metric, cost: tuple[Any, Any], value: Any) -> tuple[Any, Any]:
    """Add the term between zero and `value` to a sum and its rounding error (Knuth's two-sum)."""
    zero = value - value
    term = add_term(metric, zero, zero, value)
    total = cost[0] + term
    added = total - cost[0]
    return total, cost[1] + ((cost[0] - (total - added)) + (term - added))


@inline
def remainder(from_empty: tuple[Any, Any], replaced: tuple[Any, Any]) -> Any:
    """Return one such sum less another of some of its terms: exactly zero if those were all."""
    rest = (from_empty[0] - replaced[0]) + (from_empty[1] - replaced[1])
    return select(rest > from_empty[0] * _ROUNDING, rest, 0)


@kernel
def _fill_tiles(metric: Metric, panel: SparsePanel, points: Array, tiles: Array) -> None:
    whole = points.shape[1] // WIDTH * WIDTH
    for number in tiles:
        tile, first = panel.tiles[number], number * WIDTH
        cost = splat(0.0, WIDTH), splat(0.0, WIDTH)
        for start in range(0, whole, WIDTH):
            for step, values in enumerate(load_columns(points, panel.numbers, first, start, WIDTH)):
                store(tile, (start + step, 0), convert(values, np.float64))
                cost = add_empty_term(metric, cost, convert(values, np.float64))
        for column in range(whole, len(tile)):
            for lane in range(WIDTH):
                tile[column, lane] = points[panel.numbers[first + lane], column]
            cost = add_empty_term(metric, cost, load(tile, (column, 0), WIDTH))
        store(panel.from_empty, (0, first), cost[0])
        store(panel.from_empty, (1, first), cost[1])


def fill_sparse_panel(
    metric: Metric, panel: SparsePanel, points: Array, tiles: Array, threads: Threads
) -> None:
    """Lay out some `tiles` of the panel from frozen `points`."""
    spans = threads.spans(len(tiles), 32 * WIDTH * points.shape[1])
    threads.map(lambda span: _fill_tiles(metric, panel, points, tiles[span]), spans)


def sparse_panel_of(metric: Metric, points: Array) -> SparsePanel:
    """Lay `points` out as a panel."""
    panel = new_sparse_panel(*points.shape)
    _fill_tiles(metric, panel, frozen(points), np.arange(len(panel.tiles)))
    return panel


@inline
def sparse_costs(metric: Metric, rows: SparseRows, row: int, panel: SparsePanel, tile: int) -> Any:
    """Return a vector of the costs of `row` to the points of `tile`."""
    stored = replaced = zero = splat(0.0, WIDTH)
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        points = load(panel.tiles, (tile, rows.columns[entry], 0), WIDTH)
        stored = add_term(metric, stored, splat(rows.values[entry], WIDTH), points)
        replaced = add_term(metric, replaced, zero, points)
    from_empty = load(panel.from_empty, (0, tile * WIDTH), WIDTH)
    rest = from_empty - replaced
    if mask_bits(stored + rest < from_empty * TOO_CLOSE):
        precise = zero, zero
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            points = load(panel.tiles, (tile, rows.columns[entry], 0), WIDTH)
            precise = add_empty_term(metric, precise, points)
        rest = remainder((from_empty, load(panel.from_empty, (1, tile * WIDTH), WIDTH)), precise)
    return maximum(stored + rest + rows.extras[row], 0)
