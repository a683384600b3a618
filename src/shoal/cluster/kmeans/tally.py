"""Each cluster's weight, mean and scatter, updated from only the rows that changed cluster.

Threads share out fixed shards of the rows if there are few columns, and otherwise the clusters.
Either way each sum is made by one thread in the order of the rows, whatever the thread count.
"""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Self

import numpy as np

from shoal.cluster.kmeans.sums import WORN_OUT, apply_moves, list_moves, new_moves, new_sums
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads
from shoal.distance.assigned import assigned_costs
from shoal.distance.metrics import Euclidean
from shoal.distance.pairs import exact_cost
from shoal.distance.points import Points

_UNCOUNTED = -1
_MOVES_AT_ONCE = 1 << 16
_MANY_COLUMNS = 32
_SHARD_ROWS = 1 << 17
_SHARD_ROWS_PER_CLUSTER = 256
_ONE_THREAD = Threads(1)


@dataclass(frozen=True)
class Moments:
    """For each cluster: its weight, its mean, and its sum of squared distances to that mean."""

    weights: Array
    means: Array
    scatters: Array
    n_moved: int
    """How many rows changed cluster since the last moments."""

    def __add__(self, other: Self) -> Self:
        both = type(self)(
            self.weights.copy(),
            self.means.copy(),
            self.scatters.copy(),
            self.n_moved + other.n_moved,
        )
        _pool(both.weights, both.means, both.scatters, other.weights, other.means, other.scatters)
        return both


@kernel
def _pool(
    weights: Array,
    means: Array,
    scatters: Array,
    more_weights: Array,
    more_means: Array,
    more_scatters: Array,
) -> None:
    """Add the moments of more rows to the first three arrays."""
    for cluster in range(len(weights)):
        if more_weights[cluster] == 0:
            continue
        ours, theirs = means[cluster], more_means[cluster]
        share = more_weights[cluster] / (weights[cluster] + more_weights[cluster])
        between = weights[cluster] * share * exact_cost(Euclidean(), ours, theirs)
        for column in range(len(ours)):
            gap = theirs[column] - ours[column]
            ours[column] = ours[column] + share * gap if weights[cluster] else theirs[column]
        scatters[cluster] += more_scatters[cluster] + between
        weights[cluster] += more_weights[cluster]


class _Shard:
    """The sums over some of the rows. Threads share out its clusters."""

    def __init__(self, points: Points, n_clusters: int, threads: Threads) -> None:
        self._points = points
        self._threads = threads
        self._sums = new_sums(points, n_clusters)
        self._counted = np.full(len(points), _UNCOUNTED, np.int32)
        self._moves = new_moves(min(len(points), _MOVES_AT_ONCE))

    def _apply(self, labels: Array, count: int, last: bool) -> int:
        points, sums = self._points, self._sums
        n_clusters = len(sums.weights)
        sharing = self._threads.worth(count * points.work(0) + 24 * sums.means.size)

        def apply(stripe: slice) -> int:
            span = stripe.start, stripe.stop
            return apply_moves(
                points.rows, points.weights, labels, sums, self._moves, count, *span, last
            )

        return sum(self._threads.map(apply, spans(n_clusters, -(-n_clusters // sharing))))

    def update(self, labels: Array) -> Moments:
        n_moved = start = 0
        while start < len(labels):
            count, start = list_moves(labels, self._counted, start, self._moves)
            n_moved += self._apply(labels, count, last=start == len(labels))
        return Moments(self._sums.weights, self._sums.means, self._sums.scatters, n_moved)


class Tally:
    """The moments of the clusters of one block of rows."""

    def __init__(self, points: Points, n_clusters: int, threads: Threads) -> None:
        self._points, self._threads = points, threads
        self._squares = 0.0
        if points.is_sparse and not points.on_sphere:
            heaviest = points.weights.max() if len(points.weights) else 1
            self._squares = heaviest * points.stored_squares
        if points.n_columns >= _MANY_COLUMNS:
            self._shards = [(slice(None), _Shard(points, n_clusters, threads))]
        else:
            cuts = spans(len(points), max(_SHARD_ROWS, _SHARD_ROWS_PER_CLUSTER * n_clusters))
            self._shards = [
                (cut, _Shard(points[cut] if len(cuts) > 1 else points, n_clusters, _ONE_THREAD))
                for cut in cuts
            ]

    def update(self, labels: Array) -> Moments:
        """Return the moments under int32 `labels`. The next update may overwrite their arrays."""
        parts = self._threads.map(lambda pair: pair[1].update(labels[pair[0]]), self._shards)
        moments = reduce(add, parts)
        return self._with_true_scatters(moments, labels) if self._squares else moments

    def _with_true_scatters(self, moments: Moments, labels: Array) -> Moments:
        """Sparse sums have no anchor, so far from the origin their scatters must be measured."""
        if moments.scatters.sum() > WORN_OUT * self._squares:
            return moments
        points = replace(self._points, metric_name="euclidean", metric=Euclidean())
        costs = points.weighted(assigned_costs(points, moments.means, labels, self._threads))
        return replace(moments, scatters=np.bincount(labels, costs, len(moments.weights)))
