"""The door of every hierarchy: the method and the metric are checked here, once."""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.checks import random_generator
from shoal.cluster.distances import checked_objects, plain_name
from shoal.cluster.hierarchy import agglomerative
from shoal.compute.arrays import Array
from shoal.compute.observer import report
from shoal.compute.parameters import one_of
from shoal.compute.threads import Threads
from shoal.distance.objects import Objects
from shoal.errors import InputError

METHODS = (*agglomerative.METHODS, "diana", "bisecting")


class Linked(NamedTuple):
    """The event that follows the making of a hierarchy."""

    objects: Objects
    method: str
    matrix: Array


def linkage(
    X: Any,
    method: str = "ward",
    metric: str = "euclidean",
    *,
    p: float = 2.0,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Array:
    """Return the hierarchy of the rows of `X`, as the linkage matrix that SciPy uses.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        The rows, or with "precomputed" their distances, square or condensed.
    method : str, default="ward"
        "single", "complete", "average", "weighted", "ward", "centroid" or "median", which merge
        from below, or "diana" or "bisecting", which split from above.
    metric : str, default="euclidean"
        Any metric of `pairwise_distances`. Ward, centroid and median linkage allow only Euclidean
        distances, and take precomputed ones to be so.
    p : float, default=2.0
        The power of the Minkowski metric.
    random_state : int, generator or None, default=0
        The seed of bisecting k-means. The other methods need none.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Returns
    -------
    ndarray of shape (n_samples - 1, 4)
        Row i holds two clusters, the height at which they merge into cluster n_samples + i, and the
        size of that. The clusters below n_samples are the rows of `X`.

    Examples
    --------
    >>> from shoal import linkage
    >>> linkage([[0], [1], [3], [7]], "average").tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 4.0, 2.5, 3.0], [3.0, 5.0, 5.666666666666667, 4.0]]
    """
    threads = Threads(n_jobs)
    one_of("method", method, METHODS)
    name = plain_name(metric, p)
    if method in agglomerative.GEOMETRIC and name not in ("euclidean", "precomputed"):
        raise InputError(
            f"{method.capitalize()} linkage needs Euclidean distances, not `metric='{metric}'`. "
            "Average, complete and single linkage take any metric."
        )
    if name != "precomputed" and isinstance(X, np.ndarray) and X.ndim == 1:
        raise InputError(
            f"The data has shape {X.shape}. If it holds distances, give `metric='precomputed'`. "
            "If it is a single column, use reshape(-1, 1)."
        )
    objects = checked_objects(X, metric, threads, p, precise=method != "bisecting")
    if method == "diana":
        from shoal.cluster.hierarchy.diana import diana

        matrix = diana(objects, threads)
    elif method == "bisecting":
        from shoal.cluster.hierarchy.bisecting import bisecting

        matrix = bisecting(objects, threads, random_generator(random_state))
    else:
        matrix = agglomerative.agglomerate(objects, method, threads)
    report(Linked(objects, method, matrix))
    return matrix
