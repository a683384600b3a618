"""k-means from end to end: seed, refine, and finish with Lloyd on every row."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shoal.cluster import checks
from shoal.cluster.kmeans import refine as refining
from shoal.cluster.kmeans.line import optimal_centres
from shoal.cluster.kmeans.lloyd import lloyd
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.passes import SpreadPartition, label_parts
from shoal.cluster.kmeans.request import (
    SEEDINGS,
    check_mean_metric,
    checked_settings,
    checked_start,
    generator_for,
    warn_if_short,
)
from shoal.cluster.kmeans.result import (
    KMeansFit,
    as_inertia,
    in_order_of,
    inertia,
    kept_clusters,
    kept_moments,
    numbered,
)
from shoal.cluster.kmeans.sample import narrow_basis, stand_in
from shoal.cluster.spread import Spread, parts_of
from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.compute.memory import DEFAULT_MEMORY, require_memory
from shoal.compute.observer import report
from shoal.compute.parameters import whole_number
from shoal.compute.threads import Threads
from shoal.distance.points import Points

# The centres, their sums, means and panel, and the last centres, at the least.
_BYTES_PER_CELL_OF_CENTRES = 32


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


def _widened(centres: Array, basis: Any) -> Array:
    """Return `centres` that are in a `narrow_basis`, or in none, in the columns of the data."""
    return centres if basis is None else np.ascontiguousarray((basis @ centres.T).T, centres.dtype)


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
    # Centres are dense, so a column that is all but empty costs as much as any other.
    basis = narrow_basis(sample, rotate=refine) if samples and isinstance(init, str) else None
    if basis is not None:
        sample = replace(sample, matrix=sample.matrix @ basis)
    centres = SEEDINGS[init](sample, n_clusters, rng, threads) if isinstance(init, str) else init
    report(Seeded(source, _widened(centres, basis), len(sample), refine))
    if refine:
        partition = Partition(sample, centres, threads)
        refining.refine(partition, max_iter, rng)
        if sample is points:
            return partition
        centres = partition.centres
        del partition, sample
    return Partition(points, _widened(centres, basis), threads)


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
    require_memory(
        _BYTES_PER_CELL_OF_CENTRES * n_clusters * points.n_columns,
        f"Finding {n_clusters:,} centres of {points.n_columns:,} columns",
        "Ask for fewer clusters, or leave out some columns.",
    )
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
    spread: Spread,
    sample: Points,
    n_clusters: int,
    *,
    init: str | Array,
    labelled: bool = True,
    **settings: Any,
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
    labels = label_parts(spread, centres) if labelled else np.empty(0, np.int32)
    loss = as_inertia(sample, partition.loss)
    return KMeansFit(labels, centres, loss, *ending, kept_moments(partition, by_size=seeded))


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
    labelled: bool = True,
) -> KMeansFit:
    """Cluster the rows of `data`, which may be `Parts`, as `shoal.KMeans` does.

    Unless `labelled`, rows in parts get no labels, which spares a pass.
    """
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
        fit = fit_spread(spread, points, n_clusters, init=start, labelled=labelled, **settings)
    warn_if_short(points, len(fit.centres), n_clusters)
    return fit
