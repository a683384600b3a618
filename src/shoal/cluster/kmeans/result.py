"""A finished clustering: how its clusters are numbered, and how rows are labelled and scored."""

from typing import NamedTuple

import numpy as np

from shoal.cluster.kmeans.assignment import nearest_centres
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.tally import Moments
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.assigned import assigned_costs
from shoal.distance.points import Points

_COLUMNS_TO_BREAK_TIES = 8


class KMeansFit(NamedTuple):
    """The outcome of k-means. Unless constrained, each row's label is the nearest of `centres`."""

    labels: Array
    centres: Array
    inertia: float
    n_iter: int
    converged: bool
    moments: Moments | None = None
    """Those of the clusters, from which more batches could go on."""


def with_blanks_first(points: Points, labels: Array) -> Array:
    """Give the rows that have no direction to cluster 0: they are as near to every centre."""
    if points.blank is not None:
        labels[points.blank] = 0
    return labels


def label_rows(points: Points, centres: Array, threads: Threads) -> Array:
    """Return each row's nearest centre."""
    return with_blanks_first(points, nearest_centres(points, centres, threads))


def inertia(points: Points, centres: Array, labels: Array, threads: Threads) -> float:
    """Return the weighted sum of the rows' costs: on the sphere, of their cosine distances."""
    return as_inertia(
        points, points.weighted(assigned_costs(points, centres, labels, threads)).sum()
    )


def as_inertia(points: Points, loss: float) -> float:
    """Return the inertia as users know it, from the weighted sum of the rows' costs."""
    loss = float(loss)
    return loss / 2 + points.blank_weight if points.on_sphere else loss


def largest_first(weights: Array, centres: Array) -> Array:
    """Return the clusters in order of falling weight, and of their centres where weights tie."""
    return np.lexsort((*centres.T[:_COLUMNS_TO_BREAK_TIES][::-1], -weights))


def in_order_of(start: Array, centres: Array) -> Array:
    """Return the order in which `centres` lie closest, one to one, to those of a given `start`."""
    # SciPy's solver is slow to import, and few fits need it.
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    return linear_sum_assignment(cdist(start, centres, "sqeuclidean"))[1]  # type: ignore[no-any-return]


def kept_clusters(weights: Array, centres: Array, by_size: bool) -> Array:
    """Return the clusters that have rows, the largest first if `by_size`."""
    order = largest_first(weights, centres) if by_size else np.arange(len(weights))
    return order[weights[order] > 0]


def kept_moments(partition: Partition, by_size: bool) -> Moments:
    """Return the moments of the `kept_clusters`. The next move may overwrite their arrays."""
    order, moments = kept_clusters(partition.weights, partition.centres, by_size), partition.moments
    if np.array_equal(order, np.arange(len(moments.weights))):
        return moments
    return Moments(moments.weights[order], moments.means[order], moments.scatters[order], 0)


def numbered(partition: Partition, by_size: bool) -> tuple[Array, Array]:
    """Return the labels and centres of the clusters that have rows, the largest first if `by_size`.

    A row midway between two centres belongs to the lower number, so it may change sides.
    """
    points = partition.points
    labels, centres, weights = partition.labels, partition.centres, partition.weights
    unsure = partition.close_calls()
    if not weights.all():
        unsure = np.union1d(unsure, np.flatnonzero(weights[labels] == 0))
    while True:
        order = kept_clusters(weights, centres, by_size)
        if np.array_equal(order, np.arange(len(weights))):
            break
        numbers = np.zeros(len(weights), np.int32)
        numbers[order] = np.arange(len(order))
        labels, centres, weights = numbers[labels], centres[order], weights[order]
        if len(unsure):
            settled = nearest_centres(points[unsure], centres, partition.threads)
            if not np.array_equal(settled, labels[unsure]):
                labels[unsure] = settled
                weights = np.bincount(
                    labels, points.weights if len(points.weights) else None, len(order)
                )
    return with_blanks_first(points, labels), centres.copy()
