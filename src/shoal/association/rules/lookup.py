"""The count of any frequent itemset, in one probe of a hash table.

A set's key is the sum of its items' keys, so a subset's key is a subtraction away. A slot holds 32
bits of the key and the count, but not the set. The answer is exact all the same: only sets that are
in the table are ever looked up, and if a set meets its own 32 bits while it is being put in, the
table is made again with other keys.
"""

from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from shoal.association.itemsets.levels import Level
from shoal.association.rows import starts_of
from shoal.compute.arrays import Array
from shoal.compute.hashing import home_slot, next_slot, scrambled
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads

_SLOTS_PER_SET = 3


class Lookup(NamedTuple):
    """The sets of length k have `slots[starts[k - 1]:starts[k]]`. A free slot is 0."""

    slots: Array
    starts: Array
    salt: int


def build_lookup(levels: list[Level], threads: Threads) -> Lookup:
    """Make the table of `levels`, which hold codes and run from length 1 up."""
    starts = starts_of(np.array([_SLOTS_PER_SET * len(level.counts) for level in levels], np.int64))
    for attempt in count():
        lookup = Lookup(np.zeros(starts[-1], np.int64), starts, attempt << 32)
        if all(threads.map(partial(_insert, lookup), levels)):
            break
    return lookup


@inline
def item_key(lookup: Lookup, item: int) -> Any:
    """Return what an item adds to the key of a set."""
    return scrambled(lookup.salt + item)


@inline
def _probe(lookup: Lookup, length: int, key: int) -> Any:
    """Return the first slot on the path of `key` that is free or has its 32 bits."""
    start = lookup.starts[length - 1]
    n_slots = lookup.starts[length] - start
    slot = home_slot(key, n_slots)
    while True:
        held = lookup.slots[np.uint64(start + slot)]
        if (held ^ key) >> 32 == 0 or held == 0:
            return np.uint64(start + slot)
        slot = next_slot(slot, n_slots)


@inline
def count_by_key(lookup: Lookup, length: int, key: int) -> int:
    """Return the count of a set that is in the table."""
    found: int = lookup.slots[_probe(lookup, length, key)] & 0xFFFFFFFF
    return found


@kernel
def _insert(lookup: Lookup, level: Level) -> bool:
    """Put a level in the table, and say whether each of its sets can be told from the others."""
    n_sets, length = level.sets.shape
    for row in range(n_sets):
        key = 0
        for position in range(length):
            key += item_key(lookup, level.sets[row, position])
        slot = _probe(lookup, length, key)
        if lookup.slots[slot] != 0:
            return False
        lookup.slots[slot] = key >> 32 << 32 | level.counts[row]
    return True
