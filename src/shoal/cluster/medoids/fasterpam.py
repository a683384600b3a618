"""FasterPAM (Schubert and Rousseeuw, 2021): make each swap that gains as soon as it is found.

Threads price a batch of candidates against the same medoids. The few that promise a gain are then
priced again one by one, best first, and swapped in. The batches do not depend on the threads, so
neither does the result. It ends as PAM does, where no single swap lowers the loss.
"""

import numpy as np

from shoal.cluster.medoids.cover import Cover
from shoal.cluster.medoids.search import Ending, Search
from shoal.cluster.medoids.swaps import cover_of, promising, room_for, swap_eagerly, swap_gains
from shoal.compute.arrays import Array
from shoal.compute.blocks import row_blocks
from shoal.compute.observer import Progress, report

_DISTANCES_PER_BATCH = 8_000_000

_ROUNDS_TO_RANK = 2
_LEAST_SHORTLIST = 400
_ROWS_PER_SHORTLISTED = 16
_SHORTLISTED_PER_MEDOID = 5
_SHARE_SHAKEN = 0.3
_MOST_SHAKES = 32
# The shakes together may price this share of the table a few times, or else this many distances.
_SHARE_TO_SHAKE = 0.6
_LEAST_TO_SHAKE = 3_000_000
# A shake's swaps take as long as pricing this many candidates for each medoid.
_WORK_OF_SWAPS = 5


def descend(square: Array, cover: Cover, search: Search, candidates: Array, gains: Array) -> Ending:
    """Swap `candidates` into `cover` until none gains, keeping their latest `gains`."""
    batches = row_blocks(candidates, _DISTANCES_PER_BATCH // len(square))
    room, idle = room_for(cover), 0
    for n_iter in range(1, search.max_iter + 1):
        before = cover.loss
        for batch in batches:
            gains[batch] = swap_gains(cover, square, batch, search.threads)
            gainful = promising(cover, batch, gains[batch])
            idle = 0 if swap_eagerly(cover, square, gainful, len(batch), room) else idle + 1
            if idle == len(batches):
                break
        if len(candidates) == len(square) and len(batches) > 1:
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


def _refined(square: Array, cover: Cover, search: Search, ranking: Array) -> Cover:
    """Look past a local optimum: restart one region at a time, and keep what is no worse.

    Most rows could never be good medoids, so the restarts try only those first in `ranking`.
    """
    n_rows, k, rng = len(square), search.n_clusters, search.rng
    size = max(_LEAST_SHORTLIST, n_rows // _ROWS_PER_SHORTLISTED, _SHORTLISTED_PER_MEDOID * k)
    shortlist, gains = ranking[:size], np.empty(n_rows)
    work = (len(shortlist) + _WORK_OF_SWAPS * k) * n_rows
    n_shakes = min(int(max(_SHARE_TO_SHAKE * n_rows**2, _LEAST_TO_SHAKE) / work), _MOST_SHAKES)
    descend(square, cover, search, shortlist, gains)
    for shake in range(n_shakes):
        report(Progress("Refining medoids", shake, n_shakes))
        medoids = _shaken(square, cover.medoids, shortlist, rng)
        trial = cover_of(square, medoids, search.weights, search.threads)
        descend(square, trial, search.quietly(), rng.permutation(shortlist), gains)
        if trial.loss < cover.loss:
            search.announce(trial)
        if trial.loss <= cover.loss:
            cover = trial
    return cover


def swap_first(square: Array, cover: Cover, search: Search) -> Ending:
    """Run FasterPAM on `cover`, and refine its result if asked to."""
    order, gains = search.rng.permutation(len(square)), np.empty(len(square))
    if not search.refine or search.n_clusters == 1:
        return descend(square, cover, search, order, gains)
    # Later rounds find few swaps, and the last descent makes up for them.
    rough = search._replace(max_iter=min(search.max_iter, _ROUNDS_TO_RANK))
    first = descend(square, cover, rough, order, gains)
    ranking = np.argsort(-gains, kind="stable")
    best = _refined(square, cover, search, ranking) if cover.loss > 0 else cover
    if first.converged and best.loss == cover.loss:
        return first
    return descend(square, best, search, ranking, gains)
