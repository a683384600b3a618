"""Baskets made ready for a search: frequent items only, ranked, and equal baskets merged.

Rank 0 is the commonest item. A basket that occurs w times becomes one row for each binary digit of
w that is set. Rows of equal weight lie together, so that each word of a bit set over the rows has
a single weight, and a weighted count is still a popcount and a shift.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.rows import LONGEST_BASKET, MISSING, Rows, check_lengths, ranks_of, starts_of
from shoal.compute.arrays import Array
from shoal.compute.bits import popcount
from shoal.compute.hashing import home_slot, next_slot, scrambled
from shoal.compute.kernel import inline, kernel
from shoal.compute.vector_math import mask_bits
from shoal.compute.vector_moves import load, splat, store

ROW_LANES = 16
"""Rows are read this many ranks at a time, so there is that much room after the last."""


class Database(NamedTuple):
    """Row r has ascending `ranks` from `starts[r]` on, and stands for `1 << shifts[r]` baskets.

    A row ends at a `MISSING`, after at most `longest` ranks. `holders` has each rank's rows, in
    order, and `counts` its number of baskets, including those dropped for having no second item.
    """

    ranks: Array
    starts: Array
    shifts: Array
    longest: int
    holders: Rows
    counts: Array


class _Distinct(NamedTuple):
    """Distinct baskets with their hashes and how often each occurs, and a hash table of them."""

    rows: Rows
    keys: Array
    weights: Array
    slots: Array


def build_database(baskets: Rows, counts: Array, items: Array) -> Database:
    """Keep the `items` of `baskets`, numbered in that order."""
    rows, weights = distinct_baskets(baskets, counts, items)
    digits = range(int(weights.max(initial=1)).bit_length())
    classes = [np.flatnonzero(weights & (1 << digit) != 0) for digit in digits]
    sources = np.concatenate(classes)
    shifts = np.repeat(np.array(digits, np.uint8), list(map(len, classes)))

    heights = np.zeros(len(items), np.int64)
    _count_codes(rows, sources, heights)
    holders = Rows(starts_of(heights), np.empty(heights.sum(), np.uint32))
    _transpose(rows, sources, holders.starts.copy(), holders.codes)
    longest = int(np.diff(rows.starts).max(initial=1)) - 1
    return Database(rows.codes, rows.starts[sources], shifts, longest, holders, counts[items])


def distinct_baskets(baskets: Rows, counts: Array, items: Array) -> tuple[Rows, Array]:
    """Return the baskets with two or more of `items`, for `span_of` to read, and their weights."""
    if len(items) > LONGEST_BASKET:
        check_lengths(baskets)
    ranks = ranks_of(items, len(counts))
    n_baskets = len(baskets.starts) - 1
    n_cells = counts[items].sum() + n_baskets + ROW_LANES
    room = _Distinct(
        Rows(np.zeros(n_baskets + 1, np.int64), np.empty(n_cells, np.uint32)),
        keys=np.empty(n_baskets, np.int64),
        weights=np.zeros(n_baskets, np.int32),
        slots=np.full(2 * n_baskets + 1, -1, np.int32),
    )
    kept = np.empty(len(items) + ROW_LANES, np.uint32)
    found = _merge(baskets, ranks, kept, np.full(len(items), -1, np.int32), room)
    return Rows(room.rows.starts[: found + 1], room.rows.codes), room.weights[:found]


@inline
def span_of(rows: Rows, row: int) -> slice:
    """Say where a distinct basket is among the codes, without the `MISSING` that ends it."""
    return slice(rows.starts[row], rows.starts[row + 1] - 1)


@kernel
def _merge(baskets: Rows, ranks: Array, kept: Array, marks: Array, distinct: _Distinct) -> int:
    """Fill `distinct` with the baskets that have two ranked items or more, and count its rows.

    `kept` gets the ranks of one basket at a time, and `marks[rank]` the last basket that held it.
    """
    starts, slots = distinct.rows.starts, distinct.slots
    found = 0
    for basket in range(len(baskets.starts) - 1):
        length = key = 0
        for item in baskets.codes[baskets.starts[basket] : baskets.starts[basket + 1]]:
            # An unranked item is written too, and then overwritten: that spares a branch.
            kept[np.uint64(length)] = ranks[item]
            length += ranks[item] != MISSING
        if length < 2:
            continue
        for rank in kept[:length]:
            marks[rank] = basket
            key += scrambled(rank)
        slot = home_slot(key, len(slots))
        while slots[slot] >= 0 and not (
            distinct.keys[slots[slot]] == key
            and _is_marked(distinct.rows, slots[slot], length, marks, basket)
        ):
            slot = next_slot(slot, len(slots))
        if slots[slot] < 0:
            _write_sorted(kept, length, distinct.rows.codes, starts[found])
            distinct.rows.codes[starts[found] + length] = MISSING
            starts[found + 1] = starts[found] + length + 1
            slots[slot] = found
            distinct.keys[found] = key
            found += 1
        distinct.weights[slots[slot]] += 1
    return found


@inline
def _is_marked(rows: Rows, row: int, length: int, marks: Array, mark: int) -> bool:
    """Say whether a row is just the `length` ranks that bear `mark`."""
    shared = 0
    for rank in rows.codes[span_of(rows, row)]:
        shared += marks[rank] == mark
    return bool(shared == length == len(rows.codes[span_of(rows, row)]))


@inline
def _write_sorted(kept: Array, length: int, codes: Array, start: int) -> None:
    """Copy distinct ranks, each to the place that the number of lesser ones gives.

    That is quadratic, as projecting is, but has no branch that depends on the ranks.
    """
    store(kept, length, splat(np.uint32(MISSING), ROW_LANES))
    for rank in kept[:length]:
        place, compared = start, 0
        while compared < length:
            place += popcount(mask_bits(load(kept, compared, ROW_LANES) < rank))
            compared += ROW_LANES
        codes[np.uint64(place)] = rank


@kernel
def _count_codes(rows: Rows, chosen: Array, counts: Array) -> None:
    for row in chosen:
        for code in rows.codes[span_of(rows, row)]:
            counts[code] += 1


@kernel
def _transpose(rows: Rows, chosen: Array, ends: Array, transposed: Array) -> None:
    """Append each index of `chosen` to the lists of that row's codes, which end at `ends`."""
    for index, row in enumerate(chosen):
        for code in rows.codes[span_of(rows, row)]:
            transposed[np.uint64(ends[code])] = index
            ends[code] += 1
