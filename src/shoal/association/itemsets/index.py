"""A hash table of itemsets of one length, in which to look up subsets or to form a union.

A set's key is the sum of its items' keys, so that a subset's key is a subtraction away. A slot has
32 bits of the key, and the set's row plus one. The items are compared too, so a miss is a miss.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.association.itemsets.levels import Level
from shoal.compute.arrays import Array, frozen
from shoal.compute.bits import unsigned
from shoal.compute.blocks import spans
from shoal.compute.hashing import home_slot, next_slot, scrambled
from shoal.compute.kernel import inline, kernel

_SLOTS_PER_SET = 2
_SETS_PER_CALL = 1 << 18


class Index(NamedTuple):
    """Distinct sets of uint32 items, all written in one order of the items, and their counts."""

    sets: Array
    counts: Array
    slots: Array


def index_of(level: Level, n_sets: int | None = None) -> Index:
    """Index the first `n_sets` of a level, by default all, without copying them."""
    index = Index(*level, np.zeros(_SLOTS_PER_SET * len(level.counts) + 1, np.int64))
    whole = frozen(np.arange(level.length)[None])
    for span in spans(len(level.counts) if n_sets is None else n_sets, _SETS_PER_CALL):
        _add(index, span.start, frozen(level.sets[span]), frozen(level.counts[span]), whole)
    return index


class Union:
    """A growing collection of sets of one length, each with the highest count it came with."""

    def __init__(self, length: int) -> None:
        self.index = index_of(Level(np.empty((0, length), np.uint32), np.empty(0, np.int64)))
        self.size = 0

    def add(self, level: Level, choices: Array | None = None) -> None:
        """Add each set, or else the subsets that the rows of `choices` give the positions of."""
        choices = frozen(np.arange(level.length)[None] if choices is None else choices, np.int64)
        for span in spans(len(level.counts), _SETS_PER_CALL // len(choices)):
            sets, counts = frozen(level.sets[span]), frozen(level.counts[span])
            self._make_room(self.size + len(counts) * len(choices))
            self.size = _add(self.index, self.size, sets, counts, choices)

    def level(self) -> Level:
        """Return the sets, in the order in which they first came."""
        return Level(self.index.sets[: self.size], self.index.counts[: self.size])

    def _make_room(self, size: int) -> None:
        if size > len(self.index.counts):
            old, room = self.level(), size + self.size // 2
            new = Level(np.empty((room, old.length), np.uint32), np.empty(room, np.int64))
            new.sets[: self.size], new.counts[: self.size] = old
            self.index = index_of(new, self.size)


@inline
def key_of(items: Array) -> Any:
    """Return the key of a set."""
    key = 0
    for item in items:
        key += scrambled(item)
    return key


@inline
def find_without(index: Index, items: Array, key: int, skipped: int) -> Any:
    """Return the row of the set `items`, whose key is given, less one position, or else -1."""
    slot = _locate(index, items, key - scrambled(items[unsigned(skipped)]), skipped)
    return (index.slots[slot] & 0xFFFFFFFF) - 1


@inline
def _locate(index: Index, items: Array, key: int, skipped: int) -> int:
    """Return the slot that has `items` but for position `skipped`, or the free one for them."""
    slot = home_slot(key, len(index.slots))
    while index.slots[unsigned(slot)] != 0:
        held = index.slots[unsigned(slot)]
        if (held ^ key) >> 32 == 0:
            other, position = index.sets[unsigned((held & 0xFFFFFFFF) - 1)], 0
            while position < len(other) and (
                other[unsigned(position)] == items[unsigned(position + (position >= skipped))]
            ):
                position += 1
            if position == len(other):
                break
        slot = next_slot(slot, len(index.slots))
    return unsigned(slot)


@kernel
def _add(index: Index, size: int, sets: Array, counts: Array, choices: Array) -> int:
    """Put each choice from each set in an index of `size` sets, and return its new size."""
    for row in range(len(sets)):
        for choice in range(len(choices)):
            items = index.sets[size]
            for position in range(len(items)):
                items[position] = sets[row, unsigned(choices[choice, position])]
            key = key_of(items)
            slot = _locate(index, items, key, len(items))
            if index.slots[slot] == 0:
                index.counts[size] = counts[row]
                size += 1
                index.slots[slot] = key >> 32 << 32 | size
            else:
                known = (index.slots[slot] & 0xFFFFFFFF) - 1
                index.counts[known] = max(index.counts[known], counts[row])
    return size
