"""Costs among some objects themselves, a strip at a time.

The objects are put in some order, and known by their *places* in it. A *strip* holds the costs from
one tile of places, across the lanes, to a run of places: `strip[place - first, lane]`. Runs and
tiles begin and end at multiples of `WIDTH`. Costs of places past the last row mean nothing.

A source of strips is a named tuple with a static method `fill_strip`.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from shoal.compute.arrays import Array, aligned, frozen, round_up
from shoal.compute.bits import unsigned
from shoal.compute.kernel import kernel, method
from shoal.compute.vector_moves import split, store
from shoal.distance.metrics import Metric, Minkowski
from shoal.distance.objects import Given, Objects
from shoal.distance.pairwise import table_dtype
from shoal.distance.points import Points
from shoal.distance.sparse_strips import SUMS, MergedStrips, SparseStrips, sparse_source
from shoal.distance.tiles import (
    GROUP,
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
        lanes = source.queue[tile : tile + strip.shape[1]]
        for place in range(len(strip)):
            ours = source.queue[first + place]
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


def _dense_source(points: Points, queue: Array, dtype: Any) -> tuple[DenseStrips, float]:
    panel = new_panel(len(queue), points.n_columns, dtype)
    _fill_panel(panel.groups, points.rows, queue)
    source = DenseStrips(points.rows, queue, np.zeros(points.n_columns, points.matrix.dtype), panel)
    return source, (points.n_columns + 8) * dtype.itemsize / 4


class Strips:
    """Some `objects` in an `order`, ready for `fill_strip`, with costs no narrower than `dtype`."""

    source: StripSource
    pair_work: float
    """The time that one cost takes, in vectorised multiply-adds."""

    def __init__(self, objects: Objects, order: Array, dtype: DTypeLike = np.float32) -> None:
        self.n_places = round_up(len(order), WIDTH)
        queue = frozen(np.resize(order, self.n_places), np.uint32)
        self._run, self._n_columns = _DENSE_RUN, 0
        if isinstance(objects, Given):
            self.dtype = np.promote_types(objects.dtype, dtype)
            self.source = GivenStrips(objects.values, objects.starts, objects.rows[queue])
            self.pair_work = _WORK_TO_LOOK_UP
            return
        self.dtype = np.promote_types(table_dtype(objects), dtype)
        if objects.is_sparse:
            self._run = _SPARSE_RUN
            self.source, self.pair_work = sparse_source(objects, queue)
        else:
            self._n_columns = objects.n_columns
            self.source, self.pair_work = _dense_source(objects, queue, self.dtype)
        if isinstance(objects.metric, Minkowski):
            self.pair_work *= _WORK_OF_POWERS

    def new_room(self) -> tuple[Array, Array]:
        """Return one thread's strip and its `room`."""
        strip = aligned((self._run, tile_rows(self.dtype)), self.dtype)
        if isinstance(self.source, DenseStrips):
            return strip, new_tile(self._n_columns, self.dtype)
        return strip, aligned((self._run, SUMS), np.float64)
