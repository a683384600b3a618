"""The tape of a search for closed or maximal sets, in which a record is exactly one itemset.

A record is how many items the set shares with the one before, its length, its count, and then the
items that it does not share. Sets that follow one another in a depth-first search differ little.
"""

from functools import partial

import numpy as np

from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.tape import Output, Tape, write_levels
from shoal.association.itemsets.workspace import Workspace
from shoal.compute.arrays import Array, frozen
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads

PATH_HEADER = 3


@inline
def write_path(space: Workspace, length: int, count: int) -> None:
    """Record the first `length` items of the current path as an itemset."""
    cursor, tape = space.cursor[0], space.tape
    at = cursor.written
    tape[at], tape[at + 1], tape[at + 2] = cursor.shared, length, count
    at += PATH_HEADER
    for position in range(cursor.shared, length):
        tape[unsigned(at)] = space.path[unsigned(position)]
        at += 1
    cursor.written, cursor.shared = at, length


def expand_paths(tapes: list[Tape], items: Array, cells: Array, threads: Threads) -> list[Level]:
    """Write out the itemsets of `tapes`, in which rank r is to appear as `cells[items[r]]`."""
    return write_levels(tapes, cells.dtype, threads, partial(_write, frozen(items), frozen(cells)))


def _write(items: Array, cells: Array, records: Array, output: Output) -> None:
    _expand_paths(records, items, cells, np.empty(len(output.next_cell), np.int64), output)


@kernel
def _expand_paths(records: Array, items: Array, cells: Array, held: Array, output: Output) -> None:
    """`held` has the current set in ascending order: each item's code, and place in the path."""
    at = length = 0
    while at < len(records):
        shared, kept = records[at], 0
        for entry in held[:length]:
            held[unsigned(kept)] = entry
            kept += entry & 0xFFFFFFFF < shared
        length, count = records[at + 1], records[at + 2]
        at += PATH_HEADER
        for position in range(kept, length):
            entry = items[records[at]] << 32 | position
            for index in range(position):
                other = held[unsigned(index)]
                held[unsigned(index)], entry = min(entry, other), max(entry, other)
            held[position] = entry
            at += 1
        start = output.next_cell[length]
        for index in range(length):
            output.cells[unsigned(start + index)] = cells[unsigned(held[unsigned(index)] >> 32)]
        output.counts[output.next_count[length]] = count
        output.next_cell[length] += length
        output.next_count[length] += 1
