"""Rows of data under a metric, dense or sparse, in the form that kernels take.

The cosine distance of two rows is half the squared Euclidean distance of their unit vectors, and
the correlation distance is the same after each row's mean is taken off. So both are prepared here,
once, and every kernel sees only the Euclidean metric.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import inline
from shoal.compute.parameters import one_of
from shoal.distance.compressed import unsigned_columns, with_values
from shoal.distance.metrics import Euclidean, Manhattan, Metric
from shoal.distance.sparse import SparseRows
from shoal.distance.sphere import sparse_unit_rows, unit_rows

CENTRE_METRICS: dict[str, Metric] = {
    "euclidean": Euclidean(),
    "manhattan": Manhattan(),
    "cosine": Euclidean(),
    "correlation": Euclidean(),
}
"""The metrics under which rows have a centre."""

UNWEIGHTED = frozen(np.empty(0))
"""Stands for a weight of one on every row."""


@inline
def weight_of(weights: Array, row: int) -> Any:
    """Return a row's weight from `weights`, which may be `UNWEIGHTED`."""
    return weights[row] if len(weights) else 1.0


@dataclass(frozen=True, eq=False)
class Points:
    """Weighted rows, prepared for a metric. Make them with `Points.under`."""

    matrix: Any
    """A frozen array, or a SciPy CSR array of float64."""
    dtype: np.dtype[Any]
    """The type of the caller's numbers, and so of centres."""
    metric_name: str
    metric: Metric
    magnitude: float
    """About the size of the greatest number in `matrix`."""
    weights: Array
    extras: Array | None = None
    """See `SparseRows.extras`."""
    blank: Array | None = None
    """On the sphere, which rows have no direction. They weigh nothing here."""
    blank_weight: float = 0.0
    """What the caller gave them in all."""
    coding: Any = None
    """The `Coding` that made numbers of mixed columns, if one did."""

    @classmethod
    def under(cls, metric: str, matrix: Any, magnitude: float, weights: Array) -> Self:
        """Prepare a checked float32 or float64 `matrix`, dense or CSR, and leave it unchanged."""
        one_of("metric", metric, CENTRE_METRICS)
        points = cls(matrix, matrix.dtype, metric, CENTRE_METRICS[metric], magnitude, weights)
        if points.is_sparse:
            if matrix.dtype != np.float64:
                matrix = with_values(matrix, matrix.data.astype(np.float64))
            points = replace(points, matrix=matrix)
        if not points.on_sphere:
            return points
        centred = metric == "correlation"
        if points.is_sparse:
            matrix, extras, blank = sparse_unit_rows(matrix, centred)
        else:
            units, blank = unit_rows(matrix, centred)
            matrix, extras = frozen(units), None
        points = replace(points, matrix=matrix, magnitude=1.0, extras=extras)
        if not blank.any():
            return points
        blank_weight = float(points.weighted(blank).sum())
        weights = frozen(points.weighted(1.0 - blank))
        return replace(points, weights=weights, blank=blank, blank_weight=blank_weight)

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def __getitem__(self, rows: slice | Array) -> Self:
        """Return some of the rows."""
        return replace(
            self,
            matrix=self.matrix[rows] if self.is_sparse else frozen(self.matrix[rows]),
            weights=frozen(self.weights[rows]) if len(self.weights) else UNWEIGHTED,
            extras=None if self.extras is None else self.extras[rows],
            blank=None if self.blank is None else self.blank[rows],
        )

    @property
    def n_columns(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.matrix, np.ndarray)

    @property
    def on_sphere(self) -> bool:
        return self.metric_name in ("cosine", "correlation")

    def work(self, n_centres: int) -> float:
        """Estimate the time to measure a row against some centres, in vectorised multiply-adds."""
        if self.is_sparse:
            return float(4 * (self.matrix.nnz / max(len(self), 1) + 4) * (n_centres + 16))
        return (self.n_columns + 4) * (n_centres + 8) + 100

    @cached_property
    def rows(self) -> Any:
        """What kernels take: a frozen array or `SparseRows`."""
        if not self.is_sparse:
            return frozen(self.matrix)
        return SparseRows(
            frozen(self.matrix.indptr, np.uint64),
            unsigned_columns(self.matrix),
            frozen(self.matrix.data),
            frozen(np.zeros(len(self)) if self.extras is None else self.extras),
        )

    @cached_property
    def origin(self) -> Array:
        """A place among dense rows: the median of a few of them, which outliers do not sway."""
        few = self.matrix[:: len(self) // (32 if self.n_columns < 1000 else 8) + 1]
        return np.sort(few, axis=0)[len(few) // 2]  # type: ignore[no-any-return]

    @cached_property
    def stored_squares(self) -> float:
        """The sum of the squares of a sparse matrix's entries."""
        return float(np.einsum("i,i", self.matrix.data, self.matrix.data))

    @cached_property
    def resolution(self) -> float:
        """The cost up to which a row and a centre are the same point but for rounding."""
        # Centring a row magnifies its rounding, hence the floor.
        rounding = max(float(8 * np.finfo(self.dtype).eps) ** 2, 1e-20)
        if self.is_sparse and self.on_sphere:
            return max(rounding, 1e-14 * float(1 - self.rows.extras.min()))
        if self.is_sparse and isinstance(self.metric, Euclidean):
            return 1e-28 * self.stored_squares / len(self)
        return rounding if self.on_sphere else 0.0

    def reweighted(self, weights: Array) -> Self:
        """Return the same rows with other weights."""
        return replace(self, weights=frozen(weights, np.float64))

    def weighted(self, values: Array) -> Array:
        """Multiply one value for each row by the row's weight."""
        return values * self.weights if len(self.weights) else values

    def centres_near(self, places: Array) -> Array:
        """Return the nearest places that a centre can have: of `dtype`, and on the sphere if so."""
        if self.on_sphere:
            centred = self.metric_name == "correlation"
            places, blank = unit_rows(places, centred)
            if blank.any():
                # Every direction is as near to a place that has none.
                places[blank] = unit_rows(np.eye(1, self.n_columns), centred)[0]
            return places.astype(self.dtype, copy=False)
        return np.array(places, self.dtype, order="C")

    def centres_at(self, rows: Array) -> Array:
        """Return centres that lie on `rows`."""
        places = self.matrix[rows]
        return self.centres_near(places.toarray() if self.is_sparse else places)
