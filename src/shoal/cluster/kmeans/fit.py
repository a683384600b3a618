"""k-means from end to end: check the request, seed, run Lloyd, and keep the best start."""

import warnings
from typing import Any

from shoal.cluster import checks
from shoal.cluster.kmeans.lloyd import lloyd
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.result import KMeansFit, inertia, numbered
from shoal.cluster.kmeans.seeding import greedy_plus_plus, max_min, random_rows
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.points import Points
from shoal.errors import InputError, ShoalWarning

SEEDINGS = {"k-means++": greedy_plus_plus, "random": random_rows, "maxmin": max_min}


def _given_start(init: Any, points: Points, n_clusters: int, threads: Threads) -> Array:
    centres, _ = checks.checked_matrix("`init`", init, threads)
    if centres.shape != (n_clusters, points.n_columns):
        raise InputError(
            f"`init` has shape {centres.shape}, but needs a row for each of the {n_clusters} "
            f"clusters and {points.n_columns} columns, as X has."
        )
    return points.centres_near(centres.toarray() if hasattr(centres, "toarray") else centres)


def fit_kmeans(
    data: Any,
    n_clusters: int = 8,
    *,
    metric: str = "euclidean",
    init: Any = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> KMeansFit:
    """Cluster the rows of `data`. The parameters are those of `shoal.KMeans`."""
    n_clusters = checks.whole_number("n_clusters", n_clusters)
    n_init = checks.whole_number("n_init", n_init)
    max_iter = checks.whole_number("max_iter", max_iter)
    tol = checks.real_number("tol", tol)
    rng = checks.random_generator(random_state)
    threads = Threads(n_jobs)
    points = checks.checked_points(data, metric, sample_weight, threads)
    checks.check_enough_rows(points, n_clusters)

    def run_from(start: Array) -> KMeansFit:
        partition = Partition(points, start, threads)
        run = lloyd(partition, max_iter, tol)
        labels, centres = numbered(partition, by_size=isinstance(init, str))
        return KMeansFit(labels, centres, inertia(points, centres, labels, threads), *run)

    if isinstance(init, str):
        seed = SEEDINGS[checks.one_of("init", init, SEEDINGS)]
        fits = (run_from(seed(points, n_clusters, rng, threads)) for _ in range(n_init))
        best = min(fits, key=lambda fit: fit.inertia)
    else:
        best = run_from(_given_start(init, points, n_clusters, threads))
    if len(best.centres) < n_clusters:
        warnings.warn(
            f"Found {len(best.centres)} of the {n_clusters} clusters asked for, "
            "because the data has only that many distinct rows.",
            ShoalWarning,
            stacklevel=2,
        )
    return best
