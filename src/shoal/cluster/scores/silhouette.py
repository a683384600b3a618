"""Silhouettes: how much nearer each row is to its own cluster than to the next (Rousseeuw 1987).

They are exact. The time is quadratic in the rows and the memory linear.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from shoal.cluster.distances import checked_objects
from shoal.cluster.scores.distance_sums import DistanceSums
from shoal.cluster.scores.labels import checked_labels
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.objects import Objects


def _counts(labellings: Array, firsts: Array, rows: Array | slice) -> Array:
    """Count how many of `rows` each cluster holds, as a column."""
    pairs = zip(labellings, np.diff(firsts), strict=True)
    return np.concatenate([np.bincount(labels[rows], minlength=k) for labels, k in pairs])[:, None]


def silhouettes(
    points: Objects, labellings: Array, threads: Threads, sample: Array | None = None
) -> Array:
    """Return silhouettes shaped (labellings, rows): of all rows, or of those in a sorted `sample`.

    Each labelling numbers at least two clusters from 0, and leaves no number unused.
    """
    firsts = np.concatenate([[0], np.cumsum(labellings.max(axis=1).astype(np.int64) + 1)])
    sizes = _counts(labellings, firsts, slice(None))
    n_blank = None if points.blank is None else _counts(labellings, firsts, points.blank)
    result = np.zeros((len(labellings), len(points if sample is None else sample)))

    def finish(rows: Array, sums: Array) -> None:
        own = labellings[:, rows] + firsts[:-1, None], np.arange(len(rows))
        if points.blank is not None and n_blank is not None:
            # A row with no direction is 1 from every other, but lies at the origin, half as far.
            blank = points.blank[rows]
            sums = np.where(blank, sizes, sums + n_blank / 2)
            sums[own] -= blank
        companions = sizes[own[0], 0] - 1
        within = sums[own] / np.maximum(companions, 1)
        sums /= sizes
        sums[own] = np.inf
        beside = np.array([sums[start:stop].min(axis=0) for start, stop in pairwise(firsts)])
        greater = np.maximum(within, beside)
        values = (beside - within) / np.where(greater > 0, greater, 1)
        places = rows if sample is None else np.searchsorted(sample, rows)
        result[:, places] = np.where(companions > 0, values, 0)

    DistanceSums(points, labellings, firsts, sample, threads).run(finish)
    return result


def silhouette_samples(
    X: Any, labels: Any, *, metric: str = "euclidean", p: float = 2.0, n_jobs: int | None = None
) -> Array:
    """Return each row's silhouette, from -1 (in the wrong cluster) to 1 (deep inside its own).

    It is (b - a) / max(a, b), where a is the row's mean distance to the rest of its cluster, and b
    its least mean distance to another cluster. A row alone in its cluster has 0.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        The rows.
    labels : sequence of length n_samples
        Each row's cluster, as any hashable value. There must be from 2 to n_samples - 1 clusters.
    metric : str, default="euclidean"
        Any metric of `pairwise_distances`. With "precomputed", `X` holds the distances.
    p : float, default=2.0
        The power of the Minkowski metric.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Returns
    -------
    ndarray of shape (n_samples,)

    Examples
    --------
    >>> from shoal import silhouette_samples
    >>> silhouette_samples([[0], [2], [10]], ["a", "a", "b"]).tolist()
    [0.8, 0.75, 0.0]
    """
    threads = Threads(n_jobs)
    objects = checked_objects(X, metric, threads, p)
    values: Array = silhouettes(objects, checked_labels(labels, len(objects))[None], threads)[0]
    return values


def silhouette_score(
    X: Any, labels: Any, *, metric: str = "euclidean", p: float = 2.0, n_jobs: int | None = None
) -> float:
    """Return the mean silhouette of all rows, from -1 to 1. Higher is better.

    The parameters are those of `silhouette_samples`.

    Examples
    --------
    >>> from shoal import silhouette_score
    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 3)
    0.9
    """
    return float(silhouette_samples(X, labels, metric=metric, p=p, n_jobs=n_jobs).mean())
