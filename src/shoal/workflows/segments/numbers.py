"""The steps that turn columns of numbers into features.

Columns are worked on in *stacks*: float64 arrays shaped (columns, rows), with NaN for a gap. So
many short columns cost no more than a few long ones.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.threads import Threads

_CELLS_AT_ONCE = 1 << 18
# With fewer rows, the time goes on fetching each column.
_FEWEST_ROWS_AT_ONCE = 1 << 10
# The steps on one cell take as long as this many vectorised multiply-adds.
_WORK_FOR_A_CELL = 30


class NumberCoder(NamedTuple):
    """A gap becomes `fill`. A value x then becomes asinh(x / `knee`), if there is a knee.

    That is kept from `low` to `high`, and its feature is (it - `offset`) * `factor`.
    """

    name: str
    role: str
    fill: float
    knee: float | None = None
    low: float = -math.inf
    high: float = math.inf
    offset: float = 0.0
    factor: float = 1.0

    @property
    def features(self) -> list[str]:
        return [self.name]

    @property
    def width(self) -> int:
        return 1

    @property
    def has_limits(self) -> bool:
        return self.low > -math.inf

    @property
    def changes_nothing(self) -> bool:
        """Whether each value is its own feature."""
        is_shaped = self.knee is not None or self.has_limits
        return self.role == "number" and not is_shaped and (self.offset, self.factor) == (0, 1)


def stacked(columns: Sequence[pl.Series], rows: slice | Array | None = None) -> Array:
    """Return a new stack of some `rows` of `columns`, or of all."""
    if isinstance(rows, slice):
        columns, rows = [it.slice(rows.start, rows.stop - rows.start) for it in columns], None
    arrays = [values.to_numpy() for values in columns]
    return np.array(arrays if rows is None else [it.take(rows) for it in arrays], np.float64)


def row_spans(n_rows: int, width: int) -> list[slice]:
    """Cut the rows so that their stacks stay in the cache."""
    return spans(n_rows, max(_CELLS_AT_ONCE // max(width, 1), _FEWEST_ROWS_AT_ONCE))


def column_spans(n_rows: int, width: int) -> list[slice]:
    """Cut the columns likewise."""
    return spans(width, _CELLS_AT_ONCE // max(n_rows, 1))


def threads_for(n_cells: int, threads: Threads) -> Threads:
    """Return as many of the `threads` as so many cells repay."""
    return Threads(threads.worth(n_cells * _WORK_FOR_A_CELL))


class Numbers:
    """Several `NumberCoder`s side by side. Each step is an array shaped (columns, 1)."""

    def __init__(self, coders: Sequence[NumberCoder]) -> None:
        self.names, self.width = [coder.name for coder in coders], len(coders)
        steps = [(it.fill, it.knee or 0, it.low, it.high, it.offset, it.factor) for it in coders]
        self.fill, self.knee, self.low, self.high, self.offset, self.factor = np.reshape(
            np.transpose(steps), (6, -1, 1)
        ).astype(float)

    def stack(self, columns: dict[str, Any], rows: slice | Array | None = None) -> Array:
        """Return a stack of the coders' own among `columns`."""
        return stacked([columns[name] for name in self.names], rows)

    def bend(self, stack: Array) -> Array:
        """Fill in a stack and take it past the knees, in place."""
        np.copyto(stack, self.fill, where=np.isnan(stack))
        for place in np.flatnonzero(self.knee):
            stack[place] = np.arcsinh(stack[place] / self.knee[place])
        return stack

    def encode(self, stack: Array) -> Array:
        """Turn a stack into its features, in place."""
        self.bend(stack).clip(self.low, self.high, out=stack)
        stack -= self.offset
        stack *= self.factor
        return stack

    def count_capped(self, stack: Array) -> Array:
        """Count each column's values that are beyond its limits. The stack is used up."""
        beyond = (self.bend(stack) < self.low) | (stack > self.high)
        return np.array(list(map(np.count_nonzero, beyond)))
