"""Putting columns in different units on one scale, and back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.errors import GREATEST_VALUE, InputError


class Scaling(NamedTuple):
    """A scaled value is (value - offset) / spread, with one offset and spread for each column."""

    offset: Array
    spread: Array

    def undo(self, points: Array) -> Array:
        """Return scaled points in the original units."""
        return np.asarray(points * self.spread + self.offset)


def scale_in_place(matrix: Array, names: Sequence[str], scale: str) -> Scaling:
    """Turn each column into z-scores for "standard", or leave it as it is for "none"."""
    rows, columns = matrix.shape
    if scale not in ("standard", "none"):
        raise InputError(f"`scale` must be 'standard' or 'none', not {scale!r}.")
    if max(matrix.max(), -matrix.min()) > GREATEST_VALUE:
        name = names[np.abs(matrix).max(axis=0).argmax()]
        raise InputError(
            f"Column {name!r} has values too large to square. "
            "Correct them, or leave the column out with `exclude`."
        )
    if scale == "none":
        return Scaling(np.zeros(columns), np.ones(columns))
    offset = matrix.mean(axis=0)
    matrix -= offset
    spread = np.sqrt(np.einsum("ij,ij->j", matrix, matrix) / rows)
    spread[spread == 0] = 1
    matrix /= spread
    return Scaling(offset, spread)
