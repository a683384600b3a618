"""Numbering the distinct values of a column as they first come, in one pass over a hash table."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import polars as pl

from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import spans
from shoal.compute.hashing import home_slot, next_slot
from shoal.compute.kernel import kernel

_FEW_VALUES = 1 << 16
_MOST_SLOTS = 1 << 32
_ROWS_AT_ONCE = 1 << 18


def hash_tables(n_values: int) -> Iterator[tuple[int, Array]]:
    """Yield a number of distinct values and free slots for them: for a few, and then for all."""
    few = min(n_values, _FEW_VALUES)
    yield few, np.zeros(4 * few + 1, np.uint32)
    yield n_values, np.zeros(min(2 * n_values, _MOST_SLOTS), np.uint32)


def rows_at(column: pl.Series, places: Array) -> pl.Series:
    """Do as `gather` does, without the cost of planning a query."""
    return column[pl.Series(places.astype(np.uint32, copy=False))]


def numbered(column: pl.Series) -> tuple[Array, pl.Series]:
    """Return the number of each row's value, and the value of each number. A null is a value."""
    for keys, are_exact in _keys(column):
        numbers, firsts = _numbered_keys(keys)
        distinct = rows_at(column, firsts)
        if are_exact or all(
            rows_at(distinct, numbers[span]).equals(column[span])
            for span in spans(len(column), _ROWS_AT_ONCE)
        ):
            break
    return numbers, distinct


def places_among(values: pl.Series, ordered: pl.Series) -> Array:
    """Find distinct `values` among the same in another order. What that lacks comes after it."""
    for keys, _ in _keys(ordered.clone().append(values)):
        numbers, firsts = _numbered_keys(keys)
        if len(firsts) == len(values):
            break
    return numbers[len(ordered) :]


def _keys(column: pl.Series) -> Iterator[tuple[pl.Series, bool]]:
    """Yield integers as they are, or else one hash after another, as two values may share one."""
    if column.dtype in (pl.Int32, pl.Int64, pl.UInt32, pl.UInt64) and not column.has_nulls():
        yield column, True
    for seed in count():
        yield column.hash(seed), False


def _numbered_keys(column: pl.Series) -> tuple[Array, Array]:
    keys = frozen(column.cast(pl.Int64, wrap_numerical=True).to_numpy())
    numbers = np.empty(len(keys), np.uint32)
    for room, slots in hash_tables(len(keys)):
        firsts = np.empty(room, np.uint32)
        if (n_seen := _number(keys, slots, np.empty(room, np.int64), firsts, numbers)) >= 0:
            break
    return numbers, firsts[:n_seen]


@kernel
def _number(keys: Array, slots: Array, seen: Array, firsts: Array, numbers: Array) -> int:
    """Fill in `numbers`, and by number each key and its first row. Count those, or else give -1.

    A slot holds a number plus one, or 0 if it is free.
    """
    n_seen = 0
    for row, key in enumerate(keys):
        slot = home_slot(key, len(slots))
        while slots[slot] != 0 and seen[np.uint32(slots[slot] - 1)] != key:
            slot = next_slot(slot, len(slots))
        if slots[slot] == 0:
            if n_seen == len(seen):
                return -1
            seen[n_seen], firsts[n_seen] = key, row
            n_seen += 1
            slots[slot] = n_seen
        numbers[row] = slots[slot] - 1
    return n_seen
