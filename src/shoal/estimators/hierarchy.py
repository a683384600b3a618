"""The `AgglomerativeClustering` and `DivisiveClustering` estimators."""

import re
from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from shoal.cluster.checks import checked_count, random_generator, real_number
from shoal.cluster.distances import checked_objects
from shoal.cluster.hierarchy import agglomerative
from shoal.cluster.hierarchy.bisecting import Bisection
from shoal.cluster.hierarchy.cut import cut
from shoal.cluster.hierarchy.linkage import linkage
from shoal.compute.arrays import Array
from shoal.compute.parameters import one_of, whole_number
from shoal.compute.threads import Threads
from shoal.errors import InputError, TooLargeError
from shoal.estimators.inputs import matrix_of, with_metric_tags

_DEFAULT_CLUSTERS = 2


class _Hierarchy(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A clustering that is a cut of a hierarchy."""

    n_clusters: int | None
    distance_threshold: float | None
    metric: str

    def _where_to_cut(self, data: Any) -> dict[str, Any]:
        """Return the arguments of `cut`, checked before the long work."""
        if self.distance_threshold is None:
            if getattr(data, "ndim", 0) == 2:
                checked_count(self.n_clusters, data.shape[0])
            return {"n_clusters": whole_number("n_clusters", self.n_clusters)}
        if self.n_clusters not in (None, _DEFAULT_CLUSTERS):
            raise InputError("Give either `n_clusters` or `distance_threshold`, and not both.")
        return {"height": real_number("distance_threshold", self.distance_threshold)}

    def _keep(self, labels: Array) -> Self:
        self.labels_, self.n_clusters_ = labels, int(labels.max()) + 1
        return self

    def __sklearn_tags__(self) -> Any:
        return with_metric_tags(super().__sklearn_tags__(), self.metric)


class AgglomerativeClustering(_Hierarchy):
    """Hierarchical clustering from below: the two nearest clusters merge, again and again.

    Parameters
    ----------
    n_clusters : int or None, default=2
        How many clusters to cut the hierarchy into. There are always exactly so many.
    linkage : str, default="ward"
        "single", "complete", "average", "weighted", "ward", "centroid" or "median".
    metric : str, default="euclidean"
        Any metric of `pairwise_distances`. Ward, centroid and median linkage allow only Euclidean
        distances.
    distance_threshold : float or None, default=None
        Cut at this height instead of by `n_clusters`. A merge at just this height is kept.
    p : float, default=2.0
        The power of the Minkowski metric.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, numbered from 0, the largest first.
    n_clusters_ : int
        How many clusters there are.
    linkage_matrix_ : ndarray of shape (n_samples - 1, 4)
        The whole hierarchy, as `linkage` returns it.

    Examples
    --------
    >>> from shoal import AgglomerativeClustering
    >>> model = AgglomerativeClustering(linkage="single", distance_threshold=2)
    >>> model.fit_predict([[0], [1], [3], [7], [15]]).tolist()
    [0, 0, 0, 1, 2]
    """

    def __init__(
        self,
        n_clusters: int | None = _DEFAULT_CLUSTERS,
        *,
        linkage: str = "ward",
        metric: str = "euclidean",
        distance_threshold: float | None = None,
        p: float = 2.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`, or with "precomputed" their distances. `y` is ignored."""
        data = matrix_of(self, X, fitting=True)
        where = self._where_to_cut(data)
        method = one_of("linkage", self.linkage, agglomerative.METHODS)
        try:
            matrix = linkage(data, method, self.metric, p=self.p, n_jobs=self.n_jobs)
        except TooLargeError as error:
            # What the function calls `method` is `linkage` here.
            raise TooLargeError(
                re.sub("`method=(?!'bisecting')", "`linkage=", str(error))
            ) from None
        labels = cut(matrix, **where)
        self.linkage_matrix_ = matrix
        return self._keep(labels)


class DivisiveClustering(_Hierarchy):
    """Hierarchical clustering from above: one cluster after another is split in two.

    Parameters
    ----------
    n_clusters : int or None, default=2
        How many clusters to cut the hierarchy into. There are always exactly so many.
    method : {"diana", "bisecting"}, default="diana"
        DIANA holds the distances of all pairs of rows. Bisecting k-means is for large data.
    metric : str, default="euclidean"
        For DIANA, any metric of `pairwise_distances`. For bisecting, "euclidean" or "cosine".
    distance_threshold : float or None, default=None
        Cut at this height instead of by `n_clusters`. Under DIANA it is the greatest diameter.
    p : float, default=2.0
        The power of the Minkowski metric.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None, default=0
        The seed of bisecting k-means. None gives another result each time.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, numbered from 0, the largest first.
    n_clusters_ : int
        How many clusters there are.
    linkage_matrix_ : ndarray of shape (n_samples - 1, 4)
        The whole hierarchy, as `linkage` returns it. Bisecting k-means stops at `n_clusters`, and
        keeps a copy of the rows until this is first read or the estimator is pickled.

    Examples
    --------
    >>> from shoal import DivisiveClustering
    >>> model = DivisiveClustering(2).fit([[0], [1], [3], [7], [15]])
    >>> model.labels_.tolist(), model.linkage_matrix_[:, 2].tolist()
    ([0, 0, 0, 0, 1], [1.0, 3.0, 7.0, 15.0])
    """

    _hierarchy_: Array | Bisection

    def __init__(
        self,
        n_clusters: int | None = _DEFAULT_CLUSTERS,
        *,
        method: str = "diana",
        metric: str = "euclidean",
        distance_threshold: float | None = None,
        p: float = 2.0,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.p = p
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`, or with "precomputed" their distances. `y` is ignored."""
        data = matrix_of(self, X, fitting=True)
        where = self._where_to_cut(data)
        method = one_of("method", self.method, ("diana", "bisecting"))
        rng = random_generator(self.random_state)
        if method == "bisecting" and "n_clusters" in where:
            threads = Threads(self.n_jobs)
            points = checked_objects(data, self.metric, threads, self.p)
            bisection = Bisection(points, threads, rng, copy=True)
            labels = bisection.labels(**where)
            self._hierarchy_ = bisection
        else:
            matrix = linkage(
                data, method, self.metric, p=self.p, random_state=rng, n_jobs=self.n_jobs
            )
            labels = cut(matrix, **where)
            self._hierarchy_ = matrix
        return self._keep(labels)

    def _finish(self) -> Array:
        if isinstance(self._hierarchy_, Bisection):
            self._hierarchy_ = self._hierarchy_.linkage_matrix()
        return self._hierarchy_

    @property
    def linkage_matrix_(self) -> Array:
        check_is_fitted(self, "_hierarchy_")
        return self._finish()

    def __getstate__(self) -> Any:
        # A saved model must not carry the rows that it was fitted on.
        if hasattr(self, "_hierarchy_"):
            self._finish()
        return super().__getstate__()
