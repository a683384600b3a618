"""Strips of Euclidean costs between wide dense rows, from their products. See `distance.strips`.

A cost is |x|^2 + |y|^2 - 2 x.y, which takes one instruction a column where the differences take
two. Rows are taken from near their mean, and a pair so close that the three terms would cancel is
measured by its differences after all. A table with many such pairs is left to plain strips.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned, frozen, round_up
from shoal.compute.bits import lowest_bit, without_lowest_bit
from shoal.compute.blocks import spans
from shoal.compute.lanes import REGISTER_BYTES
from shoal.compute.vector_math import convert, fma, mask_bits
from shoal.compute.vector_moves import lanes_in, load, load_spread, repeat, splat, split, store
from shoal.distance.metrics import Euclidean, Metric
from shoal.distance.objects import Objects
from shoal.distance.pairs import exact_cost
from shoal.distance.pairwise import fits_float32
from shoal.distance.points import Points
from shoal.distance.strips import WIDTH, Strips
from shoal.distance.tiles import TILE_REGISTERS, fill_tile, new_tile, tile_rows

# Hosts with the widest registers also have twice as many, to hold the sums of more points.
_POINTS = 8 if REGISTER_BYTES == 64 else 4
_FEWEST_COLUMNS = 48
_RUN = 256
_NUMBERS_AT_ONCE = 1 << 16
# By the bytes of a number: below this share of |x|^2 + |y|^2, a cost has lost too many digits.
_TOO_CLOSE = {4: 1 / 16, 8: 1e-3}
_PAIRS_TO_TRY = 64
_MOST_CLOSE_PAIRS = 0.08


class _Products(NamedTuple):
    rows: Array
    queue: Array
    """The row at each place."""
    origin: Array
    groups: Array
    """The rows by place, less `origin`, shaped (groups, columns, _POINTS)."""
    squares: Array
    """Their squared lengths."""
    too_close: float

    @staticmethod
    def fill_strip(
        source: Any, metric: Metric, tile: int, first: int, strip: Array, room: Array
    ) -> None:
        fill_tile(room, source.rows, source.queue, tile, source.origin)
        width = lanes_in(TILE_REGISTERS, strip)
        ours, place = load(source.squares, tile, width), 0
        for group in range(first // _POINTS, (first + len(strip)) // _POINTS):
            sums = repeat(convert(splat(0.0, width), strip.dtype), _POINTS)
            for column in range(len(room)):
                points = load_spread(source.groups, (group, column, 0), _POINTS, width)
                sums = fma(repeat(load(room, (column, 0), width), _POINTS), points, sums)
            for products in split(sums, _POINTS):
                store(strip, (place, 0), products)
                place += 1
        for other in range(len(strip)):
            squares = ours + source.squares[first + other]
            costs = fma(load(strip, (other, 0), width), -2, squares)
            store(strip, (other, 0), costs)
            close = mask_bits(costs < squares * source.too_close)
            while close:
                lane = lowest_bit(close)
                left, right = source.queue[tile + lane], source.queue[first + other]
                strip[other, lane] = exact_cost(metric, source.rows[left], source.rows[right])
                close = without_lowest_bit(close)


class ProductStrips:
    """Does for dense Euclidean `points` what `Strips` does."""

    def __init__(self, points: Points, order: Array, origin: Array) -> None:
        rows, n_columns = points.rows, points.n_columns
        self.n_places = round_up(len(order), WIDTH)
        queue = frozen(np.resize(order, self.n_places), np.uint32)
        members = queue.reshape(-1, _POINTS)
        groups = np.empty((len(members), n_columns, _POINTS), rows.dtype)
        squares = np.empty(members.shape, rows.dtype)
        for some in spans(len(members), _NUMBERS_AT_ONCE // groups[0].size):
            centred = rows[members[some]] - origin
            groups[some], squares[some] = centred.transpose(0, 2, 1), np.vecdot(centred, centred)
        too_close = _TOO_CLOSE[rows.itemsize]
        self.source = _Products(rows, queue, origin, groups, squares.reshape(-1), too_close)
        self.pair_work = (n_columns + 16) * rows.itemsize / 8

    def new_room(self) -> tuple[Array, Array]:
        """Return one thread's strip and its `room`."""
        rows = self.source.rows
        strip = aligned((_RUN, tile_rows(rows.dtype)), rows.dtype)
        return strip, new_tile(rows.shape[1], rows.dtype)


def quickest_strips(objects: Objects, order: Array) -> Strips | ProductStrips:
    """Return strips of `objects` in an `order`, from their products if that saves time."""
    if not (isinstance(objects, Points) and isinstance(objects.metric, Euclidean)):
        return Strips(objects, order)
    if objects.is_sparse or objects.n_columns < _FEWEST_COLUMNS or not fits_float32(objects):
        return Strips(objects, order)
    count = min(len(objects) // 8 + 1, _PAIRS_TO_TRY)
    pairs = objects.rows[np.random.default_rng(0).choice(len(objects), (2, count), replace=False)]
    origin = pairs.mean(axis=(0, 1))
    pairs -= origin
    squares = np.vecdot(pairs, pairs).sum(axis=0)
    close = squares - 2 * np.vecdot(*pairs) < squares * _TOO_CLOSE[pairs.itemsize]
    if close.mean() > _MOST_CLOSE_PAIRS:
        return Strips(objects, order)
    return ProductStrips(objects, order, origin)
