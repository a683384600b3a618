"""FasterPAM (Schubert and Rousseeuw, 2021): make each swap that gains as soon as it is found.

Threads price a batch of candidates against the same medoids. The few that promise a gain are then
priced again one by one, best first, and swapped in. The batches do not depend on the threads, so
neither does the result. It ends as PAM does, where no single swap lowers the loss.
"""

import numpy as np

from shoal.cluster.medoids.cover import Cover
from shoal.cluster.medoids.search import Ending, Search
from shoal.cluster.medoids.swaps import cover_of, promising, swap_eagerly, swap_gains
from shoal.compute.arrays import Array
from shoal.compute.blocks import row_blocks
from shoal.compute.observer import Progress, report

_DISTANCES_PER_BATCH = 8_000_000

_LEAST_SHORTLIST = 400
_ROWS_PER_SHORTLISTED = 16
_SHORTLISTED_PER_MEDOID = 5
_SHARE_SHAKEN = 0.3
_MOST_SHAKES = 32
# Fewer shakes are made where their shortlists would hold more distances than this in all.
_DISTANCES_TO_SHAKE = 60_000_000


def descend(square: Array, cover: Cover, search: Search, candidates: Array | None = None) -> Ending:
    """Swap `candidates`, or else all the rows, into `cover` until none of them gains."""
    order = search.rng.permutation(len(square) if candidates is None else candidates)
    batches = row_blocks(order, _DISTANCES_PER_BATCH // len(square))
    costs, idle = np.empty_like(cover.removal), 0
    for n_iter in range(1, search.max_iter + 1):
        before = cover.loss
        for batch in batches:
            gainful = promising(cover, square, batch, search.threads)
            idle = 0 if swap_eagerly(cover, square, gainful, len(batch), costs) else idle + 1
            if idle == len(batches):
                break
        if candidates is None:
            report(Progress("Swapping medoids", n_iter))
        if cover.loss < before:
            search.announce(cover)
        if idle == len(batches):
            return Ending(cover, n_iter, True)
    return Ending(cover, search.max_iter, False)


def _shaken(square: Array, medoids: Array, shortlist: Array, rng: np.random.Generator) -> Array:
    """Return `medoids` with those around a random row exchanged for random ones of `shortlist`."""
    is_free = np.ones(len(square), bool)
    is_free[medoids] = False
    free = shortlist[is_free[shortlist]]
    count = max(int(_SHARE_SHAKEN * len(medoids)), int(rng.integers(2, 5)))
    slots = np.argsort(square[rng.integers(len(square)), medoids], kind="stable")
    slots = slots[: min(count, len(free))]
    shaken = medoids.copy()
    shaken[slots] = rng.choice(free, len(slots), replace=False)
    return shaken


def refined(square: Array, ending: Ending, search: Search) -> Ending:
    """Look past a local optimum: restart one region at a time, and keep what is no worse.

    The restarts try only a shortlist, of the rows that came closest to being medoids.
    """
    best, n_rows, k = ending.cover, len(square), search.n_clusters
    size = max(_LEAST_SHORTLIST, n_rows // _ROWS_PER_SHORTLISTED, _SHORTLISTED_PER_MEDOID * k)
    n_shakes = min(_DISTANCES_TO_SHAKE // (min(size, n_rows) * n_rows), _MOST_SHAKES)
    if k == 1 or best.loss == 0 or not n_shakes:
        return ending
    gains = swap_gains(best, square, np.arange(n_rows), search.threads)
    shortlist = np.argsort(-gains, kind="stable")[:size]
    for shake in range(n_shakes):
        report(Progress("Refining medoids", shake, n_shakes))
        medoids = _shaken(square, best.medoids, shortlist, search.rng)
        trial = cover_of(square, medoids, search.weights, search.threads)
        descend(square, trial, search.quietly(), shortlist)
        if trial.loss < best.loss:
            search.announce(trial)
        if trial.loss <= best.loss:
            best = trial
    last = descend(square, best, search)
    return last._replace(n_iter=max(ending.n_iter, last.n_iter))
