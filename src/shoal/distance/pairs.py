"""The cost between one dense row and one point, with the columns across the lanes."""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, subroutine
from shoal.compute.lanes import LANES
from shoal.compute.vector_math import convert, total
from shoal.compute.vector_moves import lanes_of, load, splat
from shoal.distance.metrics import Metric, add_term

_WIDE = max(2 * LANES, 16)
_NARROW = 4


@inline
def _add_columns(metric: Metric, costs: Any, left: Array, right: Array, dtype: Any) -> Any:
    """Add up the terms of two equally long arrays whose length is a multiple of the lanes."""
    lanes = lanes_of(costs)
    for column in range(0, len(left), lanes):
        ours = convert(load(left, column, lanes), dtype)
        costs = add_term(metric, costs, ours, convert(load(right, column, lanes), dtype))
    return total(costs)


@inline
def cost_in(dtype: Any, metric: Metric, left: Array, right: Array) -> Any:
    """Return the cost between two points, worked out in `dtype`."""
    wide_end = len(left) // _WIDE * _WIDE
    narrow_end = len(left) // _NARROW * _NARROW
    zero = convert(splat(0.0, 1), dtype)
    cost = _add_columns(metric, zero, left[narrow_end:], right[narrow_end:], dtype)
    if wide_end < narrow_end:
        few = convert(splat(0.0, _NARROW), dtype)
        cost += _add_columns(metric, few, left[wide_end:narrow_end], right[wide_end:], dtype)
    if wide_end:
        many = convert(splat(0.0, _WIDE), dtype)
        cost += _add_columns(metric, many, left[:wide_end], right, dtype)
    return cost


@subroutine
def exact_cost(metric: Metric, left: Array, right: Array) -> Any:
    """Return the cost between two points in float64. This is what decides which is nearest."""
    return cost_in(np.float64, metric, left, right)
