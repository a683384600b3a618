"""Constrained k-means from end to end: check the request, fit without constraints, then with."""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster import checks
from shoal.cluster.constrained.contradictions import refuse_plain_contradictions
from shoal.cluster.constrained.links import Links, checked_links
from shoal.cluster.constrained.search import Outcome, Search
from shoal.cluster.constrained.sizes import Sizes, checked_sizes
from shoal.cluster.constrained.steps import LinkStep, SizeStep
from shoal.cluster.constrained.transport import ROWS_PER_CLUSTER
from shoal.cluster.kmeans.fit import fit_points
from shoal.cluster.kmeans.request import checked_effort, checked_start, generator_for, warn_if_short
from shoal.cluster.kmeans.result import KMeansFit, in_order_of, inertia, largest_first
from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.compute.memory import require_memory
from shoal.compute.observer import report
from shoal.compute.parameters import whole_number
from shoal.compute.threads import Threads
from shoal.distance.points import Points
from shoal.errors import SearchFailedError, TooLargeError

_MOST_CELLS = 1 << 28
# The table, its transpose and the heaps.
_BYTES_PER_CELL = 32
_LEAST_SAMPLE = 20_000
_SAMPLE_PER_CLUSTER = 200


class Constrained(NamedTuple):
    """The event at the end of a fit."""

    points: Points
    fit: KMeansFit


def _check_memory(n_rows: int, n_clusters: int, links: Links | None) -> None:
    n_groups = len(links.graph.weights) if links else 0
    n_cells = n_clusters * max(min(n_rows, ROWS_PER_CLUSTER * n_clusters), n_groups)
    if n_cells > _MOST_CELLS:
        raise TooLargeError(
            f"These constraints on {n_clusters:,} clusters need a table of {n_cells:,} costs. The "
            f"limit is {_MOST_CELLS:,}. Lower `n_clusters`, or cluster the data in parts."
        )
    job = f"Keeping {n_clusters:,} clusters to these constraints"
    require_memory(_BYTES_PER_CELL * n_cells, job, "Lower `n_clusters`.")


class _Request(NamedTuple):
    """The caller's arguments, checked."""

    points: Points
    sizes: Sizes
    links: Links | None
    init: str | Array
    refine: bool
    max_iter: int
    tol: float
    rng: np.random.Generator
    threads: Threads


def _searched(request: _Request, centres: Array) -> Outcome:
    """Search from `centres`. On large data with no links, the swaps are tried on a sample."""
    points, sizes, links, _, refine, max_iter, tol, rng, threads = request
    n_sampled = max(_LEAST_SAMPLE, _SAMPLE_PER_CLUSTER * sizes.n_clusters)
    if refine and not links and len(points) > 2 * n_sampled:
        sample = points[np.sort(rng.choice(len(points), n_sampled, replace=False))]
        smaller = request._replace(points=sample, sizes=sizes.scaled(n_sampled, len(points)))
        centres, refine = _searched(smaller, centres).centres, False
    step = (
        LinkStep(points, sizes, threads, links, rng) if links else SizeStep(points, sizes, threads)
    )
    search = Search(step, max_iter, tol)
    outcome = search.run_from(centres)
    return search.refined(outcome, rng) if refine else outcome


def _finished(outcome: Outcome, request: _Request) -> KMeansFit:
    labels, centres = outcome.labelling.labels, outcome.centres.copy()
    points, init, threads = request.points, request.init, request.threads
    if isinstance(init, str) or request.refine:
        by_size = largest_first(np.bincount(labels), centres)
        order = by_size if isinstance(init, str) else in_order_of(init, centres)
        labels, centres = np.argsort(order).astype(np.int32)[labels], centres[order]
    loss = inertia(points, centres, labels, threads)
    return KMeansFit(labels, centres, loss, outcome.n_iter, outcome.converged)


def _one_start(request: _Request, may_fall_short: bool) -> KMeansFit:
    """Return the fit without constraints if it happens to satisfy them, or else search from it."""
    points, sizes, links, init, refine, max_iter, tol, rng, threads = request
    plain = fit_points(
        points,
        sizes.n_clusters,
        init=init,
        refine=refine,
        max_iter=max_iter,
        tol=tol,
        rng=rng,
        threads=threads,
    )
    counts = np.bincount(plain.labels, minlength=0 if may_fall_short else sizes.n_clusters)
    if sizes.allow(counts) and (links is None or links.hold_in(plain.labels)):
        return plain
    _check_memory(len(points), sizes.n_clusters, links)
    shape = sizes.n_clusters, points.n_columns
    centres = np.resize(plain.centres, shape) if isinstance(init, str) else init
    return _finished(_searched(request, centres), request)


def _best_start(request: _Request, n_init: int, may_fall_short: bool) -> KMeansFit:
    best = None
    for n_left in reversed(range(n_init)):
        try:
            fit = _one_start(request, may_fall_short)
        except SearchFailedError:
            if best is None and n_left == 0:
                raise
        else:
            best = fit if best is None or fit.inertia < best.inertia else best
    assert best is not None
    return best


def fit_constrained(
    data: Any,
    n_clusters: int = 8,
    *,
    min_size: int | None = None,
    max_size: int | None = None,
    must_link: Any = None,
    cannot_link: Any = None,
    metric: str = "euclidean",
    init: Any = "k-means++",
    n_init: int = 1,
    refine: bool | str = "auto",
    max_iter: int = 300,
    tol: float = 1e-4,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> KMeansFit:
    """Cluster the rows of `data`. The parameters are those of `shoal.ConstrainedKMeans`."""
    n_clusters = whole_number("n_clusters", n_clusters)
    n_init, refine = checked_effort(init, n_init, refine)
    max_iter, tol = whole_number("max_iter", max_iter), checks.real_number("tol", tol)
    rng, threads = checks.random_generator(random_state), Threads(n_jobs)
    points = checks.checked_points(data, metric, None, threads)
    checks.check_enough_rows(points, n_clusters)
    init = checked_start(init, points, n_clusters, threads)
    sizes = checked_sizes(min_size, max_size, len(points), n_clusters)
    links = checked_links(must_link, cannot_link, len(points))
    if links:
        refuse_plain_contradictions(links, sizes)
    rng = generator_for(init, rng)
    request = _Request(points, sizes, links, init, refine, max_iter, tol, rng, threads)
    with aside("Keeping to the constraints"):
        fit = _best_start(request, n_init, may_fall_short=not min_size)
    report(Constrained(points, fit))
    warn_if_short(points, len(fit.centres), n_clusters)
    return fit
