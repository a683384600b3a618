"""Two quick, rough ways to measure a tile of dense rows against some points.

Each sieve gives float32 costs and the `Blur` that says how far off they may be. Both work from an
origin among the rows, and their errors grow with a row's distance from it. A far-off point costs
the rest no precision: a point is at most as far from the origin as a row is, plus the distance
between them.

A sieve is a named tuple with four static methods, which kernels call through the functions below.
"""

from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from shoal.compute.arrays import Array, round_up
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel, method
from shoal.compute.lanes import LANES
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, fma, select, sqrt
from shoal.compute.vector_moves import load, load_spread, prefetch, repeat, splat
from shoal.distance.blur import LEAST_COST, ROUNDING, Blur
from shoal.distance.metrics import Euclidean, Metric, add_term, to_distance
from shoal.distance.packed import (
    ERROR,
    NORM,
    SCALE,
    Packed,
    PairProduct,
    new_packed,
    new_shifted,
    pack,
    pack_row,
)
from shoal.distance.points import Points
from shoal.distance.tiles import (
    GROUP,
    TILE_REGISTERS,
    Panel,
    fill_tile,
    new_panel,
    tile_costs,
)

WIDTH = TILE_REGISTERS * LANES
"""The rows in a tile."""

PASSES_IN_A_FIT = 20
"""About how many searches of every row a fit amounts to."""

# A row that costs more than this from the origin may be near a point whose costs overflow.
_TOO_FAR = np.float32(1e34)
# The error of a point that is too near the origin to pack.
_TOO_SHORT = np.float32(2e-18)
# A few roundings of (|row| + |point|)^2, which is at most 5 (|row|^2 + cost).
_EXPANSION_ERROR = np.float32(32 * ROUNDING)
# A smaller saving does not repay laying out the sieve, let alone compiling its kernels.
_CYCLES_TO_SET_UP = 1_000_000

# Rows are packed once, for all the sieves of a fit, and let go with their `Points`.
_packings: WeakKeyDictionary[Points, Packed] = WeakKeyDictionary()


class DirectSieve(NamedTuple):
    """Adds up the metric's own terms in float32."""

    rows: Array
    tile_origin: Array
    panel: Panel
    slope: np.float32

    @staticmethod
    def place_points(sieve: Any, points: Array, moved: Array) -> None:
        for point in range(len(points)):
            for column in range(points.shape[1] if moved[point] > 0 else 0):
                shifted = points[point, column] - sieve.tile_origin[column]
                sieve.panel.groups[point // GROUP, column, point % GROUP] = shifted

    @staticmethod
    def load_tile(
        sieve: Any, metric: Metric, queue: Array, start: int, tile: Array, facts: Array
    ) -> Blur:
        fill_tile(tile, sieve.rows, queue, start, sieve.tile_origin)
        zero = norm = splat(np.float32(0), WIDTH)
        for column in range(len(tile)):
            norm = add_term(metric, norm, load(tile, (column, 0), WIDTH), zero)
        offset = select(norm < _TOO_FAR, to_distance(metric, norm) * (3 * ROUNDING), np.inf)
        return Blur(zero + LEAST_COST, zero + sieve.slope, offset)

    @staticmethod
    def group_costs(sieve: Any, metric: Metric, tile: Array, facts: Array, group: int) -> Any:
        return tile_costs(metric, tile, sieve.panel, group)

    @staticmethod
    def fetch_row(sieve: Any, row: int) -> None:
        prefetch(sieve.rows, (row, 0))


@inline
def packed_blur(sieve: Any, norm: Any, error: Any) -> Blur:
    """Return the blur of costs from vectors of packed rows with that `norm` and `error`."""
    length = sqrt(norm)
    worst, worst_share = sieve.errors[0], sieve.errors[1]
    # A point's error is at most `worst`, and at most `worst_share` of its length.
    by_share = length * (worst_share + worst_share) < worst
    offset = error + _TOO_SHORT + select(by_share, length * worst_share, worst)
    slope = select(by_share, worst_share, 0) + _EXPANSION_ERROR
    usable = norm < _TOO_FAR
    floor = select(usable, fma(norm, _EXPANSION_ERROR, LEAST_COST), 0)
    return Blur(floor, select(usable, slope, 0), select(usable, offset, np.inf))


class PackedSieve(NamedTuple):
    """Works out |row|^2 - 2 row.point + |point|^2 from packed rows. Euclidean only."""

    rows: Array
    origin: Array
    panel: Panel
    packed_rows: Packed
    packed_points: Packed
    factors: Array
    """Minus twice each point's scale."""
    norms: Array
    """Each point's squared length. The spare places of the panel are infinitely far away."""
    errors: Array
    """The greatest error of a point, and the greatest as a share of its length."""
    shifted: Array
    tile_origin: Array

    @staticmethod
    def place_points(sieve: Any, points: Array, moved: Array) -> None:
        words, facts = sieve.packed_points
        worst = worst_share = np.float32(0)
        for point in range(len(points)):
            if moved[point] > 0:
                pack_row(points[point], sieve.origin, sieve.packed_points, point, sieve.shifted)
                for word in range(sieve.panel.groups.shape[1]):
                    sieve.panel.groups[point // GROUP, word, point % GROUP] = words[point, word]
                sieve.factors[point], sieve.norms[point] = (
                    -2 * facts[point, SCALE],
                    facts[point, NORM],
                )
            if facts[point, SCALE] > 0:
                worst = max(worst, facts[point, ERROR])
                worst_share = max(worst_share, facts[point, ERROR] / sqrt(facts[point, NORM]))
        sieve.errors[0], sieve.errors[1] = worst, worst_share

    @staticmethod
    def load_tile(
        sieve: Any, metric: Metric, queue: Array, start: int, tile: Array, facts: Array
    ) -> Blur:
        fill_tile(tile, sieve.packed_rows.words, queue, start, sieve.tile_origin)
        for lane in range(unsigned(WIDTH)):
            for fact in SCALE, NORM, ERROR:
                facts[fact, lane] = sieve.packed_rows.facts[queue[unsigned(start) + lane], fact]
        return packed_blur(sieve, load(facts, (NORM, 0), WIDTH), load(facts, (ERROR, 0), WIDTH))

    @staticmethod
    def group_costs(sieve: Any, metric: Metric, tile: Array, facts: Array, group: int) -> Any:
        dots = convert(tile_costs(PairProduct(), tile, sieve.panel, group), np.float32)
        dots *= repeat(load(facts, (SCALE, 0), WIDTH), GROUP)
        factors = load_spread(sieve.factors, group * GROUP, GROUP, WIDTH)
        costs = fma(dots, factors, load_spread(sieve.norms, group * GROUP, GROUP, WIDTH))
        return costs + repeat(load(facts, (NORM, 0), WIDTH), GROUP)

    @staticmethod
    def fetch_row(sieve: Any, row: int) -> None:
        prefetch(sieve.packed_rows.words, (row, 0))
        prefetch(sieve.packed_rows.facts, (row, 0))


Sieve: TypeAlias = DirectSieve | PackedSieve

_place_points = method("place_points")
load_tile = method("load_tile")
"""Fills a tile and its facts with the rows listed from `queue[start]` on. Returns their blur."""
group_costs = method("group_costs")
"""Returns the costs of a tile's rows to each point of a group, to `split` into `GROUP`."""
fetch_row = method("fetch_row")
"""`fetch_row(sieve, row)` starts to bring a row into the cache."""


@kernel
def place_moved(sieve: Sieve, points: Array, moved: Array) -> None:
    """Take note of the `points` whose float32 `moved` is above zero."""
    _place_points(sieve, points, moved)


def packing_pays(points: Points, n_points: int, n_passes: int = PASSES_IN_A_FIT) -> bool:
    """Say whether so many passes, each against `n_points`, repay packing the rows."""
    n_columns = points.n_columns
    if points.is_sparse or not isinstance(points.metric, Euclidean) or n_columns < 8:
        return False
    cycles_saved = n_points * (n_columns - 3) / 16 + n_columns / 8
    return len(points) * (n_passes * cycles_saved - n_columns - 150) > _CYCLES_TO_SET_UP


def new_sieve(points: Points, n_points: int, threads: Threads, *, packed: bool) -> Sieve:
    """Return a sieve for the dense rows of `points`, with room for `n_points`."""
    rows, n_columns = points.rows, points.n_columns
    if not packed:
        slope = np.float32((n_columns + 16) * ROUNDING)
        return DirectSieve(rows, points.origin, new_panel(n_points, n_columns, np.float32), slope)
    origin = points.origin.astype(np.float64)
    if points not in _packings:
        _packings[points] = pack(rows, origin, threads)
    n_words = -(-n_columns // 2)
    norms = new_panel(n_points, 0, np.float32).starts
    groups = np.zeros((len(norms) // GROUP, n_words, GROUP), np.int32)
    return PackedSieve(
        rows,
        origin,
        Panel(groups, np.zeros(len(norms), np.int32)),
        packed_rows=_packings[points],
        packed_points=new_packed(n_points, n_columns),
        factors=np.zeros_like(norms),
        norms=norms,
        errors=np.zeros(2, np.float32),
        shifted=new_shifted(n_columns),
        tile_origin=np.zeros(round_up(n_words, 8), np.int32),
    )
