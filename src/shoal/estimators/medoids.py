"""The `KMedoids` estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from shoal.cluster.checks import as_floats
from shoal.cluster.distances import new_objects
from shoal.cluster.medoids.fit import fit_medoids, row_weights
from shoal.cluster.medoids.result import Nearest, given_distances, nearest_in, nearest_medoids
from shoal.compute.arrays import Array
from shoal.compute.parameters import is_frame
from shoal.compute.threads import Threads
from shoal.distance.coding import MIXED_METRICS, frame_of
from shoal.distance.compressed import is_sparse
from shoal.distance.points import Points
from shoal.distance.tables import distance_table
from shoal.estimators.inputs import matrix_of, with_metric_tags


def _rows_of(data: Any, rows: Array, prepared: Points) -> Any:
    """Return some `rows` as a dense array, or as a frame if they came in one with categories."""
    if is_sparse(data):
        return data[rows].toarray()
    if is_frame(data):
        some = frame_of(data)[rows].to_native()
    else:
        some = np.asanyarray(data, None if hasattr(data, "__array__") else object)[rows]
    return as_floats("The data", some).copy() if prepared.coding is None else some


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """k-medoids clustering: the rows that make the distances to the nearest of them small.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find. With fewer distinct rows than this, there is one cluster for
        each of them, and a `ShoalWarning`.
    metric : str, default="euclidean"
        Any metric of `pairwise_distances`. With "precomputed", `fit` takes a square or condensed
        matrix, and the other methods take each new row's distances to all the fitted rows.
    p : float, default=2.0
        The power of the Minkowski metric, at least 1.
    method : {"auto", "pam", "fasterpam", "sampled"}, default="auto"
        "pam" is the classic method, and "fasterpam" a much quicker one that is as good. Both hold
        all the distances. "sampled" needs memory only linear in the rows. "auto" is "fasterpam" up
        to 15,000 rows, and "sampled" beyond.
    init : {"auto", "build", "random"} or array of int, default="auto"
        How to start. "auto" is "build" for PAM, and otherwise "random". An array holds the row
        number of each starting medoid, and the clusters keep its order.
    n_init : int, default=1
        How many times to start. The result with the least inertia is kept.
    refine : bool or "auto", default="auto"
        Whether to look past the first result that no swap improves, by restarting one region at a
        time. "auto" does, unless the method is "pam" or `init` is an array.
    max_iter : int or None, default=None
        The most rounds in one search. A round of PAM makes one swap. None is no limit.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None, default=0
        The seed. None gives another result each time.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Attributes
    ----------
    medoid_indices_ : ndarray of shape (n_clusters,)
        The row number of each medoid, largest cluster first.
    cluster_centers_ : ndarray or data frame of shape (n_clusters, n_features), or None
        Those rows. They stay a frame under "gower" and "hamming", and are None if precomputed.
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest medoid: the lowest number, where several are as near.
    inertia_ : float
        The weighted sum over all rows of the distance, not squared, to the nearest medoid.
    method_ : str
        The method that ran.
    n_iter_ : int
        The rounds in the last search.
    converged_ : bool
        False if it was stopped by `max_iter`.

    Examples
    --------
    >>> from shoal import KMedoids
    >>> model = KMedoids(2).fit([[0], [1], [2], [3], [4], [20], [21], [29]])
    >>> model.medoid_indices_.tolist(), model.inertia_, model.method_
    ([2, 6], 15.0, 'fasterpam')
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        p: float = 2.0,
        method: str = "auto",
        init: Any = "auto",
        n_init: int = 1,
        refine: bool | str = "auto",
        max_iter: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.p = p
        self.method = method
        self.init = init
        self.n_init = n_init
        self.refine = refine
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`: an array, a data frame or a sparse matrix. `y` is ignored."""
        data = matrix_of(self, X, fitting=True)
        fit = fit_medoids(
            data,
            self.n_clusters,
            metric=self.metric,
            p=self.p,
            method=self.method,
            init=self.init,
            n_init=self.n_init,
            refine=self.refine,
            max_iter=self.max_iter,
            sample_weight=sample_weight,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        self.labels_, self.medoid_indices_, self.inertia_ = fit.labels, fit.medoids, fit.inertia
        self.method_, self.n_iter_, self.converged_ = fit.method, fit.n_iter, fit.converged
        self._centres, self._n_features_out = fit.centres, len(fit.medoids)
        if fit.centres is None:
            self.n_features_in_, self.cluster_centers_ = len(fit.labels), None
        else:
            self.cluster_centers_ = _rows_of(data, fit.medoids, fit.centres)
        return self

    def _nearest(self, X: Any) -> Nearest:
        data, threads = matrix_of(self, X, fitting=False), Threads(self.n_jobs)
        if self._centres is None:
            return nearest_in(given_distances(data, self.medoid_indices_, threads).T)
        return nearest_medoids(new_objects(self._centres, data, threads), self._centres, threads)

    def predict(self, X: Any) -> Array:
        """Return the number of each row's nearest medoid."""
        return self._nearest(X).labels

    def transform(self, X: Any) -> Array:
        """Return each row's distance to each medoid, shaped (n_samples, n_clusters)."""
        data, threads = matrix_of(self, X, fitting=False), Threads(self.n_jobs)
        if self._centres is None:
            return given_distances(data, self.medoid_indices_, threads)
        rows = new_objects(self._centres, data, threads)
        return distance_table(rows, self._centres, threads, rows.dtype)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the inertia of `X` about the fitted medoids, so that higher is better."""
        nearest = self._nearest(X)
        return -nearest.loss(row_weights(sample_weight, len(nearest.labels)))

    def __sklearn_tags__(self) -> Any:
        tags = with_metric_tags(super().__sklearn_tags__(), self.metric)
        if self.metric not in MIXED_METRICS:
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
