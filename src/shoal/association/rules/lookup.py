"""The count of any frequent itemset, in one probe of a hash table.

A set's key is the sum of its items' keys, so a subset's key is a subtraction away. A slot holds 32
bits of the key and the count, but not the set. The answer is exact all the same: only sets that are
in the table are ever looked up, and if a set meets its own 32 bits while it is being put in, the
table is made again with other keys.
"""

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from shoal.association.itemsets.levels import Level
from shoal.association.rows import starts_of
from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.hashing import home_slot, next_slot, scrambled
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_moves import prefetch

# A roomy table is quicker to probe, but a large one is most of the memory in use.
_ROOMY_SLOTS = 4_000_000
_MOST_SLOTS_PER_SET = 3.0
_FEWEST_SLOTS_PER_SET = 1.2

_SETS_AHEAD = 8


class Lookup(NamedTuple):
    """Several tables, which may give a set different counts, under the same keys.

    In table t, the sets of length k have `slots[starts[t, k]:starts[t, k + 1]]`. A free slot is 0.
    """

    slots: Array
    starts: Array
    item_keys: Array


def build_lookup(
    sizes: Array,
    batches: Callable[[], Iterable[list[tuple[int, Level]]]],
    n_items: int,
    threads: Threads,
) -> Lookup:
    """Make tables in which table t has `sizes[t, k]` sets of length k.

    `batches` yields levels with the number of their table. No two in a batch agree in both.
    """
    spread = min(max(_ROOMY_SLOTS / sizes.sum(), _FEWEST_SLOTS_PER_SET), _MOST_SLOTS_PER_SET)
    widths = np.zeros((len(sizes), sizes.shape[1] + 1), np.int64)
    widths[:, :-1] = np.ceil(spread * sizes)
    starts = starts_of(widths.ravel())[:-1].reshape(widths.shape)
    lookup = Lookup(np.zeros(widths.sum(), np.int64), starts, np.empty(n_items, np.int64))

    def insert(entry: tuple[int, Level]) -> bool:
        return _insert(lookup, *entry)

    for attempt in count():
        lookup.item_keys[:] = scrambled(np.arange(n_items) + (attempt << 32))
        if all(all(threads.map(insert, batch)) for batch in batches()):
            break
        lookup.slots.fill(0)
    return lookup


@inline
def key_of_row(lookup: Lookup, sets: Array, row: int) -> int:
    """Return the key of a whole row of `sets`."""
    key = 0
    for position in range(sets.shape[1]):
        key += lookup.item_keys[sets[unsigned(row), position]]
    return key


@inline
def _range(lookup: Lookup, table: int, length: int) -> tuple[int, int]:
    start = lookup.starts[unsigned(table), unsigned(length)]
    return start, lookup.starts[unsigned(table), unsigned(length + 1)] - start


@inline
def _probe(lookup: Lookup, table: int, length: int, key: int) -> Any:
    """Return the first slot on the path of `key` that is free or has its 32 bits."""
    start, n_slots = _range(lookup, table, length)
    slot = home_slot(key, n_slots)
    while True:
        held = lookup.slots[unsigned(start + slot)]
        if (held ^ key) >> 32 == 0 or held == 0:
            return unsigned(start + slot)
        slot = next_slot(slot, n_slots)


@inline
def announce(lookup: Lookup, table: int, length: int, key: int) -> None:
    """Start to fetch the slot of a set that will soon be wanted."""
    start, n_slots = _range(lookup, table, length)
    prefetch(lookup.slots, start + home_slot(key, n_slots))


@inline
def count_by_key(lookup: Lookup, table: int, length: int, key: int) -> int:
    """Return the count of a set that is in the table."""
    found: int = lookup.slots[_probe(lookup, table, length, key)] & 0xFFFFFFFF
    return found


@kernel
def _insert(lookup: Lookup, table: int, level: Level) -> bool:
    """Put a level in a table, and say whether each of its sets can be told from the others."""
    n_sets, length = level.sets.shape
    for row in range(n_sets):
        if row + _SETS_AHEAD < n_sets:
            announce(lookup, table, length, key_of_row(lookup, level.sets, row + _SETS_AHEAD))
        key = key_of_row(lookup, level.sets, row)
        slot = _probe(lookup, table, length, key)
        if lookup.slots[slot] != 0:
            return False
        lookup.slots[slot] = key >> 32 << 32 | level.counts[row]
    return True
