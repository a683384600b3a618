"""A start that needs no seed: PCA partitioning (Su and Dy 2007).

Begin with one cluster. Again and again, cut the cluster with the largest squared error at its mean,
across its principal axis. The means of the final clusters are the start.
"""

import heapq
from itertools import count
from typing import Any

import numpy as np

from shoal.cluster.kmeans.axis import combine, project_on_axis
from shoal.cluster.kmeans.tally import Tally
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.distance.points import Points

_STEPS = 8


@kernel
def _places(
    rows: Any, weights: Array, members: Array, mean: Array, axis: Array, along: Array
) -> None:
    """Write each member's place `along` the principal axis, starting from the mix it holds."""
    combine(rows, members, mean, along, axis)
    project_on_axis(rows, weights, members, mean, _STEPS, axis, along)


def _sides(points: Points, mean: Array) -> Array:
    members = np.arange(len(points), dtype=np.uint32)
    # Any fixed, irregular mix of the rows will do to start from.
    along = np.cos(np.arange(len(points)) ** 2.0)
    _places(points.rows, points.weights, members, mean, np.empty_like(mean), along)
    return np.array(along > 0, np.int32)


def pca_part(points: Points, n_clusters: int, rng: np.random.Generator, threads: Threads) -> Array:
    """Return the means of a PCA partition. With too few distinct rows, some are repeated."""
    whole = Tally(points, 1, threads).update(np.zeros(len(points), np.int32))
    order = count()
    waiting = [(0.0, next(order), np.arange(len(points)), whole.means[0])]
    indivisible: list[Array] = []
    while waiting and len(waiting) + len(indivisible) < n_clusters:
        report(Progress("Choosing starts", len(waiting), n_clusters))
        _, _, rows, mean = heapq.heappop(waiting)
        part = points if len(rows) == len(points) else points[rows]
        sides = _sides(part, mean)
        halves = Tally(part, 2, threads).update(sides)
        if not halves.weights.all():
            indivisible.append(mean)
            continue
        for side in 0, 1:
            half = -halves.scatters[side], next(order), rows[sides == side], halves.means[side]
            heapq.heappush(waiting, half)
    means = np.array([mean for *_, mean in waiting] + indivisible)
    return points.centres_near(np.resize(means, (n_clusters, points.n_columns)))
