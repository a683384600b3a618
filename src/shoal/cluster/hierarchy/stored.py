"""Linkage on a stored matrix of distances, by the generic algorithm of Müllner (2011).

The nearest two clusters merge, and a rule of Lance and Williams (1967) gives the distances to the
new one, which overwrite those of the later of the two. Each cluster keeps a lower bound on its
distance to the clusters after it. Those lie side by side in a condensed matrix, and are scanned
only when the bound is the least of all and proves to be out of date.

The time is quadratic in practice, and nothing of any size is held but the matrix.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.hierarchy.merges import Merges, add_merge, new_merges
from shoal.cluster.hierarchy.tournament import FINAL, new_tournament, replay
from shoal.compute.arrays import Array
from shoal.compute.bits import lowest_bit, signed, unsigned
from shoal.compute.kernel import inline, kernel, method
from shoal.compute.observer import Progress, report
from shoal.compute.vector_math import least, mask_bits, maximum, minimum, select
from shoal.compute.vector_moves import load, prefetch
from shoal.distance.objects import condensed_starts

_CELLS_PER_CALL = 30_000_000
_ROWS_AHEAD = 24
_SCANNED_AT_ONCE = 16


class Pair(NamedTuple):
    """The sizes of two clusters that merge, and how far apart they are."""

    first: float
    second: float
    apart: float


# Each rule gives the distance to the merged pair from a cluster of some `size`, which was `near`
# the first and `far` from the second. Equal distances give that same distance, with no rounding.


class Single(NamedTuple):
    @staticmethod
    def merged(rule: Any, pair: Pair, size: float, near: float, far: float) -> Any:
        return minimum(near, far)


class Complete(NamedTuple):
    @staticmethod
    def merged(rule: Any, pair: Pair, size: float, near: float, far: float) -> Any:
        return maximum(near, far)


class Average(NamedTuple):
    @staticmethod
    def merged(rule: Any, pair: Pair, size: float, near: float, far: float) -> float:
        return near + (far - near) * (pair.second / (pair.first + pair.second))


class Weighted(NamedTuple):
    @staticmethod
    def merged(rule: Any, pair: Pair, size: float, near: float, far: float) -> float:
        return (near + far) / 2


class Ward(NamedTuple):
    @staticmethod
    def merged(rule: Any, pair: Pair, size: float, near: float, far: float) -> float:
        excess = (pair.first + size) * (near - pair.apart) + (pair.second + size) * (
            far - pair.apart
        )
        return pair.apart + excess / (pair.first + pair.second + size)


class Centroid(NamedTuple):
    @staticmethod
    def merged(rule: Any, pair: Pair, size: float, near: float, far: float) -> float:
        share = pair.second / (pair.first + pair.second)
        return near + (far - near) * share - share * (1 - share) * pair.apart


class Median(NamedTuple):
    @staticmethod
    def merged(rule: Any, pair: Pair, size: float, near: float, far: float) -> float:
        return (near + far) / 2 - pair.apart / 4


RULES: dict[str, Any] = {
    "single": Single(),
    "complete": Complete(),
    "average": Average(),
    "weighted": Weighted(),
    "ward": Ward(),
    "centroid": Centroid(),
    "median": Median(),
}
"""The last three work on squared distances. Single linkage has quicker ways than its rule."""

merged_distance = method("merged")


class _Clusters(NamedTuple):
    """A cluster is known by its last row."""

    cells: Array
    starts: Array
    """The clusters i < j are `cells[starts[i] + j]` apart."""
    live: Array
    """Starts with the clusters that are left, in order."""
    absent: Array
    """Infinity for a cluster that has merged into a later one, or else zero."""
    sizes: Array
    nearest: Array
    """The later cluster that was nearest, or the one that this has merged into."""
    bounds: Array
    winners: Array


@inline
def _scan(clusters: _Clusters, one: int) -> None:
    """Find the first of the nearest clusters after `one`."""
    cells, absent, start = clusters.cells, clusters.absent, clusters.starts[one]
    best, nearest, last = np.inf, one + 1, len(absent) - _SCANNED_AT_ONCE
    if one < last:
        for step in range(one + 1, len(absent), _SCANNED_AT_ONCE):
            # The last step overlaps the one before it.
            first = min(step, last)
            some = load(cells, start + first, _SCANNED_AT_ONCE)
            some += load(absent, first, _SCANNED_AT_ONCE)
            if mask_bits(some < best):
                best = least(some)
                nearest = first + lowest_bit(mask_bits(some == best))
    else:
        for other in range(one + 1, len(absent)):
            distance = cells[unsigned(start + other)] + absent[unsigned(other)]
            best, nearest = minimum(distance, best), select(distance < best, other, nearest)
    clusters.nearest[one], clusters.bounds[one] = nearest, best
    replay(clusters.winners, clusters.bounds, one)


@inline
def _update(rule: Any, clusters: _Clusters, pair: Pair, other: int, near: int, far: int) -> float:
    """Overwrite the cell `far` with the distance from `other` to the merged pair."""
    cells, size = clusters.cells, clusters.sizes[other]
    distance = merged_distance(rule, pair, size, cells[unsigned(near)], cells[unsigned(far)])
    cells[unsigned(far)] = distance
    return distance  # type: ignore[no-any-return]


@inline
def _offer(clusters: _Clusters, one: int, later: int, distance: float) -> None:
    if distance < clusters.bounds[one]:
        clusters.nearest[one], clusters.bounds[one] = later, distance
        replay(clusters.winners, clusters.bounds, signed(one))


@inline
def _merge(rule: Any, clusters: _Clusters, live: Array, first: int, second: int) -> None:
    """Merge `first` into `second`, and take it off the front of `live`."""
    cells, starts, sizes, bounds = clusters.cells, clusters.starts, clusters.sizes, clusters.bounds
    pair = Pair(sizes[first], sizes[second], bounds[first])
    first_start, second_start = starts[first], starts[second]
    place, other = 0, live[0]
    while other != first:
        # These cells lie down two columns, a cache miss each, which the processor cannot foresee.
        ahead = starts[live[unsigned(min(place + _ROWS_AHEAD, len(live) - 1))]]
        prefetch(cells, ahead + first)
        prefetch(cells, ahead + second)
        start = starts[other]
        distance = _update(rule, clusters, pair, other, start + first, start + second)
        _offer(clusters, other, second, distance)
        place += 1
        live[unsigned(place)], other = other, live[unsigned(place)]
    place += 1
    while live[unsigned(place)] != second:
        ahead = starts[live[unsigned(min(place + _ROWS_AHEAD, len(live) - 1))]]
        prefetch(cells, ahead + second)
        other = live[unsigned(place)]
        distance = _update(rule, clusters, pair, other, first_start + other, starts[other] + second)
        _offer(clusters, other, second, distance)
        place += 1
    for other in live[place + 1 :]:
        _update(rule, clusters, pair, other, first_start + other, second_start + other)
    sizes[second] += sizes[first]
    clusters.absent[first] = bounds[first] = np.inf
    replay(clusters.winners, bounds, first)


@kernel
def _merge_some(rule: Any, clusters: _Clusters, merges: Merges, steps: int) -> None:
    """Take so many `steps`, each of which scans a row and may merge."""
    nearest = clusters.nearest
    for _ in range(steps):
        if merges.made[0] == len(merges.heights):
            return
        one = clusters.winners[FINAL]
        while clusters.absent[nearest[one]]:
            nearest[one] = nearest[nearest[one]]
        other = nearest[one]
        if other > one and clusters.cells[clusters.starts[one] + other] == clusters.bounds[one]:
            live = clusters.live[merges.made[0] :]
            add_merge(merges, one, other, clusters.bounds[one])
            _merge(rule, clusters, live, one, other)
            one = other
        _scan(clusters, one)


def link_stored(cells: Array, n_rows: int, rule: Any) -> Merges:
    """Return the merges, in order, for a condensed float64 matrix, which is overwritten."""
    bounds = np.full(n_rows, -np.inf)
    clusters = _Clusters(
        cells,
        condensed_starts(n_rows),
        live=np.arange(n_rows, dtype=np.uint32),
        absent=np.zeros(n_rows),
        sizes=np.ones(n_rows),
        nearest=np.arange(n_rows),
        bounds=bounds,
        winners=new_tournament(bounds),
    )
    merges = new_merges(n_rows)
    while merges.made[0] < n_rows - 1:
        _merge_some(rule, clusters, merges, _CELLS_PER_CALL // n_rows + 1)
        report(Progress("Merging clusters", merges.made[0], n_rows - 1))
    return merges
