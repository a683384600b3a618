"""The `FuzzyCMeans` estimator."""

from functools import partial
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from shoal.cluster.fuzzy.fit import fit_fuzzy
from shoal.cluster.fuzzy.membership import memberships
from shoal.compute.arrays import Array
from shoal.compute.memory import DEFAULT_MEMORY
from shoal.compute.threads import Threads
from shoal.distance.points import Points
from shoal.estimators.centres import CentreEstimator
from shoal.estimators.inputs import matrix_of


def _membership(m: float, points: Points, centres: Array, threads: Threads) -> Array:
    return memberships(points, centres, m, threads)[0]


def _objective(m: float, points: Points, centres: Array, threads: Threads) -> float:
    return memberships(points, centres, m, threads)[1]


class FuzzyCMeans(CentreEstimator):
    """Fuzzy c-means clustering: each row belongs to every cluster, to a degree from 0 to 1.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find. With fewer distinct rows than this, there is one cluster for
        each of them, and a `ShoalWarning`.
    m : float or "auto", default="auto"
        The fuzziness, above 1 and at most 30. Near 1, memberships are nearly 0 or 1. "auto" is 2,
        lowered only where 2 makes centres coincide, as it often does in many dimensions. A number
        is used as given, with a `ShoalWarning` if centres coincide.
    metric : {"euclidean", "cosine", "correlation"}, default="euclidean"
        For the last two, a centre is a mean direction.
    init : {"k-means++", "random", "maxmin", "pca-part"} or array, default="k-means++"
        The run starts from the centres that `KMeans` finds with this `init`. An array is itself the
        start, with a centre in each row, and the clusters keep its order.
    max_iter : int, default=300
        The most rounds at one value of `m`.
    tol : float, default=3e-5
        The run stops when no centre moves by more than this share of its distance to the next.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None, default=0
        The seed of the start. None gives another result each time.
    memory : str or int, default="2GB"
        A memory-mapped array whose fit would hold more than this is read a block at a time.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres, largest cluster first: float32 for float32 data, and otherwise float64.
    membership_ : ndarray of shape (n_samples, n_clusters)
        Each row's degree of membership in each cluster, for those centres. A row adds up to 1.
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest centre, in which it has its greatest membership.
    objective_ : float
        The weighted sum of membership ** m * distance, the distance being squared if Euclidean.
    m_ : float
        The fuzziness that was used.
    partition_coefficient_ : float
        The weighted mean of each row's sum of squared memberships: 1 for crisp clusters, down to
        1 / n_clusters when every row belongs to all alike.
    n_iter_ : int
        The rounds that were run at `m_`.
    converged_ : bool
        False if the run was stopped by `max_iter`.

    Examples
    --------
    >>> from shoal import FuzzyCMeans
    >>> model = FuzzyCMeans(2).fit([[0], [1], [9], [10]])
    >>> model.labels_.tolist(), model.m_
    ([0, 0, 1, 1], 2.0)
    >>> model.predict_membership([[3], [5]]).round(2).tolist()
    [[0.87, 0.13], [0.5, 0.5]]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | str = "auto",
        metric: str = "euclidean",
        init: Any = "k-means++",
        max_iter: int = 300,
        tol: float = 3e-5,
        random_state: Any = 0,
        memory: str | int = DEFAULT_MEMORY,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.metric = metric
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`, of any kind that `KMeans` takes. `y` is ignored."""
        matrix = matrix_of(self, X, fitting=True)
        fit = fit_fuzzy(matrix, sample_weight=sample_weight, **self.get_params())
        self.cluster_centers_ = fit.centres
        self.membership_ = fit.membership
        self.labels_ = fit.labels
        self.objective_ = fit.objective
        self.m_ = fit.m
        self.partition_coefficient_ = fit.partition_coefficient
        self.n_iter_ = fit.n_iter
        self.converged_ = fit.converged
        return self

    def predict_membership(self, X: Any) -> Any:
        """Return each row's membership in each cluster, shaped (n_samples, n_clusters)."""
        check_is_fitted(self, "m_")
        return self._apply(partial(_membership, self.m_), X, None, "table")

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the objective of `X` about the fitted centres, so that higher is better."""
        check_is_fitted(self, "m_")
        return -float(self._apply(partial(_objective, self.m_), X, sample_weight, "total"))
