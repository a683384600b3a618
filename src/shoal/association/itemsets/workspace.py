"""The memory of one thread's depth-first search. A search can pause, and go on from this alone."""

from typing import Any, NamedTuple

import numpy as np

from shoal.association.itemsets.database import ROW_LANES, Database
from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.kernel import inline
from shoal.compute.lanes import REGISTER_BYTES

VECTOR_WORDS = REGISTER_BYTES // 8
"""A bit set is a whole number of vectors, of this many 64-bit words."""

LONGEST = 32
"""No result has a longer itemset, as it would also have its 2**33 subsets."""

FINISHED, PAUSED, NEEDS_ROOM, TOO_MANY = range(4)

WORK_BETWEEN_PAUSES = 50_000_000
"""In the units of a cursor's `work`: a few hundredths of a second."""

CURSOR = np.dtype(
    [
        ("first", np.int64),  # The rank whose projection is being searched, or comes next.
        ("last", np.int64),  # The rank before which to stop.
        ("stop", np.int64),  # The rank before which to stop reading a row.
        ("depth", np.int64),  # The length of the current prefix: 0 between projections.
        ("words", np.int64),  # The length of a bit set in this projection.
        ("row_length", np.int64),  # The mean length of a row in this projection.
        ("written", np.int64),  # How much of the tape is used.
        ("shared", np.int64),  # How much of the path is the same as in the last record.
        ("work", np.int64),  # Roughly, the processor cycles spent since the last pause.
        ("certain", np.float64),  # How many rules of confidence 1 the tape is known to imply.
        ("wanted", np.int64),  # The number of candidates that there was no room for.
    ]
)

FRAME = np.dtype(
    [
        ("begin", np.int64),  # The prefix's part of the stack starts here.
        ("next", np.int64),  # The candidates still to try after this prefix are next..end.
        ("end", np.int64),
        ("perfect", np.int64),  # The number of the prefix's perfect extensions.
        ("length", np.int64),  # How much of the path the prefix and those extensions take.
    ]
)


class Stack(NamedTuple):
    """The candidates of every prefix on the current path: the items that may extend it.

    An entry of `order` is a candidate's count and its slot, packed so that they sort by count.
    `ranks[slot]` is its item, and the slot's part of `bits` the rows that hold it and the prefix.
    """

    order: Array
    ranks: Array
    bits: Array


class Projection(NamedTuple):
    """The rows that hold the first item: where each bit's row starts in the database.

    `used` has each word's bits that stand for a row, and `shifts` the logarithm of their weight.
    """

    starts: Array
    used: Array
    shifts: Array


class Copied(NamedTuple):
    """The items of up to 64 rows, end to end, and the bit of the row that each came from."""

    ranks: Array
    bits: Array


class Workspace(NamedTuple):
    """`tally` is all zeros between uses, while `scratch` may hold anything. Both go by rank.

    A search for closed or maximal sets keeps the items of the current one in `path`.
    """

    cursor: Array
    frames: Array
    stack: Stack
    projection: Projection
    copied: Copied
    tally: Array
    scratch: Array
    path: Array
    tape: Array


def new_workspace(database: Database, longest: int) -> Workspace:
    """Allocate all that a search needs, but for its stack, which grows on demand."""
    n_ranks = len(database.counts)
    tallest = int(np.diff(database.holders.starts).max())
    # Each weight starts a new word.
    words = round_up(tallest // 64 + int(database.shifts.max(initial=0)) + 2, VECTOR_WORDS)
    cells = 64 * database.longest + ROW_LANES
    slots = 2 * n_ranks
    stack = Stack(np.empty(slots, np.int64), np.empty(slots, np.uint32), aligned((4096,), np.int64))
    return Workspace(
        cursor=np.zeros(1, CURSOR),
        frames=np.zeros(longest + 2, FRAME),
        stack=stack,
        projection=Projection(np.empty(64 * words, np.int64), *aligned((2, words), np.int64)),
        copied=Copied(np.empty(cells, np.uint32), np.empty(cells, np.uint8)),
        tally=np.zeros(n_ranks, np.int32),
        scratch=np.empty(n_ranks, np.int64),
        path=np.empty(longest, np.int32),
        tape=new_tape(n_ranks),
    )


def new_tape(n_ranks: int) -> Array:
    """Allocate what a search writes between two pauses."""
    return np.empty(2 * n_ranks + (1 << 16), np.int32)


def grown(array: Array, size: int) -> Array:
    """Return `array` if it has `size` elements, or else a copy with more than that."""
    if size <= len(array):
        return array
    larger = aligned((size + size // 2,), array.dtype)
    larger[: len(array)] = array
    return larger


def with_more_room(space: Workspace) -> Workspace:
    """Return the same workspace, with a stack that holds what the search last asked for."""
    slots, words = int(space.cursor["wanted"][0]), int(space.cursor["words"][0])
    sizes = (slots, slots, slots * words)
    return space._replace(stack=Stack(*map(grown, space.stack, sizes)))


@inline
def has_room(stack: Stack, cursor: Any, slots: int) -> bool:
    """Say whether the stack can hold so many candidates, and leave word of how many that was."""
    cursor.wanted = slots
    return slots <= len(stack.order) and slots * cursor.words <= len(stack.bits)


@inline
def back_up(frames: Array, cursor: Any, depth: int) -> None:
    """Go to the deepest prefix, of up to `depth` items, that has candidates left."""
    while depth > 0 and frames[depth].next == frames[depth].end:
        depth -= 1
    cursor.depth = depth
    cursor.first += depth == 0


@inline
def packed(count: int, slot: int) -> Any:
    """Make an entry of `Stack.order`."""
    return np.int64(count) << 32 | np.int64(slot)


@inline
def count_of(entry: Any) -> Any:
    return entry >> 32


@inline
def slot_of(entry: Any) -> Any:
    return entry & 0xFFFFFFFF


@inline
def sort_entries(order: Array, begin: int, end: int) -> None:
    """Sort a part of `order` in place, by Shell's method. Most parts have only a few entries."""
    gap = 1
    while 9 * gap < end - begin:
        gap = 3 * gap + 1
    while gap > 0:
        for position in range(begin + gap, end):
            entry = order[np.uint64(position)]
            hole = position
            while hole - gap >= begin and order[np.uint64(hole - gap)] > entry:
                order[np.uint64(hole)] = order[np.uint64(hole - gap)]
                hole -= gap
            order[np.uint64(hole)] = entry
        gap //= 3
