"""Rows rounded to 16-bit integers, for Euclidean distances at twice the speed of float32.

A row, less an origin, becomes a scale times a vector of int16, as long as can be without a dot
product overflowing int32. Dot products are then exact, and take half the instructions and half the
memory traffic. Each row remembers how far rounding moved it, so by the triangle inequality a
distance between packed rows is off by no more than the two errors together.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.lanes import LANES
from shoal.compute.threads import Threads
from shoal.compute.vector_math import (
    absolute,
    add_pair_products,
    convert,
    fma,
    least,
    minimum,
    nearest_whole,
    reinterpret,
    total,
    totals,
)
from shoal.compute.vector_moves import load, load_columns, load_rows, repeat, splat, store

SCALE, NORM, ERROR = range(3)
"""The columns of `Packed.facts`."""

FEW = 4
"""How many points a row is measured against at once."""

_STEP = 16
_DOT_LANES = max(LANES, 8)
_LONGEST = 46_000.0
_LARGEST = 32_767.0
# Squared lengths outside this range do not fit float32 arithmetic.
_SQUARES = (1e-36, 1e36)


class Packed(NamedTuple):
    """Packed rows."""

    words: Array
    """Two int16 in each int32, padded with zeros."""
    facts: Array
    """For each row: its scale, its squared length as packed, and its distance from the true row.

    A row too long to pack has scale 0 and an infinite length.
    """


class PairProduct(NamedTuple):
    """Stands in for a metric, to add up dot products of words."""

    @staticmethod
    def add_term(metric: Any, sums: Any, left: Any, right: Any) -> Any:
        return add_pair_products(sums, left, right)


def new_packed(n_rows: int, n_columns: int) -> Packed:
    """Return room for packed rows. Those of more than 16 columns are fit for `packed_cost`."""
    n_words = _STEP // 2 if n_columns <= _STEP else round_up(n_columns, 2 * _DOT_LANES) // 2
    return Packed(aligned((n_rows, n_words), np.int32), aligned((n_rows, FEW), np.float32))


@inline
def _shift(row: Array, origin: Array, shifted: Array) -> tuple[float, float]:
    """Write `row - origin` in float64, and return its squared length and its largest magnitude."""
    whole = len(row) // _STEP * _STEP
    for column in range(whole, len(row)):
        shifted[column] = np.float64(row[column]) - origin[column]
    squares = lowest = splat(0.0, _STEP)
    for start in range(0, len(shifted), _STEP):
        if start < whole:
            values = convert(load(row, start, _STEP), np.float64) - load(origin, start, _STEP)
            store(shifted, start, values)
        values = load(shifted, start, _STEP)
        squares = fma(values, values, squares)
        lowest = minimum(0 - absolute(values), lowest)
    return total(squares), -least(lowest)


@subroutine
def pack_row(row: Array, origin: Array, packed: Packed, number: int, shifted: Array) -> None:
    """Make `row` the packed row of that `number`. `shifted` is scratch space from `new_shifted`."""
    square, largest = _shift(row, origin, shifted)
    scale = inverse = 0.0
    if _SQUARES[0] < square < _SQUARES[1]:
        # Rounding may lengthen a row by half a unit in each column.
        longest = _LONGEST - np.sqrt(len(row)) / 2
        scale = np.float64(np.float32(max(np.sqrt(square) / longest, largest / _LARGEST)))
        inverse = 1 / scale
    squares = errors = splat(0.0, _STEP)
    for start in range(0, len(shifted), _STEP):
        values = load(shifted, start, _STEP)
        units = nearest_whole(values * inverse)
        store(packed.words, (number, start // 2), reinterpret(convert(units, np.int16), np.int32))
        missed = fma(units, -scale, values)
        squares, errors = fma(units, units, squares), fma(missed, missed, errors)
    too_long = square >= _SQUARES[1]
    packed.facts[number, SCALE] = scale
    packed.facts[number, NORM] = np.inf if too_long else total(squares) * scale * scale
    packed.facts[number, ERROR] = 0.0 if too_long else np.sqrt(total(errors)) * 1.0001


def new_shifted(n_columns: int) -> Array:
    """Return one thread's scratch space for `pack_row`."""
    return aligned((round_up(n_columns, _STEP),), np.float64)


@kernel
def _pack_rows(
    rows: Array, origin: Array, packed: Packed, shifted: Array, start: int, stop: int
) -> None:
    for row in range(start, stop):
        pack_row(rows[row], origin, packed, row, shifted)


def pack(rows: Array, origin: Array, threads: Threads) -> Packed:
    """Return `rows` packed about a float64 `origin`."""
    n_rows, n_columns = rows.shape
    packed = new_packed(n_rows, n_columns)

    def fill(span: slice) -> None:
        _pack_rows(rows, origin, packed, new_shifted(n_columns), span.start, span.stop)

    threads.map(fill, threads.spans(n_rows, 16 * (n_columns + 64)))
    return packed


@inline
def cost_of_dot(rows: Packed, row: int, dot: Any, scale: Any, norm: Any) -> Any:
    """Return a row's squared distance to a point of that `scale` and `norm`, from their `dot`."""
    product = dot * rows.facts[row, SCALE] * scale
    return (norm - (product + product)) + rows.facts[row, NORM]


@inline
def packed_cost(rows: Packed, row: int, points: Packed, point: int) -> Any:
    """Return the squared distance between two packed rows, in float32."""
    sums = splat(np.int32(0), _DOT_LANES)
    for word in range(0, rows.words.shape[1], _DOT_LANES):
        ours = load(rows.words, (row, word), _DOT_LANES)
        sums = add_pair_products(sums, ours, load(points.words, (point, word), _DOT_LANES))
    facts = points.facts[point]
    return cost_of_dot(rows, row, np.float32(total(sums)), facts[SCALE], facts[NORM])


@inline
def write_dots(
    rows: Packed, row: int, points: Packed, listed: Array, count: int, dots: Array
) -> None:
    """Write the dot products of a row with the first `count` points `listed`, `FEW` at a time."""
    for first in range(0, count, FEW):
        sums = repeat(splat(np.int32(0), _DOT_LANES), FEW)
        for word in range(0, rows.words.shape[1], _DOT_LANES):
            ours = repeat(load(rows.words, (row, word), _DOT_LANES), FEW)
            theirs = load_rows(points.words, listed, first, word, FEW, _DOT_LANES)
            sums = add_pair_products(sums, ours, theirs)
        store(dots, first, totals(sums, FEW))


@inline
def costs_of_dots(
    rows: Packed, row: int, points: Packed, listed: Array, first: int, dots: Array
) -> Any:
    """Return a vector of the squared distances that `FEW` of those dot products stand for."""
    facts = load_columns(points.facts, listed, first, 0, FEW)
    return cost_of_dot(
        rows, row, convert(load(dots, first, FEW), np.float32), facts[SCALE], facts[NORM]
    )
