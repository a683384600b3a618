"""Bisecting k-means (Steinbach, Karypis and Kumar 2000): split one cluster at a time by 2-means.

The next to be split is the cluster whose split saves the most squared error. A split's height is
Ward's distance between its halves, the root of twice that saving, but is held below the height of
the split above. How a cluster splits depends on its rows and the seed alone. So stopping at k
clusters gives just what cutting the whole hierarchy gives, on any number of threads.

Each level of the hierarchy takes time linear in the data, and memory is a few numbers a row.
"""

import heapq
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.checks import checked_count
from shoal.cluster.hierarchy.cut import labels_of_cut
from shoal.cluster.hierarchy.descent import Descent, as_merges, new_descent
from shoal.cluster.hierarchy.halves import Room, halve, new_room
from shoal.compute.arrays import Array
from shoal.compute.atomic import atomic_read
from shoal.compute.kernel import kernel
from shoal.compute.memory import require_memory
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads, stop_flag
from shoal.distance.objects import Objects
from shoal.distance.points import Points
from shoal.errors import InputError

METRICS = ("euclidean", "cosine")

_JUST_BELOW = 1 - 2.0**-50
# Clusters of up to this many rows are taken apart within one task.
_ROWS_PER_TASK = 4096
# The smaller half goes first, so no more clusters wait than a number of rows has bits.
_MOST_WAITING = 32
# Splitting clusters of this many numbers takes about as long as waking a thread.
_CELLS_TO_SHARE = 20_000
# How many clusters each spare thread looks ahead.
_AHEAD = 6
_BYTES_FOR_A_ROW = 140


class Halved(NamedTuple):
    """The event for each split that `Bisection.labels` makes: the rows of its two halves."""

    points: Points
    first: Array
    second: Array
    height: float


class _Cluster(NamedTuple):
    """A stretch of the descent's order, and the height of the split that made it."""

    start: int
    end: int
    ceiling: float

    @property
    def size(self) -> int:
        return self.end - self.start


@kernel
def _divide(
    rows: Any,
    descent: Descent,
    cluster: _Cluster,
    to_the_end: bool,
    seed: int,
    room: Room,
    waiting: Array,
    stop: Array,
) -> int:
    """Split a `cluster` once, or else `to_the_end`, and return the gap of the last split."""
    waiting[0, 0], waiting[0, 1], waiting[0, 2] = cluster
    n_waiting, gap = 1, 0
    while n_waiting and not atomic_read(stop):
        n_waiting -= 1
        start, end = int(waiting[n_waiting, 0]), int(waiting[n_waiting, 1])
        n_first, saving = halve(rows, descent.order[start:end], seed, room, stop)
        height = min(np.sqrt(2 * saving), waiting[n_waiting, 2] * _JUST_BELOW)
        gap = start + n_first - 1
        descent.heights[gap], descent.sizes[gap] = height, end - start
        first, second = (start, gap + 1), (gap + 1, end)
        for half in (first, second) if 2 * n_first > end - start else (second, first):
            if to_the_end and half[1] - half[0] > 1:
                waiting[n_waiting, 0], waiting[n_waiting, 1] = half
                waiting[n_waiting, 2] = height
                n_waiting += 1
    return gap


class Bisection:
    """The hierarchy of some rows under bisecting k-means, worked out only as far as it is asked.

    With `copy` it keeps its own rows, so that the caller's may change in the meantime.
    """

    def __init__(
        self, points: Objects, threads: Threads, rng: np.random.Generator, *, copy: bool = False
    ) -> None:
        if not isinstance(points, Points) or points.metric_name not in METRICS:
            raise InputError(
                f"Bisecting k-means needs means, so `metric` must be {' or '.join(METRICS)}, "
                f"not {points.metric_name!r}. For any metric, use `method='diana'`."
            )
        copied = copy * points.matrix.size * points.matrix.dtype.itemsize
        require_memory(
            copied + _BYTES_FOR_A_ROW * len(points),
            f"Bisecting k-means of {len(points):,} rows",
            "Use k-means itself, which needs less, or take a sample.",
        )
        self._points = deepcopy(points) if copy else points
        self._threads = threads
        self._seed = int(rng.integers(2**62))
        self._whole = _Cluster(0, len(points), np.inf)

    def _split(
        self, descent: Descent, clusters: list[_Cluster], to_the_end: bool
    ) -> dict[_Cluster, int]:
        """Split the `clusters` side by side, and return the gap of each."""
        points, stop = self._points, stop_flag()
        is_upper = np.zeros(len(points), np.bool_)

        def divide(cluster: _Cluster) -> tuple[_Cluster, int]:
            room = new_room(is_upper, cluster.size, points.n_columns)
            task = cluster, to_the_end, self._seed, room, np.empty((_MOST_WAITING, 3)), stop
            gap = _divide(points.rows, descent, *task)
            if to_the_end:
                report(Progress("Splitting", cluster.end, len(points)))
            return cluster, gap

        if to_the_end:
            return dict(self._threads.map(divide, sorted(clusters), stop))
        if sum(cluster.size for cluster in clusters) * points.n_columns < _CELLS_TO_SHARE:
            return dict(map(divide, clusters))
        return dict(self._threads.map(divide, sorted(clusters, key=lambda each: -each.size), stop))

    def labels(self, n_clusters: int) -> Array:
        """Return each row's cluster, the largest first, once there are `n_clusters`."""
        n_rows = len(self._points)
        n_clusters = checked_count(n_clusters, n_rows)
        descent, fresh = new_descent(n_rows), [self._whole]
        opened = np.zeros(n_rows, np.int64)
        gaps: dict[_Cluster, int] = {}
        candidates: list[tuple[tuple[float, int, int], _Cluster]] = []
        for count in range(1, n_clusters):
            report(Progress("Splitting", count, n_clusters))
            if any(cluster not in gaps for cluster in fresh):
                # Spare threads work ahead, on the halves of the clusters that are likely next.
                n_ahead = min(_AHEAD * (self._threads.count - 1), (n_clusters - count) // 2)
                likely = (each for _, each in heapq.nsmallest(n_ahead, candidates[: 4 * n_ahead]))
                ahead = [half for each in likely for half in _halves(descent, each, gaps[each])]
                wanted = [each for each in fresh + ahead if each not in gaps]
                gaps.update(self._split(descent, wanted, False))
            for cluster in fresh:
                # The reverse of the order of `lowest_first`.
                rank = -descent.heights[gaps[cluster]], -cluster.size, -gaps[cluster]
                heapq.heappush(candidates, (rank, cluster))
            _, chosen = heapq.heappop(candidates)
            gap = gaps[chosen]
            opened[gap + 1] = 1
            fresh = _halves(descent, chosen, gap)
            parts = descent.order[chosen.start : gap + 1], descent.order[gap + 1 : chosen.end]
            report(Halved(self._points, *parts, float(descent.heights[gap])))
        groups = np.empty(n_rows, np.int64)
        groups[descent.order] = np.cumsum(opened)
        return labels_of_cut(groups)

    def linkage_matrix(self) -> Array:
        """Return the whole hierarchy, down to single rows."""
        descent = new_descent(len(self._points))
        small: list[_Cluster] = []
        level = [self._whole] if len(self._points) > 1 else []
        while level:
            report(Progress("Splitting", 0, len(self._points)))
            small += [each for each in level if each.size <= _ROWS_PER_TASK]
            large = [each for each in level if each.size > _ROWS_PER_TASK]
            splits = self._split(descent, large, False).items()
            level = [half for cluster, gap in splits for half in _halves(descent, cluster, gap)]
        self._split(descent, small, True)
        return as_merges(descent)


def _halves(descent: Descent, cluster: _Cluster, gap: int) -> list[_Cluster]:
    """Return those halves of a `cluster`, split at `gap`, that can be split again."""
    bounds = (cluster.start, gap + 1), (gap + 1, cluster.end)
    height = float(descent.heights[gap])
    return [_Cluster(start, end, height) for start, end in bounds if end - start > 1]


def bisecting(points: Objects, threads: Threads, rng: np.random.Generator) -> Array:
    """Return the linkage matrix of bisecting k-means."""
    return Bisection(points, threads, rng).linkage_matrix()
