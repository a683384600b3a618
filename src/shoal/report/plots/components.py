"""The first two principal components, by subspace iteration (Halko, Martinsson and Tropp 2011).

A few random directions are multiplied by the rows' covariance again and again, which turns them
toward the directions of most variance. Each round takes time linear in the entries.
"""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.distance.compressed import is_sparse

_DIRECTIONS = 12
_ROUNDS = 6


def two_components(rows: Any) -> tuple[Array, Array]:
    """Return the rows on two components, and each one's share of the variance.

    The rows are overwritten. Sparse ones are centred within each product, so they stay sparse.
    """
    n_rows, width = rows.shape
    if is_sparse(rows):
        rows = rows.astype(float, copy=False)
    else:
        rows -= rows.mean(axis=0, dtype=float).astype(rows.dtype)
    entries = rows.data if is_sparse(rows) else rows
    # Squares of squares of the largest numbers allowed would overflow.
    unit = max(entries.max(initial=0), -entries.min(initial=0)) or 1
    entries /= unit
    mean = np.ones(n_rows, rows.dtype) @ rows / n_rows
    basis = np.eye(width, _DIRECTIONS, dtype=rows.dtype)
    if width > _DIRECTIONS:
        basis = np.random.default_rng(0).normal(size=basis.shape).astype(rows.dtype)
        for _ in range(_ROUNDS):
            basis = np.linalg.qr(((rows @ basis - mean @ basis).T @ rows).T)[0]
    projected = (rows @ basis - mean @ basis).astype(float)
    directions = np.linalg.eigh(projected.T @ projected)[1][:, :-3:-1]
    loadings = basis @ directions
    # A component's sign is arbitrary. Fixing it makes the picture the same on every machine.
    points = projected @ directions * np.sign(loadings[abs(loadings).argmax(axis=0), [0, 1]])
    total = np.vdot(entries, entries) - n_rows * mean @ mean
    return unit * points, (points**2).sum(axis=0) / (total or 1)
