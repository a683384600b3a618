"""Tables of costs between the rows of `Points` and some dense centres.

Each cost is a sum of the terms themselves, so it is as precise far from the origin as near it.
"""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array, frozen, round_up
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_moves import split, store
from shoal.distance.metrics import Euclidean, Metric, add_term
from shoal.distance.points import Points
from shoal.distance.sparse import WIDTH, SparsePanel, SparseRows, sparse_costs, sparse_panel_of
from shoal.distance.tiles import GROUP, Panel, fill_tile, new_tile, panel_of, tile_costs, tile_rows

# Between these magnitudes, sums of squares neither overflow nor vanish in float32.
_SAFE_IN_FLOAT32 = (1e-10, 1e15)
# A piece of a table this large is still in the cache when it is turned on its side.
_CELLS_IN_CACHE = 1 << 16
# Up to this many terms take less time one by one than tiles take to lay out.
_FEW_TERMS = 30_000
_TILE_ROWS = tile_rows(np.float32)


@kernel
def _dense_table(
    metric: Metric,
    rows: Array,
    queue: Array,
    origin: Array,
    panel: Panel,
    tile: Array,
    table: Array,
    start: int,
    stop: int,
) -> None:
    """Write `table[point, place]`, the cost of row `queue[place]`, from `start` to `stop`."""
    for place in range(start, stop, tile.shape[1]):
        fill_tile(tile, rows, queue, place, origin)
        point = 0
        for group in range(len(panel.groups)):
            for costs in split(tile_costs(metric, tile, panel, group), GROUP):
                if point < len(table):
                    store(table, (point, place), costs)
                point += 1


@kernel
def _small_table(metric: Metric, rows: Array, centres: Array, table: Array) -> None:
    """Add the terms to `table[row, point]` in the order that a tile does, for the same bits."""
    for row in range(len(rows)):
        for point in range(len(centres)):
            cost = table[row, point]
            for column in range(rows.shape[1]):
                cost = add_term(metric, cost, rows[row, column], centres[point, column])
            table[row, point] = cost


@kernel
def _sparse_table(
    metric: Metric,
    rows: SparseRows,
    queue: Array,
    panel: SparsePanel,
    costs: Array,
    table: Array,
    start: int,
    stop: int,
) -> None:
    """Write `table[point, place]`, the cost of row `queue[place]`, from `start` to `stop`."""
    for tile in range(len(panel.tiles)):
        first = tile * WIDTH
        for place in range(start, stop):
            store(costs, 0, sparse_costs(metric, rows, queue[place], panel, tile))
            for lane in range(min(WIDTH, len(table) - first)):
                table[first + lane, place] = costs[lane]


def fits_float32(points: Points) -> bool:
    """Say whether costs among `points` are within the range of float32."""
    return _SAFE_IN_FLOAT32[0] < points.magnitude < _SAFE_IN_FLOAT32[1]


def table_dtype(points: Points) -> np.dtype[Any]:
    """Return the narrowest type in which costs among `points` keep the precision of the rows."""
    return points.matrix.dtype if fits_float32(points) else np.dtype(np.float64)


def _dtype_against(points: Points, centres: Array) -> np.dtype[Any]:
    dtype = table_dtype(points)
    too_far = dtype == np.float32 and np.abs(centres).max() >= _SAFE_IN_FLOAT32[1]
    return np.dtype(np.float64) if too_far else dtype


def padded_queue(rows: Array) -> Array:
    """Return the numbers of some rows as kernels take them, filled up to whole tiles with row 0."""
    queue = np.zeros(round_up(len(rows), _TILE_ROWS), np.uint32)
    queue[: len(rows)] = rows
    return queue


class CostTables:
    """Works out tables of costs to `centres`, for any of the rows of `points`."""

    def __init__(self, points: Points, centres: Array) -> None:
        self._points = points
        self._n_centres = len(centres)
        self.dtype = _dtype_against(points, centres)
        self._panel: Any = (
            sparse_panel_of(points.metric, centres)
            if points.is_sparse
            else panel_of(centres, self.dtype)
        )

    def _fill(self, queue: Array, table: Array, start: int, stop: int) -> None:
        points, panel = self._points, self._panel
        if points.is_sparse:
            room = np.empty(WIDTH)
            _sparse_table(points.metric, points.rows, queue, panel, room, table, start, stop)
        else:
            origin = np.zeros(points.n_columns, points.matrix.dtype)
            tile = new_tile(points.n_columns, self.dtype)
            _dense_table(points.metric, points.rows, queue, origin, panel, tile, table, start, stop)

    def __call__(self, rows: Array, threads: Threads) -> Array:
        """Return costs shaped (centres, places). Places past `len(rows)` only fill up a tile."""
        queue = padded_queue(rows)
        table = np.empty((self._n_centres, len(queue)), self.dtype)
        threads.map(
            lambda tiles: self._fill(
                queue, table, tiles.start * _TILE_ROWS, tiles.stop * _TILE_ROWS
            ),
            threads.spans(
                len(queue) // _TILE_ROWS, _TILE_ROWS * self._points.work(self._n_centres)
            ),
        )
        return table


def _as_distances(points: Points, costs: Array) -> Array:
    if points.on_sphere:
        costs /= 2
    elif isinstance(points.metric, Euclidean):
        np.sqrt(costs, out=costs)
    return costs


def _distances_by_tiles(points: Points, centres: Array, threads: Threads) -> Array:
    tables = CostTables(points, frozen(centres))
    result = np.empty((len(points), len(centres)), points.dtype)
    one_thread = Threads(1)

    def fill(span: slice) -> None:
        costs = tables(np.arange(span.start, span.stop), one_thread)[:, : span.stop - span.start]
        result[span] = _as_distances(points, costs).T

    # With an even number of tiles, the cells of a column would compete for the same cache lines.
    most = _TILE_ROWS * (max(_CELLS_IN_CACHE // len(centres) // _TILE_ROWS, 3) | 1)
    threads.map(fill, threads.spans(len(points), points.work(len(centres)), most))
    return result


def distances(points: Points, centres: Array, threads: Threads) -> Array:
    """Return each row's distance to each centre as users know it, shaped (rows, centres)."""
    if points.is_sparse or len(points) * centres.size > _FEW_TERMS:
        result = _distances_by_tiles(points, centres, threads)
    else:
        dtype = _dtype_against(points, centres)
        costs = np.zeros((len(points), len(centres)), dtype)
        _small_table(points.metric, frozen(points.matrix, dtype), frozen(centres, dtype), costs)
        result = _as_distances(points, costs).astype(points.dtype, copy=False)
    if points.blank is not None:
        result[points.blank] = 1
    return result
