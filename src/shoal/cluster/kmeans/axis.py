"""The principal axis of some rows, dense or sparse, found by power iteration."""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.kernel import by_type, inline, subroutine
from shoal.compute.vector_math import absolute, convert, fma, least, minimum, total
from shoal.compute.vector_moves import load, splat, store
from shoal.distance.points import weight_of
from shoal.distance.sparse import SparseRows

_LANES = 16
_LEAST_SIZE = 1e-307


@subroutine
def _dot(left: Array, right: Array) -> float:
    sums, whole = splat(0.0, _LANES), len(left) // _LANES * _LANES
    for first in range(0, whole, _LANES):
        sums = fma(load(left, first, _LANES), load(right, first, _LANES), sums)
    dot: float = total(sums)
    for place in range(whole, len(left)):
        dot += left[place] * right[place]
    return dot


def _project_dense(rows: Array, members: Array, centre: Array, axis: Array, along: Array) -> None:
    whole = len(axis) // _LANES * _LANES
    for place, row in enumerate(members):
        sums = splat(0.0, _LANES)
        for first in range(0, whole, _LANES):
            gaps = convert(load(rows, (row, first), _LANES), np.float64) - load(
                centre, first, _LANES
            )
            sums = fma(gaps, load(axis, first, _LANES), sums)
        dot = total(sums) if whole else 0.0
        for column in range(unsigned(whole), unsigned(len(axis))):
            dot += (rows[row, column] - centre[column]) * axis[column]
        along[unsigned(place)] = dot


def _project_sparse(
    rows: SparseRows, members: Array, centre: Array, axis: Array, along: Array
) -> None:
    at_centre = _dot(centre, axis)
    for place, row in enumerate(members):
        dot = -at_centre
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            dot += rows.values[entry] * axis[rows.columns[entry]]
        along[place] = dot


def _combine_dense(rows: Array, members: Array, centre: Array, shares: Array, sums: Array) -> None:
    whole = len(sums) // _LANES * _LANES
    for column in range(len(sums)):
        sums[column] = 0.0
    for place, row in enumerate(members):
        share = shares[unsigned(place)]
        for first in range(0, whole if share else 0, _LANES):
            gaps = convert(load(rows, (row, first), _LANES), np.float64) - load(
                centre, first, _LANES
            )
            store(sums, first, fma(gaps, share, load(sums, first, _LANES)))
        for last in range(unsigned(whole), unsigned(len(sums))):
            sums[last] += share * (rows[row, last] - centre[last])


def _combine_sparse(
    rows: SparseRows, members: Array, centre: Array, shares: Array, sums: Array
) -> None:
    whole = 0.0
    for place in range(len(members)):
        whole += shares[place]
    for column in range(len(sums)):
        sums[column] = -whole * centre[column]
    for place, row in enumerate(members):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            sums[rows.columns[entry]] += shares[place] * rows.values[entry]


@by_type
def _project(rows: Any, *_: Any) -> Any:
    """Write `along`: each member's (row - centre) . axis."""
    return _project_dense if hasattr(rows, "ndim") else _project_sparse


@by_type
def _combine(rows: Any, *_: Any) -> Any:
    return _combine_dense if hasattr(rows, "ndim") else _combine_sparse


@inline
def _scale(values: Array, factor: float) -> None:
    for place in range(unsigned(len(values))):
        values[place] *= factor


@subroutine
def _normalise(axis: Array) -> None:
    """Scale `axis` to a length of 1, unless it is too short to have a direction."""
    lowest, whole = splat(0.0, _LANES), len(axis) // _LANES * _LANES
    for first in range(0, whole, _LANES):
        lowest = minimum(0 - absolute(load(axis, first, _LANES)), lowest)
    largest = -least(lowest)
    for value in axis[whole:]:
        largest = max(largest, abs(value))
    # Squares of the numbers as they are could overflow or vanish.
    _scale(axis, 1 / largest if largest > _LEAST_SIZE else 0.0)
    _scale(axis, 1 / np.sqrt(max(_dot(axis, axis), 0.5)))


@subroutine
def combine(rows: Any, members: Array, centre: Array, shares: Array, sums: Array) -> None:
    """Write `sums`: the sum over the `members` of share * (row - centre)."""
    _combine(rows, members, centre, shares, sums)


@subroutine
def project_on_axis(
    rows: Any, weights: Array, members: Array, centre: Array, steps: int, axis: Array, along: Array
) -> None:
    """Turn `axis` towards the principal one in `steps`, and write each member's place on it."""
    for step in range(steps + 1):
        _normalise(axis)
        _project(rows, members, centre, axis, along)
        if step < steps:
            for place, row in enumerate(members):
                along[place] *= weight_of(weights, row)
            combine(rows, members, centre, along, axis)
