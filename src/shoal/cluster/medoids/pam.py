"""Partitioning Around Medoids (Kaufman and Rousseeuw, "Finding Groups in Data", 1990).

BUILD adds the medoid that lowers the loss most until there are k. SWAP then makes the best of all
swaps until none gains. The choices are those of the classic method, but a swap takes n * n steps
rather than k times as many, and BUILD skips the candidates that cannot win.
"""

import numpy as np

from shoal.cluster.medoids.cover import Cover
from shoal.cluster.medoids.search import Ending, Search
from shoal.cluster.medoids.swaps import new_prices, promising, room_for, swap_eagerly
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.compute.vector_math import maximum

_WORK_PER_DISTANCE = 32
_FIRST_BATCH = 16
_DISTANCES_PER_TASK = 4_000_000


@kernel
def _add_gains(square: Array, weights: Array, nearest: Array, rows: Array, gains: Array) -> None:
    for candidate in rows:
        distances, gain = square[candidate], 0.0
        for row in range(len(distances)):
            gain += weights[row] * maximum(nearest[row] - distances[row], 0.0)
        gains[candidate] = gain


def _best_addition(
    square: Array, weights: Array, nearest: Array, bounds: Array, threads: Threads
) -> int:
    """Return the row that gains most as one more medoid: the last, if several do.

    A row's gain only falls as medoids are added, so its last known one is kept in `bounds`, and is
    worked out again only while it might be the greatest.
    """
    queue = np.argsort(-bounds, kind="stable")
    best, size = -1.0, _FIRST_BATCH
    while len(queue) and bounds[queue[0]] >= best:
        batch, queue = queue[:size], queue[size:]
        batch = batch[bounds[batch] >= 0]
        threads.map(
            lambda rows: _add_gains(square, weights, nearest, rows, bounds),
            [batch[span] for span in threads.spans(len(batch), _WORK_PER_DISTANCE * len(square))],
        )
        best, size = max(best, bounds[batch].max()), 2 * size
    return _last_greatest(bounds)


def _last_greatest(values: Array) -> int:
    return len(values) - 1 - int(values[::-1].argmax())


def build(square: Array, weights: Array, n_clusters: int, threads: Threads) -> Array:
    """Return the medoids that BUILD chooses."""
    sums = threads.map(
        lambda span: np.einsum("ij,j->i", square[span], weights),
        spans(len(square), _DISTANCES_PER_TASK // len(square)),
    )
    medoids = [_last_greatest(-np.concatenate(sums))]
    nearest, bounds = np.full((2, len(square)), np.inf)
    while len(medoids) < n_clusters:
        report(Progress("Choosing medoids", len(medoids), n_clusters))
        np.minimum(nearest, square[medoids[-1]], out=nearest)
        bounds[medoids[-1]] = -np.inf
        medoids.append(_best_addition(square, weights, nearest, bounds, threads))
    return np.array(medoids)


def swap_best(square: Array, cover: Cover, search: Search) -> Ending:
    """Run SWAP on `cover`. Of equally good swaps, it makes the one with the lowest rows."""
    rows, prices, room = np.arange(len(square)), new_prices(square), room_for(cover)
    for n_iter in range(1, search.max_iter + 1):
        one_by_one = promising(cover, square, rows, prices, search.threads)[:, None]
        if all(swap_eagerly(cover, square, one, prices, room, 0, 1) for one in one_by_one):
            return Ending(cover, n_iter, True)
        report(Progress("Swapping medoids", n_iter))
        search.announce(cover)
    return Ending(cover, search.max_iter, False)
