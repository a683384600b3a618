"""How far the rows of linked groups put clusters outside their size limits.

Free rows can fill any cluster, so the groups need only leave each cluster within its upper limit,
and leave no more places below the lower limits than there are free rows.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.sizes import Sizes
from shoal.compute.arrays import Array
from shoal.compute.kernel import inline


class Loads(NamedTuple):
    """The number of rows placed in each cluster."""

    counts: Array
    unfilled: Array
    """One cell: the places below the lower limits, less the rows that are not yet placed."""
    least: int
    most: int


def loads_of(labels: Array, weights: Array | None, n_rows: int, sizes: Sizes) -> Loads:
    """Return the loads when some of `n_rows` are placed: `weights` of them under each label."""
    counts = np.bincount(labels, weights, sizes.n_clusters).astype(np.int64)
    unfilled = np.maximum(sizes.least - counts, 0).sum() - (n_rows - counts.sum())
    return Loads(counts, np.array([unfilled]), sizes.least, sizes.most)


@inline
def _changes(loads: Loads, cluster: int, gain: int) -> tuple[int, int]:
    """Return the change in a cluster's rows too many, and too few, if it gains some."""
    count = loads.counts[cluster]
    over = max(count + gain - loads.most, 0) - max(count - loads.most, 0)
    return over, max(loads.least - count - gain, 0) - max(loads.least - count, 0)


@inline
def added_strain(loads: Loads, source: int, target: int, weight: int) -> int:
    """Return how many more rows are out of bounds if `weight` move from `source` to `target`."""
    leaving, joining = _changes(loads, source, -weight), _changes(loads, target, weight)
    unfilled: int = loads.unfilled[0]
    return leaving[0] + joining[0] + max(unfilled + leaving[1] + joining[1], 0) - max(unfilled, 0)


@inline
def shift(loads: Loads, source: int, target: int, weight: int) -> None:
    """Move `weight` rows from `source` to `target`."""
    loads.unfilled[0] += _changes(loads, source, -weight)[1] + _changes(loads, target, weight)[1]
    loads.counts[source] -= weight
    loads.counts[target] += weight


@inline
def is_crowded(loads: Loads, cluster: int) -> bool:
    """Say whether a cluster has too many rows, or has spare ones that another needs."""
    return bool(loads.counts[cluster] > (loads.least if loads.unfilled[0] > 0 else loads.most))
