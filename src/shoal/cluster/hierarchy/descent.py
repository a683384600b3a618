"""The record of a hierarchy that is built from above.

The rows stand in one order, in which every cluster is a stretch. A split rearranges its stretch
and opens one of the n - 1 gaps between neighbours, so the gaps number the splits, and different
clusters can be split in any order or at once.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.hierarchy.merges import linkage_matrix
from shoal.compute.arrays import Array


class Descent(NamedTuple):
    """Gap g lies between `order[g]` and `order[g + 1]`."""

    order: Array
    heights: Array
    """The height of the split at each gap, which is at most that of the split above it."""
    sizes: Array
    """How many rows were in the cluster that was split there."""


def new_descent(n_rows: int) -> Descent:
    """Return the record of `n_rows` that are still one cluster."""
    order = np.arange(n_rows, dtype=np.uint32)
    return Descent(order, np.zeros(n_rows - 1), np.zeros(n_rows - 1, np.int64))


def lowest_first(descent: Descent) -> Array:
    """Return the gaps by rising height, then size, then number: each before the split above it."""
    return np.lexsort((descent.sizes, descent.heights))


def as_merges(descent: Descent) -> Array:
    """Return the linkage matrix of a finished descent."""
    gaps, order = lowest_first(descent), descent.order.astype(np.int64)
    return linkage_matrix(order[gaps], order[gaps + 1], descent.heights[gaps])
