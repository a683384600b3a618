"""The door for linkage matrices: a caller's matrix is checked here, once, and read as a tree.

Of n rows, row r is node r, and merge i makes node n + i. A node's number is above those of its
children, so a loop over the merges walks the tree upwards, or backwards downwards, without a stack.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.errors import InputError


class Tree(NamedTuple):
    """A valid hierarchy."""

    children: Array
    """The two nodes that each merge joins."""
    heights: Array
    """The height of each merge."""
    sizes: Array
    """The number of rows under each node."""

    @property
    def n_rows(self) -> int:
        return len(self.heights) + 1


def _require(sound: Array, matrix: Array, rule: str) -> None:
    if not sound.all():
        row = np.unravel_index(np.argmin(sound), sound.shape)[0]
        raise InputError(
            f"`Z` is not a linkage matrix: its row {row} (counting from 0) is "
            f"{matrix[row].tolist()}, but {rule}. Make one with `linkage`."
        )


def checked_tree(Z: Any) -> Tree:
    """Return the tree of a linkage matrix in SciPy's format. That of one row has no merges."""
    try:
        matrix = np.asarray(Z).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError("`Z` must be a matrix of real numbers. Make one with `linkage`.") from None
    if matrix.ndim != 2 or matrix.shape[1] != 4:
        raise InputError(
            f"`Z` must be a linkage matrix, which has 4 columns, but its shape is {matrix.shape}. "
            "Make one with `linkage`."
        )
    n_rows = len(matrix) + 1
    pairs, heights = matrix[:, :2], frozen(matrix[:, 2])
    made = np.arange(n_rows, 2 * n_rows - 1)[:, None]
    known = (pairs >= 0) & (pairs < made) & (pairs == np.floor(pairs))
    _require(known, matrix, "a merge must name two rows or earlier merges")
    children = frozen(pairs, np.int64)
    uses = np.bincount(children.reshape(-1))
    _require(uses[children] == 1, matrix, "each cluster can be merged only once")
    _require((heights >= 0) & (heights < np.inf), matrix, "a height must be finite and at least 0")
    sizes = np.concatenate([np.ones(n_rows), matrix[:, 3]])
    adds_up = sizes[children[:, 0]] == sizes[n_rows:] - sizes[children[:, 1]].clip(0, n_rows)
    _require(adds_up, matrix, "the last column must count the rows of both clusters")
    return Tree(children, heights, frozen(sizes, np.int64))
