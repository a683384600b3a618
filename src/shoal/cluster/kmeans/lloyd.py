"""Lloyd's algorithm: move each centre to the middle of its cluster, relabel the rows, and repeat.

Neither step can raise the loss. After every round, each row is labelled with its nearest centre
and no cluster is empty, unless there are fewer distinct rows than centres. (Lloyd 1982)
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shoal.cluster.kmeans.partition import Clustering, Partition
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report


class Round(NamedTuple):
    """The event that follows each labelling of the rows. Round 1 labels them for the start."""

    number: int
    partition: Partition


class Refill(NamedTuple):
    """The event before the centres of empty `clusters` move to those `places`, each on a row."""

    clusters: Array
    places: Array


class Run(NamedTuple):
    """How a run ended."""

    n_iter: int
    converged: bool


def _merge_twins(partition: Partition) -> int:
    """On the sphere, equal directions differ by rounding. Let no two centres share one."""
    points, weights = partition.points, partition.weights
    tight = np.flatnonzero((partition.errors <= points.resolution * weights) & (weights > 0))
    if len(tight) < 2:
        return 0
    centres = partition.centres.copy()
    # Along any irregular direction, twins are neighbours.
    along = np.einsum("ij,j", centres[tight], np.cos(np.arange(points.n_columns) ** 2.0))
    for left, right in pairwise(tight[np.argsort(along)]):
        if np.square(centres[left] - centres[right]).sum() <= 4 * points.resolution:
            centres[right] = centres[left]
    return 0 if np.array_equal(centres, partition.centres) else partition.move_to(centres)


def fill_empty_clusters(partition: Partition) -> int:
    """Move the centres of empty clusters onto far rows. Return how many rows changed cluster."""
    n_moved = _merge_twins(partition) if partition.points.on_sphere else 0
    while not partition.weights.all():
        empty = np.flatnonzero(partition.weights == 0)
        places = partition.far_places(len(empty))
        if len(places) == 0:
            break
        report(Refill(empty[: len(places)], places))
        centres = partition.centres.copy()
        centres[empty[: len(places)]] = places
        moved = partition.move_to(centres)
        if moved == 0:
            break
        n_moved += moved
    return n_moved


def is_perfect(partition: Clustering) -> bool:
    """Say whether every row lies on its centre, but for rounding."""
    return bool(partition.loss <= partition.points.resolution * partition.weights.sum())


def lloyd(partition: Partition, max_iter: int, tol: float) -> Run:
    """Run until no label changes, the loss falls by less than `tol` of itself, or `max_iter`."""
    fill_empty_clusters(partition)
    report(Round(1, partition))
    for number in range(2, max_iter + 2):
        before = partition.loss
        n_moved = partition.move_to_best() + fill_empty_clusters(partition)
        report(Round(number, partition))
        report(Progress("Clustering", number))
        stalled = tol > 0 and before - partition.loss < tol * partition.loss
        if n_moved == 0 or stalled or is_perfect(partition):
            return Run(min(number, max_iter), converged=True)
    return Run(max_iter, converged=False)
