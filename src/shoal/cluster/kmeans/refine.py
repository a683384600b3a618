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
from shoal.cluster.kmeans.miniature import Miniature, suits_miniature
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.seeding import greedy_plus_plus
from shoal.cluster.kmeans.settling import NEGLIGIBLE, settle
from shoal.cluster.kmeans.swaps import Swaps
from shoal.cluster.kmeans.transfers import transfer_rows, transfers_matter
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report

# A trial is kept if its loss is below this share of the best, which rounding cannot bring about.
_LOWER = 1 - 1e-6
_FIRST_SWAPS_PER_CLUSTER = 0.1
# Single swaps that may fail in a row.
_PATIENCE = 14
# The passes allowed are this much work, in vectorised multiply-adds, but within these limits.
_WORK = 2e11
_PASSES = (100, 500)
# Where a pass is less work than this, a new start is as cheap as a swap, and finds what swaps miss.
_LITTLE_WORK = 4e6
# One trial in three is then a new start, or two in three among this few clusters.
_FEW_CLUSTERS = 4
# The search ends once this many new starts in a row have come within this share of the best loss.
_AGREEING_STARTS, _AGREEMENT = 5, 1e-3


class Trial(NamedTuple):
    """The event after a `move`: "settle" at first, "swap" or "restart", and "transfer" at last."""

    move: str
    loss: float
    kept: bool = True


def _work(partition: Partition) -> float:
    return len(partition.points) * partition.points.work(len(partition.centres))


class Trials:
    """Makes trials on a partition of any kind. Each leaves its `outcome` there."""

    def __init__(self, partition: Partition, max_iter: int) -> None:
        self.outcome, self._max_iter = partition, max_iter
        matter = transfers_matter(partition.points, len(partition.centres))
        self._transfers = matter and _work(partition) < _LITTLE_WORK

    def start_from(self, centres: Array, goal: float) -> None:
        """Let `centres` settle, unless they cannot catch up with `goal`."""
        partition = self.outcome
        if centres is not partition.centres:
            partition.move_to(centres)
        settle(partition, self._max_iter, goal)
        if self._transfers and goal < np.inf and partition.weights.all():
            transfer_rows(partition, NEGLIGIBLE)

    def restart(self, rng: np.random.Generator, goal: float) -> None:
        """Do the same from centres that k-means++ draws."""
        last = self.outcome
        self.start_from(greedy_plus_plus(last.points, len(last.centres), rng, last.threads), goal)


def _search(
    trials: Trials | Miniature, start: Partition, rng: np.random.Generator, patience: int
) -> tuple[Array, float]:
    """Return the best centres that trials find, and their loss."""
    outcome, work = trials.outcome, _work(start)
    trials.start_from(start.centres, np.inf)
    best_centres, best_loss = outcome.centres, outcome.loss
    report(Trial("settle", best_loss))
    if len(best_centres) == 1 or not patience or is_perfect(outcome) or not outcome.weights.all():
        return best_centres, best_loss
    first_pass, n_passes = outcome.n_passes, int(min(max(_WORK / work, _PASSES[0]), _PASSES[1]))
    few = len(best_centres) <= _FEW_CLUSTERS
    restarts = work < _LITTLE_WORK or (few and isinstance(trials, Miniature))
    swaps = Swaps(outcome, rng)
    count, failures, agreeing = max(int(_FIRST_SWAPS_PER_CLUSTER * len(best_centres)), 1), 0, 0
    while failures < patience and outcome.n_passes - first_pass < n_passes:
        report(Progress("Refining", outcome.n_passes - first_pass, n_passes))
        restart = restarts and failures % 3 >= 2 - few
        if restart:
            trials.restart(rng, best_loss)
        else:
            trials.start_from(swaps.propose(count, shaken=failures > 0), best_loss)
        if best_loss - outcome.loss > 2 * NEGLIGIBLE * best_loss:
            failures = agreeing = 0
        else:
            if restart:
                agreeing = agreeing + 1 if outcome.loss < best_loss * (1 + _AGREEMENT) else 0
            failures += count == 1
            count = max(count // 2, 1)
            if not restart and failures < patience:
                swaps.note_failure()
        kept = outcome.loss < best_loss * _LOWER and bool(outcome.weights.all())
        report(Trial("restart" if restart else "swap", outcome.loss, kept))
        if kept:
            best_centres, best_loss = outcome.centres, outcome.loss
            swaps.take_as_base(outcome)
        if agreeing == _AGREEING_STARTS:
            break
    return best_centres, best_loss


def refine(
    partition: Partition, max_iter: int, rng: np.random.Generator, patience: int = _PATIENCE
) -> None:
    """Leave `partition` at the best centres that trials find, until `patience` fail in a row."""
    points, n_clusters = partition.points, len(partition.centres)
    fill_empty_clusters(partition)
    if suits_miniature(points, n_clusters) and not is_perfect(partition):
        miniature = Miniature(points, n_clusters, max_iter, partition.threads)
        # Many small clusters have many local optima, and there a trial costs next to nothing.
        rugged = n_clusters > 2 * _FEW_CLUSTERS and _work(partition) < _LITTLE_WORK / 4
        centres, _ = _search(miniature, partition, rng, patience + rugged * patience // 2)
        partition.move_if_better(centres)
        if partition.weights.all() and miniature.can_tell(partition):
            return
    centres, loss = _search(Trials(partition, max_iter), partition, rng, patience)
    if centres is not partition.centres:
        partition.move_to(centres)
    if n_clusters > 1 and transfers_matter(points, n_clusters) and partition.weights.all():
        transfer_rows(partition, NEGLIGIBLE)
        report(Trial("transfer", partition.loss, partition.loss < loss * _LOWER))
