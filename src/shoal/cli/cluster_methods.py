"""Running the method that `shoal cluster` was asked for, and putting its outcome in one form."""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.errors import InputError

_LOSSES = {
    "euclidean": "SSE",
    "manhattan": "Sum of Manhattan distances",
    "cosine": "Sum of cosine distances",
    "correlation": "Sum of correlation distances",
}


class Outcome(NamedTuple):
    """A clustering, and the words for what its centres and its loss are."""

    labels: Array
    centres: Array
    centres_are: str
    loss: float
    loss_is: str
    membership: Array | None = None
    remark: str = ""


def _means(matrix: Array, labels: Array, count: int) -> Array:
    sums = np.column_stack([np.bincount(labels, column, count) for column in matrix.T])
    return sums / np.maximum(np.bincount(labels, minlength=count), 1)[:, None]


def _fuzzy(matrix: Array, n_clusters: int, m: float | None, options: dict[str, Any]) -> Outcome:
    from shoal.cluster.fuzzy.fit import fit_fuzzy

    fit = fit_fuzzy(matrix, n_clusters, m="auto" if m is None else m, **options)
    remark = (
        f"Fuzziness {fit.m:g}. Partition coefficient {fit.partition_coefficient:.3f}, "
        f"where 1 is crisp and {1 / len(fit.centres):.3f} is no structure."
    )
    return Outcome(
        fit.labels,
        fit.centres,
        "weighted means",
        fit.objective,
        "Objective",
        fit.membership,
        remark,
    )


def _crisp(
    matrix: Array, n_clusters: int, sizes: dict[str, Any], options: dict[str, Any]
) -> Outcome:
    if sizes:
        from shoal.cluster.constrained.fit import fit_constrained

        fit = fit_constrained(matrix, n_clusters, **sizes, **options)
    else:
        from shoal.cluster.kmeans.fit import fit_kmeans

        fit = fit_kmeans(matrix, n_clusters, **options)
    centres_are = "medians" if options["metric"] == "manhattan" else "means"
    return Outcome(fit.labels, fit.centres, centres_are, fit.inertia, _LOSSES[options["metric"]])


def run_method(
    matrix: Array,
    n_clusters: int,
    method: str,
    m: float | None,
    min_size: int | None,
    max_size: int | None,
    **options: Any,
) -> Outcome:
    """Cluster `matrix`. The `options` are those that every method takes."""
    limits = {"min_size": min_size, "max_size": max_size}
    sizes = {name: size for name, size in limits.items() if size is not None}
    if method == "fuzzy" and sizes:
        raise InputError(f"`{next(iter(sizes))}` does not go with `method='fuzzy'`. Leave one out.")
    if method != "fuzzy" and m is not None:
        raise InputError("`m` needs `method='fuzzy'`.")
    outcome = (
        _fuzzy(matrix, n_clusters, m, options)
        if method == "fuzzy"
        else _crisp(matrix, n_clusters, sizes, options)
    )
    if options["metric"] in ("cosine", "correlation"):
        # Those centres are directions, which have no units to show.
        means = _means(matrix, outcome.labels, len(outcome.centres))
        return outcome._replace(centres=means, centres_are="shown as means")
    return outcome
