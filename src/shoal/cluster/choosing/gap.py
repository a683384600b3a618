"""The gap statistic: how much lower the loss is than on rows with no clusters.

Those rows are drawn uniformly from the data's box along its principal axes.
(Tibshirani, Walther and Hastie 2001)
"""

from collections.abc import Iterator

import numpy as np

from shoal.cluster.checks import checked_points
from shoal.cluster.choosing.growth import Growth
from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.distance.points import Points

_REFERENCES = 10


def _references(points: Points, rng: np.random.Generator, threads: Threads) -> Iterator[Points]:
    middle = points.matrix.mean(axis=0, dtype=np.float64)
    rows = points.matrix - middle
    axes = np.linalg.svd(rows.T @ rows if len(rows) > len(middle) else rows, full_matrices=False).Vh
    rows = rows @ axes.T
    low, high = rows.min(axis=0), rows.max(axis=0)
    del rows
    for _ in range(_REFERENCES):
        drawn = rng.uniform(low, high, (len(points), len(axes))) @ axes + middle
        yield checked_points(drawn, points.metric_name, None, threads)


@aside("Clustering random rows")
def gap_statistic(
    points: Points, ks: list[int], sse: Array, rng: np.random.Generator, threads: Threads
) -> tuple[Array, Array]:
    """Return the gap at each of the rising `ks`, and its standard error. `points` are dense."""
    losses: list[list[float]] = []
    for reference in _references(points, rng, threads):
        growth = Growth(reference, ks[-1], rng, threads, thorough=False)
        losses.append([growth.fit(k).inertia for k in ks])
        report(Progress("Clustering random rows", len(losses), _REFERENCES))
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(losses)
        return logs.mean(axis=0) - np.log(sse), logs.std(axis=0) * np.sqrt(1 + 1 / _REFERENCES)


def first_within_error(ks: list[int], gaps: Array, errors: Array) -> int | None:
    """Return the least k whose gap the next does not beat by more than its standard error."""
    enough = np.flatnonzero(gaps[:-1] >= gaps[1:] - errors[1:])
    return ks[enough[0]] if len(enough) else None
