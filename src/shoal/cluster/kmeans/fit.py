"""k-means from end to end: check the request, seed, refine, and finish with Lloyd on every row."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from shoal.cluster import checks
from shoal.cluster.kmeans import refine as refining
from shoal.cluster.kmeans.line import optimal_centres
from shoal.cluster.kmeans.lloyd import lloyd
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.passes import SpreadPartition, label_parts
from shoal.cluster.kmeans.pca_part import pca_part
from shoal.cluster.kmeans.result import (
    KMeansFit,
    as_inertia,
    in_order_of,
    inertia,
    kept_clusters,
    kept_moments,
    numbered,
)
from shoal.cluster.kmeans.sample import stand_in
from shoal.cluster.kmeans.seeding import greedy_plus_plus, max_min, random_rows
from shoal.cluster.spread import Spread, parts_of
from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.compute.memory import DEFAULT_MEMORY
from shoal.compute.observer import report
from shoal.compute.parameters import one_of, whole_number
from shoal.compute.threads import Threads
from shoal.distance.compressed import is_sparse
from shoal.distance.points import CENTRE_METRICS, Points
from shoal.distance.sphere import unit_rows
from shoal.errors import InputError, ShoalWarning

SEEDINGS = {
    "k-means++": greedy_plus_plus,
    "random": random_rows,
    "maxmin": max_min,
    "pca-part": pca_part,
}


class KMeansTask(NamedTuple):
    """The first event of a fit. Each start ends with its `Run`, and the fit with `KMeansFit`."""

    points: Points
    n_clusters: int
    n_starts: int


class Seeded(NamedTuple):
    """The event of a start, whose `source` is a seeding, "given", or "line" for a single column."""

    source: str
    centres: Array
    n_rows: int
    """Fewer than all, if a sample stands in for them until the last run."""
    refine: bool


def checked_start(init: Any, points: Points, n_clusters: int, threads: Threads) -> str | Array:
    """Return `init` as the name of a seeding, or as centres for `points`."""
    if isinstance(init, str) or init is None or callable(init):
        return one_of("init", init, SEEDINGS)
    centres, greatest = checks.checked_matrix("`init`", init, threads)
    if centres.shape != (n_clusters, points.n_columns):
        raise InputError(
            f"`init` has shape {centres.shape}, but needs a row for each of the {n_clusters} "
            f"clusters and {points.n_columns} columns, as the data has."
        )
    centres = centres.toarray() if is_sparse(centres) else centres
    if greatest > float(np.finfo(points.dtype).max):
        raise InputError(f"`init` holds {greatest:g}, which is too large for {points.dtype} data.")
    if points.on_sphere:
        _, blank = unit_rows(centres, points.metric_name == "correlation")
        if blank.any():
            raise InputError(
                f"Row {blank.argmax()} of `init` has no direction under the {points.metric_name} "
                "metric. Give another start."
            )
    return points.centres_near(centres)


def generator_for(init: str | Array, rng: np.random.Generator) -> np.random.Generator:
    """Return `rng`, or a fixed generator for the start that promises to need no seed."""
    return np.random.default_rng(0) if isinstance(init, str) and init == "pca-part" else rng


def checked_effort(init: Any, n_init: Any, refine: Any) -> tuple[int, bool]:
    """Return how many times to start from `init`, and whether to refine."""
    if not isinstance(refine, bool | np.bool_) and not (
        isinstance(refine, str) and refine == "auto"
    ):
        raise InputError(f'`refine` must be True, False or "auto", not {refine!r}.')
    n_init = whole_number("n_init", n_init)
    return n_init, isinstance(init, str) if refine == "auto" else bool(refine)


def checked_settings(
    init: Any, n_init: Any, refine: Any, max_iter: Any, tol: Any, random_state: Any, n_jobs: Any
) -> dict[str, Any]:
    """Return a caller's parameters as the keyword arguments of `fit_points`, apart from `init`."""
    n_init, refine = checked_effort(init, n_init, refine)
    return {
        "n_init": n_init,
        "refine": refine,
        "max_iter": whole_number("max_iter", max_iter),
        "tol": checks.real_number("tol", tol),
        "rng": checks.random_generator(random_state),
        "threads": Threads(n_jobs),
    }


def check_mean_metric(metric: str, rows: str) -> None:
    """Refuse a metric whose centres cannot be had from sums, for some kind of `rows`."""
    if one_of("metric", metric, CENTRE_METRICS) == "manhattan":
        raise InputError(
            f"The Manhattan metric cannot cluster {rows}, because a median needs them all at once. "
            "The Euclidean, cosine and correlation metrics can."
        )


def _prepared(
    points: Points,
    n_clusters: int,
    init: str | Array,
    refine: bool,
    max_iter: int,
    rng: np.random.Generator,
    threads: Threads,
) -> Partition:
    """Return all the rows under the centres from which the last run of Lloyd's algorithm starts."""
    source = init if isinstance(init, str) else "given"
    if refine and points.n_columns == 1 and not points.on_sphere:
        source, (init, certain) = "line", optimal_centres(points, n_clusters)
        if certain:
            report(Seeded(source, init, len(points), refine=False))
            return Partition(points, init, threads)
    samples = refine or (isinstance(init, str) and init == "k-means++")
    sample = stand_in(points, n_clusters, rng, threads) if samples else points
    centres = SEEDINGS[init](sample, n_clusters, rng, threads) if isinstance(init, str) else init
    report(Seeded(source, centres, len(sample), refine))
    if refine:
        partition = Partition(sample, centres, threads)
        refining.refine(partition, max_iter, rng)
        if sample is points:
            return partition
        centres = partition.centres
        del partition, sample
    return Partition(points, centres, threads)


def fit_points(
    points: Points,
    n_clusters: int,
    *,
    init: str | Array = "k-means++",
    n_init: int = 1,
    refine: bool = True,
    max_iter: int = 300,
    tol: float = 1e-4,
    rng: np.random.Generator,
    threads: Threads,
) -> KMeansFit:
    """Cluster checked `points`. With too few distinct rows, there are fewer centres than asked."""
    seeded = isinstance(init, str)
    rng, n_starts = generator_for(init, rng), n_init if seeded or refine else 1
    report(KMeansTask(points, n_clusters, n_starts))

    def run() -> KMeansFit:
        partition = _prepared(points, n_clusters, init, refine, max_iter, rng, threads)
        if refine and not isinstance(init, str):
            partition.move_to(partition.centres[in_order_of(init, partition.centres)])
        ending = lloyd(partition, max_iter, tol)
        report(ending)
        labels, centres = numbered(partition, by_size=seeded)
        moments = kept_moments(partition, by_size=seeded)
        del partition
        loss = inertia(points, centres, labels, threads)
        return KMeansFit(labels, centres, loss, *ending, moments)

    best = min((run() for _ in range(n_starts)), key=lambda fit: fit.inertia)
    report(best)
    return best


def sample_of(
    spread: Spread, n_clusters: int, memory: Any, rng: np.random.Generator, *, wanted: bool
) -> Points:
    """Check rows in parts, and return a sample to start from, or just a few if none is `wanted`."""
    return spread.sample(n_clusters, memory, int(rng.integers(2**63)) if wanted else None)


def fit_spread(
    spread: Spread, sample: Points, n_clusters: int, *, init: str | Array, **settings: Any
) -> KMeansFit:
    """Start on the `sample`, then make exact passes. The `settings` are those of `fit_points`."""
    seeded, start = isinstance(init, str), init
    if isinstance(init, str) or (settings["refine"] and len(sample) >= n_clusters):
        with aside("Finding a start"):
            start = fit_points(sample, min(n_clusters, len(sample)), init=init, **settings).centres
    # If the sample has too few distinct rows, the spare centres begin empty, and are then filled.
    start = np.resize(start, (n_clusters, sample.n_columns))
    partition = SpreadPartition(spread, sample, start, settings["threads"])
    ending = lloyd(partition, settings["max_iter"], settings["tol"])
    centres = partition.centres[kept_clusters(partition.weights, partition.centres, seeded)]
    labels, loss = label_parts(spread, centres), as_inertia(sample, partition.loss)
    return KMeansFit(labels, centres, loss, *ending, kept_moments(partition, by_size=seeded))


def warn_if_short(points: Points, n_found: int, n_clusters: int) -> None:
    """Say why a clustering has fewer clusters than were asked for, if it has."""
    if n_found == n_clusters:
        return
    what = "rows"
    if points.on_sphere:
        what = f"directions under the {points.metric_name} metric. Add columns, or change `metric`"
    elif not points.weights.all():
        what = "rows with a weight above zero"
    warnings.warn(
        f"Found {n_found} of the {n_clusters} clusters asked for, "
        f"because the data has only that many distinct {what}.",
        ShoalWarning,
        stacklevel=4,
    )


def fit_kmeans(
    data: Any,
    n_clusters: int = 8,
    *,
    metric: str = "euclidean",
    init: Any = "k-means++",
    n_init: int = 1,
    refine: bool | str = "auto",
    max_iter: int = 300,
    tol: float = 1e-4,
    sample_weight: Any = None,
    random_state: Any = 0,
    memory: Any = DEFAULT_MEMORY,
    n_jobs: int | None = None,
) -> KMeansFit:
    """Cluster the rows of `data`, which may be `Parts`, as `shoal.KMeans` does."""
    n_clusters = whole_number("n_clusters", n_clusters)
    settings = checked_settings(init, n_init, refine, max_iter, tol, random_state, n_jobs)
    threads = settings["threads"]
    parts = parts_of(data, sample_weight, memory, threads)
    if parts is None:
        points = checks.checked_points(data, metric, sample_weight, threads)
        checks.check_enough_rows(points, n_clusters)
        start = checked_start(init, points, n_clusters, threads)
        fit = fit_points(points, n_clusters, init=start, **settings)
    else:
        check_mean_metric(metric, "rows that are in parts or beyond `memory`")
        spread, wanted = Spread(parts, metric), settings["refine"] or isinstance(init, str)
        rng = generator_for(init, settings["rng"])
        points = sample_of(spread, n_clusters, memory, rng, wanted=wanted)
        start = checked_start(init, points, n_clusters, threads)
        fit = fit_spread(spread, points, n_clusters, init=start, **settings)
    warn_if_short(points, len(fit.centres), n_clusters)
    return fit
