"""How faithful a hierarchy is to the distances, and how much structure it shows.

The cophenetic distance of two rows is the height of the merge that first joins them. With the rows
in the dendrogram's order, each merge closes one gap between neighbours, and that merge is the
latest at the gaps between the two. So a tile of distances needs no cophenetic matrix beside it.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.distances import checked_objects
from shoal.cluster.hierarchy.tree import Tree, checked_tree
from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.blocks import spans
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads, stop_flag
from shoal.distance.objects import Objects
from shoal.distance.tables import distance_table
from shoal.errors import InputError

_TILE_ROWS = 512
_TILE_COLUMNS = 1024
# Distances whose spread is below this share of their mean differ only by rounding.
_ROUNDING = 1e-13


class _Layout(NamedTuple):
    order: Array
    """The rows, from one side of the dendrogram to the other."""
    merges: Array
    """The merge that closes the gap before each place."""
    deviations: Array
    """Each merge's height as a z-score among the cophenetic distances of all pairs."""


@kernel
def _place_nodes(tree: Tree, starts: Array, merges: Array) -> None:
    """Write the first place of each node, and the merge at each gap."""
    n_rows = len(merges)
    for merge in range(n_rows - 2, -1, -1):
        left, right = tree.children[merge, 0], tree.children[merge, 1]
        starts[left] = starts[n_rows + merge]
        starts[right] = starts[left] + tree.sizes[left]
        merges[starts[right]] = merge


def _layout_of(tree: Tree) -> _Layout:
    starts, merges = np.zeros(len(tree.sizes), np.int64), np.zeros(tree.n_rows, np.int64)
    _place_nodes(tree, starts, merges)
    pairs = tree.sizes[tree.children].prod(axis=1)
    deviations = (tree.heights - tree.heights.min()) / np.ptp(tree.heights)
    shares = pairs / pairs.sum()
    deviations -= (deviations * shares).sum()
    deviations /= np.sqrt((deviations**2 * shares).sum())
    return _Layout(np.argsort(starts[: tree.n_rows]), merges, deviations)


@kernel
def _tile_sums(
    tile: Array, corner: tuple[int, int], typical: float, layout: _Layout, latest: Array
) -> tuple[float, float, float]:
    """Add up, over the pairs i < j of a tile: x, x * x and x * deviation, x = distance - typical.

    `latest` carries each row's latest merge from one tile to the next on its right.
    """
    plain = squares = products = 0.0
    merges = layout.merges[corner[1] :]
    for row in range(len(tile)):
        merge = latest[row]
        first = max(corner[0] + row + 1 - corner[1], 0)
        for column in range(unsigned(first), unsigned(tile.shape[1])):
            merge = max(merge, merges[column])
            excess = tile[row, column] - typical
            plain += excess
            squares += excess * excess
            products += excess * layout.deviations[unsigned(merge)]
        latest[row] = merge
    return plain, squares, products


def _pair_means(objects: Objects, layout: _Layout, typical: float, threads: Threads) -> Array:
    """Return the means over all pairs of what `_tile_sums` adds up."""
    n_rows, stop, alone = len(objects), stop_flag(), Threads(1)

    def strip(rows: slice) -> Array:
        ours = objects[layout.order[rows]]
        sums, latest = np.zeros(3), np.zeros(len(ours), np.int64)
        for first in range(rows.start, n_rows, _TILE_COLUMNS):
            if stop[0]:
                break
            theirs = objects[layout.order[first : first + _TILE_COLUMNS]]
            tile = distance_table(ours, theirs, alone, np.float64)
            sums += _tile_sums(tile, (rows.start, first), typical, layout, latest)
        report(Progress("Comparing distances", 1 - (1 - rows.stop / n_rows) ** 2, 1))
        return sums

    strips = threads.map(strip, spans(n_rows, _TILE_ROWS), stop if n_rows > _TILE_COLUMNS else None)
    return np.asarray(np.sum(strips, axis=0) / (n_rows * (n_rows - 1) / 2))


def cophenetic_correlation(
    Z: Any, X: Any, metric: str = "euclidean", *, p: float = 2.0, n_jobs: int | None = None
) -> float:
    """Return the correlation between the distances of rows and the heights at which they join.

    It takes time quadratic in the rows, and linear memory.

    Parameters
    ----------
    Z : array of shape (n_samples - 1, 4)
        A linkage matrix.
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        The rows, or with "precomputed" their distances, square or condensed.
    metric, p, n_jobs
        As in `linkage`.

    Examples
    --------
    >>> from shoal import cophenetic_correlation, linkage
    >>> rows = [[0], [1], [3], [7]]
    >>> round(cophenetic_correlation(linkage(rows, "average"), rows), 3)
    0.899
    """
    tree, threads = checked_tree(Z), Threads(n_jobs)
    objects = checked_objects(X, metric, threads, p, precise=True)
    if len(objects) != tree.n_rows:
        raise InputError(
            f"`Z` is a hierarchy of {tree.n_rows:,} rows, but the data has {len(objects):,}."
        )
    if tree.n_rows < 3 or np.ptp(tree.heights) == 0:
        raise InputError("There is no cophenetic correlation unless `Z` has two different heights.")
    # Measured from a typical distance, the variance is no difference of two large numbers.
    few = objects[:: tree.n_rows // 32 + 1]
    among_few = np.sort(distance_table(few, few, threads, np.float64), axis=None)
    typical = float(among_few[len(among_few) // 2])
    mean, square, covariance = _pair_means(objects, _layout_of(tree), typical, threads)
    if square - mean**2 <= (_ROUNDING * typical) ** 2:
        raise InputError("There is no cophenetic correlation, because all the distances are equal.")
    return float(np.clip(covariance / np.sqrt(square - mean**2), -1, 1))


def agglomerative_coefficient(Z: Any) -> float:
    """Return the mean over the rows of 1 - (height of its first merge) / (the greatest height).

    It is near 1 if rows join their clusters long before the clusters join each other, and 0 if all
    merges are at one height. It grows with the number of rows. (Kaufman and Rousseeuw 1990)

    Examples
    --------
    >>> from shoal import agglomerative_coefficient, linkage
    >>> agglomerative_coefficient(linkage([[0], [1], [10], [11]], "average"))
    0.9
    """
    tree = checked_tree(Z)
    if not tree.heights.any():
        return 0.0
    single_rows = np.count_nonzero(tree.children < tree.n_rows, axis=1)
    return float(np.average(1 - tree.heights / tree.heights.max(), weights=single_rows))


def divisive_coefficient(Z: Any) -> float:
    """Return the mean over the rows of 1 - (diameter of its last cluster) / (that of all rows).

    `Z` is a hierarchy by DIANA, whose heights are those diameters. That makes this the
    `agglomerative_coefficient` read from above.

    Examples
    --------
    >>> from shoal import divisive_coefficient, linkage
    >>> divisive_coefficient(linkage([[0], [1], [9], [10]], "diana"))
    0.9
    """
    return agglomerative_coefficient(Z)
