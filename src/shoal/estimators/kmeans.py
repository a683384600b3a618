"""The `KMeans` estimator."""

from typing import Any, Self

from shoal.cluster.kmeans.batches import fit_batch
from shoal.cluster.kmeans.fit import fit_kmeans
from shoal.compute.memory import DEFAULT_MEMORY
from shoal.estimators.centres import MeansEstimator
from shoal.estimators.inputs import matrix_of


class KMeans(MeansEstimator):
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
    memory : str or int, default="2GB"
        A memory-mapped array whose fit would hold more than this is read a block at a time.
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
        memory: str | int = DEFAULT_MEMORY,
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
        self.memory = memory
        self.n_jobs = n_jobs

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored.

        `X` is an array, a data frame or a sparse matrix, or a Dask array or data frame.
        """
        matrix = matrix_of(self, X, fitting=True)
        return self._keep(fit_kmeans(matrix, sample_weight=sample_weight, **self._settings()))

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take one more batch of rows into the centres. `labels_` and `inertia_` are the batch's.

        A group that first appears in a late batch still gets a centre, so a cluster's number may
        come to stand for other rows. Until `n_clusters` distinct rows have come, there are fewer
        centres.
        """
        moments = getattr(self, "_moments_", None)
        past = None if moments is None else (moments, self.cluster_centers_)
        matrix, settings = matrix_of(self, X, fitting=past is None), self._settings()
        del settings["memory"]
        return self._keep(fit_batch(matrix, past, sample_weight=sample_weight, **settings))


_PARAMETERS = KMeans._get_param_names()
