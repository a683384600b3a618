"""The N most frequent itemsets, with no threshold to give.

They are the first N in order of falling count, then rising length, then the items. So every subset
of a chosen itemset is ahead of it, and the answer does not depend on how it was found.

The threshold is found by bisection. A search that meets many more than N sets gives up at once, so
each trial costs about as much as the answer. Where very many sets tie at the last count, only the
shorter ones among them are listed.
"""

import math
from collections.abc import Callable

import numpy as np

from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, size_of
from shoal.association.spread.rows import size_counts
from shoal.errors import TooLargeError

Miner = Callable[[Job], list[Level]]

# A trial may find this many times the sets that are wanted, and so many more.
_SLACK = 4
_SPARE = 10_000


def most_frequent(job: Job, top: int, miner: Miner | None, default: Miner) -> list[Level]:
    """Return the first `top` itemsets of `job`, from `miner` or else from the `default` one."""
    # Which sets are maximal depends on the threshold, so that cannot be raised.
    if job.kind == "maximal" or top > job.limits.max_results:
        return _first((miner or default)(job), top)
    job = job.with_limits(max_results=max(job.limits.max_results, top + _SPARE))
    min_count, levels = _bisect(job, top, default)
    if miner is not None:
        levels = miner(job.with_limits(min_count=min_count))
    if size_of(levels) < top and min_count > job.limits.min_count:
        ties = job.with_limits(min_count=min_count - 1)
        levels += _shortest_ties(ties, top - size_of(levels), miner or default)
    return _first(levels, top)


def _bisect(job: Job, top: int, miner: Miner) -> tuple[int, list[Level]]:
    """Return a threshold and its itemsets: enough of them, unless the next lower has too many."""
    budget = min(_SLACK * top + _SPARE, job.limits.max_results)
    too_low, too_high = job.limits.min_count - 1, int(job.counts.max(initial=0)) + 1
    levels: list[Level] = []
    # At the count of the item in place `top`, the single items are enough.
    guess = int(np.sort(job.counts)[-top]) if top <= len(job.counts) else 0
    while too_high - too_low > 1:
        if not too_low < guess < too_high:
            guess = max(math.isqrt(too_low * too_high or too_high), too_low + 1)
        try:
            levels = miner(job.with_limits(min_count=guess, max_results=budget))
        except TooLargeError:
            too_low = guess
            continue
        too_high = guess
        if size_of(levels) >= top:
            break
    return too_high, levels


def _shortest_ties(job: Job, wanted: int, miner: Miner) -> list[Level]:
    """Return the sets whose count is the threshold, up to the first length that gives enough."""
    ties: list[Level] = []
    longest = min(job.limits.max_len, len(size_counts(job.baskets)) - 1)
    for max_len in range(1, longest + 1):
        levels = miner(job.with_limits(max_len=max_len))
        ties = [level.where(level.counts == job.limits.min_count) for level in levels]
        if size_of(ties) >= wanted:
            break
    return ties


def _first(levels: list[Level], top: int) -> list[Level]:
    """Keep the first `top` sets. The levels that tie at the last count come shorter ones first."""
    if size_of(levels) <= top:
        return levels
    counts = np.concatenate([level.counts for level in levels])
    last = np.partition(counts, -top)[-top]
    places = top - int((counts > last).sum())
    kept = []
    for level in levels:
        chosen, tied = level.counts > last, np.flatnonzero(level.counts == last)
        if 0 < places < len(tied):
            tied = tied[np.lexsort(level.sets[tied].T[::-1])]
        chosen[tied[:places]] = True
        places -= len(tied[:places])
        kept.append(level.where(chosen))
    return kept
