"""Picking baskets by their items, and counting given sets in them, however rare those are."""

from collections.abc import Collection, Sequence

import numpy as np

from shoal.association.itemsets.database import build_database
from shoal.association.itemsets.scan import count_any
from shoal.association.rows import MISSING, Rows, as_sets, starts_of
from shoal.compute.arrays import Array, frozen
from shoal.compute.threads import Threads


def baskets_with(baskets: Rows, items: Collection[int]) -> Rows:
    """Return the baskets that hold all of `items`."""
    for item in items:
        holders = np.searchsorted(baskets.starts, np.flatnonzero(baskets.codes == item), "right")
        firsts = baskets.starts[holders - 1]
        lengths = baskets.starts[holders] - firsts
        starts = starts_of(lengths)
        places = np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])
        baskets = Rows(frozen(starts), frozen(baskets.codes[places]))
    return baskets


def without_items(baskets: Rows, unwanted: Array) -> tuple[Rows, Array]:
    """Take the items that a mask marks out of every basket, and count the others."""
    codes = np.where(unwanted, MISSING, np.arange(len(unwanted)))
    return as_sets(baskets, codes, len(unwanted))


def count_sets(
    baskets: Rows, n_items: int, groups: Sequence[Array], threads: Threads
) -> list[Array]:
    """Count the baskets that hold each set. A group is a matrix with a set in each row."""
    counts = np.bincount(baskets.codes, minlength=n_items)
    used = np.zeros(n_items, np.bool_)
    for sets in groups:
        if sets.shape[1] > 1:
            used[sets] = True
    items = np.flatnonzero(used)
    items = items[np.argsort(-counts[items], kind="stable")]
    ranks = np.zeros(n_items, np.uint32)
    ranks[items] = np.arange(len(items))
    database = build_database(baskets, counts, items) if len(items) else None

    def count(sets: Array) -> Array:
        if database is not None and sets.shape[1] > 1:
            return count_any(database, np.sort(ranks[sets], axis=1), threads)
        # The empty set is in every basket.
        found: Array = counts[sets].min(axis=1, initial=len(baskets.starts) - 1)
        return found

    return list(map(count, groups))
