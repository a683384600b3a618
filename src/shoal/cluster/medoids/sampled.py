"""k-medoids in memory linear in the rows: FasterPAM on a sample, improved against all the rows.

Each round first moves every medoid to the best of some members of its cluster, all at once. It then
offers real swaps to the members that came next, and to rows that are badly served, such as a small
far group that the sample missed. Both steps are judged on all the rows, so the loss never rises.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.medoids.blockwise import map_tables
from shoal.cluster.medoids.cover import Cover, add_up, blank_cover, rank
from shoal.cluster.medoids.search import Ending, Search
from shoal.cluster.medoids.swaps import NO_SWAP, new_prices, promising, try_swap
from shoal.cluster.medoids.tabled import search_dtype, search_table
from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import row_blocks
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.distance.objects import Objects
from shoal.distance.tables import square_table

SAMPLE_ROWS = 4000
_SAMPLE_ROWS_PER_MEDOID = 8
_MOST_SAMPLE_BYTES = 256_000_000

_MEMBERS_TRIED = 128
_RUNNERS_UP = 12
_BADLY_SERVED = 32
# Swaps put prices out of date, so they are made again for each so many candidates.
_PRICED_AGAIN = 4
_DISTANCES_TO_SWAP = 100_000_000
_DISTANCES_AT_ONCE = 32_000_000
# The search ends with the first round that takes less than this share off the loss.
_TOLERANCE = 2e-4


class _Ruler(NamedTuple):
    """Measures among `objects`, and gives the distances as `dtype`."""

    objects: Objects
    dtype: np.dtype[Any]
    threads: Threads

    def map(
        self, use: Callable[[slice, Array], Any], few: Array, rows: Array | None = None
    ) -> list[Any]:
        """Do as `map_tables` does, from the rows `few` to some `rows` or else to all."""
        return map_tables(use, self.objects[few], self.objects, self.dtype, self.threads, rows)


def _draw(weights: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return `count` rows, the heavy more likely, and weights under which they stand for all.

    This is priority sampling (Duffield, Lund and Thorup, 2007).
    """
    if count >= len(weights):
        return np.arange(len(weights)), weights
    priorities = weights / (1 - rng.random(len(weights)))
    top = np.argpartition(priorities, -count - 1)[-count - 1 :]
    rows = np.sort(top[1:])
    return rows, frozen(np.maximum(weights[rows], priorities[top[0]]))


def _start(ruler: _Ruler, search: Search) -> Array:
    if not isinstance(search.init, str):
        return search.init
    objects, dtype, k = ruler.objects, ruler.dtype, search.n_clusters
    most = int((_MOST_SAMPLE_BYTES / dtype.itemsize) ** 0.5)
    size = min(max(SAMPLE_ROWS, _SAMPLE_ROWS_PER_MEDOID * k), most)
    rows, weights = _draw(search.weights, max(size, k), search.rng)
    if len(rows) == k:
        return rows
    square = frozen(square_table(objects[rows], search.threads, dtype))
    ending = search_table(square, "fasterpam", search.quietly()._replace(weights=weights))
    return rows[ending.cover.medoids]


def _rank_again(ruler: _Ruler, cover: Cover, rows: Array | None = None) -> None:
    """Measure `rows`, or else all, against the medoids, and bring `cover` up to date."""
    places = np.arange(len(ruler.objects), dtype=np.uint32)
    listed = places if rows is None else rows
    slots = np.arange(len(cover.medoids))
    ruler.map(
        lambda span, table: rank(cover, listed[span], table, slots, places[: table.shape[1]]),
        cover.medoids,
        rows,
    )
    add_up(cover)


def _contenders(cover: Cover, slot: int, members: Array, rng: np.random.Generator) -> Array:
    """Return a medoid and then some of its `members`: all the nearest, and ever fewer beyond."""
    medoid = cover.medoids[slot]
    others = members[cover.nearest[members] > 0]
    others = others[np.argsort(cover.nearest[others], kind="stable")]
    places, _ = _draw(1 / np.arange(1, len(others) + 1), _MEMBERS_TRIED, rng)
    return np.concatenate([[medoid], others[places]])


def _most_central(ruler: _Ruler, cover: Cover, contenders: Array, members: Array) -> Array:
    """Return the best few `contenders`, by the sum of their distances to `members`."""
    weights = cover.weights[members]
    sums = ruler.map(
        lambda span, table: np.einsum("ij,j->i", table, weights[span]), contenders, members
    )
    totals = sum(sums, np.zeros(len(contenders)))
    return contenders[np.argsort(totals, kind="stable")[: 1 + _RUNNERS_UP]]


def _recentre(ruler: _Ruler, cover: Cover, search: Search) -> Array:
    """Move each medoid to the middle of its cluster. Return the runners-up, the best ones first."""
    sizes = np.bincount(cover.labels, minlength=len(cover.medoids))
    clusters = np.split(np.argsort(cover.labels, kind="stable"), np.cumsum(sizes)[:-1])
    rankings = np.full((len(clusters), 1 + _RUNNERS_UP), -1)
    for slot, members in enumerate(clusters):
        contenders = _contenders(cover, slot, members, search.rng)
        best = _most_central(ruler, cover, contenders, members)
        rankings[slot, : len(best)] = best
    cover.medoids[:] = rankings[:, 0]
    _rank_again(ruler, cover)
    runners_up = search.rng.permutation(rankings)[:, 1:].T.ravel()
    return runners_up[runners_up >= 0]


def _offer_swaps(ruler: _Ruler, cover: Cover, candidates: Array) -> None:
    """Swap in each of `candidates` that lowers the loss of all the rows."""
    table, threads = np.empty((len(candidates), len(ruler.objects)), ruler.dtype), ruler.threads
    ruler.map(lambda span, block: np.copyto(table[:, span], block), candidates)
    table, prices = frozen(table), new_prices(table)
    gainful = promising(cover, table, np.arange(len(table)), prices, threads)
    for some in row_blocks(gainful, _PRICED_AGAIN):
        for line in promising(cover, table, some, prices, threads):
            n_stale = try_swap(cover, table[line], prices.slots[line], candidates[line])
            if n_stale != NO_SWAP:
                _rank_again(ruler, cover, cover.stale[:n_stale])


def search_sampled(objects: Objects, search: Search) -> Ending:
    """Run the sampled method from one start."""
    ruler = _Ruler(objects, search_dtype(objects), search.threads)
    cover = blank_cover(_start(ruler, search), search.weights)
    _rank_again(ruler, cover)
    search.announce(cover)
    for n_iter in range(1, search.max_iter + 1):
        report(Progress("Improving medoids on all rows", n_iter - 1))
        before = cover.loss
        runners_up = _recentre(ruler, cover, search)[: _DISTANCES_TO_SWAP // len(objects)]
        count = max(_BADLY_SERVED, len(runners_up) // 4)
        badly_served, _ = _draw(cover.weights * cover.nearest, count, search.rng)
        candidates = np.concatenate([badly_served, runners_up])
        for batch in row_blocks(candidates, _DISTANCES_AT_ONCE // len(objects)):
            _offer_swaps(ruler, cover, batch)
        if cover.loss < before:
            search.announce(cover)
        if cover.loss >= (1 - _TOLERANCE) * before:
            return Ending(cover, n_iter, True)
    return Ending(cover, search.max_iter, False)
