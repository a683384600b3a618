"""The metrics that kernels know, each written once.

A metric adds up one term for each column into a *cost*, and turns a cost into a *distance*, which
obeys the triangle inequality. It is a named tuple, so that a kernel which takes one is compiled for
it. Its functions work on numbers and on vectors alike.
"""

from typing import Any, NamedTuple, TypeAlias

from shoal.compute.kernel import method
from shoal.compute.vector_math import absolute, fma, sqrt


class Euclidean(NamedTuple):
    """The straight-line distance. Its cost is its square."""

    @staticmethod
    def add_term(metric: Any, cost: Any, left: Any, right: Any) -> Any:
        gap = left - right
        return fma(gap, gap, cost)

    @staticmethod
    def to_distance(metric: Any, cost: Any) -> Any:
        return sqrt(cost)

    @staticmethod
    def to_cost(metric: Any, distance: Any) -> Any:
        return distance * distance


class Manhattan(NamedTuple):
    """The sum of the absolute differences, which is also its cost."""

    @staticmethod
    def add_term(metric: Any, cost: Any, left: Any, right: Any) -> Any:
        return cost + absolute(left - right)

    @staticmethod
    def to_distance(metric: Any, cost: Any) -> Any:
        return cost

    @staticmethod
    def to_cost(metric: Any, distance: Any) -> Any:
        return distance


Metric: TypeAlias = Euclidean | Manhattan


add_term = method("add_term")
"""`add_term(metric, cost, left, right)` adds the term of a column that holds those two values."""
to_distance = method("to_distance")
"""`to_distance(metric, cost)` is the distance that a whole cost stands for."""
to_cost = method("to_cost")
"""`to_cost(metric, distance)` undoes `to_distance`."""
