"""Costs among some objects themselves, a strip at a time.

The objects are put in some order, and known by their *places* in it. A *strip* holds the costs from
one tile of places, across the lanes, to a run of places: `strip[place - first, lane]`. Runs and
tiles begin at multiples of `WIDTH`, and runs end at those of `GROUP`.
Costs of places past the last row mean nothing.

A source of strips is a named tuple with a static method `fill_strip`.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from shoal.compute.arrays import Array, aligned, frozen, round_up
from shoal.compute.bits import unsigned
from shoal.compute.kernel import kernel, method
from shoal.compute.vector_math import convert
from shoal.compute.vector_moves import lanes_in, load, split, store
from shoal.distance.metrics import Metric, Minkowski
from shoal.distance.objects import Given, Objects, joined
from shoal.distance.pairwise import table_dtype
from shoal.distance.points import Points
from shoal.distance.sparse_strips import MergedStrips, SparseStrips, sparse_room, sparse_source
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

_DENSE_RUN = 256
_SPARSE_RUN = 2048
_WORK_TO_LOOK_UP = 64
_WORK_OF_POWERS = 100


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


class GivenStrips(NamedTuple):
    """Distances that the caller worked out."""

    values: Array
    starts: Array
    queue: Array

    @staticmethod
    def fill_strip(
        source: Any, metric: Metric, tile: int, first: int, strip: Array, room: Array
    ) -> None:
        width = lanes_in(TILE_REGISTERS, strip)
        lanes, in_a_row = source.queue[tile : tile + width], True
        for lane in range(width):
            in_a_row &= lanes[lane] == lanes[0] + lane
        for place in range(len(strip)):
            ours = source.queue[first + place]
            if in_a_row and ours < lanes[0]:
                side_by_side = load(source.values, source.starts[ours] + lanes[0], width)
                store(strip, (place, 0), convert(side_by_side, strip.dtype))
                continue
            for lane, theirs in enumerate(lanes):
                cell = source.starts[min(ours, theirs)] + max(ours, theirs)
                strip[place, lane] = 0 if ours == theirs else source.values[unsigned(cell)]


StripSource: TypeAlias = DenseStrips | SparseStrips | MergedStrips | GivenStrips

fill_strip = method("fill_strip")
"""`fill_strip(source, metric, tile, first, strip, room)` writes the costs of the tile that begins
at place `tile` to the `len(strip)` places from `first` on."""


@kernel
def _fill_panel(groups: Array, rows: Array, queue: Array) -> None:
    for group in range(unsigned(len(groups))):
        for member in range(unsigned(GROUP)):
            row = queue[group * unsigned(GROUP) + member]
            for column in range(unsigned(rows.shape[1])):
                groups[group, column, member] = rows[row, column]


def _dense_source(runs: Points, tiles: Points, queue: Array, n_in_runs: int, dtype: Any) -> Any:
    panel = new_panel(n_in_runs, runs.n_columns, dtype)
    # Rows of the costs' own type need no kernels of their own.
    rows = frozen(runs.matrix, dtype)
    _fill_panel(panel.groups, rows, queue)
    rows = rows if tiles is runs else frozen(tiles.matrix, dtype)
    return DenseStrips(rows, queue, np.zeros(runs.n_columns, dtype), panel)


def _narrowest(objects: Objects) -> np.dtype[Any]:
    return objects.dtype if isinstance(objects, Given) else table_dtype(objects)


class Strips:
    """Some `objects` in an `order`, ready for `fill_strip`, with costs no narrower than `dtype`.

    If others are `leading`, they take the first places, as they come. Runs must then be of those,
    and tiles of the `objects`, whose places `start` at the next multiple of `WIDTH`.
    """

    source: StripSource
    pair_work: float
    """The time that one cost takes, in vectorised multiply-adds."""

    def __init__(
        self, objects: Any, order: Array, dtype: DTypeLike = np.float32, leading: Any = None
    ) -> None:
        runs, n_leading = (objects, 0) if leading is None else (leading, len(leading))
        self.start = round_up(n_leading, WIDTH)
        self.n_places = self.start + round_up(len(order), WIDTH)
        self.dtype = np.result_type(_narrowest(objects), _narrowest(runs), dtype)
        queue = np.zeros(self.n_places, np.uint32)
        queue[:n_leading] = np.arange(n_leading)
        queue[self.start : self.start + len(order)] = order
        n_in_runs = self.start or self.n_places
        self._run, self._n_columns = min(_DENSE_RUN, n_in_runs), 0
        if isinstance(objects, Given) or objects.is_sparse or runs.is_sparse:
            queue[self.start :] += n_leading
            objects = joined(leading, objects) if n_leading else objects
        if isinstance(objects, Given):
            self.source = GivenStrips(objects.values, objects.starts, objects.rows[queue])
            self.pair_work = _WORK_TO_LOOK_UP
        elif objects.is_sparse:
            self._run, self.dtype = min(_SPARSE_RUN, n_in_runs), np.dtype(np.float64)
            self.source, self.pair_work = sparse_source(objects, frozen(queue))
        else:
            self._n_columns = objects.n_columns
            self.source = _dense_source(runs, objects, frozen(queue), n_in_runs, self.dtype)
            self.pair_work = (self._n_columns + 8) * self.dtype.itemsize / 4
        if isinstance(objects.metric, Minkowski):
            self.pair_work *= _WORK_OF_POWERS

    def new_room(self) -> tuple[Array, Any]:
        """Return one thread's strip and its `room`."""
        strip = aligned((self._run, tile_rows(self.dtype)), self.dtype)
        if isinstance(self.source, DenseStrips):
            return strip, new_tile(self._n_columns, self.dtype)
        return strip, sparse_room(self.source)
