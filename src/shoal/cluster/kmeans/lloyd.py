"""Lloyd's algorithm: move each centre to the middle of its cluster, relabel the rows, and repeat.

Neither step can raise the loss. After every round, each row is labelled with its nearest centre
and no cluster is empty, unless there are fewer distinct rows than centres. (Lloyd 1982)
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.kmeans.partition import Partition
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report


class Round(NamedTuple):
    """The event that follows each labelling of the rows. Round 1 labels them for the start."""

    number: int
    partition: Partition


class Run(NamedTuple):
    """How a run ended."""

    n_iter: int
    converged: bool


def _farthest_rows(partition: Partition, count: int) -> Array:
    """Return up to `count` rows that are off their centres, the farthest first, one a cluster."""
    points, labels, costs = partition.points, partition.labels, partition.costs()
    if len(points.weights):
        costs[points.weights == 0] = 0
    greatest = np.full(len(partition.centres), points.resolution)
    np.maximum.at(greatest, labels, costs)
    rows = np.flatnonzero((costs == greatest[labels]) & (costs > points.resolution))
    rows = rows[np.unique(labels[rows], return_index=True)[1]]
    return rows[np.argsort(-costs[rows], kind="stable")[:count]]


def fill_empty_clusters(partition: Partition) -> int:
    """Move the centres of empty clusters onto far rows. Return how many rows changed cluster."""
    n_moved = 0
    while not partition.weights.all():
        empty = np.flatnonzero(partition.weights == 0)
        rows = _farthest_rows(partition, len(empty))
        if len(rows) == 0:
            break
        centres = partition.centres.copy()
        centres[empty[: len(rows)]] = partition.points.centres_at(rows)
        moved = partition.move_to(centres)
        if moved == 0:
            break
        n_moved += moved
    return n_moved


def lloyd(partition: Partition, max_iter: int, tol: float) -> Run:
    """Run until no label changes, the loss falls by less than `tol` of itself, or `max_iter`."""
    fill_empty_clusters(partition)
    report(Round(1, partition))
    for number in range(2, max_iter + 2):
        before = partition.loss
        n_moved = partition.move_to(partition.best_centres()) + fill_empty_clusters(partition)
        report(Round(number, partition))
        report(Progress("Clustering", number))
        if n_moved == 0 or (tol > 0 and before - partition.loss < tol * partition.loss):
            return Run(min(number, max_iter), converged=True)
    return Run(max_iter, converged=False)
