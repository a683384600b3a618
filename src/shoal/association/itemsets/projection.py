"""Projecting the database onto the rows that hold one item, as short and dense bit sets.

Only the items that are commoner than this first item are added to it, so each itemset is found in
exactly one projection: that of its rarest item. Rows are read up to the cursor's `stop`.

Rows are short, and a loop over each would end in a mispredicted branch. So the rows of a word are
first copied end to end, a vector at a time, and then read in one loop.
"""

import numpy as np

from shoal.association.itemsets.database import ROW_LANES, Database
from shoal.association.itemsets.workspace import (
    VECTOR_WORDS,
    Workspace,
    packed,
    slot_of,
    sort_entries,
)
from shoal.compute.bits import lowest_bit, popcount, without_lowest_bit
from shoal.compute.kernel import inline, subroutine
from shoal.compute.vector_math import mask_bits
from shoal.compute.vector_moves import load, prefetch, splat, store

# Clearing this many consecutive tallies takes as long as visiting one item of a row.
_CLEARED_PER_VISIT = 32


@subroutine
def lay_out_rows(database: Database, space: Workspace) -> None:
    """Give each row that holds the first item a bit. The rows of a word have the same weight."""
    cursor, projection, holders = space.cursor[0], space.projection, database.holders
    bit, shift = 0, -1
    for row in holders.codes[holders.starts[cursor.first] : holders.starts[cursor.first + 1]]:
        if bit & 63 == 0 or shift != database.shifts[row]:
            bit, shift = (bit + 63) & ~63, database.shifts[row]
            projection.shifts[bit >> 6] = shift
        projection.starts[np.uint64(bit)] = database.starts[row]
        prefetch(database.ranks, database.starts[row])
        projection.used[np.uint64(bit >> 6)] = ~(-2 << (bit & 63))
        bit += 1
    cursor.words = -(-bit // (64 * VECTOR_WORDS)) * VECTOR_WORDS
    for word in range((bit + 63) >> 6, cursor.words):
        projection.used[word] = 0


@inline
def _copy_rows(database: Database, space: Workspace, word: int, bits: int) -> int:
    """Copy the items before the cursor's `stop` in the rows `bits` of a word, and count them."""
    stop, copied = np.uint32(space.cursor[0].stop), space.copied
    end = 0
    while bits != 0:
        bit = lowest_bit(bits)
        bits = without_lowest_bit(bits)
        position, length = space.projection.starts[np.uint64(64 * word + bit)], ROW_LANES
        while length == ROW_LANES:
            ranks = load(database.ranks, position, ROW_LANES)
            store(copied.ranks, end, ranks)
            store(copied.bits, end, splat(np.uint8(bit), ROW_LANES))
            length = min(lowest_bit(mask_bits(ranks >= stop)), ROW_LANES)
            position += ROW_LANES
            end += length
    return end


@subroutine
def count_companions(database: Database, space: Workspace, min_count: int) -> int:
    """List the items that are frequent beside the first item, and return their number.

    They go to the start of `stack.order`, the rarest first, with their ranks in place of slots.
    """
    cursor, tally, order = space.cursor[0], space.tally, space.stack.order
    found = visits = 0
    for word in range(cursor.words):
        weight = 1 << space.projection.shifts[word]
        n_copied = _copy_rows(database, space, word, space.projection.used[word])
        for rank in space.copied.ranks[:n_copied]:
            before = tally[rank]
            tally[rank] = before + weight
            # This is `before < min_count <= before + weight`, in one branch that is seldom taken.
            if np.uint64(min_count - 1 - before) < np.uint64(weight):
                order[found] = rank
                found += 1
        visits += n_copied
    for index in range(found):
        order[index] = packed(tally[order[index]], order[index])
    sort_entries(order, 0, found)
    _clear_tally(database, space, visits)

    n_rows = database.holders.starts[cursor.first + 1] - database.holders.starts[cursor.first]
    cursor.row_length = visits // max(n_rows, 1)
    cursor.work += 4 * visits
    return found


@inline
def _clear_tally(database: Database, space: Workspace, visits: int) -> None:
    cursor = space.cursor[0]
    if cursor.stop < _CLEARED_PER_VISIT * visits:
        for cleared in range(cursor.stop):
            space.tally[cleared] = 0
        return
    for word in range(cursor.words):
        n_copied = _copy_rows(database, space, word, space.projection.used[word])
        for rank in space.copied.ranks[:n_copied]:
            space.tally[rank] = 0


@subroutine
def fill_bits(database: Database, space: Workspace, n_candidates: int) -> None:
    """Make the bit sets of the first slots of the stack, one word of all of them at a time."""
    stack, copied, by_rank, words = space.stack, space.copied, space.scratch, space.cursor[0].words
    for slot in range(n_candidates):
        by_rank[stack.ranks[slot]] = 0
    for word in range(words):
        for index in range(_copy_rows(database, space, word, space.projection.used[word])):
            by_rank[copied.ranks[index]] |= 1 << copied.bits[index]
        for slot in range(n_candidates):
            stack.bits[np.uint64(slot * words + word)] = by_rank[stack.ranks[slot]]
            by_rank[stack.ranks[slot]] = 0


@subroutine
def count_by_rows(database: Database, space: Workspace, slot: int, begin: int, end: int) -> None:
    """Count a part of the stack in the rows of `slot`. `scratch` gets the counts, by rank."""
    stack, counts, words = space.stack, space.scratch, space.cursor[0].words
    for entry in stack.order[begin:end]:
        counts[stack.ranks[np.uint64(slot_of(entry))]] = 0
    start = slot * words
    for word in range(words):
        weight = 1 << space.projection.shifts[word]
        n_copied = _copy_rows(database, space, word, stack.bits[start + word])
        for rank in space.copied.ranks[:n_copied]:
            counts[rank] += weight


@subroutine
def has_rarer_companion(
    database: Database, space: Workspace, slot: int, count: int, needed: int
) -> bool:
    """Say whether an item rarer than the first is in `needed` of the `count` baskets at `slot`."""
    cursor, tally = space.cursor[0], space.tally
    rows = space.stack.bits[slot * cursor.words :]
    cursor.stop = len(database.counts)
    best = words = n_touched = 0
    while best < needed <= best + count:
        weight = 1 << space.projection.shifts[words]
        n_copied = _copy_rows(database, space, words, rows[words])
        for rank in space.copied.ranks[:n_copied]:
            before = tally[rank]
            space.scratch[np.uint64(n_touched)] = rank
            n_touched += (before == 0) & (rank > cursor.first)
            tally[rank] = before + weight * (rank > cursor.first)
            best = max(best, tally[rank])
        count -= weight * popcount(rows[words])
        cursor.work += 4 * n_copied + 8
        words += 1
    for rank in space.scratch[:n_touched]:
        tally[rank] = 0
    cursor.stop = cursor.first
    return best >= needed
