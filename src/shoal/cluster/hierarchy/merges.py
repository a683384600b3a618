"""From a list of merges, each known by a row on either side, to SciPy's linkage matrix."""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel


class Merges(NamedTuple):
    """Merge i joins the clusters that hold the rows `left[i]` and `right[i]`."""

    left: Array
    right: Array
    heights: Array
    made: Array
    """One cell: how many have been made."""

    def sorted(self) -> "Merges":
        """Return the merges by height. Equal ones keep their order."""
        # NumPy's stable sort has no vector form, and is slower than these two together.
        order = self.heights.argsort()
        heights = self.heights[order]
        if (ties := heights[1:] == heights[:-1]).any():
            order[1:] += np.cumsum(~ties) << 32
            order = np.sort(order) & 0xFFFFFFFF
        return Merges(self.left[order], self.right[order], heights, self.made)


def new_merges(n_rows: int) -> Merges:
    """Return room for all the merges of `n_rows`."""
    left, right = np.empty(n_rows - 1, np.int64), np.empty(n_rows - 1, np.int64)
    return Merges(left, right, np.empty(n_rows - 1), np.zeros(1, np.int64))


@inline
def add_merge(merges: Merges, left: int, right: int, height: float) -> None:
    """Note one more merge."""
    number = merges.made[0]
    merges.left[number], merges.right[number], merges.heights[number] = left, right, height
    merges.made[0] += 1


@inline
def root_of(parents: Array, node: int) -> int:
    """Follow `parents` to a node that is its own, and halve the path for the next time."""
    while parents[unsigned(node)] != node:
        parents[unsigned(node)] = parents[unsigned(parents[unsigned(node)])]
        node = parents[unsigned(node)]
    return node


@kernel
def _number_clusters(left: Array, right: Array, parents: Array, matrix: Array) -> None:
    n_rows = len(matrix) + 1
    for merge in range(len(matrix)):
        sides = root_of(parents, left[merge]), root_of(parents, right[merge])
        matrix[merge, 0], matrix[merge, 1], matrix[merge, 3] = min(sides), max(sides), 0
        for side in sides:
            parents[side] = n_rows + merge
            matrix[merge, 3] += 1 if side < n_rows else matrix[side - n_rows, 3]


def linkage_matrix(left: Array, right: Array, heights: Array) -> Array:
    """Return SciPy's matrix for merges, in this order, of the clusters with those int64 rows."""
    matrix = np.empty((len(heights), 4))
    matrix[:, 2] = heights
    parents = np.arange(2 * len(heights) + 1)
    _number_clusters(left, right, parents, matrix)
    return matrix
