"""SETM: mining with the operations of a relational database, a join, a sort and a count.

The table of level k has a row (itemset, basket) wherever a basket holds a frequent set of k items.
Joining it with the baskets extends each row by every later item of its basket. The new rows are
sorted by itemset and counted, and those of the frequent sets are the next table.

A table has as many rows as the counts of its level add up to, so the method is slow and large by
nature. The join is sorted a batch of itemsets at a time, and too large a table is refused.

Houtsma and Swami, "Set-oriented mining for association rules in relational databases", 1995.
"""

from collections.abc import Iterator

import numpy as np

from shoal.association.itemsets.database import Database, build_database
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, size_of
from shoal.association.itemsets.levelwise import (
    Pass,
    climb,
    combined,
    extended,
    judged,
    ranked_items,
)
from shoal.association.rows import Rows, starts_of
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report
from shoal.errors import TooLargeError

MOST_ROWS = 20_000_000
"""Two tables of so many rows, one of them still in batches, take about 240 MB."""

_ROWS_PER_BATCH = 1 << 19

# A joined row is one int64: the number of its candidate within the batch, and then its basket.
_BASKET_BITS = 31


def mine(job: Job) -> list[Level]:
    """Return all frequent itemsets."""
    items = ranked_items(job)
    database = build_database(job.baskets, job.counts, items)
    # A table is kept sorted, as the list of baskets of each itemset in turn.
    table = database.holders

    def step(level: Level) -> Pass:
        nonlocal table
        passes, heights, kept = [], [], []
        for first, rows in _sorted_joins(database, table, level):
            candidates, baskets = np.divmod(rows, 1 << _BASKET_BITS)
            starts = np.flatnonzero(np.diff(candidates, prepend=-1))
            counts = np.add.reduceat(np.int64(1) << database.shifts[baskets], starts)
            parents, ranks = np.divmod(candidates[starts], len(items))
            counted = extended(level, first + parents, ranks, counts)
            passes.append(judged(counted, job.limits.min_count))
            job.check_size(size_of([done.frequent for done in passes]))
            if counted.length < job.limits.max_len:
                frequent, sizes = counts >= job.limits.min_count, np.diff(starts, append=len(rows))
                heights.append(sizes[frequent])
                kept.append(baskets[np.repeat(frequent, sizes)].astype(np.uint32))
                _check_rows(sum(map(len, kept)), counted.length)
        if kept:
            table = Rows(starts_of(np.concatenate(heights)), np.concatenate(kept))
        return combined(passes)

    return climb(job, "setm", items, step)


def _check_rows(n_rows: int, length: int) -> None:
    if n_rows > MOST_ROWS:
        raise TooLargeError(
            f"SETM would need more than {MOST_ROWS:,} rows for the sets of {length} items, since "
            "it keeps one for every basket of every set. Use `algorithm='auto'`, raise "
            "`min_support` or `min_count`, or lower `max_len`."
        )


def _sorted_joins(database: Database, table: Rows, level: Level) -> Iterator[tuple[int, Array]]:
    """Yield batches of joined rows, each with the first of the itemsets that it extends."""
    first, n_sets, room = 0, len(level.counts), _ROWS_PER_BATCH
    while first < n_sets:
        report(Progress(f"Counting sets of {level.length + 1} items", first, n_sets))
        rows = np.empty(room, np.int64)
        last = min(n_sets, first + (1 << (63 - _BASKET_BITS)) // len(database.counts))
        last, n_rows = _join(database, table, level.sets, first, last, rows)
        if last == first:
            room *= 2
            _check_rows(room, level.length + 1)
        else:
            yield first, np.sort(rows[:n_rows])
        first = last


@kernel
def _join(
    database: Database, table: Rows, sets: Array, first: int, last: int, rows: Array
) -> tuple[int, int]:
    """Join as many whole itemsets as fit in `rows`. Return the next itemset, and the rows used."""
    used = 0
    for itemset in range(first, last):
        before, base = used, (itemset - first) * len(database.counts)
        for basket in table.codes[table.starts[itemset] : table.starts[itemset + 1]]:
            for rank in database.ranks[database.starts[basket] :]:
                if rank == sets[itemset, -1]:
                    break
                if used == len(rows):
                    return itemset, before
                rows[used] = (base + rank) << _BASKET_BITS | basket
                used += 1
    return last, used
