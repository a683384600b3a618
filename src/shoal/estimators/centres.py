"""What the estimators that end in centres do with new rows, whether those are in memory or not."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from shoal.cluster.checks import checked_points, float_type
from shoal.cluster.kmeans.result import KMeansFit, inertia, label_rows
from shoal.cluster.spread import Spread, parts_of
from shoal.compute.arrays import Array
from shoal.compute.memory import DEFAULT_MEMORY, require_memory
from shoal.compute.parts import Place
from shoal.compute.remote import is_dask
from shoal.compute.threads import Threads
from shoal.distance.pairwise import distances
from shoal.distance.points import Points
from shoal.errors import InputError
from shoal.estimators.inputs import matrix_of


def _applied(function: Callable[..., Any], centres: Array, points: Points, place: Place) -> Any:
    if centres.shape[1:] != (points.n_columns,):
        raise InputError(
            f"The data has {points.n_columns} columns, but `cluster_centers_` has shape "
            f"{centres.shape}. Fit the estimator again."
        )
    return function(points, centres, threads=place.threads)


def _distances(points: Points, centres: Array, threads: Threads) -> Array:
    n_bytes = len(points) * len(centres) * points.dtype.itemsize
    require_memory(n_bytes, "The table of distances", "Transform fewer rows at a time.")
    return distances(points, centres, threads)


def _inertia(points: Points, centres: Array, threads: Threads) -> float:
    return inertia(points, centres, label_rows(points, centres, threads), threads)


class CentreEstimator(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """An estimator with `cluster_centers_`, a `metric` and `n_jobs`."""

    def _apply(self, function: Callable[..., Any], data: Any, weights: Any, gives: str) -> Any:
        """Return `function(points, centres, threads)`, which `gives` labels, a table or a total."""
        threads, matrix = Threads(self.n_jobs), matrix_of(self, data, fitting=False)
        centres = self.cluster_centers_
        step, memory = partial(_applied, function, centres), getattr(self, "memory", DEFAULT_MEMORY)
        if (
            type(matrix) is np.ndarray
            or (parts := parts_of(matrix, weights, memory, threads)) is None
        ):
            return step(checked_points(matrix, self.metric, weights, threads), Place(0, threads))
        lengths = matrix.chunks[0] if hasattr(type(matrix), "chunks") else ()
        spread = Spread(parts, self.metric, lengths)
        if gives == "total":
            return sum(spread.each(step, "Scoring"))
        table = np.empty((0, len(centres)), float_type(matrix))
        return spread.rows(step, table if gives == "table" else np.empty(0, np.int32), "Measuring")

    def predict(self, X: Any) -> Any:
        """Return the number of each row's nearest centre."""
        return self._apply(label_rows, X, None, "labels")

    def __getstate__(self) -> Any:
        # Results that Dask has still to compute would carry the rows, or the way to them.
        return {name: value for name, value in super().__getstate__().items() if not is_dask(value)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MeansEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CentreEstimator):  # type: ignore[misc]
    """An estimator whose fit is a `KMeansFit`."""

    def _keep(self, fit: KMeansFit) -> Self:
        self.labels_, self.cluster_centers_, self.inertia_ = fit.labels, fit.centres, fit.inertia
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged
        self._moments_, self._n_features_out = fit.moments, len(fit.centres)
        return self

    def transform(self, X: Any) -> Any:
        """Return each row's distance to each centre, shaped (n_samples, n_clusters)."""
        return self._apply(_distances, X, None, "table")

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the inertia of `X` about the fitted centres, so that higher is better."""
        return -float(self._apply(_inertia, X, sample_weight, "total"))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
