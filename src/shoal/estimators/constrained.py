"""The `ConstrainedKMeans` estimator."""

from typing import Any, Self

from shoal.cluster.constrained.fit import fit_constrained
from shoal.estimators.centres import MeansEstimator
from shoal.estimators.inputs import matrix_of


class ConstrainedKMeans(MeansEstimator):
    """k-means with limits on the sizes of clusters, and pairs of rows kept together or apart.

    A fit satisfies every constraint or raises an error. With none, it is that of `KMeans`.

    The constraints are about the rows given to `fit`, so a row's label need not be its nearest
    centre. `predict` and `score` know no constraints and take the nearest: for the fitted rows, use
    `labels_` or `fit_predict`.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find.
    min_size, max_size : int or None, default=None
        The fewest and the most rows in a cluster, inclusive.
    metric, init, n_init, max_iter, tol, random_state, n_jobs
        As for `KMeans`.
    refine : bool or "auto", default="auto"
        Whether to look for a better result by moving centres, both before the constraints are
        applied and after. "auto" does, unless `init` is an array.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres, largest cluster first, unless `init` is an array.
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster. With no links, they are the cheapest for these centres within the sizes.
    inertia_ : float
        The sum over all rows of the distance to their own cluster's centre, squared if Euclidean.
    n_iter_ : int
        The rounds in the run of Lloyd's algorithm that gave the result.
    converged_ : bool
        False if that run was stopped by `max_iter`.

    Examples
    --------
    >>> from shoal import ConstrainedKMeans
    >>> X = [[0], [1], [2], [10]]
    >>> ConstrainedKMeans(2, max_size=2).fit_predict(X).tolist()
    [0, 0, 1, 1]
    >>> ConstrainedKMeans(2).fit_predict(X, must_link=[(2, 3)], cannot_link=[(0, 1)]).tolist()
    [1, 0, 0, 0]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        min_size: int | None = None,
        max_size: int | None = None,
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
        self.min_size = min_size
        self.max_size = max_size
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.refine = refine
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, must_link: Any = None, cannot_link: Any = None) -> Self:
        """Cluster the rows of `X`: an array, a data frame or a sparse matrix. `y` is ignored.

        Parameters
        ----------
        must_link, cannot_link : iterable of pairs of int, optional
            Rows that must share a cluster, and rows that must not, by position from 0.

        Raises
        ------
        ContradictionError
            If no clustering can satisfy the constraints. The message says why.
        SearchFailedError
            If none was found, though one may exist. With no links this cannot happen.
        """
        fit = fit_constrained(
            matrix_of(self, X, fitting=True),
            must_link=must_link,
            cannot_link=cannot_link,
            **{name: getattr(self, name) for name in ConstrainedKMeans._get_param_names()},
        )
        return self._keep(fit)
