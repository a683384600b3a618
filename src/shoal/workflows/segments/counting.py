"""Finding how many segments there are, for any method, and then those segments."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from shoal.cluster.choosing import any_method
from shoal.cluster.choosing.choose import choose_k
from shoal.cluster.choosing.result import KChoice
from shoal.compute.arrays import Array
from shoal.compute.parameters import whole_number
from shoal.compute.threads import Threads
from shoal.distance.tables import square_table
from shoal.errors import ContradictionError, InputError
from shoal.workflows.segments.methods import WITH_MEANS, Clustering, Method, cluster, hierarchy

_MOST_ROWS_FOR_MEANS = 20_000
_MOST_KS_WITHIN_LIMITS = 40


def some_rows(n_rows: int, most: int, seed: int) -> Array:
    """Return the numbers of all rows, or of `most` random ones, in order."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))


def _ks_within_limits(method: Method, n_rows: int) -> range:
    least = -(
        -n_rows // whole_number("max_size", n_rows if method.max_size is None else method.max_size)
    )
    most = n_rows // max(whole_number("min_size", method.min_size or 0, 0), 1)
    if least > most:
        raise ContradictionError(
            f"No number of segments divides {n_rows:,} rows within `min_size` and `max_size`. "
            "Widen them."
        )
    return range(least, min(most, least + _MOST_KS_WITHIN_LIMITS - 1) + 1)


def choose_for_means(method: Method, data: Array) -> KChoice:
    """Choose k for k-means or fuzzy c-means."""
    rows = data[some_rows(data.shape[0], _MOST_ROWS_FOR_MEANS, method.seed)]
    ks = None
    if method.has_limits:
        allowed = _ks_within_limits(method, data.shape[0])
        ks = [k for k in allowed if k == allowed[0] or 2 * k <= rows.shape[0]]
        if ks[0] >= rows.shape[0]:
            raise InputError("`max_size` leaves too many segments to choose among. Give `k`.")
    options: dict[str, Any] = {"random_state": method.seed, "n_jobs": method.n_jobs}
    # Which columns count is settled by the preparation.
    return choose_k(rows, ks, metric=method.metric, ignore_noise=False, **options)


def _medoids_at(method: Method, distances: Array) -> Callable[[int], Array]:
    from shoal.cluster.medoids.fit import fit_medoids

    options: dict[str, Any] = {"random_state": method.seed, "n_jobs": method.n_jobs}
    return lambda k: fit_medoids(distances, k, metric="precomputed", refine=False, **options).labels


def check_can_choose(n_rows: int) -> None:
    """Refuse to choose k for so few rows."""
    if n_rows < 3:
        raise InputError("Choosing the number of segments needs at least 3 rows. Give `k`.")


def choose_and_cluster(method: Method, data: Any) -> tuple[Clustering, KChoice]:
    """Choose k on the rows of `data`, or on a sample of many, and cluster them all."""
    check_can_choose(data.shape[0])
    if method.name in WITH_MEANS:
        choice = choose_for_means(method, data)
        found = cluster(method, data, choice.k)
    else:
        threads = Threads(method.n_jobs)
        rows = some_rows(data.shape[0], any_method.MOST_ROWS, method.seed)
        objects = method.objects(data)[rows]
        if method.name == "medoids":
            labels_at = _medoids_at(method, square_table(objects, threads))
            choice = any_method.choose_by_labels(objects, labels_at, threads)
            found = cluster(method, data, choice.k)
        else:
            cut_at, linkage = hierarchy(method, data)
            choice = any_method.choose_by_labels(objects, lambda k: cut_at(k)[rows], threads)
            found = Clustering(cut_at(choice.k), linkage=linkage)
    return found, with_outcome(choice, found)


def with_outcome(choice: KChoice, found: Clustering) -> KChoice:
    """Return a choice with the clusters of all the rows, and not of the sample that it judged."""
    judged = choice.sample_size or len(choice.labels)
    centres = choice.centers if found.centres is None else found.centres
    sample_size = judged if judged < len(found.labels) else None
    return replace(choice, labels=found.labels, centers=centres, sample_size=sample_size)
