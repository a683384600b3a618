"""The true nearest of some points for each row of a tile, in one fused pass.

A sieve's rough costs are ranked as they are made, in registers. The two least give an upper bound
on the distance to the nearest point and a lower bound on the distance to the rest. Where the first
is below the second, the nearest is certain. The few near ties are settled in float64.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.bits import lowest_bit, unsigned, without_lowest_bit
from shoal.compute.kernel import inline, subroutine
from shoal.compute.vector_math import mask_bits, maximum, minimum, reinterpret, select
from shoal.compute.vector_moves import splat, split, store
from shoal.distance.blur import GREATEST_COST, Blur, at_least, at_most, cost_beyond
from shoal.distance.metrics import Metric
from shoal.distance.pairs import nearest_among
from shoal.distance.sieves import WIDTH, Sieve, group_costs, load_tile
from shoal.distance.tiles import GROUP, new_tile

_INFINITY = np.float32(np.inf)


class Ranking(NamedTuple):
    """One thread's tile, and what `rank_tile` found for each of its rows."""

    tile: Array
    facts: Array
    """For the sieve's own use."""
    costs: Array
    """The rough costs, shaped (points, WIDTH). Spare places are infinite."""
    nearest: Array
    upper: Array
    """At least the distance to `nearest`."""
    lower: Array
    """At most the distance to any other point."""
    limits: Array
    candidates: Array
    numbers: Array
    """0, 1, 2 and so on, for each point."""
    number_bits: np.int32
    """A mask of the lowest bits, enough for the number of any point."""


def new_ranking(sieve: Sieve, n_places: int) -> Ranking:
    """Return one thread's room, with costs for at least `n_places` points."""
    groups = sieve.panel.groups
    n_places = round_up(n_places, GROUP)
    room = aligned((7 + n_places, WIDTH), np.float32)
    room[7 + GROUP * len(groups) :] = np.inf
    tile = new_tile(len(sieve.tile_origin), groups.dtype)
    candidates = np.empty(n_places + 1, np.uint32)
    numbers = np.arange(n_places, dtype=np.int32)
    number_bits = np.int32((1 << (GROUP * len(groups) - 1).bit_length()) - 1)
    found = room[3].view(np.uint32), room[4], room[5]
    return Ranking(tile, room[:3], room[7:], *found, room[6], candidates, numbers, number_bits)


@subroutine
def _settle_near_tie(
    metric: Metric, row: Array, points: Array, ranking: Ranking, lane: int
) -> None:
    count = 0
    for point in range(len(points)):
        ranking.candidates[count] = point
        count += not ranking.costs[point, lane] > ranking.limits[lane]
    ranking.nearest[lane] = nearest_among(metric, row, points, ranking.candidates[:count])


@inline
def rank_tile(
    metric: Metric, sieve: Sieve, points: Array, queue: Array, start: int, ranking: Ranking
) -> Blur:
    """Write the `ranking` of the sieve's `points` for the rows listed from `queue[start]` on."""
    blur = load_tile(sieve, metric, queue, start, ranking.tile, ranking.facts)
    # Floats rank as their bits do, so a cost can carry its point's number in its lowest bits. That
    # fails only among costs that are below zero or all but equal, which are near ties in any case.
    best = second = reinterpret(splat(_INFINITY, WIDTH), np.int32)
    cost_bits = ~ranking.number_bits
    point = unsigned(0)
    for group in range(len(sieve.panel.groups)):
        for cost in split(group_costs(sieve, metric, ranking.tile, ranking.facts, group), GROUP):
            store(ranking.costs, (point, 0), cost)
            rank = reinterpret(cost, np.int32) & cost_bits | ranking.numbers[point]
            second = minimum(maximum(best, rank), second)
            best = minimum(rank, best)
            point += unsigned(1)
    rounded_up = minimum(best | ranking.number_bits, reinterpret(splat(_INFINITY, WIDTH), np.int32))
    upper = at_least(metric, reinterpret(rounded_up, np.float32), blur)
    lower = at_most(metric, reinterpret(second & cost_bits, np.float32), blur)
    store(ranking.nearest, 0, reinterpret(best & ranking.number_bits, np.uint32))
    store(ranking.upper, 0, upper)
    store(ranking.lower, 0, lower)
    unsure = mask_bits(upper >= lower)
    if unsure:
        limits = cost_beyond(metric, upper, blur)
        store(ranking.limits, 0, select(limits < GREATEST_COST, limits, _INFINITY))
    while unsure:
        lane = lowest_bit(unsure)
        _settle_near_tie(metric, sieve.rows[queue[start + lane]], points, ranking, lane)
        unsure = without_lowest_bit(unsure)
    return blur  # type: ignore[no-any-return]
