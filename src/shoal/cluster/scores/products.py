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
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, fma, mask_bits
from shoal.compute.vector_moves import lanes_in, load, load_spread, repeat, splat, split, store
from shoal.distance.metrics import Euclidean, Metric
from shoal.distance.objects import Objects
from shoal.distance.pairs import exact_cost
from shoal.distance.pairwise import fits_float32
from shoal.distance.points import Points
from shoal.distance.strips import WIDTH, Strips
from shoal.distance.tiles import TILE_REGISTERS, tile_rows

# Hosts with the widest registers also have twice as many, to hold the sums of more points.
_POINTS = 8 if REGISTER_BYTES == 64 else 4
_FEWEST_COLUMNS = 48
_RUN = 128
_NUMBERS_AT_ONCE = 1 << 17
# By the bytes of a number: below this share of |x|^2 + |y|^2, a cost has lost too many digits.
_TOO_CLOSE = {4: 1 / 16, 8: 1e-3}
_PAIRS_TO_TRY = 64
_MOST_CLOSE_PAIRS = 0.08


class _Products(NamedTuple):
    rows: Array
    queue: Array
    """The row at each place."""
    tiles: Array
    """The rows by place, less an origin, shaped (tiles, columns, width)."""
    squares: Array
    """Their squared lengths."""
    too_close: float

    @staticmethod
    def fill_strip(
        source: Any, metric: Metric, tile: int, first: int, strip: Array, room: None
    ) -> None:
        width = lanes_in(TILE_REGISTERS, strip)
        turned, ours = source.tiles[tile // width], load(source.squares, tile, width)
        for start in range(0, len(strip), _POINTS):
            theirs, offset = source.tiles[(first + start) // width], start % width
            sums = repeat(convert(splat(0.0, width), strip.dtype), _POINTS)
            for column in range(len(turned)):
                points = load_spread(theirs, (column, offset), _POINTS, width)
                sums = fma(repeat(load(turned, (column, 0), width), _POINTS), points, sums)
            for step, products in enumerate(split(sums, _POINTS)):
                store(strip, (start + step, 0), products)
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

    def __init__(self, points: Points, order: Array, origin: Array, threads: Threads) -> None:
        rows, n_columns = points.rows, points.n_columns
        self.n_places = round_up(len(order), WIDTH)
        queue = frozen(np.resize(order, self.n_places), np.uint32)
        members = queue.reshape(-1, tile_rows(rows.dtype))
        tiles = aligned((len(members), n_columns, members.shape[1]), rows.dtype)
        squares = np.empty(members.shape, rows.dtype)

        def lay_out(some: slice) -> None:
            centred = rows[members[some]]
            centred -= origin
            tiles[some], squares[some] = centred.transpose(0, 2, 1), np.vecdot(centred, centred)

        threads.map(lay_out, spans(len(members), _NUMBERS_AT_ONCE // tiles[0].size))
        self.source = _Products(rows, queue, tiles, squares.reshape(-1), _TOO_CLOSE[rows.itemsize])
        self.pair_work = (n_columns + 16) * rows.itemsize / 8

    def new_room(self) -> tuple[Array, None]:
        """Return one thread's strip. It needs no other room."""
        dtype = self.source.rows.dtype
        return aligned((_RUN, tile_rows(dtype)), dtype), None


def quickest_strips(objects: Objects, order: Array, threads: Threads) -> Strips | ProductStrips:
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
    return ProductStrips(objects, order, origin, threads)
