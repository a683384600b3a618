"""Bounds on a true distance, from a float32 cost that is known to be a little off.

The functions here work on numbers and on vectors alike.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.kernel import inline
from shoal.compute.vector_math import fma, maximum, minimum
from shoal.distance.metrics import Metric, to_cost, to_distance

GREATEST_COST = np.float32(1e32)
"""Lower bounds stop here, so that an overflow can never pass for a great distance."""
LEAST_COST = np.float32(1e-32)
"""What underflow can hide."""
ROUNDING = np.float32(2.0**-24)
"""The relative error of one float32 operation."""

_ONE = np.float32(1)


class Blur(NamedTuple):
    """A cost may be off by `floor`, and then its distance by `slope` of itself plus `offset`."""

    floor: Any
    slope: Any
    offset: Any


@inline
def at_most(metric: Metric, cost: Any, blur: Blur) -> Any:
    """Return a distance that is no more than the true one."""
    rough = to_distance(metric, maximum(minimum(cost, GREATEST_COST) - blur.floor, 0))
    return maximum(rough * (_ONE - blur.slope) - blur.offset, 0)


@inline
def at_least(metric: Metric, cost: Any, blur: Blur) -> Any:
    """Return a distance that is no less than the true one."""
    rough = to_distance(metric, maximum(cost, 0) + blur.floor)
    return fma(rough, _ONE + blur.slope, blur.offset)


@inline
def cost_beyond(metric: Metric, distance: Any, blur: Blur) -> Any:
    """Return a cost above which the true distance is certainly more than `distance`."""
    return to_cost(metric, (distance + blur.offset) / (_ONE - blur.slope)) + blur.floor
