"""All pairs of itemsets that are common enough to be expected together, with their joint counts.

Which pairs those are depends only on the count of each, never on whether they meet. So a pair that
is in no basket at all is found too, and the number of pairs is a true number of tests.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from shoal.association.baskets import Baskets
from shoal.association.counting import count_sets
from shoal.association.itemsets.levels import Level
from shoal.association.naming import codes_named
from shoal.association.rows import starts_of
from shoal.association.rules.constraints import Shape
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.errors import TooLargeError

_PAIRS_PER_BATCH = 400_000
_LEFT, _RIGHT = 1, 2


class Pairs(NamedTuple):
    """Row r has two sets of codes with no item in common, and their counts apart and together."""

    left: Array
    right: Array
    both: Array
    x: Array
    y: Array

    def take(self, rows: Array) -> "Pairs":
        """Return the rows that an index or a mask picks."""
        return Pairs(*(column[rows] for column in self))

    def mirrored(self) -> "Pairs":
        """Swap the sides."""
        return Pairs(self.right, self.left, self.both, self.y, self.x)


class _Meeting(NamedTuple):
    """Set i of `shorter` is paired with the first `n_partners[i]` sets of `longer`."""

    shorter: Level
    longer: Level
    n_partners: Array


def side_pairs(
    baskets: Baskets,
    levels: list[Level],
    shape: Shape,
    min_expected: float,
    max_results: int,
    threads: Threads,
) -> Iterator[Pairs]:
    """Yield, once each, the pairs from `levels` that fit `shape` one way round or the other."""
    groups = [group for level in levels for group in _by_side(level, shape)]
    meetings = [
        _meet(shorter, longer, len(baskets), min_expected)
        for (shorter, its_sides), (longer, other_sides) in combinations_with_replacement(groups, 2)
        if shape.min_len <= shorter.length + longer.length <= shape.max_len
        and its_sides | other_sides == _LEFT | _RIGHT
    ]
    owners = _owners(baskets)
    n_pairs, n_done = sum(int(meeting.n_partners.sum()) for meeting in meetings), 0
    if n_pairs > max_results:
        raise TooLargeError(
            f"There are more than {max_results:,} pairs of sides to count. Raise `min_expected`, "
            "`min_support` or `min_count`, or lower `max_len`. If time allows, raise `max_results`."
        )
    for shorter, longer, n_partners in meetings:
        starts = starts_of(n_partners)
        cuts = np.searchsorted(starts, np.arange(0, starts[-1], _PAIRS_PER_BATCH)).tolist()
        for first, last in pairwise([*cuts, len(n_partners)]):
            rows = np.repeat(np.arange(first, last), n_partners[first:last])
            partners = np.arange(starts[first], starts[last]) - starts[rows]
            left, right = shorter.sets[rows], longer.sets[partners]
            pairs = Pairs(left, right, rows, shorter.counts[rows], longer.counts[partners])
            apart = (owners[left][:, :, None] != owners[right][:, None, :]).all(axis=(1, 2))
            pairs = pairs.take(apart & (fits(pairs, shape) | fits(pairs.mirrored(), shape)))
            unions = np.hstack([pairs.left, pairs.right])
            (both,) = count_sets(baskets.rows, baskets.n_items, [unions], threads)
            n_done += len(rows)
            report(Progress("Counting pairs", n_done, n_pairs))
            yield pairs._replace(both=both)


def fits(pairs: Pairs, shape: Shape) -> Array:
    """Mark the pairs whose left set can be an antecedent, and whose right set a consequent."""
    marks: Array = shape.left.admits(pairs.left) & shape.right.admits(pairs.right)
    return marks


def _owners(baskets: Baskets) -> Array:
    """Give the values of a table's column one number: that they never meet is no finding."""
    owners = np.arange(baskets.n_items)
    for items in baskets.columns.values():
        if codes := codes_named(baskets, "columns", items):
            owners[codes] = codes[0]
    return owners


def _by_side(level: Level, shape: Shape) -> Iterator[tuple[Level, int]]:
    """Group the sets by the sides that they can be, the commonest first.

    Ties go by the items, so that no miner's order shows.
    """
    sides = _LEFT * shape.left.admits(level.sets) + _RIGHT * shape.right.admits(level.sets)
    for side in np.unique(sides[sides > 0]).tolist():
        sets, counts = level.sets[sides == side], level.counts[sides == side]
        order = np.lexsort([*sets.T[::-1], -counts])
        yield Level(sets[order], counts[order]), side


def _meet(shorter: Level, longer: Level, n_baskets: int, min_expected: float) -> _Meeting:
    n_partners = np.searchsorted(
        -longer.counts, -np.ceil(min_expected * n_baskets / shorter.counts), "right"
    )
    if shorter is longer:
        n_partners = np.minimum(n_partners, np.arange(len(n_partners)))
    return _Meeting(shorter, longer, n_partners)
