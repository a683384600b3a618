"""Costs between a tile of rows and a group of points, all held in registers.

A *tile* is a few rows turned on their side, so that one vector holds the same column of each. A
*panel* is the points they are measured against, laid out in groups of `GROUP`. One pass over the
columns then gives the costs of the whole tile to a whole group, with no sum across lanes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, subroutine
from shoal.compute.lanes import REGISTER_BYTES
from shoal.compute.vector_math import convert
from shoal.compute.vector_moves import (
    lanes_in,
    load,
    load_columns,
    load_spread,
    repeat,
    store,
)
from shoal.distance.metrics import add_term, close_sums, open_sums

# Two registers of rows by four points are eight sums under way, enough to keep a core busy.
TILE_REGISTERS = 2
GROUP = 4

_SQUARE = min(REGISTER_BYTES // 4, 8)


def tile_rows(dtype: DTypeLike) -> int:
    """Return how many rows a tile of `dtype` holds."""
    return TILE_REGISTERS * REGISTER_BYTES // np.dtype(dtype).itemsize


def new_tile(n_columns: int, dtype: DTypeLike) -> Array:
    """Return a tile for `fill_tile`, shaped (columns, rows)."""
    return aligned((n_columns, tile_rows(dtype)), dtype)


class Panel(NamedTuple):
    """Points laid out for `tile_costs`."""

    groups: Array
    """Shaped (groups, columns, GROUP): point p is at [p // GROUP, :, p % GROUP]."""
    starts: Array
    """What each point's cost starts from: infinity for the places that fill up the last group."""


def new_panel(n_points: int, n_columns: int, dtype: DTypeLike) -> Panel:
    """Return a panel of `n_points` at the origin."""
    starts = np.zeros(round_up(n_points, GROUP), dtype)
    starts[n_points:] = np.inf
    return Panel(np.zeros((len(starts) // GROUP, n_columns, GROUP), dtype), starts)


def panel_of(points: Array, dtype: DTypeLike) -> Panel:
    """Lay `points` out as a panel."""
    panel = new_panel(len(points), points.shape[1], dtype)
    for place in range(GROUP):
        members = points[place::GROUP]
        panel.groups[: len(members), :, place] = members
    return panel


@inline
def pad_queue(queue: Array, count: int, tile: Array) -> None:
    """Repeat the last of the `count` rows listed in `queue`, up to a whole number of tiles."""
    for place in range(count, count + -count % lanes_in(TILE_REGISTERS, tile)):
        queue[place] = queue[count - 1]


@subroutine
def fill_tile(tile: Array, rows: Array, queue: Array, start: int, origin: Array) -> None:
    """Put into `tile` the rows listed from `queue[start]` on, less `origin`."""
    width = lanes_in(TILE_REGISTERS, tile)
    n_columns = len(tile)
    if n_columns < _SQUARE:
        for narrow in range(unsigned(n_columns)):
            shift = origin[narrow]
            for lane in range(unsigned(width)):
                tile[narrow, lane] = rows[queue[unsigned(start) + lane], narrow] - shift
        return
    for first_lane in range(0, width, _SQUARE):
        for first_column in range(0, n_columns, _SQUARE):
            # The last square overlaps the one before it.
            column = unsigned(min(first_column, n_columns - _SQUARE))
            for values in load_columns(rows, queue, start + first_lane, column, _SQUARE):
                store(tile, (column, first_lane), convert(values - origin[column], tile.dtype))
                column += unsigned(1)


@inline
def tile_costs(metric: Any, tile: Array, panel: Panel, group: int) -> Any:
    """Return the costs of the tile's rows to each point of `group`, to `split` into `GROUP`."""
    width = lanes_in(TILE_REGISTERS, tile)
    sums = open_sums(metric, load_spread(panel.starts, group * GROUP, GROUP, width))
    for column in range(panel.groups.shape[1]):
        rows = repeat(load(tile, (column, 0), width), GROUP)
        points = load_spread(panel.groups, (group, column, 0), GROUP, width)
        sums = add_term(metric, sums, rows, points)
    return close_sums(metric, sums)
