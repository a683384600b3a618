"""Apriori: join, prune and count, one length after another.

Every subset of a frequent set is frequent. So the candidates of length k + 1 are the joins of two
frequent sets of length k that differ only in their last item, less those that have an infrequent
subset. A scan of the baskets counts the rest (`scan`). Pairs, of which none can be pruned, are
counted in a triangle (`pairs`).

A level costs k look-ups for each join, and a scan. Where the candidates are many, they are made and
counted a batch at a time, with a scan for each, as in the paper's management of buffers.

Agrawal and Srikant, "Fast algorithms for mining association rules", 1994.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from shoal.association.itemsets.database import Database, build_database
from shoal.association.itemsets.index import Index, find_without, index_of, key_of
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.levelwise import (
    MOST_SHOWN,
    Candidates,
    Pass,
    climb,
    combined,
    judged,
    ranked_items,
)
from shoal.association.itemsets.pairs import as_level, count_pairs
from shoal.association.itemsets.scan import count_candidates
from shoal.association.rows import MISSING, starts_of
from shoal.compute.arrays import Array
from shoal.compute.hashing import scrambled
from shoal.compute.kernel import kernel
from shoal.compute.threads import stop_flag

# A batch has room for this many items of candidates, and is worth a thread from so many joins on.
_CELLS_PER_BATCH = 1 << 22
_JOINS_TO_SHARE = 2 * MOST_SHOWN


def mine(job: Job) -> list[Level]:
    """Return all frequent itemsets."""
    items = ranked_items(job)
    database = build_database(job.baskets, job.counts, items)
    return climb(job, "apriori", items, partial(next_level, job, database))


def next_level(job: Job, database: Database, level: Level) -> Pass:
    """Find the frequent sets that are one item longer than those of `level`."""
    n_pairs = len(level.counts) * (len(level.counts) - 1) // 2
    if level.length == 1 and n_pairs > MOST_SHOWN:
        return Pass(as_level(count_pairs(job, database), level.sets[:, 0]), n_pairs)
    return joined_level(job, partial(count_candidates, database), level)


def joined_level(job: Job, count: Callable[[Array, Array], Array], level: Level) -> Pass:
    """Do as `next_level` does, with a function to `count` sets, which takes a `stop_flag` too."""
    partners = np.empty(len(level.counts), np.int64)
    _count_partners(level.sets, partners)
    joins = starts_of(partners)
    shown = joins[-1] <= MOST_SHOWN
    index, stop = index_of(level), stop_flag()

    def settle(rows: tuple[int, int]) -> Pass:
        n_joins = int(joins[rows[1]] - joins[rows[0]])
        sets, spare = np.empty((n_joins, level.length + 1), np.uint32), np.empty(n_joins, np.uint32)
        n_kept = _join_and_prune(index, partners, rows, shown, sets, spare)
        sets, pruned = sets[:n_kept], spare[:n_kept] != MISSING
        counts = np.where(pruned, -1, count(sets, stop))
        frequent = judged(Level(sets, counts), job.limits.min_count).frequent
        n_pruned = n_joins - n_kept + int(pruned.sum())
        return Pass(frequent, n_joins, n_pruned, Candidates(sets, counts, spare) if shown else None)

    n_batches = max(
        joins[-1] * (level.length + 1) // _CELLS_PER_BATCH + 1,
        min(job.threads.count, joins[-1] // _JOINS_TO_SHARE),
    )
    cuts = np.searchsorted(joins, joins[-1] * np.arange(n_batches) // n_batches).tolist()
    batches = list(pairwise([*cuts, len(partners)]))
    return combined(job.threads.map(settle, batches, stop if n_batches > 1 else None))


@kernel
def _count_partners(sets: Array, partners: Array) -> None:
    """Count for each set the earlier ones that differ from it only in the last item."""
    for row in range(len(sets)):
        position = sets.shape[1] - 2
        while row > 0 and position >= 0 and sets[row, position] == sets[row - 1, position]:
            position -= 1
        partners[row] = partners[row - 1] + 1 if row > 0 and position < 0 else 0


@kernel
def _join_and_prune(
    index: Index, partners: Array, rows: tuple[int, int], keep_all: bool, sets: Array, spare: Array
) -> int:
    """Write the joins of a range of rows to `sets`, and return their number.

    One that is infrequent without its item `spare` is dropped, unless told to `keep_all`.
    """
    length, n_kept = index.sets.shape[1], 0
    for row in range(rows[0], rows[1]):
        prefix_key = key_of(index.sets[row])
        for partner in range(row - partners[row], row):
            candidate = sets[n_kept]
            for position in range(length):
                candidate[position] = index.sets[row, position]
            candidate[length] = index.sets[partner, length - 1]
            key = prefix_key + scrambled(candidate[length])
            # Without either of its last two items, it is one of the sets that were joined.
            skipped = length - 2
            while skipped >= 0 and find_without(index, candidate, key, skipped) >= 0:
                skipped -= 1
            spare[n_kept] = MISSING if skipped < 0 else candidate[skipped]
            n_kept += skipped < 0 or keep_all
    return n_kept
