"""The `KMeans` estimator."""

from typing import Any, Self

from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from shoal.cluster.kmeans.fit import fit_kmeans
from shoal.cluster.kmeans.result import KMeansFit, inertia, label_rows
from shoal.compute.arrays import Array
from shoal.distance.pairwise import distances
from shoal.estimators.inputs import matrix_of, new_points


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """k-means clustering: centres that make the rows' distances to their nearest one small.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find. With fewer distinct rows than this, there is one cluster for
        each of them, and a `ShoalWarning`.
    metric : {"euclidean", "manhattan", "cosine", "correlation"}, default="euclidean"
        Each has its own kind of centre: the mean, the median of each column, and for the last two
        the mean direction.
    init : {"k-means++", "random", "maxmin", "pca-part"} or array, default="k-means++"
        How to start. An array holds a starting centre in each row, and the clusters keep its order.
        "pca-part" gives the same result whatever the seed.
    n_init : int, default=1
        How many times to start. The result with the least inertia is kept.
    refine : bool or "auto", default="auto"
        Whether to look for a better result than Lloyd's algorithm ends in, by moving centres from
        where they are least useful to where the error is largest. "auto" does, unless `init` is
        an array.
    max_iter : int, default=300
        The most rounds in one run of Lloyd's algorithm.
    tol : float, default=1e-4
        A run stops when no label changes, or a round lowers the inertia by less than this share.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None, default=0
        The seed. None gives another result each time.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres, largest cluster first: float32 for float32 data, and otherwise float64.
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest centre: the lowest number, where several are as near.
    inertia_ : float
        The weighted sum over all rows of the distance to the nearest centre, squared if Euclidean.
    n_iter_ : int
        The rounds in the last run of Lloyd's algorithm.
    converged_ : bool
        False if that run was stopped by `max_iter`.

    Examples
    --------
    >>> from shoal import KMeans
    >>> model = KMeans(2).fit([[0, 0], [0, 2], [0, 4], [9, 0], [9, 2]])
    >>> model.labels_.tolist(), model.cluster_centers_.tolist(), model.inertia_
    ([0, 0, 0, 1, 1], [[0.0, 2.0], [9.0, 1.0]], 10.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        init: Any = "k-means++",
        n_init: int = 1,
        refine: bool | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.refine = refine
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`: an array, a data frame or a sparse matrix. `y` is ignored."""
        fit = fit_kmeans(
            matrix_of(self, X, fitting=True),
            self.n_clusters,
            metric=self.metric,
            init=self.init,
            n_init=self.n_init,
            refine=self.refine,
            max_iter=self.max_iter,
            tol=self.tol,
            sample_weight=sample_weight,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        return self._keep(fit)

    def _keep(self, fit: KMeansFit) -> Self:
        self.labels_, self.cluster_centers_, self.inertia_, self.n_iter_, self.converged_ = fit
        self._n_features_out = len(fit.centres)
        return self

    def predict(self, X: Any) -> Array:
        """Return the number of each row's nearest centre."""
        points, threads = new_points(self, X)
        return label_rows(points, self.cluster_centers_, threads)

    def transform(self, X: Any) -> Array:
        """Return each row's distance to each centre, shaped (n_samples, n_clusters)."""
        points, threads = new_points(self, X)
        return distances(points, self.cluster_centers_, threads)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the inertia of `X` about the fitted centres, so that higher is better."""
        points, threads = new_points(self, X, sample_weight)
        labels = label_rows(points, self.cluster_centers_, threads)
        return -inertia(points, self.cluster_centers_, labels, threads)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
