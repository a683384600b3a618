"""The counts of pairs of items: the triangle of all pairs, one row of it at a time.

Only the pairs that reach the threshold are kept, so memory does not grow with the square of the
number of items. Time is in the sum of the squared basket lengths.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.database import Database
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.projection import count_companions, lay_out_rows
from shoal.association.itemsets.runs import Search, run_search
from shoal.association.itemsets.workspace import (
    FINISHED,
    PAUSED,
    WORK_BETWEEN_PAUSES,
    Workspace,
    count_of,
    new_workspace,
    slot_of,
    with_more_room,
)
from shoal.association.rows import starts_of
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel


class Pairs(NamedTuple):
    """Item i has the `entries` from `starts[i]` to `starts[i + 1]`, the least frequent first.

    An entry is the count of a pair and its other item, which is the lesser, `packed` together.
    """

    starts: Array
    entries: Array


def count_pairs(job: Job, database: Database) -> Pairs:
    """Return the frequent pairs of ranks."""
    lengths = np.zeros(len(database.counts), np.int64)

    def workspace() -> Workspace:
        space = new_workspace(database, 2)
        return space._replace(tape=np.empty(len(space.tape), np.int64))

    resume = partial(_count_pairs, database, job.limits.min_count, lengths)
    search = Search(len(lengths), len(database.holders.codes), 2, workspace, resume, with_more_room)
    entries = np.concatenate([tape.records for tape in run_search(job, search)])
    return Pairs(starts_of(lengths), entries)


def as_level(pairs: Pairs, ranks: Array) -> Level:
    """List the pairs, with item i as `ranks[i]`: the higher rank first, and in ascending order."""
    one = np.repeat(ranks, np.diff(pairs.starts))
    other = ranks[slot_of(pairs.entries)]
    sets = np.stack([np.maximum(one, other), np.minimum(one, other)], axis=1).astype(np.uint32)
    order = np.argsort(sets[:, 0].astype(np.int64) << 32 | sets[:, 1])
    return Level(sets, count_of(pairs.entries)).where(order)


@kernel
def _count_pairs(
    database: Database, min_count: int, lengths: Array, space: Workspace, sizes: Array
) -> int:
    """Write the entries of the cursor's first items to the tape, and their number to `lengths`."""
    cursor = space.cursor[0]
    cursor.written = cursor.work = 0
    while cursor.first < cursor.last:
        if cursor.written + cursor.first > len(space.tape) or cursor.work > WORK_BETWEEN_PAUSES:
            return PAUSED
        lay_out_rows(database, space)
        cursor.stop = cursor.first
        found = count_companions(database, space, min_count)
        for index in range(found):
            space.tape[cursor.written + index] = space.stack.order[index]
        lengths[cursor.first] = found
        sizes[2] += found
        cursor.written += found
        cursor.first += 1
    return FINISHED
