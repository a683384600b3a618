"""The depth-first search of projections, by AND and popcount.

A prefix's candidates are tried from the rarest up, and each is intersected with those after it.
An item that is in every row of a prefix is a perfect extension: it changes no count below, so it
leaves the search, and is only noted on the tape.
"""

import numpy as np

from shoal.association.itemsets.database import Database
from shoal.association.itemsets.projection import (
    count_by_rows,
    count_companions,
    fill_bits,
    lay_out_rows,
)
from shoal.association.itemsets.tape import HEADER, count_sets, write_header
from shoal.association.itemsets.workspace import (
    FINISHED,
    NEEDS_ROOM,
    PAUSED,
    TOO_MANY,
    VECTOR_WORDS,
    WORK_BETWEEN_PAUSES,
    Workspace,
    back_up,
    count_of,
    has_room,
    packed,
    slot_of,
    sort_entries,
)
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, kernel
from shoal.compute.vector_math import popcounts, total
from shoal.compute.vector_moves import load, splat, store

# To start and end a loop over items, or over vectors, costs about as much as this many of them.
_LOOP_COST = 4


@kernel
def search_all(database: Database, limits: Limits, space: Workspace, sizes: Array) -> int:
    """Search on from the workspace's cursor, writing to its tape, and say why that ended.

    `sizes[k]` grows by the number of itemsets of length k that the new records stand for.
    """
    cursor, stack = space.cursor[0], space.stack
    cursor.written = cursor.work = cursor.certain = 0
    while cursor.first < cursor.last:
        full = cursor.written + HEADER + cursor.first > len(space.tape)
        if full or cursor.work > WORK_BETWEEN_PAUSES:
            return PAUSED
        frame = space.frames[cursor.depth]
        if cursor.depth == 0:
            rank, count = cursor.first, database.counts[cursor.first]
            end, n_perfect = _project(database, limits, space)
            if end < 0:
                return NEEDS_ROOM
        else:
            if not has_room(stack, cursor, 2 * frame.end - frame.next):
                return NEEDS_ROOM
            entry = stack.order[frame.next]
            rank, count = stack.ranks[slot_of(entry)], count_of(entry)
            end, n_perfect = _extend(database, limits, space, frame.next, frame.end)
            frame.next += 1

        length = cursor.depth + 1
        extensions = count_sets(sizes, length, frame.perfect + n_perfect, limits)
        if extensions < 0:
            return TOO_MANY
        # Each perfect extension in a set follows from the rest of it.
        cursor.certain += extensions
        write_header(space.tape, cursor.written, length, rank, count, n_perfect)
        cursor.written += HEADER + n_perfect

        below = space.frames[length]
        below.next, below.end, below.perfect = frame.end, end, frame.perfect + n_perfect
        back_up(space.frames, cursor, length)
    return FINISHED


@inline
def _project(database: Database, limits: Limits, space: Workspace) -> tuple[int, int]:
    """Put the first item's candidates on the stack, and its perfect extensions on the tape.

    Returns how many there are of each, or -1 candidates if the stack is too small.
    """
    cursor, stack = space.cursor[0], space.stack
    if limits.max_len == 1:
        return 0, 0
    lay_out_rows(database, space)
    cursor.stop = cursor.first
    found = count_companions(database, space, limits.min_count)
    end = 0
    for index in range(found):
        count, rank = count_of(stack.order[index]), slot_of(stack.order[index])
        if count == database.counts[cursor.first]:
            space.tape[cursor.written + HEADER + index - end] = rank
        else:
            stack.order[end], stack.ranks[end] = packed(count, end), rank
            end += 1
    if end < 2 or limits.max_len == 2:
        cursor.words = 0
    else:
        if not has_room(stack, cursor, end):
            return -1, 0
        fill_bits(database, space, end)
    return end, found - end


@inline
def _extend(
    database: Database, limits: Limits, space: Workspace, chosen: int, end: int
) -> tuple[int, int]:
    """Add the candidate at `chosen` to the prefix, and sort out the candidates from there to `end`.

    Returns where the new candidates end, and the number of new perfect extensions on the tape.
    """
    cursor, stack = space.cursor[0], space.stack
    if cursor.depth + 1 == limits.max_len:
        return end, 0
    entry, perfect = stack.order[chosen], space.tape[cursor.written + HEADER :]
    counted = count_if_sparse(database, space, entry, chosen + 1, end)
    top, n_perfect = narrow(limits, space, entry, (chosen + 1, end), end, counted, perfect)
    sort_entries(stack.order, end, top)
    return top, n_perfect


@inline
def count_if_sparse(database: Database, space: Workspace, entry: int, begin: int, end: int) -> bool:
    """Count a part of the stack in the rows of `entry`, and say so, if they are few and short.

    Reading such rows shows sooner which intersections are futile.
    """
    cursor, count = space.cursor[0], count_of(entry)
    work = (end - begin + 1) * (cursor.words // VECTOR_WORDS + _LOOP_COST)
    cursor.work += 2 * work
    if count * cursor.row_length + (count + cursor.words) * _LOOP_COST >= work:
        return False
    count_by_rows(database, space, slot_of(entry), begin, end)
    return True


@inline
def narrow(
    limits: Limits,
    space: Workspace,
    entry: int,
    siblings: tuple[int, int],
    top: int,
    counted: bool,
    perfect: Array,
) -> tuple[int, int]:
    """Intersect a range of `siblings` with `entry`, and push the frequent ones from `top` on.

    Those in all of its rows go to `perfect` instead. Returns the new top, and how many those are.
    """
    stack = space.stack
    n_perfect = 0
    for sibling in range(siblings[0], siblings[1]):
        slot = slot_of(stack.order[np.uint64(sibling)])
        rank = stack.ranks[np.uint64(slot)]
        if counted and space.scratch[rank] < limits.min_count:
            continue
        count = intersect(space, slot_of(entry), slot, top)
        if count == count_of(entry):
            perfect[n_perfect] = rank
            n_perfect += 1
        else:
            # An infrequent candidate is written too, and then overwritten: that spares a branch.
            stack.order[np.uint64(top)], stack.ranks[np.uint64(top)] = packed(count, top), rank
            top += count >= limits.min_count
    return top, n_perfect


@inline
def intersect(space: Workspace, left: int, right: int, result: int) -> int:
    """Write the AND of two slots to a third, and return the number of baskets in it."""
    bits, shifts, words = space.stack.bits, space.projection.shifts, space.cursor[0].words
    counts = splat(np.int64(0), VECTOR_WORDS)
    word = 0
    while word < words:
        both = load(bits, left * words + word, VECTOR_WORDS)
        both &= load(bits, right * words + word, VECTOR_WORDS)
        store(bits, result * words + word, both)
        counts += popcounts(both) << load(shifts, word, VECTOR_WORDS)
        word += VECTOR_WORDS
    count: int = total(counts)
    return count
