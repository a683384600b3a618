"""A weighted sample that stands in for a large table while starts are chosen and refined.

Rows are drawn by their importance to a rough clustering (Bachem, Lucic and Krause 2017): rows far
from every centre and rows of small clusters are likelier, and weigh less in return. A small distant
group, which a uniform sample would miss, is therefore in it. The sample only ever chooses a start:
centres, labels and the loss that a fit returns come from all the rows.
"""

from typing import Any

import numpy as np

from shoal.cluster.kmeans.assignment import nearest_centres
from shoal.cluster.kmeans.seeding import greedy_plus_plus
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.assigned import assigned_costs
from shoal.distance.metrics import Euclidean
from shoal.distance.points import Points

_ROWS_PER_CLUSTER = 1000
_SHARE = 0.15
_ENOUGH_ROWS = 1 << 17
_LEAST_ROWS = 8000
# A sample must be this many times smaller than the table to repay its making.
_LEAST_SAVING = 2.5
_PILOT_ROWS_PER_CLUSTER = 50
_LEAST_ROWS_PER_ROUGH_CLUSTER = 16
_ROWS_TO_LOOK_AT = 1000


def _chances_by_cost(masses: Array, count: float) -> Array:
    """Return chances in proportion to `masses`. A huge one does not crowd out the rest."""
    scale, rest = 0.0, masses.sum()
    while rest > 0 and count / rest > 2 * scale:
        scale = count / rest
        certain = masses * scale >= 1
        count, rest = count - np.count_nonzero(certain), masses.sum(where=~certain)
    return masses * scale


def usual_size(n_rows: float, n_clusters: int) -> float:
    """Say how large a sample of `n_rows` should be."""
    return max(_ROWS_PER_CLUSTER * n_clusters, min(_SHARE * n_rows, _ENOUGH_ROWS), _LEAST_ROWS)


def _without_copies(points: Points, n_clusters: int) -> Points:
    """If most rows are copies, return one heavy row for each set, which can then move as one."""
    if points.is_sparse or len(points) < _ROWS_TO_LOOK_AT:
        return points
    # Along any irregular direction, only equal rows are likely to coincide.
    rows, direction = points.matrix, np.cos(np.arange(points.n_columns) ** 2.0)
    some = np.einsum("ij,j", rows[:: len(rows) // _ROWS_TO_LOOK_AT], direction)
    if 2 * len(np.unique(some)) > len(some):
        return points
    places, sets = np.unique(np.einsum("ij,j", rows, direction), return_inverse=True)
    chosen = np.empty(len(places), np.int64)
    chosen[sets] = np.arange(len(rows))
    if len(chosen) <= n_clusters or not np.array_equal(rows[chosen[sets]], rows):
        return points
    return points[chosen].reweighted(np.bincount(sets, points.weighted(np.ones(len(rows)))))


def stand_in(points: Points, n_clusters: int, rng: np.random.Generator, threads: Threads) -> Points:
    """Return a weighted sample of `points` for `n_clusters`, or `points` itself if it is small."""
    size = usual_size(len(points), n_clusters)
    return _without_copies(weighted_sample(points, n_clusters, size, rng, threads), n_clusters)


def weighted_sample(
    points: Points, n_clusters: int, size: float, rng: np.random.Generator, threads: Threads
) -> Points:
    """Return about `size` of `points`, or all of them if they are not many more."""
    usable = np.flatnonzero(points.weights) if len(points.weights) else None
    n_usable = len(points) if usable is None else len(usable)
    if n_usable < _LEAST_SAVING * size:
        return points
    # A lone rough centre could lie on the one far row, which would then seem neither far nor rare.
    n_clusters = min(n_clusters, int(size) // _LEAST_ROWS_PER_ROUGH_CLUSTER + 2)
    pilot = np.sort(rng.integers(n_usable, size=_PILOT_ROWS_PER_CLUSTER * n_clusters))
    rough = greedy_plus_plus(
        points[pilot if usable is None else usable[pilot]], n_clusters, rng, threads
    )
    labels = nearest_centres(points, rough, threads)
    chances = _chances_by_cost(
        points.weighted(assigned_costs(points, rough, labels, threads)), size / 3
    )
    weights = np.bincount(labels, None if usable is None else points.weights)
    filled = weights > 0
    per_weight = np.full(len(weights), size / 3 / weights.sum())
    per_weight[filled] += size / 3 / np.count_nonzero(filled) / weights[filled]
    chances += points.weighted(per_weight[labels])
    rows = np.flatnonzero(rng.random(len(points), np.float32) < chances)
    sample = points[rows]
    return sample.reweighted(sample.weighted(1 / np.minimum(chances[rows], 1)))


def narrow_basis(points: Points, *, rotate: bool) -> Any:
    """Return a few orthonormal sparse columns that span sparse rows, or None if it takes many.

    Empty columns are left out. With `rotate`, which keeps only Euclidean distances, the columns
    that belong to one row alone become one: in text, that is half of the words.
    """
    if not points.is_sparse or points.metric_name == "correlation":
        return None
    matrix = points.matrix
    counts = np.bincount(matrix.indices, minlength=points.n_columns)
    rotate = rotate and isinstance(points.metric, Euclidean) and (counts == 1).sum() > len(points)
    kept = np.flatnonzero(counts > rotate)
    width = len(kept) + rotate * len(points)
    if not 0 < width < 0.75 * points.n_columns - 1000:
        return None
    lone = np.flatnonzero((counts == 1)[matrix.indices] if rotate else ())
    rows, values = np.searchsorted(matrix.indptr, lone, "right") - 1, matrix.data[lone]
    lengths = np.sqrt(np.bincount(rows, values**2))[rows]
    shares = np.r_[np.ones(len(kept)), values / np.where(lengths > 0, lengths, 1)]
    places = np.r_[kept, matrix.indices[lone]], np.r_[: len(kept), len(kept) + rows]
    return type(matrix)((shares, places), shape=(points.n_columns, width))
