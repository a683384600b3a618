"""Things that have distances between them: rows under a metric, or rows of a given matrix."""

import sys
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.distance.metrics import Manhattan, Metric
from shoal.distance.points import UNWEIGHTED, Points

METRIC_NAMES = (
    "euclidean",
    "manhattan",
    "minkowski",
    "chebyshev",
    "cosine",
    "correlation",
    "hamming",
    "jaccard",
    "gower",
    "precomputed",
)


def condensed_starts(n_rows: int) -> Array:
    """Return `starts`, such that a condensed matrix has the pair i < j at `starts[i] + j`."""
    rows = np.arange(n_rows, dtype=np.int64)
    return frozen((rows * (2 * n_rows - 3 - rows) >> 1) - 1)


@dataclass(frozen=True, eq=False)
class Given:
    """Some `rows` of a caller's matrix, which has the pair i < j at `values[starts[i] + j]`."""

    values: Array
    starts: Array
    rows: Array

    metric_name: str = "precomputed"
    metric: Metric = Manhattan()  # noqa: RUF009
    """Any metric whose cost is its distance."""
    on_sphere: bool = False
    blank: None = None

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice | Array) -> Self:
        """Return some of the rows."""
        return replace(self, rows=self.rows[rows])


Objects: TypeAlias = Points | Given


def joined(first: Any, second: Any) -> Objects:
    """Return the objects of `first` and then of `second`, which were prepared in the same way."""
    if isinstance(first, Given):
        return replace(first, rows=np.concatenate([first.rows, second.rows]))
    parts = first, second
    blank = None
    if any(part.blank is not None for part in parts):
        flags = [np.zeros(len(part), bool) if part.blank is None else part.blank for part in parts]
        blank = np.concatenate(flags)
    if first.is_sparse or second.is_sparse:
        sparse = sys.modules["scipy.sparse"]
        matrix = sparse.vstack([sparse.csr_array(part.matrix) for part in parts], "csr", np.float64)
    else:
        matrix = frozen(np.concatenate([first.matrix, second.matrix]))
    magnitude = max(first.magnitude, second.magnitude)
    both: Points = replace(
        first, matrix=matrix, magnitude=magnitude, weights=UNWEIGHTED, extras=None, blank=blank
    )
    return both
