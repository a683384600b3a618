"""Cutting a column of numbers into ranges that hold similar numbers of rows and read well.

A value that would fill a range by itself, such as the zero of those who bought nothing, counts as
exactly one range, so quantiles never collide and the other rows share the other ranges. Each edge
then moves to the roundest number that shifts only a few rows.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array

# The share of a range's rows that an edge may pass for the sake of a rounder number.
_SLACK = 0.1

# Beyond this, not every whole number is a float.
_LARGEST_WHOLE = 2.0**53


class Ranges(NamedTuple):
    """The name of each range, and the number at which each but the first starts."""

    names: list[str]
    edges: Sequence[float] | Array

    def places(self, values: Array) -> Array:
        """Return the range of each value."""
        return np.searchsorted(self.edges, values, "right")


def find_ranges(distinct: Array, counts: Array, bins: int | Sequence[float]) -> Ranges:
    """Cut ascending finite values, with their `counts`, into so many ranges or at given edges."""
    if not isinstance(bins, int):
        edges = [float(edge) for edge in bins]
    elif len(distinct) <= bins:
        return Ranges(list(map(_number, distinct)), distinct[1:])
    else:
        edges = _quantile_edges(distinct, counts, bins)
    whole = all((numbers == np.floor(numbers)).all() for numbers in (distinct, np.array(edges)))
    names = []
    for low, high in pairwise([-math.inf, *edges, math.inf]):
        inside = distinct[slice(*np.searchsorted(distinct, [low, high]))]
        alone = len(inside) == 1 and isinstance(bins, int)
        names.append(_number(inside[0]) if alone else _range_name(low, high, whole))
    return Ranges(names, edges)


def _quantile_edges(distinct: Array, counts: Array, bins: int) -> list[float]:
    largest = np.sort(counts)[::-1][:bins]
    # The rows for each range that is left, once each number of the commonest values has its own.
    shares = (counts.sum() - np.cumsum(largest) + largest) / np.arange(bins, 0, -1)
    share = shares[np.argmax(largest <= shares)]
    below = np.cumsum(np.minimum(counts, share))[:-1] / share
    edges = set()
    for wanted in range(1, bins):
        miss = np.abs(below - wanted)
        best, near = int(miss.argmin()), np.flatnonzero(miss <= max(miss.min(), _SLACK))
        if max(counts[best], counts[best + 1]) >= share:
            near = np.array([best])
        edges.add(_roundest(distinct[near[0]], distinct[near[-1] + 1], distinct[best + 1]))
    return sorted(edges)


def _roundest(low: float, high: float, ideal: float) -> float:
    """Return a number above `low` and at most `high` with few digits, near `ideal` if possible."""
    if low < 0 <= high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(top, max(top - 15, -300), -1):
        for step in (10, 5):
            nearest = round(ideal / (step * 10.0 ** (exponent - 1)))
            for multiple in (nearest, nearest - 1, nearest + 1):
                if low < (edge := float(f"{multiple * step}e{exponent - 1}")) <= high:
                    return edge
    return float(ideal)


def _range_name(low: float, high: float, whole: bool) -> str:
    if low == -math.inf:
        return "any" if high == math.inf else f"under {_number(high)}"
    if high == math.inf:
        return f"{_number(low)} or more"
    if not whole:
        return f"{_number(low)} to under {_number(high)}"
    return _number(low) if low == high - 1 else f"{_number(low)} to {_number(high - 1)}"


def _number(value: float) -> str:
    whole = value == math.floor(value) and abs(value) < _LARGEST_WHOLE
    return str(int(value)) if whole else repr(float(value))
