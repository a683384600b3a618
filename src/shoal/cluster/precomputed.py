"""The checks of a matrix of distances that the caller worked out."""

from math import isqrt
from typing import Any

import numpy as np

from shoal.cluster.checks import as_floats, check_magnitude
from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import spans
from shoal.compute.threads import Threads
from shoal.distance.compressed import is_sparse
from shoal.distance.objects import Given, condensed_starts
from shoal.errors import GREATEST_VALUE, InputError

_NAME = "With `metric='precomputed'`, the data"
_BLOCK = 128
# Libraries that get distances from dot products leave this share of the greatest as noise.
_NOISE = 1e-6


def _starts_of(matrix: Array) -> Array:
    n_rows = len(matrix) if matrix.ndim == 2 else (1 + isqrt(1 + 8 * matrix.size)) // 2
    if n_rows and matrix.shape == (n_rows, n_rows):
        return frozen(np.arange(n_rows) * n_rows)
    if matrix.shape == (n_rows * (n_rows - 1) // 2,) and matrix.size:
        return condensed_starts(n_rows)
    raise InputError(
        f"{_NAME} must be a square matrix of distances, or a condensed one of n(n - 1)/2, "
        f"but its shape is {matrix.shape}."
    )


def _greatest(matrix: Array) -> float:
    """Return the greatest distance, and refuse any that is not one."""
    greatest = float(matrix.max(initial=0))
    if matrix.min(initial=0) >= 0 and greatest <= GREATEST_VALUE:
        return greatest
    cell = int(np.argmin((matrix >= 0) & (matrix <= np.float64(GREATEST_VALUE))))
    if matrix.ndim == 2:
        row, column = divmod(cell, matrix.shape[1])
    else:
        starts = _starts_of(matrix)
        row = int(np.searchsorted(starts + np.arange(1, len(starts) + 1), cell, "right")) - 1
        column = cell - starts[row]
    value = matrix.flat[cell]
    raise InputError(
        f"{_NAME} must hold distances from 0 to {GREATEST_VALUE:g}, but between rows {row} and "
        f"{column} (counting from 0) it has {'NaN' if np.isnan(value) else f'{value:g}'}."
        + (" Negative values in data may be similarities." if value < 0 else "")
    )


def _check_square(matrix: Array, noise: float, threads: Threads) -> None:
    if (row := int(np.argmax(matrix.diagonal() > noise))) or matrix[0, 0] > noise:
        raise InputError(
            f"{_NAME} must have zeros on its diagonal, but row {row} (counting from 0) has "
            f"{matrix[row, row]:g}. If these are similarities, turn them into distances."
        )
    blocks = spans(len(matrix), _BLOCK)

    def first_uneven(rows: slice) -> Array | None:
        for columns in blocks[blocks.index(rows) :]:
            above, below = matrix[rows, columns], matrix[columns, rows].T
            if (above != below).any() and (uneven := np.abs(above - below) > noise).any():
                return np.asarray(np.argwhere(uneven)[0] + [rows.start, columns.start])
        return None

    for row, column in (pair for pair in threads.map(first_uneven, blocks) if pair is not None):
        raise InputError(
            f"{_NAME} must be symmetric, but row {row} is {matrix[row, column]:g} from row "
            f"{column}, which is {matrix[column, row]:g} from it (counting from 0)."
        )


def checked_given(data: Any, threads: Threads) -> Given:
    """Return a square or condensed matrix of distances, checked and not copied."""
    if is_sparse(data):
        raise InputError(f"{_NAME} must hold every distance, so it cannot be sparse.")
    matrix = as_floats("The data", data)
    greatest, starts = _greatest(matrix), _starts_of(matrix)
    check_magnitude(greatest)
    if matrix.ndim == 2:
        _check_square(matrix, _NOISE * greatest, threads)
    return Given(matrix.reshape(-1), starts, np.arange(len(starts)))
