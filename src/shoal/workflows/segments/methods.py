"""Each method of clustering behind one call, with its outcome in one form."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.cluster.checks import random_generator
from shoal.cluster.distances import checked_objects, plain_name
from shoal.compute.arrays import Array
from shoal.compute.parameters import one_of
from shoal.compute.threads import Threads
from shoal.distance.compressed import is_sparse
from shoal.distance.objects import Objects
from shoal.distance.points import CENTRE_METRICS
from shoal.errors import InputError
from shoal.tables.wording import warn

METHODS = {
    "kmeans": "k-means",
    "fuzzy": "fuzzy c-means",
    "medoids": "k-medoids",
    "ward": "Ward's method",
    "average": "average linkage",
    "complete": "complete linkage",
    "single": "single linkage",
    "diana": "DIANA",
    "bisecting": "bisecting k-means",
}
"""With their names in a sentence."""

WITH_MEANS = ("kmeans", "fuzzy")
FLAT = (*WITH_MEANS, "medoids")


class Method(NamedTuple):
    """How to cluster. The fields are parameters of `segment`, checked by `checked_method`."""

    name: str
    metric: str
    p: float
    m: float | None
    min_size: int | None
    max_size: int | None
    init: Any
    seed: int
    n_jobs: int | None

    @property
    def has_limits(self) -> bool:
        return self.min_size is not None or self.max_size is not None

    @property
    def has_start(self) -> bool:
        """Whether `init` holds centres, and not the name of a way to find some."""
        return not (self.init is None or isinstance(self.init, str))

    @property
    def obstacle(self) -> str | None:
        """The parameter, if any, that keeps the method from working on rows in parts."""
        if self.name not in WITH_MEANS:
            return f"`method={self.name!r}`"
        if self.metric == "manhattan":
            return "`metric='manhattan'`"
        limits = {"`min_size`": self.min_size, "`max_size`": self.max_size}
        return next((name for name, limit in limits.items() if limit is not None), None)

    def objects(self, data: Any) -> Objects:
        """Return rows prepared for the metric."""
        return checked_objects(data, self.metric, Threads(self.n_jobs), self.p)


class Clustering(NamedTuple):
    """Labels that skip no number, and whatever else the method gives."""

    labels: Array
    centres: Array | None = None
    medoids: Array | None = None
    loss: float | None = None
    membership: Array | None = None
    m: float | None = None
    linkage: Callable[[], Array] | None = None


def checked_method(
    name: Any,
    metric: Any,
    *,
    p: Any,
    m: Any,
    min_size: Any,
    max_size: Any,
    init: Any,
    random_state: Any,
    n_jobs: Any,
) -> Method:
    """Refuse parameters that do not go together. Their values are checked where they are used."""
    one_of("method", name, METHODS)
    plain = plain_name(metric, p)
    for parameter, value, methods in (
        ("min_size", min_size, ["kmeans"]),
        ("max_size", max_size, ["kmeans"]),
        ("init", init, FLAT),
    ):
        if value is not None and name not in methods:
            raise InputError(f"`{parameter}` does not go with `method={name!r}`. Leave one out.")
    if m is not None and name != "fuzzy":
        raise InputError("`m` needs `method='fuzzy'`.")
    if name in WITH_MEANS and plain not in CENTRE_METRICS:
        raise InputError(
            f"Rows have no mean under `metric={metric!r}`, and {METHODS[name]} needs one. "
            "Use `method='medoids'` or `method='average'`."
        )
    rng = random_generator(random_state)
    # The steps each start from the seed, so that choosing k gives what asking for that k does.
    seed = random_state if isinstance(random_state, int) else int(rng.integers(2**31))
    p = float(p) if plain == "minkowski" else 2.0
    return Method(name, plain, p, m, min_size, max_size, init, seed, n_jobs)


def hierarchy(method: Method, data: Any) -> tuple[Callable[[int], Array], Callable[[], Array]]:
    """Return what gives the labels of a hierarchy at each k, and what gives its linkage matrix."""
    from shoal.cluster.hierarchy.bisecting import Bisection
    from shoal.cluster.hierarchy.cut import cut
    from shoal.cluster.hierarchy.linkage import linkage

    if method.name == "bisecting":
        # It can stop at k, for a fraction of the work of the whole tree.
        tree = Bisection(
            method.objects(data), Threads(method.n_jobs), random_generator(method.seed)
        )
        return tree.labels, cache(tree.linkage_matrix)
    matrix = linkage(data, method.name, method.metric, p=method.p, n_jobs=method.n_jobs)
    return lambda k: cut(matrix, n_clusters=k), lambda: matrix


def _cut_between_distinct(labels_at: Callable[[int], Array], data: Any, k: int) -> Array:
    """Cut a hierarchy into `k` clusters, or into fewer if that would have to part equal rows."""

    def n_distinct(rows: Any) -> int:
        if is_sparse(rows):
            lists = rows.tolil()
            return len({*zip(map(tuple, lists.rows), map(tuple, lists.data), strict=True)})
        return pl.DataFrame(rows, orient="row").n_unique()

    labels = labels_at(k)
    firsts = np.unique(labels, return_index=True)[1]
    if n_distinct(data[firsts]) == k or (most := n_distinct(data)) >= k:
        return labels
    warn(f"Found {most:,} of the {k:,} clusters asked for, as only that many rows are distinct.")
    return labels_at(most)


def _options(method: Method) -> dict[str, Any]:
    start = {} if method.init is None else {"init": method.init}
    return {"metric": method.metric, "random_state": method.seed, "n_jobs": method.n_jobs, **start}


def fit_means(method: Method, data: Any, k: int, **more: Any) -> Any:
    """Return the fit of k-means or of fuzzy c-means. Without limits, `data` may be in parts."""
    options: dict[str, Any] = _options(method) | more
    if method.name == "fuzzy":
        from shoal.cluster.fuzzy.fit import fit_fuzzy

        return fit_fuzzy(data, k, m="auto" if method.m is None else method.m, **options)
    if method.has_start:
        options["tol"] = 0
    if method.has_limits:
        from shoal.cluster.constrained.fit import fit_constrained

        options = {"min_size": method.min_size, "max_size": method.max_size} | options
        return fit_constrained(data, k, **options)
    from shoal.cluster.kmeans.fit import fit_kmeans

    return fit_kmeans(data, k, **options)


def _fuzzy(method: Method, data: Any, k: int) -> Clustering:
    fit = fit_means(method, data, k)
    # Where centres all but coincide, one of them may be nearest to no row.
    used, labels = np.unique(fit.labels, return_inverse=True)
    membership = fit.membership
    if len(used) < len(fit.centres):
        membership = membership[:, used] / membership[:, used].sum(axis=1, keepdims=True)
    labels = labels.astype(np.int32)
    return Clustering(labels, fit.centres[used], None, fit.objective, membership, fit.m)


def cluster(method: Method, data: Any, k: int) -> Clustering:
    """Cut the rows of `data` into `k` clusters, or fewer if they are too alike."""
    if method.name not in FLAT:
        labels_at, linkage = hierarchy(method, data)
        return Clustering(_cut_between_distinct(labels_at, data, k), linkage=linkage)
    if method.name == "fuzzy":
        return _fuzzy(method, data, k)
    if method.name == "medoids":
        from shoal.cluster.medoids.fit import fit_medoids

        # A start asks for the method of the textbook, whose steps can be checked by hand.
        variant = "pam" if method.has_start or method.init == "build" else "auto"
        found = fit_medoids(data, k, p=method.p, method=variant, **_options(method))
        return Clustering(found.labels, medoids=found.medoids, loss=found.inertia)
    fit = fit_means(method, data, k)
    return Clustering(fit.labels, fit.centres, loss=fit.inertia)
