"""Baskets made ready for a search: frequent items only, ranked, and equal baskets merged.

Rank 0 is the commonest item. A basket that occurs w times becomes one row for each binary digit of
w that is set. Rows of equal weight lie together, so that each word of a bit set over the rows has
a single weight, and a weighted count is still a popcount and a shift.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.rows import MISSING, Rows, starts_of
from shoal.compute.arrays import Array
from shoal.compute.hashing import home_slot, next_slot, scrambled
from shoal.compute.kernel import inline, kernel


class Database(NamedTuple):
    """`baskets` has each row's ranks and `holders` each rank's rows, both in ascending order.

    Row r stands for `1 << shifts[r]` baskets. `counts` is each rank's number of baskets, including
    those that were dropped for having no second item.
    """

    baskets: Rows
    holders: Rows
    shifts: Array
    counts: Array


class _Distinct(NamedTuple):
    """Distinct baskets, their hashes, and how often each occurs."""

    rows: Rows
    keys: Array
    weights: Array


def ranked_items(counts: Array, min_count: int) -> Array:
    """Return the codes of the frequent items, from the commonest down."""
    frequent = np.flatnonzero(counts >= min_count)
    return frequent[np.argsort(-counts[frequent], kind="stable")]


def build_database(baskets: Rows, counts: Array, items: Array) -> Database:
    """Keep the `items` of `baskets`, numbered in that order."""
    ranks = np.full(len(counts), MISSING, np.uint32)
    ranks[items] = np.arange(len(items))
    distinct = _distinct_baskets(baskets, ranks, int(counts[items].sum()))

    digits = range(int(distinct.weights.max(initial=1)).bit_length())
    classes = [np.flatnonzero(distinct.weights & (1 << digit)) for digit in digits]
    sources = np.concatenate(classes)
    shifts = np.repeat(np.array(digits, np.uint8), list(map(len, classes)))
    starts = starts_of(np.diff(distinct.rows.starts)[sources])
    rows = Rows(starts, np.empty(starts[-1], np.uint32))
    holders = Rows(np.zeros(len(items) + 1, np.int64), np.empty(starts[-1], np.uint32))

    # Transposing twice sorts every row, in linear time.
    _count_codes(distinct.rows, sources, holders.starts[1:])
    np.cumsum(holders.starts, out=holders.starts)
    _transpose(distinct.rows, sources, holders.starts.copy(), holders.codes)
    _transpose(holders, np.arange(len(items)), rows.starts.copy(), rows.codes)
    return Database(rows, holders, shifts, counts[items])


def _distinct_baskets(baskets: Rows, ranks: Array, n_cells: int) -> _Distinct:
    n_baskets = len(baskets.starts) - 1
    rows = Rows(np.zeros(n_baskets + 1, np.int64), np.empty(n_cells + 1, np.uint32))
    room = _Distinct(rows, np.empty(n_baskets, np.int64), np.zeros(n_baskets, np.int32))
    slots = np.full(2 * n_baskets + 1, -1, np.int32)
    item_keys = np.empty(len(ranks), np.int64)
    found = _merge(baskets, ranks, item_keys, slots, np.full(len(ranks), -1, np.int32), room)
    rows = Rows(rows.starts[: found + 1], rows.codes)
    return _Distinct(rows, room.keys[:found], room.weights[:found])


@kernel
def _merge(
    baskets: Rows, ranks: Array, item_keys: Array, slots: Array, marks: Array, distinct: _Distinct
) -> int:
    """Fill `distinct` with the baskets that have two ranked items or more, and count its rows."""
    for item in range(len(ranks)):
        item_keys[item] = 0 if ranks[item] == MISSING else scrambled(item)
    starts, codes = distinct.rows
    found = 0
    for basket in range(len(baskets.starts) - 1):
        end = starts[found]
        key = 0
        for item in baskets.codes[baskets.starts[basket] : baskets.starts[basket + 1]]:
            # An unranked item is written too, and then overwritten: that spares a branch.
            codes[np.uint64(end)] = ranks[item]
            end += ranks[item] != MISSING
            key += item_keys[item]
        if end - starts[found] < 2:
            continue
        starts[found + 1] = end
        slot = home_slot(key, len(slots))
        while slots[slot] >= 0 and not (
            distinct.keys[slots[slot]] == key
            and _same_set(distinct.rows, slots[slot], found, marks, basket)
        ):
            slot = next_slot(slot, len(slots))
        if slots[slot] < 0:
            slots[slot] = found
            distinct.keys[found] = key
            found += 1
        distinct.weights[slots[slot]] += 1
    return found


@inline
def _same_set(rows: Rows, old: int, new: int, marks: Array, mark: int) -> bool:
    """Compare two rows in whatever order they are. `mark` is used for no other new row."""
    shared = 0
    for position in range(rows.starts[new], rows.starts[new + 1]):
        marks[rows.codes[np.uint64(position)]] = mark
    for position in range(rows.starts[old], rows.starts[old + 1]):
        shared += marks[rows.codes[np.uint64(position)]] == mark
    length = rows.starts[new + 1] - rows.starts[new]
    return bool(shared == length == rows.starts[old + 1] - rows.starts[old])


@kernel
def _count_codes(rows: Rows, chosen: Array, counts: Array) -> None:
    for row in chosen:
        for code in rows.codes[rows.starts[row] : rows.starts[row + 1]]:
            counts[code] += 1


@kernel
def _transpose(rows: Rows, chosen: Array, ends: Array, transposed: Array) -> None:
    """Append each index of `chosen` to the lists of that row's codes, which end at `ends`."""
    for index, row in enumerate(chosen):
        for code in rows.codes[rows.starts[row] : rows.starts[row + 1]]:
            transposed[np.uint64(ends[code])] = index
            ends[code] += 1
