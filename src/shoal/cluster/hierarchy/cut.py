"""Flat clusters from a hierarchy.

A merge can be lower than one beneath it, as under centroid linkage. So each is ranked by its peak,
the greatest height at or beneath it, and then by its place in the matrix. No merge then comes
before its children, and undoing the last k - 1 leaves exactly k clusters, whatever the ties.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.checks import checked_count, real_number
from shoal.cluster.hierarchy.tree import Tree, checked_tree
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.compute.observer import report
from shoal.errors import InputError


class Cut(NamedTuple):
    """The event that follows the cutting of a hierarchy."""

    labels: Array


@kernel
def _raise_to_peaks(children: Array, peaks: Array) -> None:
    """Turn the height of each merge, in `peaks`, into the greatest at or beneath it."""
    n_rows = len(children) + 1
    for merge in range(len(children)):
        for side in range(2):
            if children[merge, side] >= n_rows:
                peaks[merge] = max(peaks[merge], peaks[children[merge, side] - n_rows])


@kernel
def _hand_down(children: Array, kept: Array, tops: Array) -> None:
    """Turn each node's own number, in `tops`, into that of the highest `kept` merge above it."""
    n_rows = len(children) + 1
    for merge in range(len(children) - 1, -1, -1):
        if kept[merge]:
            tops[children[merge, 0]] = tops[children[merge, 1]] = tops[n_rows + merge]


def labels_of_cut(groups: Array) -> Array:
    """Renumber each row's group from 0: the largest first, and of equals the first to appear.

    The labels are reported as a `Cut`.
    """
    sizes = np.bincount(groups)
    first_rows = np.full(len(sizes), len(groups))
    np.minimum.at(first_rows, groups, np.arange(len(groups)))
    used = np.flatnonzero(sizes)
    numbers = np.empty(len(sizes), np.int32)
    numbers[used[np.lexsort((first_rows[used], -sizes[used]))]] = np.arange(len(used))
    labels: Array = numbers[groups]
    report(Cut(labels))
    return labels


def _kept_merges(tree: Tree, n_clusters: int | None, height: float | None) -> Array:
    peaks = tree.heights.copy()
    _raise_to_peaks(tree.children, peaks)
    if n_clusters is None:
        return peaks <= real_number("height", height)
    n_kept = tree.n_rows - checked_count(n_clusters, tree.n_rows)
    kept = np.zeros(len(peaks), np.bool_)
    kept[np.argsort(peaks, kind="stable")[:n_kept]] = True
    return kept


def cut(Z: Any, *, n_clusters: int | None = None, height: float | None = None) -> Array:
    """Cut a hierarchy into flat clusters, by their number or at a height.

    Parameters
    ----------
    Z : array of shape (n_samples - 1, 4)
        A linkage matrix, from `linkage` or from SciPy.
    n_clusters : int, optional
        How many clusters to make. There are always exactly so many: of merges at the same height,
        the later in `Z` is undone first.
    height : float, optional
        Rows stay together if no merge within their cluster is higher than this.

    Returns
    -------
    ndarray of shape (n_samples,)
        Each row's cluster, numbered from 0, the largest first.

    Examples
    --------
    >>> from shoal import cut
    >>> Z = [[1, 2, 1.0, 2], [0, 3, 5.0, 3]]
    >>> cut(Z, n_clusters=2).tolist(), cut(Z, height=0.5).tolist()
    ([1, 0, 0], [0, 1, 2])
    """
    if (n_clusters is None) == (height is None):
        raise InputError("Give either `n_clusters` or `height`, and not both.")
    tree = checked_tree(Z)
    tops = np.arange(len(tree.sizes))
    _hand_down(tree.children, _kept_merges(tree, n_clusters, height), tops)
    return labels_of_cut(tops[: tree.n_rows])
