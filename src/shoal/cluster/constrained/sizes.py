"""Limits on the number of rows in a cluster, and labels that keep within them."""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.parameters import whole_number
from shoal.errors import ContradictionError


class Sizes(NamedTuple):
    """Each of `n_clusters` must have from `least` to `most` rows."""

    n_clusters: int
    least: int
    most: int

    def allow(self, counts: Array) -> bool:
        """Say whether clusters may have these numbers of rows."""
        return bool(self.least <= counts.min() and counts.max() <= self.most)

    def scaled(self, part: int, whole: int) -> "Sizes":
        """Return the limits for a sample of `part` rows, rounded outwards so that they add up."""
        least = max(self.least * part // whole, 1)
        return Sizes(self.n_clusters, least, -(-self.most * part // whole))


def checked_sizes(min_size: Any, max_size: Any, n_rows: int, n_clusters: int) -> Sizes:
    """Return limits that `n_rows` can meet. No cluster may be empty."""
    least = 1 if min_size is None else max(whole_number("min_size", min_size, 0), 1)
    most = n_rows if max_size is None else whole_number("max_size", max_size)
    if max_size is not None and least > most:
        raise ContradictionError(
            f"`min_size` is {least:,}, which is above `max_size`, {most:,}. Change one of them."
        )
    if least * n_clusters > n_rows:
        raise ContradictionError(
            f"{n_clusters:,} clusters of at least {least:,} rows need {least * n_clusters:,} rows, "
            f"but there are {n_rows:,}. Lower `min_size` to {n_rows // n_clusters:,}, "
            "or lower `n_clusters`."
        )
    if most * n_clusters < n_rows:
        raise ContradictionError(
            f"{n_clusters:,} clusters of at most {most:,} rows hold {most * n_clusters:,} rows, "
            f"but there are {n_rows:,}. Raise `max_size` to {-(-n_rows // n_clusters):,}, "
            "or raise `n_clusters`."
        )
    return Sizes(n_clusters, least, min(most, n_rows))


def _shares(amount: int, room: Array) -> Array:
    """Share out `amount` in whole numbers, in proportion to `room` and never above it."""
    passed = np.cumsum(room).astype(object) * amount // max(int(room.sum()), 1)
    return np.diff(np.array(passed, np.int64), prepend=0)


def rebalanced(labels: Array, movable: Array, sizes: Sizes) -> Array:
    """Return `labels` within `sizes`, with as few of the rows `movable` changed as can be.

    It looks at no costs, and takes for granted that the other rows leave a way.
    """
    counts = np.bincount(labels, minlength=sizes.n_clusters)
    if sizes.allow(counts):
        return labels
    loose = np.bincount(labels[movable], minlength=sizes.n_clusters)
    least = np.maximum(counts - loose, sizes.least)
    goals = np.clip(counts, least, sizes.most)
    spare = len(labels) - int(goals.sum())
    goals += _shares(spare, sizes.most - goals) if spare > 0 else -_shares(-spare, goals - least)
    by_cluster = movable[np.argsort(labels[movable], kind="stable")]
    ranks = np.arange(len(movable)) - np.repeat(np.cumsum(loose) - loose, loose)
    leaving = by_cluster[ranks < np.repeat(counts - goals, loose)]
    labels = labels.copy()
    labels[leaving] = np.repeat(np.arange(sizes.n_clusters), np.maximum(goals - counts, 0))
    return labels
