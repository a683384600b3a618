"""The closed sets that CHARM has found, hashed by their baskets.

A set is not closed if one that was found before contains it and has the same baskets. Only the few
sets with the same hash of their baskets, and the same count, need be compared with it.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.workspace import grown
from shoal.compute.arrays import Array
from shoal.compute.hashing import home_slot
from shoal.compute.kernel import inline

_MOST_BUCKETS = 1 << 22


class Closed(NamedTuple):
    """Set s, from 1 up to `size[0]`, has `items[ends[s - 1]:ends[s]]`.

    The sets of a bucket are chained through `links`, from `heads` to a 0. `marks` goes by item, and
    is all zeros between uses.
    """

    size: Array
    items: Array
    ends: Array
    keys: Array
    links: Array
    heads: Array
    marks: Array


def no_closed_sets(n_ranks: int, most: float) -> Closed:
    """Make an empty collection, for at `most` about so many sets."""
    size, ends, keys = np.zeros((3, 1), np.int64)
    items, links = np.zeros(1, np.uint32), np.zeros(1, np.uint32)
    heads = np.zeros(int(min(most, _MOST_BUCKETS)) + 1, np.uint32)
    return Closed(size, items, ends, keys, links, heads, np.zeros(n_ranks, np.bool_))


def with_room_for_one(closed: Closed, longest: int) -> Closed:
    """Return the same sets, in arrays that can take another."""
    size = int(closed.size[0])
    ends, keys, links = (grown(a, size + 2) for a in (closed.ends, closed.keys, closed.links))
    items = grown(closed.items, int(ends[size]) + longest)
    return closed._replace(items=items, ends=ends, keys=keys, links=links)


@inline
def has_room_for_one(closed: Closed, longest: int) -> bool:
    size = closed.size[0]
    return bool(size + 2 <= len(closed.ends) and closed.ends[size] + longest <= len(closed.items))


@inline
def add_unless_subsumed(closed: Closed, itemset: Array, key: int) -> bool:
    """Add a set, and say so, unless one with the same `key` contains it. A key holds the count."""
    bucket = home_slot(key, len(closed.heads))
    for item in itemset:
        closed.marks[item] = True
    other, shared = closed.heads[bucket], 0
    while other != 0 and shared < len(itemset):
        if closed.keys[other] == key:
            shared = 0
            for item in closed.items[closed.ends[other - 1] : closed.ends[other]]:
                shared += closed.marks[item]
        other = closed.links[other]
    start = closed.ends[closed.size[0]]
    for position, item in enumerate(itemset):
        closed.marks[item] = False
        closed.items[start + position] = item
    if shared == len(itemset):
        return False
    new = closed.size[0] = closed.size[0] + 1
    closed.ends[new], closed.keys[new] = start + len(itemset), key
    closed.links[new], closed.heads[bucket] = closed.heads[bucket], new
    return True
