"""FasterPAM (Schubert and Rousseeuw, 2021): make each swap that gains as soon as it is found.

Most rows could never be good medoids. So in a large table, each round has threads price all the
candidates against the same medoids, and then swaps among a shortlist of the best, which fits in the
cache. Either way the search ends as PAM does, where no single swap lowers the loss.
"""

from functools import partial

import numpy as np

from shoal.cluster.medoids.cover import Cover
from shoal.cluster.medoids.search import Ending, Search
from shoal.cluster.medoids.swaps import (
    Prices,
    cover_of,
    new_prices,
    promising,
    room_for,
    swap_eagerly,
)
from shoal.compute.arrays import Array
from shoal.compute.blocks import row_blocks
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads

# Few enough that Ctrl-C is felt at once.
_DISTANCES_PER_CALL = 30_000_000

_LEAST_SHORTLIST = 400
_ROWS_PER_SHORTLISTED = 16
_SHORTLISTED_PER_MEDOID = 5
# A table is large if it holds more than this many shortlists.
_SHORTLISTS_IF_LARGE = 5

_ROUNDS_TO_RANK = 2
_SHARE_SHAKEN = 0.3
_MOST_SHAKES = 32
_SHAKES_PER_MEDOID = 4
# The shakes together may price this share of the table a few times, or else this many distances.
_SHARE_TO_SHAKE = 0.6
_LEAST_TO_SHAKE = 3_000_000
# A shake's swaps take as long as pricing this many candidates for each medoid.
_WORK_OF_SWAPS = 5
# Shakes of more distances than this run two at a time, from the same medoids.
_DISTANCES_TO_PAIR = 1_000_000


def _shortlist_size(n_rows: int, n_clusters: int) -> int:
    least = max(_LEAST_SHORTLIST, _SHORTLISTED_PER_MEDOID * n_clusters)
    return min(max(least, n_rows // _ROWS_PER_SHORTLISTED), n_rows)


def _ranking(prices: Prices) -> Array:
    return np.argsort(-prices.gains, kind="stable")


def _by_turns(
    square: Array, cover: Cover, search: Search, candidates: Array, prices: Prices
) -> Ending:
    """Swap `candidates` into `cover` until none gains, keeping their latest `prices`."""
    batches = row_blocks(candidates, _DISTANCES_PER_CALL // len(square))
    room, idle = room_for(cover), 0
    for n_iter in range(1, search.max_iter + 1):
        before = cover.loss
        for batch in batches:
            idle = swap_eagerly(cover, square, batch, prices, room, idle, len(candidates))
        if cover.loss < before:
            search.announce(cover)
        if idle >= len(candidates):
            return Ending(cover, n_iter, True)
    return Ending(cover, search.max_iter, False)


def _by_shortlists(
    square: Array, cover: Cover, search: Search, candidates: Array, prices: Prices
) -> Ending:
    """Do as `_by_turns` does, for all the rows of a large table."""
    size = _shortlist_size(len(square), search.n_clusters)
    for n_iter in range(1, search.max_iter + 1):
        report(Progress("Swapping medoids", n_iter - 1))
        before = cover.loss
        if n_gainful := len(promising(cover, square, candidates, prices, search.threads)):
            shortlist = _ranking(prices)[: max(size, n_gainful)]
            _by_turns(square, cover, search.quietly(), shortlist, prices)
        if cover.loss == before:
            return Ending(cover, n_iter, True)
        search.announce(cover)
    return Ending(cover, search.max_iter, False)


def _shaken(square: Array, medoids: Array, search: Search, shake: tuple[Array, int, int]) -> Cover:
    """Exchange the `count` medoids nearest to a `row` for the first `candidates`, and search on."""
    candidates, row, count = shake
    is_free = np.ones(len(square), bool)
    is_free[medoids] = False
    free = candidates[is_free[candidates]][: min(count, len(medoids))]
    start = medoids.copy()
    start[square[row][medoids].argsort(kind="stable")[: len(free)]] = free
    cover = cover_of(square, start, search.weights, search.threads)
    return _by_turns(square, cover, search, candidates, new_prices(square)).cover


def _refined(square: Array, cover: Cover, search: Search, shortlist: Array) -> Cover:
    """Look past a local optimum: restart one region at a time, and keep what is no worse."""
    n_rows, k, rng = len(square), search.n_clusters, search.rng
    work = (len(shortlist) + _WORK_OF_SWAPS * k) * n_rows
    affordable = int(max(_SHARE_TO_SHAKE * n_rows**2, _LEAST_TO_SHAKE) / work)
    n_shakes = min(affordable, _SHAKES_PER_MEDOID * k, _MOST_SHAKES)
    shakes = [
        (rng.permutation(shortlist), row, max(count, int(_SHARE_SHAKEN * k)))
        for row, count in rng.integers((0, 2), (n_rows, 5), (n_shakes, 2)).tolist()
    ]
    alone, step = search.quietly()._replace(threads=Threads(1)), 1 + (work > _DISTANCES_TO_PAIR)
    for done in range(0, n_shakes, step):
        report(Progress("Refining medoids", done, n_shakes))
        shake = partial(_shaken, square, cover.medoids, alone)
        for trial in search.threads.map(shake, shakes[done : done + step]):
            if trial.loss < cover.loss:
                search.announce(trial)
            if trial.loss <= cover.loss:
                cover = trial
    return cover


def swap_first(square: Array, cover: Cover, search: Search) -> Ending:
    """Run FasterPAM on `cover`, and refine its result if asked to."""
    order, prices = search.rng.permutation(len(square)), new_prices(square)
    size, descend = _shortlist_size(len(square), search.n_clusters), _by_turns
    if len(square) > _SHORTLISTS_IF_LARGE * size:
        # Against a poor start nearly every row would gain, so a few go first.
        _by_turns(square, cover, search._replace(max_iter=1), order[:size], prices)
        descend = _by_shortlists
    if not search.refine or search.n_clusters == 1:
        return descend(square, cover, search, order, prices)
    # Later rounds find few swaps, and the last descent makes up for them.
    rough = search._replace(max_iter=min(search.max_iter, _ROUNDS_TO_RANK))
    first, ranking = descend(square, cover, rough, order, prices), _ranking(prices)
    if not first.converged and descend is _by_turns:
        _by_turns(square, cover, search, ranking[:size], prices)
    best = _refined(square, cover, search, ranking[:size]) if cover.loss > 0 else cover
    if first.converged and best.loss == cover.loss:
        return first
    return descend(square, best, search, ranking, prices)
