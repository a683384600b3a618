"""Bringing the centres of a trial to rest quickly: Lloyd's algorithm, with momentum."""

import numpy as np

from shoal.cluster.kmeans.lloyd import fill_empty_clusters, is_perfect
from shoal.cluster.kmeans.partition import Partition
from shoal.compute.kernel import inline

NEGLIGIBLE = 1e-4
"""A smaller share of the loss counts as no gain."""
MOMENTUM = 0.7

# A trial goes on while this many more rounds like its last would catch up.
_HORIZON = 8


@inline
def is_hopeless(loss: float, goal: float, gain: float) -> bool:
    """Say whether a trial whose last round had that `gain` lags too far behind its `goal`."""
    return loss - goal > _HORIZON * abs(gain)


def settle(partition: Partition, max_iter: int, goal: float = np.inf) -> None:
    """Run until a round gains little, or the loss cannot catch up with `goal`."""
    fill_empty_clusters(partition)
    last_best = None
    for _ in range(max_iter):
        before, best = partition.loss, partition.best_centres()
        target = best
        if last_best is not None:
            target = best - last_best
            target *= MOMENTUM
            target += best
            target = partition.points.centres_near(target) if partition.points.on_sphere else target
        n_moved = partition.move_to(target) + fill_empty_clusters(partition)
        gain = before - partition.loss
        if is_hopeless(partition.loss, goal, gain):
            return
        if n_moved == 0 or is_perfect(partition) or gain < NEGLIGIBLE * partition.loss:
            break
        last_best = best
    if last_best is not None:
        partition.move_to_best()
        fill_empty_clusters(partition)
