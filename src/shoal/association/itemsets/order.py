"""The order in which the default search lists itemsets, from only the sets and their counts.

That search starts a set at its rarest item. It adds the other items in order of their counts beside
the prefix, with ties in the order that they had one step before. Perfect extensions are set aside
as they are met, and are added last, the latest first. This follows the same path for each set.
"""

import numpy as np

from shoal.association.itemsets.index import Index, find_without, index_of, key_of
from shoal.association.itemsets.levels import Level
from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import kernel

_TAKEN = np.iinfo(np.int64).max


def in_search_order(levels: list[Level]) -> list[Level]:
    """Sort all the frequent sets, whose items are ascending ranks."""
    indexes = [index_of(level) for level in levels]
    return [level.where(_order(level.sets, indexes)) for level in levels]


def _order(sets: Array, indexes: list[Index]) -> Array:
    n_sets, length = sets.shape
    # A set's items are on its path, or perfect, or still have a place among their siblings.
    path, perfect = np.full((2, n_sets, length), -1, np.int64)
    places, on_path = sets.astype(np.int64), np.zeros(sets.shape, np.bool_)
    rows, chosen = np.arange(n_sets), np.full(n_sets, length - 1)
    reached = _counts(indexes[0], sets[:, -1:])
    for depth in range(length):
        path[rows, depth], places[rows, chosen] = places[rows, chosen], _TAKEN
        on_path[rows, chosen] = True
        row, column = np.nonzero(places != _TAKEN)
        if len(row) == 0:
            break
        members = on_path[row]
        members[np.arange(len(row)), column] = True
        counts = _counts(indexes[depth + 1], sets[row][members].reshape(len(row), -1))
        is_perfect, before = counts == reached[row], places[row, column]
        perfect[row, column] = np.where(is_perfect, depth << 32 | before, -1)
        after = np.unique(counts << 32 | before, return_inverse=True)[1]
        places[row, column] = np.where(is_perfect, _TAKEN, after)
        rows = np.unique(row[~is_perfect])
        chosen = places[rows].argmin(axis=1)
        is_next = places[row, column] == places.min(axis=1)[row]
        reached[row[is_next]] = counts[is_next]
    keys = np.hstack([path, np.sort(-perfect, axis=1)])
    return np.lexsort(keys.T[::-1])


def _counts(index: Index, sets: Array) -> Array:
    counts = np.empty(len(sets), np.int64)
    _look_up(index, frozen(np.pad(sets, ((0, 0), (0, 1)))), counts)
    return counts


@kernel
def _look_up(index: Index, sets: Array, counts: Array) -> None:
    """Write the count of each set, whose last item is a stand-in that does not belong to it."""
    for row in range(len(sets)):
        items = sets[row]
        counts[row] = index.counts[find_without(index, items, key_of(items), len(items) - 1)]
