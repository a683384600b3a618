"""Rows that repeat earlier ones, found by hashing in linear time.

In a tree, many copies of a row all have the same nearest neighbour, and each merge among them would
send the rest searching again. So they merge before there is a tree.
"""

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.hashing import home_slot, next_slot, scrambled
from shoal.compute.kernel import inline, kernel

_EMPTY = -1


@inline
def _are_equal(ours: Array, theirs: Array) -> bool:
    column = 0
    while column < len(ours) and ours[column] == theirs[column]:
        column += 1
    return column == len(ours)


@kernel
def _find_originals(rows: Array, table: Array, originals: Array) -> None:
    for row in range(len(rows)):
        key = 0
        for column in range(rows.shape[1]):
            # Adding zero gives both zeros the same bits.
            key += scrambled(np.float64(rows[row, column] + 0.0).view(np.int64) + column)
        slot = home_slot(key, len(table))
        while table[slot] != _EMPTY and not _are_equal(rows[table[slot]], rows[row]):
            slot = next_slot(slot, len(table))
        if table[slot] == _EMPTY:
            table[slot] = row
        originals[row] = table[slot]


def originals_of(rows: Array) -> Array:
    """Return, for each of the float64 `rows`, the first row that equals it."""
    originals = np.empty(len(rows), np.int64)
    _find_originals(frozen(rows), np.full(4 * len(rows), _EMPTY, np.int32), originals)
    return originals
