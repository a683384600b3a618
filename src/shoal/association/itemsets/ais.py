"""AIS, the first algorithm for association rules: candidates are made during the scan.

Pass k finds in each basket the frequent sets of length k - 1, and extends each by every later item
of that basket. The extension gets a counter, if it has none yet. Nothing is pruned by its subsets,
so any extension that occurs even once takes memory, and the method is slow by nature. It is refused
when the counters of one pass outgrow their table.

This is the form that extends by one item in a pass, as Agrawal and Srikant (1994) give it.

Agrawal, Imielinski and Swami, "Mining association rules between sets of items in large databases",
1993.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.database import distinct_baskets, span_of
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.levelwise import (
    MOST_SHOWN,
    Pass,
    climb,
    extended,
    judged,
    ranked_items,
)
from shoal.association.rows import Rows
from shoal.compute.arrays import Array
from shoal.compute.hashing import home_slot, next_slot
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report
from shoal.errors import TooLargeError

MOST_COUNTERS = 12_000_000
"""With the free slots among them, so many take about 200 MB."""

_FIRST_COUNTERS = 1 << 12
_STEPS_PER_CALL = 2_000_000
_FULL = -1


class _Known(NamedTuple):
    """The frequent sets so far, as a tree whose nodes are numbered level by level.

    A node adds the item `ranks[node]` to its parent, and its children start at `children[node]`.
    The nodes of the last level, which are the frontier, have no children yet.
    """

    ranks: Array
    children: Array


class _Counters(NamedTuple):
    """A hash table. A key is a frontier set's row and an item, and a count of 0 is a free slot."""

    keys: Array
    counts: Array
    room: Array


def mine(job: Job) -> list[Level]:
    """Return all frequent itemsets."""
    items = ranked_items(job)
    baskets, weights = distinct_baskets(job.baskets, job.counts, items)
    known = _Known(np.arange(len(items)), np.array([len(items)]))

    def step(level: Level) -> Pass:
        nonlocal known
        counters = _count_extensions(baskets, weights, known, level.length + 1)
        n_candidates = np.count_nonzero(counters.counts)
        least = 1 if n_candidates <= MOST_SHOWN else job.limits.min_count
        slots = np.flatnonzero(counters.counts >= least)
        slots = slots[np.argsort(counters.keys[slots])]
        parents, ranks = np.divmod(counters.keys[slots], 1 << 32)
        frequent = counters.counts[slots] >= job.limits.min_count
        ends = np.cumsum(np.bincount(parents[frequent], minlength=len(level.counts)))
        known = _Known(
            np.append(known.ranks, ranks[frequent]),
            np.append(known.children, known.children[-1] + ends),
        )
        counted = extended(level, parents, ranks, counters.counts[slots])
        if n_candidates <= MOST_SHOWN:
            return judged(counted, job.limits.min_count)
        return Pass(counted, int(n_candidates))

    return climb(job, "ais", items, step)


def _count_extensions(baskets: Rows, weights: Array, known: _Known, length: int) -> _Counters:
    """Scan the baskets, and start again with more counters whenever those run out."""
    found = np.empty(len(known.ranks), np.int64)
    room = min(max(_FIRST_COUNTERS, len(known.ranks)), MOST_COUNTERS)
    while True:
        n_slots = room + room // 3 + 2
        counters = _Counters(
            np.empty(n_slots, np.int64), np.zeros(n_slots, np.int32), np.array([room])
        )
        marks = np.full(known.children[0], -1, np.int64)
        basket = 0
        while _FULL < basket < len(weights):
            report(Progress(f"Counting sets of {length} items", basket, len(weights)))
            basket = _scan(baskets, weights, basket, known, marks, found, counters)
        if basket != _FULL:
            return counters
        if room == MOST_COUNTERS:
            raise TooLargeError(
                f"AIS would need more than {MOST_COUNTERS:,} counters for the sets of {length} "
                "items, since it keeps one for every extension that occurs. Use "
                "`algorithm='auto'`, raise `min_support` or `min_count`, or lower `max_len`."
            )
        room = min(4 * room, MOST_COUNTERS)


@kernel
def _scan(
    baskets: Rows,
    weights: Array,
    basket: int,
    known: _Known,
    marks: Array,
    found: Array,
    counters: _Counters,
) -> int:
    """Count from `basket` on for a while, and return the next basket, or else `_FULL`.

    `found` gets the nodes that a basket holds, and `marks[rank]` the last basket with that item.
    """
    frontier, steps = len(known.children) - 1, 0
    while basket < len(weights) and steps < _STEPS_PER_CALL:
        items = baskets.codes[span_of(baskets, basket)]
        for place, rank in enumerate(items):
            marks[rank], found[place] = basket, rank
        waiting = len(items)
        while waiting > 0:
            waiting -= 1
            node = found[waiting]
            if node < frontier:
                for child in range(known.children[node], known.children[node + 1]):
                    found[waiting] = child
                    waiting += marks[known.ranks[child]] == basket
                    steps += 1
                continue
            for rank in items:
                if rank == known.ranks[node]:
                    break
                if not _count(counters, (node - frontier) << 32 | rank, weights[basket]):
                    return _FULL
                steps += 1
        basket += 1
    return basket


@inline
def _count(counters: _Counters, key: int, weight: int) -> bool:
    """Add to a candidate's counter, and say whether there was room for it."""
    slot = home_slot(key, len(counters.keys))
    while counters.counts[slot] != 0 and counters.keys[slot] != key:
        slot = next_slot(slot, len(counters.keys))
    counters.room[0] -= counters.counts[slot] == 0
    counters.keys[slot] = key
    counters.counts[slot] += weight
    return bool(counters.room[0] >= 0)
