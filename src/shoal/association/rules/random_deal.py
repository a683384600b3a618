"""What the sizes of baskets alone do to the counts of itemsets.

Where some baskets are far larger than others, any two items meet more often than independence
predicts, even if the order lines are dealt out at random. In such a deal, an item is in a basket of
s items with the chance 1 - exp(-rate * s), for the rate that gives it its true count. That yields
the lift to expect by chance, which a rule must beat.
"""

import numpy as np

from shoal.association.baskets import Baskets
from shoal.association.spread.rows import size_counts
from shoal.compute.arrays import Array

# Sizes within this ratio are treated as one.
_SIZE_STEP = 1.12
_NEWTON_STEPS = 12
_FEWEST_ITEMS = 12
_LEAST_ROOM = 0.5


def sizes_can_explain(baskets: Baskets) -> bool:
    """Say whether the size of a basket tells of anything but the items of a rule itself.

    It does not among very few items, nor in a table, whose rows differ in size only by their gaps.
    """
    return not baskets.columns and baskets.n_items >= _FEWEST_ITEMS


class RandomDeal:
    """The counts to expect of sets of `items`, if all the lines were dealt to baskets at random.

    Among few items the counts err high, which is safe in a test of attraction. With `tight` they
    follow Hajek's approximation for samples of a fixed size, as a test of repulsion needs.
    """

    def __init__(self, baskets: Baskets, items: Array, tight: bool = False) -> None:
        of_size = size_counts(baskets.rows)[1:]
        sizes, n_filled = np.arange(1, len(of_size) + 1), of_size.sum()
        classes = (np.log(sizes) / np.log(_SIZE_STEP)).astype(np.intp)
        heights, lines = np.bincount(classes, of_size), np.bincount(classes, of_size * sizes)
        self._n_baskets, self._items = len(baskets), items
        self._heights = heights[heights > 0]
        self._sizes = lines[heights > 0] / self._heights
        counts = np.minimum(baskets.counts[items], n_filled - 0.5)
        # The count is concave in the rate, so Newton's method climbs to it from below.
        rates = counts / max(lines.sum(), 1)
        for _ in range(_NEWTON_STEPS):
            absent = np.exp(-np.outer(rates, self._sizes))
            excess = counts - n_filled + (absent * self._heights).sum(axis=1)
            rates += excess / (absent * (self._heights * self._sizes)).sum(axis=1)
        self._chances = -np.expm1(-np.outer(rates, self._sizes))
        settled = (self._chances**2).sum(axis=0) if tight else 0
        self._room = np.maximum(self._sizes - settled, _LEAST_ROOM)

    def counts(self, sets: Array) -> Array:
        """Return the expected count of each row of `sets`."""
        if sets.shape[1] == 0:
            return np.full(len(sets), self._n_baskets)
        expected = np.tile(1.0 * self._heights, (len(sets), 1))
        taken = np.zeros_like(expected)
        for items in np.searchsorted(self._items, sets).T:
            chances = self._chances[items]
            # An item takes a place from the next, in so far as it was not sure to be there.
            expected *= chances * np.maximum(1 - (1 - chances) * taken / self._room, 0)
            taken += 1 - chances
        counts: Array = expected.sum(axis=1)
        return counts
