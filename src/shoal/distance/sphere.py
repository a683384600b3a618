"""Rows scaled to unit length, for the cosine and correlation metrics."""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import inline, kernel
from shoal.compute.vector_math import convert, fma, total
from shoal.compute.vector_moves import load, splat
from shoal.distance.compressed import with_values

_LANES = 16


@inline
def _sums(values: Array, origin: float) -> tuple[float, float]:
    """Return the sum of `values - origin` and of its squares, in float64."""
    whole = len(values) // _LANES * _LANES
    plains = squares = splat(0.0, _LANES)
    for start in range(0, whole, _LANES):
        gaps = convert(load(values, start, _LANES), np.float64) - origin
        plains += gaps
        squares = fma(gaps, gaps, squares)
    plain, square = total(plains), total(squares)
    for value in values[whole:]:
        plain += value - origin
        square += (value - origin) ** 2
    return plain, square


@inline
def _mean_and_scale(values: Array, n_columns: int, centred: bool) -> tuple[float, float]:
    """Return what to take off a row, and what to multiply it by: zero if it has no direction.

    `values` are its stored entries. Its other columns hold zeros.
    """
    zeros = n_columns - len(values)
    mean = 0.0
    if centred:
        # Summing from a value of the row makes the mean of a constant row exact.
        origin = 0.0 if zeros else np.float64(values[0])
        mean = origin + _sums(values, origin)[0] / n_columns
    square = _sums(values, mean)[1] + zeros * mean * mean
    return mean, 1 / np.sqrt(square) if square > 0 else 0.0


@kernel
def _scale_dense(rows: Array, centred: bool, units: Array, blank: Array) -> None:
    for row in range(len(rows)):
        mean, scale = _mean_and_scale(rows[row], rows.shape[1], centred)
        blank[row] = scale == 0
        for column in range(rows.shape[1]):
            units[row, column] = (rows[row, column] - mean) * scale


@kernel
def _scale_sparse(
    starts: Array, values: Array, n_columns: int, centred: bool, extras: Array, blank: Array
) -> None:
    for row in range(len(blank)):
        entries = values[starts[row] : starts[row + 1]]
        mean, scale = _mean_and_scale(entries, n_columns, centred)
        blank[row] = scale == 0
        # Only a full row can have a mean that dwarfs its spread, and centring it fills in nothing.
        taken = mean if len(entries) == n_columns else 0.0
        extras[row] = -n_columns * ((mean - taken) * scale) ** 2
        for entry in range(len(entries)):
            entries[entry] = (entries[entry] - taken) * scale


def unit_rows(rows: Array, centred: bool) -> tuple[Array, Array]:
    """Return `rows` at unit length, less their means if `centred`, and which have no direction."""
    units, blank = np.empty(rows.shape, rows.dtype), np.empty(len(rows), bool)
    _scale_dense(frozen(rows), centred, units, blank)
    return units, blank


def sparse_unit_rows(matrix: Any, centred: bool) -> tuple[Any, Array, Array]:
    """Scale CSR rows as `unit_rows` does, but leave a mean in if the row would not stay sparse.

    To a centred point, a row with its mean m left in has a squared distance too great by
    columns * m^2. Returns the matrix, those corrections, and which rows have no direction.
    """
    n_rows, n_columns = matrix.shape
    values = matrix.data.copy()
    extras, blank = np.empty(n_rows), np.empty(n_rows, bool)
    _scale_sparse(frozen(matrix.indptr, np.int64), values, n_columns, centred, extras, blank)
    return with_values(matrix, values), extras, blank
