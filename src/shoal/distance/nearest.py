"""The nearest and second nearest of some points, for a tile of dense rows, in one fused pass.

The pass is a float32 *sieve* whatever the rows' type, and for the Euclidean metric it uses
|x|^2 - 2 x.p + |p|^2, which takes half the arithmetic of a difference. Both lose precision, so it
does not return distances but bounds that hold in spite of rounding. Where the upper bound on the
nearest point is below the lower bound on the rest, the nearest is certain. Elsewhere
`settle_near_tie` works it out in float64.

With rounding unit u and d columns, a sieved cost is off by at most (d + 8) u (|x| + |p|)^2, norms
being taken from the sieve's origin. Since |p| <= |x| + |x - p|, that is within
5 (d + 8) u (|x|^2 + cost), so a far-off point costs the rest no precision.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned
from shoal.compute.kernel import by_type, inline, subroutine
from shoal.compute.lanes import LANES
from shoal.compute.vector_math import fma, maximum, minimum, select
from shoal.compute.vector_moves import load, splat, store
from shoal.distance.metrics import Euclidean, Metric, add_term, to_distance
from shoal.distance.pairs import exact_cost
from shoal.distance.tiles import GROUP, TILE_REGISTERS, Panel, new_panel, new_tile, tile_costs

WIDTH = TILE_REGISTERS * LANES

# Lower bounds stop here, so that an overflow in float32 can never pass for a great distance.
_GREATEST_COST = np.float32(1e32)
# What underflow can hide.
_LEAST_COST = np.float32(1e-32)
_INFINITY = np.float32(np.inf)


class Sieve(NamedTuple):
    """Points laid out for `sieve_tile`."""

    origin: Array
    """Any place among the rows. The nearer they are to it, the fewer are left uncertain."""
    panel: Panel
    """The points less the origin. For the Euclidean metric, times -2 and starting from |p|^2."""
    slack: np.float32
    """The relative error to allow for."""


class Ranking(NamedTuple):
    """One thread's tile, and what `sieve_tile` found for each of its rows."""

    tile: Array
    nearest: Array
    upper: Array
    """At least the distance to `nearest`."""
    lower: Array
    """At most the distance to any other point."""
    each: Array
    """Shaped (points, WIDTH): at most the distance to each point. Empty if not wanted."""


def new_sieve(rows: Array, n_points: int) -> Sieve:
    """Return room for `n_points`, about the median of a few `rows`, which outliers do not sway."""
    few = rows[:: len(rows) // 16 + 1]
    origin = np.sort(few, axis=0)[len(few) // 2]
    slack = np.float32(5 * (rows.shape[1] + 8) * 2.0**-24)
    return Sieve(origin, new_panel(n_points, rows.shape[1], np.float32), slack)


def new_ranking(n_columns: int, n_each: int) -> Ranking:
    """Return one thread's room, with bounds on each of `n_each` points."""
    room = aligned((3 + n_each, WIDTH), np.float32)
    tile = new_tile(n_columns, np.float32)
    return Ranking(tile, room[0].view(np.uint32), room[1], room[2], room[3:])


class _Product(NamedTuple):
    """Stands in for a metric, to add up a dot product."""

    @staticmethod
    def add_term(metric: Any, cost: Any, left: Any, right: Any) -> Any:
        return fma(left, right, cost)


@by_type
def _expands(metric: Any) -> Any:
    answer = metric.instance_class is Euclidean
    return lambda metric: answer


@inline
def place_in_sieve(metric: Metric, sieve: Sieve, number: int, point: Array) -> None:
    """Make `point` the sieve's point of that `number`."""
    factor = np.float32(-2 if _expands(metric) else 1)
    norm = 0.0
    for column in range(len(point)):
        shifted = np.float32(point[column] - sieve.origin[column])
        sieve.panel.groups[number // GROUP, column, number % GROUP] = factor * shifted
        norm += np.float64(shifted) * shifted
    sieve.panel.starts[number] = norm if _expands(metric) else 0.0


@by_type
def _sieving(metric: Any) -> Any:
    """Return what `tile_costs` must add up to sieve under `metric`."""
    return (
        (lambda metric: _Product()) if metric.instance_class is Euclidean else lambda metric: metric
    )


@inline
def at_most(metric: Metric, cost: Any, norm: Any, slack: Any) -> Any:
    """Return a distance that is no more than the true one, from a rounded `cost`."""
    sure = minimum(cost, _GREATEST_COST) * (np.float32(1) - slack) - fma(norm, slack, _LEAST_COST)
    return to_distance(metric, maximum(sure, 0))


@inline
def at_least(metric: Metric, cost: Any, norm: Any, slack: Any) -> Any:
    """Return a distance that is no less than the true one, from a rounded `cost`."""
    sure = fma(maximum(cost, 0) + norm, slack + slack, maximum(cost, 0)) + _LEAST_COST
    return to_distance(metric, sure)


@subroutine
def sieve_tile(metric: Metric, sieve: Sieve, ranking: Ranking) -> None:
    """Rank the sieve's points for the rows in `ranking.tile`, and write the rest of `ranking`."""
    tile = ranking.tile
    zero = norm = splat(np.float32(0), WIDTH)
    for column in range(len(tile)):
        norm = add_term(metric, norm, load(tile, (column, 0), WIDTH), zero)
    left_out = norm if _expands(metric) else zero
    best = second = splat(_INFINITY, WIDTH)
    nearest = splat(np.uint32(0), WIDTH)
    point = 0
    for group in range(len(sieve.panel.groups)):
        first = point
        costs = tile_costs(_sieving(metric), tile, sieve.panel, group)
        for cost in costs:
            nearest = select(cost < best, point, nearest)
            second = minimum(maximum(best, cost), second)
            best = minimum(cost, best)
            point += 1
        if len(ranking.each):
            for cost in costs:
                store(ranking.each, (first, 0), at_most(metric, cost + left_out, norm, sieve.slack))
                first += 1
    store(ranking.nearest, 0, nearest)
    store(ranking.upper, 0, at_least(metric, best + left_out, norm, sieve.slack))
    store(ranking.lower, 0, at_most(metric, second + left_out, norm, sieve.slack))


@subroutine
def settle_near_tie(metric: Metric, row: Array, points: Array, ranking: Ranking, lane: int) -> None:
    """Find the true nearest point of `row`, the lowest of equals. Its bounds stay valid."""
    best = np.inf
    for point in range(len(points)):
        if len(ranking.each) == 0 or ranking.each[point, lane] <= ranking.upper[lane]:
            cost = exact_cost(metric, row, points[point])
            if cost < best:
                best = cost
                ranking.nearest[lane] = point
