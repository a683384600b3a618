"""Costs between sparse rows and dense points, in float64 and in time linear in the entries.

A row's cost to a point is that of an empty row, corrected at each entry that the row stores. The
points go across the lanes, as tiles.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned, frozen
from shoal.compute.kernel import inline, kernel
from shoal.compute.lanes import REGISTER_BYTES
from shoal.compute.vector_math import maximum
from shoal.compute.vector_moves import load, splat, store
from shoal.distance.metrics import Metric, add_term
from shoal.distance.tiles import TILE_REGISTERS, fill_tile

WIDTH = TILE_REGISTERS * REGISTER_BYTES // 8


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
    """Each point's cost to an empty row."""
    numbers: Array
    """The point at each place. The last point is repeated to fill up its tile."""
    origin: Array


def new_sparse_panel(n_points: int, n_columns: int, dtype: Any) -> SparsePanel:
    """Return room for `n_points` of `dtype`."""
    n_tiles = -(-n_points // WIDTH)
    numbers = np.minimum(np.arange(n_tiles * WIDTH), n_points - 1).astype(np.uint32)
    tiles = aligned((n_tiles, n_columns, WIDTH), np.float64)
    return SparsePanel(tiles, np.zeros(len(numbers)), numbers, np.zeros(n_columns, dtype))


@kernel
def fill_sparse_panel(metric: Metric, panel: SparsePanel, points: Array, number: int) -> None:
    """Lay out the tile of that `number` from `points`."""
    tile = panel.tiles[number]
    fill_tile(tile, points, panel.numbers, number * WIDTH, panel.origin)
    costs = zero = splat(0.0, WIDTH)
    for column in range(len(tile)):
        costs = add_term(metric, costs, zero, load(tile, (column, 0), WIDTH))
    store(panel.from_empty, number * WIDTH, costs)


@inline
def sparse_costs(metric: Metric, rows: SparseRows, row: int, panel: SparsePanel, tile: int) -> Any:
    """Return a vector of the costs of `row` to the points of `tile`."""
    stored = replaced = zero = splat(0.0, WIDTH)
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        points = load(panel.tiles, (tile, rows.columns[entry], 0), WIDTH)
        stored = add_term(metric, stored, splat(rows.values[entry], WIDTH), points)
        replaced = add_term(metric, replaced, zero, points)
    # Summed apart and in one order, these two cancel exactly where a point has no other entries.
    rest = load(panel.from_empty, tile * WIDTH, WIDTH) - replaced
    return maximum(stored + rest + rows.extras[row], 0)


def sparse_panel_of(metric: Metric, points: Array) -> SparsePanel:
    """Lay `points` out as a panel."""
    panel = new_sparse_panel(len(points), points.shape[1], points.dtype)
    for number in range(len(panel.tiles)):
        fill_sparse_panel(metric, panel, frozen(points), number)
    return panel
