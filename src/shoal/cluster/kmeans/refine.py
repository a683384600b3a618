"""The search for a better clustering than the one that Lloyd's algorithm ends in.

Lloyd's algorithm moves centres only locally, so it cannot bring one from a crowded region to a
neglected one. Each *trial* here makes such jumps, lets the centres settle, and keeps the result if
the loss is lower, as in random swap (Fränti 2018). As in breathing k-means (Fritzke 2020), many
centres jump at first, and fewer after each failure. Thanks to the partition's bounds, a trial
measures only the rows that its jumps can affect, and one that lags too far is given up early.

Effort is counted in passes, never in seconds, so that a seed always gives the same result.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.kmeans.lloyd import fill_empty_clusters, is_perfect
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.seeding import greedy_plus_plus
from shoal.cluster.kmeans.swaps import Swaps
from shoal.cluster.kmeans.transfers import transfer_rows, transfers_matter
from shoal.compute.observer import Progress, report

# A smaller share of the loss counts as no gain.
_NEGLIGIBLE = 1e-4
# A trial goes on while this many more rounds like its last would catch up.
_HORIZON = 8
_MOMENTUM = 0.7
_FIRST_SWAPS_PER_CLUSTER = 0.1
# Single swaps that may fail in a row.
_PATIENCE = 14
# The passes allowed are this much work, in vectorised multiply-adds, but within these limits.
_WORK = 2e11
_PASSES = (100, 500)
# Where a pass is less work than this, a new start is as cheap as a swap, and finds what swaps miss.
_LITTLE_WORK = 4e6
_RESTART_EVERY = 3


class Trial(NamedTuple):
    """The event after a `move`: "settle" at first, "swap" or "restart", and "transfer" at last."""

    move: str
    loss: float
    kept: bool = True


def settle(partition: Partition, max_iter: int, goal: float = np.inf) -> None:
    """Run Lloyd's algorithm with momentum, until it gains little or cannot catch up with `goal`."""
    fill_empty_clusters(partition)
    last_best = None
    for _ in range(max_iter):
        before, best = partition.loss, partition.best_centres()
        target = best
        if last_best is not None:
            target = partition.points.centres_near(best + _MOMENTUM * (best - last_best))
        n_moved = partition.move_to(target) + fill_empty_clusters(partition)
        gain = before - partition.loss
        if partition.loss - goal > _HORIZON * abs(gain):
            return
        if n_moved == 0 or is_perfect(partition) or gain < _NEGLIGIBLE * partition.loss:
            break
        last_best = best
    if last_best is not None:
        partition.move_to(partition.best_centres())
        fill_empty_clusters(partition)


def refine(
    partition: Partition, max_iter: int, rng: np.random.Generator, patience: int = _PATIENCE
) -> None:
    """Leave `partition` at the best centres that trials find, until `patience` fail in a row."""
    points, n_clusters = partition.points, len(partition.centres)
    settle(partition, max_iter)
    report(Trial("settle", partition.loss))
    if n_clusters == 1 or is_perfect(partition) or not partition.weights.all():
        return
    transfers = transfers_matter(partition)
    work = len(points) * points.work(n_clusters)
    first_pass, n_passes = partition.n_passes, int(np.clip(_WORK / work, *_PASSES))
    best_loss, best_centres = partition.loss, partition.centres
    swaps = Swaps(partition, rng)
    count, failures = max(int(_FIRST_SWAPS_PER_CLUSTER * n_clusters), 1), 0
    while failures < patience and partition.n_passes - first_pass < n_passes:
        report(Progress("Refining", partition.n_passes - first_pass, n_passes))
        restart = work < _LITTLE_WORK and failures % _RESTART_EVERY == _RESTART_EVERY - 1
        if restart:
            partition.move_to(greedy_plus_plus(points, n_clusters, rng, partition.threads))
        else:
            partition.move_to(swaps.propose(count, shaken=failures > 0))
        settle(partition, max_iter, best_loss)
        if transfers and work < _LITTLE_WORK and partition.weights.all():
            transfer_rows(partition, _NEGLIGIBLE)
        if best_loss - partition.loss > 2 * _NEGLIGIBLE * best_loss:
            failures = 0
        else:
            failures += count == 1
            count = max(count // 2, 1)
            if not restart:
                swaps.note_failure()
        kept = partition.loss < best_loss * (1 - 1e-9) and bool(partition.weights.all())
        report(Trial("restart" if restart else "swap", partition.loss, kept))
        if kept:
            best_loss, best_centres = partition.loss, partition.centres
            swaps.take_as_base(partition)
    partition.move_to(best_centres)
    if transfers:
        transfer_rows(partition, _NEGLIGIBLE)
        report(Trial("transfer", partition.loss, partition.loss < best_loss * (1 - 1e-9)))
