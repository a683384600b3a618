"""Projecting the database onto the rows that hold one item, as short and dense bit sets.

Only the items that are commoner than this first item are looked at, so each itemset is found in
exactly one projection: that of its rarest item.
"""

import numpy as np

from shoal.association.itemsets.database import Database
from shoal.association.itemsets.workspace import (
    VECTOR_WORDS,
    Workspace,
    packed,
    slot_of,
    sort_entries,
)
from shoal.compute.bits import lowest_bit, without_lowest_bit
from shoal.compute.kernel import subroutine
from shoal.compute.vector_moves import prefetch

# Clearing this many consecutive tallies takes as long as visiting one item of a row.
_CLEARED_PER_VISIT = 16
_ROWS_AHEAD = 8


@subroutine
def count_companions(database: Database, space: Workspace, min_count: int) -> int:
    """List the items that are frequent beside the first item, and return their number.

    They go to the start of `stack.order`, the rarest first, with their ranks in place of slots.
    """
    cursor, tally, order = space.cursor[0], space.tally, space.stack.order
    first, holders = cursor.first, database.holders.codes
    starts, codes = database.baskets
    begin, end = database.holders.starts[first], database.holders.starts[first + 1]
    found = visits = 0
    for index in range(begin, end):
        prefetch(codes, starts[holders[min(index + _ROWS_AHEAD, end - 1)]])
        row = holders[index]
        weight = 1 << database.shifts[row]
        for rank in codes[starts[row] :]:
            if rank == first:
                break
            before = tally[rank]
            tally[rank] = before + weight
            # This is `before < min_count <= before + weight`, in one branch that is seldom taken.
            if np.uint64(min_count - 1 - before) < np.uint64(weight):
                order[found] = rank
                found += 1
            visits += 1
    for index in range(found):
        order[index] = packed(tally[order[index]], order[index])
    sort_entries(order, 0, found)

    if first < _CLEARED_PER_VISIT * visits:
        for cleared in range(first):
            tally[cleared] = 0
    else:
        for index in range(begin, end):
            for rank in codes[starts[holders[index]] :]:
                if rank == first:
                    break
                tally[rank] = 0
    cursor.row_cost = visits // max(end - begin, 1)
    cursor.work += 4 * visits
    return found


@subroutine
def lay_out_rows(database: Database, space: Workspace) -> None:
    """Give each row of the projection a bit, and set `cursor.words`. A word has a single weight."""
    cursor, projection, holders = space.cursor[0], space.projection, database.holders
    bit = 0
    for index in range(holders.starts[cursor.first], holders.starts[cursor.first + 1]):
        row = holders.codes[index]
        if bit % 64 != 0 and projection.shifts[bit >> 6] != database.shifts[row]:
            bit = (bit | 63) + 1
        projection.shifts[bit >> 6] = database.shifts[row]
        projection.rows[bit] = row
        bit += 1
    cursor.words = -(-bit // (64 * VECTOR_WORDS)) * VECTOR_WORDS


@subroutine
def fill_bits(database: Database, space: Workspace, n_candidates: int) -> None:
    """Make the bit sets of the first slots of the stack, one word of all of them at a time."""
    cursor, stack, gathered = space.cursor[0], space.stack, space.scratch
    first, words, holders = cursor.first, cursor.words, database.holders
    starts, codes = database.baskets
    index, end = holders.starts[first], holders.starts[first + 1]
    for word in range(words):
        for slot in range(n_candidates):
            gathered[stack.ranks[slot]] = 0
        bit, shift = 1, space.projection.shifts[word]
        while bit != 0 and index < end and database.shifts[holders.codes[index]] == shift:
            for rank in codes[starts[holders.codes[index]] :]:
                if rank == first:
                    break
                gathered[rank] |= bit
            bit <<= 1
            index += 1
        for slot in range(n_candidates):
            stack.bits[slot * words + word] = gathered[stack.ranks[slot]]


@subroutine
def count_by_rows(database: Database, space: Workspace, chosen: int, end: int) -> None:
    """Count the candidates after `chosen` in its rows. `scratch` gets each one's count, by rank."""
    cursor, stack, counts = space.cursor[0], space.stack, space.scratch
    first, start = cursor.first, slot_of(stack.order[chosen]) * cursor.words
    starts, codes = database.baskets
    for sibling in range(chosen + 1, end):
        counts[stack.ranks[slot_of(stack.order[sibling])]] = 0
    for word in range(cursor.words):
        bits, weight = stack.bits[start + word], 1 << space.projection.shifts[word]
        while bits != 0:
            for rank in codes[starts[space.projection.rows[64 * word + lowest_bit(bits)]] :]:
                if rank == first:
                    break
                counts[rank] += weight
            bits = without_lowest_bit(bits)
