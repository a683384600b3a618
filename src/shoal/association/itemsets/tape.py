"""The tape: a compact record of a depth-first search, and its expansion into itemsets.

A record is a prefix's length, its last item, its count, the number of its new perfect extensions,
and then those items. The rest of the prefix is that of the latest shorter record, whose perfect
extensions it inherits. With p of them in all, a record stands for 2**p itemsets of the same count.
So the size of a result is known, and can be refused, before any of it is written.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.workspace import LONGEST
from shoal.association.rows import starts_of
from shoal.association.thresholds import Limits, check_room
from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads

HEADER = 4

# An itemset's count, its support, and where its list starts.
_ROW_BYTES = 24


class Tape(NamedTuple):
    """Records, and the number of itemsets of each length that they stand for."""

    records: Array
    sizes: Array


class Output(NamedTuple):
    """All levels end to end, and where the next itemset of each length goes in either array."""

    cells: Array
    counts: Array
    next_cell: Array
    next_count: Array


class _Path(NamedTuple):
    """By length: where a set on the current path is in the cells, and its perfect extensions.

    The prefix of length k has `perfect[:n_perfect[k]]`. While those are being combined, a set of
    length k has yet to try `perfect[:untried[k]]`.
    """

    prefixes: Array
    n_perfect: Array
    sets: Array
    untried: Array
    perfect: Array


@inline
def write_header(tape: Array, at: int, length: int, rank: int, count: int, n_perfect: int) -> None:
    """Start a record. Its perfect extensions follow."""
    tape[at], tape[at + 1], tape[at + 2], tape[at + 3] = length, rank, count, n_perfect


@inline
def count_sets(sizes: Array, length: int, n_perfect: int, limits: Limits) -> float:
    """Add a record's itemsets to `sizes`, and return how many perfect extensions they hold in all.

    The result is -1 if the record alone shows that there are too many itemsets.
    """
    longest = min(length + n_perfect, limits.max_len)
    # Every subset of a frequent set is frequent.
    if longest > LONGEST or (1 << longest) - 1 > limits.max_results:
        return -1.0
    sizes[length] += 1
    ways, extensions = 1.0, 0.0
    for added in range(1, longest - length + 1):
        ways = ways * (n_perfect - added + 1) / added
        sizes[length + added] += ways
        extensions += added * ways
    return extensions


def expand(tapes: list[Tape], cells: Array, threads: Threads) -> list[Level]:
    """Write out the itemsets of `tapes`, in which the item of rank r is to appear as `cells[r]`."""

    def write(records: Array, output: Output) -> None:
        prefixes, n_perfect, sets, untried = np.zeros((4, len(output.next_cell)), np.int64)
        path = _Path(prefixes, n_perfect, sets, untried, np.empty_like(cells))
        _expand(records, frozen(cells), path, output)

    return write_levels(tapes, cells.dtype, threads, write)


def trimmed(sizes: Array) -> Array:
    """Drop the lengths past the last that has any itemset."""
    return sizes[: sizes.nonzero()[0].max(initial=-1) + 1]


def write_levels(
    tapes: list[Tape], dtype: Any, threads: Threads, write: Callable[[Array, Output], None]
) -> list[Level]:
    """Make room for the itemsets of `tapes`, and have `write` fill in each tape's share."""
    sizes = np.array([tape.sizes for tape in tapes], np.int64)
    totals = trimmed(sizes.sum(axis=0))
    lengths = np.arange(len(totals))
    count_starts, cell_starts = starts_of(totals), starts_of(totals * lengths)
    earlier = (np.cumsum(sizes, axis=0) - sizes)[:, : len(totals)]
    check_room(cell_starts[-1], cell_starts[-1] * dtype.itemsize + _ROW_BYTES * count_starts[-1])
    all_cells = np.empty(cell_starts[-1], dtype)
    all_counts = np.empty(count_starts[-1], np.int64)

    def write_share(number: int) -> None:
        before = earlier[number]
        output = Output(
            all_cells, all_counts, cell_starts[:-1] + before * lengths, count_starts[:-1] + before
        )
        write(tapes[number].records, output)

    largest_first = np.argsort(-sizes.sum(axis=1)).tolist()
    Threads(threads.worth(30 * len(all_cells))).map(write_share, largest_first)
    bounds = zip(lengths, pairwise(cell_starts), pairwise(count_starts), strict=True)
    return [
        Level(all_cells[slice(*in_cells)].reshape(-1, length), all_counts[slice(*in_counts)])
        for length, in_cells, in_counts in bounds
        if totals[length] > 0
    ]


@kernel
def _expand(records: Array, cells: Array, path: _Path, output: Output) -> None:
    longest = len(output.next_cell) - 1
    at = 0
    while at < len(records):
        length, item, count = records[at], cells[records[at + 1]], records[at + 2]
        inherited, n_new = path.n_perfect[length - 1], records[at + 3]
        for index in range(n_new):
            path.perfect[inherited + index] = cells[records[at + HEADER + index]]
        at += HEADER + n_new
        path.n_perfect[length] = inherited + n_new
        path.prefixes[length] = _write_set(output, path.prefixes[length - 1], length, item, count)

        path.sets[length], path.untried[length] = path.prefixes[length], inherited + n_new
        size = length
        while size >= length:
            untried = path.untried[size] - 1
            if untried < 0 or size == longest:
                size -= 1
            else:
                path.untried[size] = path.untried[size + 1] = untried
                item = path.perfect[untried]
                path.sets[size + 1] = _write_set(output, path.sets[size], size + 1, item, count)
                size += 1


@inline
def _write_set(output: Output, parent: int, length: int, item: Any, count: int) -> int:
    """Copy the set at `parent` with `item` put in its sorted place, and return where it went."""
    start: int = output.next_cell[length]
    output.next_cell[length] += length
    for index in range(length - 1):
        other = output.cells[np.uint64(parent + index)]
        output.cells[np.uint64(start + index)] = min(item, other)
        item = max(item, other)
    output.cells[np.uint64(start + length - 1)] = item
    output.counts[output.next_count[length]] = count
    output.next_count[length] += 1
    return start
