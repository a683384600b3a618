"""The itemsets of baskets in parts: the same sets, in the same order, as in memory.

Two scans are enough (`partition`), unless the threshold is so low for the size of a part that the
candidates outgrow `memory`. Then the sets are found one length after another (`apriori`).
"""

from collections.abc import Callable

import numpy as np

from shoal.association.counting import count_in_parts
from shoal.association.itemsets import partition
from shoal.association.itemsets.apriori import joined_level
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.kinds import by_items, derive
from shoal.association.itemsets.levels import Level, relabelled, size_of
from shoal.association.itemsets.levelwise import Pass, climb, judged
from shoal.association.itemsets.order import in_search_order
from shoal.association.rows import ranks_of
from shoal.association.spread.rows import SpreadRows
from shoal.association.thresholds import DEFAULT_MAX_RESULTS
from shoal.compute.arrays import Array
from shoal.compute.parts import Parts
from shoal.compute.threads import Threads
from shoal.errors import InputError, TooLargeError

_BYTES_FOR_A_CANDIDATE = 200
_FEWEST_CANDIDATES = 2_000_000
# Past so many candidates for each set that may be returned, the result is surely too large.
_CANDIDATES_FOR_A_RESULT = 16


class _ListTooLongError(Exception):
    pass


class _Listing(Job):
    """A search for all the sets, on the way to those of another kind."""

    def check_size(self, n_itemsets: float) -> None:
        if n_itemsets > self.limits.max_results:
            raise _ListTooLongError


def mine_spread(job: Job, algorithm: str, in_memory: Callable[[Job], list[Level]]) -> list[Level]:
    """Return the itemsets of any kind. What parts cannot give is left to a miner `in_memory`."""
    baskets: SpreadRows = job.baskets
    listing = job.in_codes()
    if job.kind != "all":
        most = max(job.limits.max_results, DEFAULT_MAX_RESULTS)
        listing = _Listing(*listing._replace(kind="all"))
        listing = listing.with_limits(max_len=job.limits.max_len + 1, max_results=most)
    try:
        levels = _all_sets(listing, baskets)
    except _ListTooLongError:
        if not baskets.can_be_held:
            raise TooLargeError(
                f"In parts, the {job.kind} itemsets are picked from all the frequent ones, and "
                f"those are more than {listing.limits.max_results:,}. Raise the threshold, limit "
                "their length with `max_len`, or raise `memory` so that the baskets fit."
            ) from None
        levels = None
    if levels is None:
        return in_memory(job._replace(baskets=baskets.held("")))
    items = job.frequent_items().astype(np.uint32)
    levels = relabelled(levels, ranks_of(items, len(job.counts)), job.threads)
    if algorithm == "auto":
        levels = in_search_order(levels)
    if job.kind == "all":
        return relabelled(levels, job.cells[items], job.threads)
    levels = derive(job, relabelled(levels, items, job.threads), "all")
    return by_items(levels) if job.wants_baskets else levels


def _all_sets(job: Job, baskets: SpreadRows) -> list[Level] | None:
    """Return the sets, or None if they need more than two scans and the baskets can be held."""
    parts = baskets.parts(partition.parts_wanted(job))
    room = max(baskets.allowance.memory // _BYTES_FOR_A_CANDIDATE, _FEWEST_CANDIDATES)
    n_items = len(job.frequent_items())
    job.check_size(n_items)
    found = partition.candidates(
        job, parts, min(room, _CANDIDATES_FOR_A_RESULT * job.limits.max_results)
    )
    levels = partition.counted(job, parts, found.levels)
    if found.are_all:
        return partition.frequent_among(job, levels)
    job.check_size(
        n_items + size_of([judged(own, job.limits.min_count).frequent for own in levels])
    )
    return None if baskets.can_be_held else _level_by_level(job, parts, room)


def _level_by_level(job: Job, parts: Parts, room: int) -> list[Level]:
    found = partition.candidates(job.with_limits(max_len=2), parts, room)
    if not found.are_all:
        raise InputError(
            f"A count of {job.limits.min_count:,} is too low for baskets in {len(parts):,} parts: "
            "too many pairs of items are frequent in one part or another. Raise `min_support` or "
            "`min_count`, or raise `memory` for fewer parts."
        )
    pairs = partition.counted(job, parts, found.levels)
    items = job.frequent_items().astype(np.uint32)

    def count(sets: Array, _: Array) -> Array:
        return count_in_parts(parts, len(job.counts), [items[sets]])[0]

    def step(level: Level) -> Pass:
        if level.length == 1 and pairs:
            return judged(
                Level(pairs[0].sets[:, ::-1].copy(), pairs[0].counts), job.limits.min_count
            )
        if level.length == 1:
            return Pass(Level(np.zeros((0, 2), np.uint32), np.zeros(0, np.int64)), 0)
        return joined_level(job._replace(threads=Threads(1)), count, level)

    return climb(job, "apriori", items, step)
