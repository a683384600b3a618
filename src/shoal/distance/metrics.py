"""The metrics that kernels know, each written once.

A metric adds up one term for each column into a *cost*, and turns a cost into a *distance*. It is a
named tuple, so that a kernel which takes one is compiled for it. Its functions work on vectors, and
those of an additive metric on numbers too.

A metric with an `if_empty` is a share: it keeps two sums, and its cost is their ratio.
"""

from typing import Any, NamedTuple, TypeAlias

from shoal.compute.kernel import by_type, method
from shoal.compute.powers import power
from shoal.compute.vector_math import absolute, fma, maximum, minimum, select, sqrt


def _unchanged(metric: Any, value: Any) -> Any:
    return value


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


class Chebyshev(NamedTuple):
    """The greatest absolute difference."""

    @staticmethod
    def add_term(metric: Any, cost: Any, left: Any, right: Any) -> Any:
        return maximum(absolute(left - right), cost)


class Minkowski(NamedTuple):
    """The `p`th root of the sum of the differences to the power `p`."""

    p: float

    @staticmethod
    def add_term(metric: Any, cost: Any, left: Any, right: Any) -> Any:
        # The root is taken at each step, because a sum of high powers overflows or vanishes.
        gap = absolute(left - right)
        greater, lesser = maximum(gap, cost), minimum(gap, cost)
        grown = greater * power(1 + power(lesser / greater, metric.p), 1 / metric.p)
        return select(lesser > 0, grown, greater)


class Hamming(NamedTuple):
    """The share of the columns that differ."""

    n_columns: float

    @staticmethod
    def add_term(metric: Any, cost: Any, left: Any, right: Any) -> Any:
        return select(left != right, cost + 1, cost)

    @staticmethod
    def to_distance(metric: Any, cost: Any) -> Any:
        return cost / metric.n_columns


class Jaccard(NamedTuple):
    """Of the columns in which either row has a 1, the share in which the other has a 0."""

    if_empty: float = 0.0

    @staticmethod
    def add_term(metric: Any, sums: Any, left: Any, right: Any) -> Any:
        return sums[0] + absolute(left - right), sums[1] + maximum(left, right)


class Gower(NamedTuple):
    """The mean difference, capped at 1, over the columns in which neither row has a NaN.

    Numbers come scaled to a range of 1 and categories as whole numbers, so one term serves both.
    """

    if_empty: float = 1.0

    @staticmethod
    def add_term(metric: Any, sums: Any, left: Any, right: Any) -> Any:
        gap = absolute(left - right)
        known = gap == gap
        terms, count = sums
        return select(known, terms + minimum(gap, 1), terms), select(known, count + 1, count)


Metric: TypeAlias = Euclidean | Manhattan | Chebyshev | Minkowski | Hamming | Jaccard | Gower

ADDITIVE = (Euclidean, Manhattan, Hamming)
"""The metrics whose cost is a plain sum of terms, from which terms can also be taken away."""


add_term = method("add_term")
"""`add_term(metric, cost, left, right)` adds the term of a column that holds those two values."""


@by_type
def to_distance(metric: Any, cost: Any) -> Any:
    """Return the distance that a whole cost stands for. Unless the metric says, it is the cost."""
    return getattr(metric.instance_class, "to_distance", _unchanged)


@by_type
def to_cost(metric: Any, cost: Any) -> Any:
    """Undo `to_distance`."""
    return getattr(metric.instance_class, "to_cost", _unchanged)


@by_type
def open_sums(metric: Any, zero: Any) -> Any:
    """Return what `add_term` starts from."""
    return (lambda metric, zero: (zero, zero)) if "if_empty" in metric.fields else _unchanged


@by_type
def close_sums(metric: Any, sums: Any) -> Any:
    """Return the cost, once every column's term has been added."""

    def share(metric: Any, sums: Any) -> Any:
        return select(sums[1] > 0, sums[0] / sums[1], metric.if_empty)

    return share if "if_empty" in metric.fields else _unchanged
