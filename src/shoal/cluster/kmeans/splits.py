"""How to cut a cluster in two, and about what that would gain.

The cut is across the cluster's principal axis. Along that axis it is at the best of many places,
not just at the mean, so it can also cut off a small distant group.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.kmeans.axis import combine, project_on_axis
from shoal.compute.arrays import Array, frozen
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.distance.metrics import Metric
from shoal.distance.pairs import exact_cost
from shoal.distance.points import Points, weight_of

PLACES = 128


class Members(NamedTuple):
    """The rows of cluster c that have weight are `rows[starts[c]:starts[c + 1]]`."""

    rows: Array
    starts: Array


class Splits(NamedTuple):
    """For each cluster: the means of its two halves, and their separation. 0 if it has none."""

    halves: Array
    gains: Array


class _Room(NamedTuple):
    along: Array
    shares: Array
    centre: Array
    bins: Array


@inline
def pair_weight(left: Any, right: Any) -> Any:
    """Return what turns the cost between the centres of clusters of such weights into a separation.

    That is what it would cost to merge them: exact if Euclidean, or else a guide.
    """
    return left / (left + right) * right


@kernel
def _sort_members(labels: Array, weights: Array, members: Members) -> None:
    ends = members.starts[1:]
    for row in range(unsigned(len(labels))):
        ends[labels[row]] += weight_of(weights, row) > 0
    passed = 0
    for cluster in range(len(ends)):
        passed, ends[cluster] = passed + ends[cluster], passed
    for row in range(unsigned(len(labels))):
        if weight_of(weights, row) > 0:
            members.rows[unsigned(ends[labels[row]])] = row
            ends[labels[row]] += 1


def members_of(points: Points, labels: Array, n_clusters: int) -> Members:
    """Group the rows by their int32 `labels`."""
    members = Members(np.empty(len(labels), np.uint32), np.zeros(n_clusters + 1, np.int64))
    _sort_members(frozen(labels).view(np.uint32), points.weights, members)
    return members


@inline
def best_cut(along: Array, weights: Array, members: Array, bins: Array) -> float:
    """Return the place `along` the axis at which a cut leaves the least squared error."""
    low = high = along[0]
    for place in range(unsigned(len(members))):
        low, high = min(low, along[place]), max(high, along[place])
    if not high - low > 1e-300:
        return np.inf
    for number in range(PLACES):
        bins[number, 0] = bins[number, 1] = 0.0
    scale = (PLACES - 0.5) / (high - low)
    all_weight = all_sum = 0.0
    for place in range(unsigned(len(members))):
        weight, target = weight_of(weights, members[place]), unsigned((along[place] - low) * scale)
        bins[target, 0] += weight
        bins[target, 1] += weight * along[place]
        all_weight, all_sum = all_weight + weight, all_sum + weight * along[place]
    best, best_gain, weight, total = 0, 0.0, 0.0, 0.0
    for number in range(PLACES - 1):
        weight, total = weight + bins[number, 0], total + bins[number, 1]
        rest = all_weight - weight
        gain = (total / weight - (all_sum - total) / rest) ** 2 * weight * rest
        if rest > 0 and gain > best_gain:
            best, best_gain = number, gain
    return low + (best + 1) / scale  # type: ignore[no-any-return]


@inline
def _mean_of_side(
    rows: Any, weights: Array, members: Array, room: _Room, cut: float, above: bool, mean: Array
) -> float:
    """Write the `mean` of the members on one side of the `cut`, and return their weight."""
    side_weight = 0.0
    for place in range(unsigned(len(members))):
        room.shares[place] = weight_of(weights, members[place]) * (
            (room.along[place] > cut) == above
        )
        side_weight += room.shares[place]
    combine(rows, members, room.centre, room.shares, mean)
    for column in range(len(mean)):
        mean[column] = room.centre[column] + (mean[column] / side_weight if side_weight else 0.0)
    return side_weight


@kernel
def _split(
    metric: Metric,
    rows: Any,
    weights: Array,
    members: Members,
    centres: Array,
    clusters: Array,
    draws: Array,
    steps: int,
    room: _Room,
    splits: Splits,
) -> None:
    for number, cluster in enumerate(clusters):
        own = members.rows[members.starts[cluster] : members.starts[cluster + 1]]
        splits.gains[cluster] = 0.0
        if len(own) < 2:
            continue
        left, right = splits.halves[cluster, 0], splits.halves[cluster, 1]
        for column in range(len(left)):
            room.centre[column] = centres[cluster, column]
        start = int(draws[number] * len(own))
        room.shares[0], room.shares[1] = 1.0, 0.01
        # A second row gives the axis a direction even if the first lies on the centre.
        first = min(start, len(own) - 2)
        combine(rows, own[first : first + 2], room.centre, room.shares, left)
        project_on_axis(rows, weights, own, room.centre, steps, left, room.along)
        cut = best_cut(room.along, weights, own, room.bins)
        left_weight = _mean_of_side(rows, weights, own, room, cut, False, left)
        right_weight = _mean_of_side(rows, weights, own, room, cut, True, right)
        splits.gains[cluster] = exact_cost(metric, left, right) * pair_weight(
            left_weight, right_weight
        )


def new_splits(n_clusters: int, n_columns: int) -> Splits:
    """Return room for the splits of some clusters."""
    return Splits(np.zeros((n_clusters, 2, n_columns)), np.zeros(n_clusters))


def find_splits(
    points: Points,
    members: Members,
    centres: Array,
    clusters: Array,
    draws: Array,
    steps: int,
    splits: Splits,
    threads: Threads,
) -> None:
    """Write the `splits` of some `clusters`.

    Each axis starts towards the member at that cluster's share in `draws`, from 0 up to 1, and
    takes `steps` of power iteration.
    """
    centres = frozen(centres, np.float64)

    def split(span: slice) -> None:
        # Only as much of this is ever touched as the largest cluster needs.
        along, shares = np.empty(len(members.rows)), np.empty(len(members.rows))
        room = _Room(along, shares, np.empty(points.n_columns), np.empty((PLACES, 2)))
        task = clusters[span], draws[span], steps, room, splits
        _split(points.metric, points.rows, points.weights, members, centres, *task)

    work = len(members.rows) / len(centres) * points.work(16 * steps + 16) + 1
    threads.map(split, threads.spans(len(clusters), work))
