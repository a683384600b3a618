"""Picking baskets by their items, and counting given sets in them, however rare those are.

Each of these works on baskets in parts too, where it is a scan.
"""

from collections.abc import Collection, Sequence
from functools import partial, reduce

import numpy as np

from shoal.association.itemsets.database import build_database
from shoal.association.itemsets.scan import count_any
from shoal.association.rows import MISSING, Rows, ranks_of
from shoal.association.spread.rows import AnyRows, Hand, SpreadRows, at_hand, picked, recoded
from shoal.compute.arrays import Array
from shoal.compute.parts import Parts, Place
from shoal.compute.threads import Threads


def baskets_with(baskets: AnyRows, items: Collection[int]) -> AnyRows:
    """Return the baskets that hold all of `items`."""
    if not items:
        return baskets
    if isinstance(baskets := at_hand(baskets), SpreadRows):
        return baskets.where(partial(_holders, items))
    return picked(baskets, _holders(items, Hand(baskets)))


def _holders(items: Collection[int], hand: Hand) -> Array:
    starts, codes = hand.rows
    each = (np.searchsorted(starts, np.flatnonzero(codes == item), "right") - 1 for item in items)
    return reduce(partial(np.intersect1d, assume_unique=True), each)


def without_items(baskets: AnyRows, unwanted: Array) -> tuple[AnyRows, Array]:
    """Take the items that a mask marks out of every basket, and count the others."""
    codes = np.where(unwanted, MISSING, np.arange(len(unwanted)))
    return recoded(at_hand(baskets), codes, len(unwanted))


def count_in_parts(parts: Parts, n_items: int, groups: Sequence[Array]) -> list[Array]:
    """Do as `count_sets` does, in one scan of parts that are `Rows`."""
    totals = [np.zeros(len(sets), np.int64) for sets in groups]
    if any(map(len, groups)):
        for own in parts.map(partial(_count_part, n_items, groups), "Counting the candidates"):
            totals = list(map(np.add, totals, own))
    return totals


def _count_part(n_items: int, groups: Sequence[Array], baskets: Rows, place: Place) -> list[Array]:
    return [own.astype(np.uint32) for own in count_sets(baskets, n_items, groups, place.threads)]


def count_sets(
    baskets: AnyRows, n_items: int, groups: Sequence[Array], threads: Threads
) -> list[Array]:
    """Count the baskets that hold each set. A group is a matrix with a set in each row."""
    if isinstance(baskets := at_hand(baskets), SpreadRows):
        return count_in_parts(baskets.parts(), n_items, groups)
    return _count_here(baskets, n_items, groups, threads)


def _count_here(
    baskets: Rows, n_items: int, groups: Sequence[Array], threads: Threads
) -> list[Array]:
    counts = np.bincount(baskets.codes, minlength=n_items)
    used = np.zeros(n_items, np.bool_)
    for sets in groups:
        if sets.shape[1] > 1:
            used[sets] = True
    items = np.flatnonzero(used)
    items = items[np.argsort(-counts[items], kind="stable")]
    ranks = ranks_of(items, n_items)
    database = build_database(baskets, counts, items) if len(items) else None

    def count(sets: Array) -> Array:
        if database is not None and sets.shape[1] > 1:
            return count_any(database, np.sort(ranks[sets], axis=1), threads)
        # The empty set is in every basket.
        found: Array = counts[sets].min(axis=1, initial=len(baskets.starts) - 1)
        return found

    return list(map(count, groups))
