"""The cost between one dense row and one point, with the columns across the lanes."""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.bits import signed
from shoal.compute.kernel import inline, subroutine
from shoal.compute.lanes import LANES
from shoal.compute.vector_math import convert, total
from shoal.compute.vector_moves import lanes_of, load, splat
from shoal.distance.metrics import Metric, add_term

_WIDE = max(2 * LANES, 16)
_NARROW = 4


@inline
def _add_columns(metric: Metric, costs: Any, left: Array, right: Array) -> Any:
    """Add up the terms of as many columns as `left` has, which is a multiple of the lanes."""
    lanes = lanes_of(costs)
    for column in range(0, len(left), lanes):
        ours = convert(load(left, column, lanes), np.float64)
        costs = add_term(metric, costs, ours, convert(load(right, column, lanes), np.float64))
    return total(costs)


@subroutine
def exact_cost(metric: Metric, left: Array, right: Array) -> Any:
    """Return the cost between two points in float64. This is what decides which is nearest."""
    wide_end = len(left) // _WIDE * _WIDE
    narrow_end = len(left) // _NARROW * _NARROW
    cost = _add_columns(metric, splat(0.0, 1), left[narrow_end:], right[narrow_end:])
    if wide_end < narrow_end:
        middle = left[wide_end:narrow_end]
        cost += _add_columns(metric, splat(0.0, _NARROW), middle, right[wide_end:])
    if wide_end:
        cost += _add_columns(metric, splat(0.0, _WIDE), left[:wide_end], right)
    return cost


@subroutine
def nearest_among(metric: Metric, row: Array, points: Array, candidates: Array) -> int:
    """Return the nearest to `row` of the `points` numbered in `candidates`, lowest first."""
    nearest, best = 0, np.inf
    for candidate in candidates:
        cost = exact_cost(metric, row, points[candidate])
        if cost < best or (cost == best and candidate < nearest):
            nearest, best = signed(candidate), cost
    return nearest
