"""2-means of one cluster, dense or sparse.

The first cut is at the best place along the cluster's principal axis, and Lloyd's algorithm goes on
from there. Measured from the cluster's mean, the sums of the two halves are opposite. So one sum
gives both centres, and a round takes one product for each row instead of two distances. Between
rounds over all the rows come cheap ones over those near the border, which make most of the moves.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.kmeans.axis import combine, project_on_axis
from shoal.cluster.kmeans.splits import PLACES, best_cut
from shoal.compute.arrays import Array
from shoal.compute.atomic import atomic_read
from shoal.compute.bits import unsigned
from shoal.compute.hashing import home_slot, scrambled
from shoal.compute.kernel import by_type, inline, subroutine
from shoal.distance.metrics import Euclidean
from shoal.distance.pairs import exact_cost
from shoal.distance.points import UNWEIGHTED

_EUCLIDEAN = Euclidean()
_POWER_STEPS = 3
# The axis is that of a sample: one row in `_MOST_STRIDE`, but no fewer rows than `_LEAST_SAMPLE`.
_MOST_STRIDE = 16
_LEAST_SAMPLE = 64
_MOST_ROUNDS = 50
_BORDER_ROUNDS = 5
# A row is near the border within this share of the distance between the centres.
_BORDER_WIDTH = 0.125
# Lloyd's algorithm stops when a full round adds less than this share to what the split saves.
_TOLERANCE = 5e-3


class Room(NamedTuple):
    """One thread's working space."""

    is_upper: Array
    """The side of each row of the data: False between splits. Threads share it, row by row."""
    along: Array
    listed: Array
    border: Array
    mean: Array
    axis: Array
    upper_sum: Array
    """The sum of (row - mean) over the upper half."""
    bins: Array
    weights: Array


class _Halves(NamedTuple):
    n_lower: int
    n_upper: int
    saving: float
    """By how much the squared error of the halves is less than that of the whole."""


def new_room(is_upper: Array, n_members: int, n_columns: int) -> Room:
    """Return room for clusters of up to `n_members`."""
    listed, border = np.empty((2, n_members), np.uint32)
    mean, axis, upper_sum = np.empty((3, n_columns))
    along, bins = np.empty(n_members), np.empty((PLACES, 2))
    return Room(is_upper, along, listed, border, mean, axis, upper_sum, bins, UNWEIGHTED)


@inline
def _find_mean(rows: Any, members: Array, room: Room) -> None:
    """Write the mean. It is reached by way of one member, so that equal rows give it exactly."""
    for column in range(len(room.mean)):
        room.mean[column] = room.upper_sum[column] = 0.0
    for count in (1, len(members)):
        for place in range(count):
            room.along[place] = 1 / count
        combine(rows, members[:count], room.mean, room.along, room.axis)
        for column in range(len(room.mean)):
            room.mean[column] += room.axis[column]


@subroutine
def _first_cut(rows: Any, members: Array, stride: int, steps: int, seed: int, room: Room) -> float:
    """Write each member's place along the axis of one in `stride`, and return where to cut."""
    sample = room.listed[: len(members) // stride]
    for place in range(len(sample)):
        draw = scrambled(seed + members[place * stride])
        sample[place] = members[place * stride + home_slot(draw, stride)]
        room.along[place] = draw * 2.0**-63
    combine(rows, sample, room.mean, room.along, room.axis)
    project_on_axis(rows, room.weights, sample, room.mean, steps, room.axis, room.along)
    if stride > 1:
        project_on_axis(rows, room.weights, members, room.mean, 0, room.axis, room.along)
    return best_cut(room.along, room.weights, members, room.bins)


def _greatest_dense(rows: Array, members: Array, mean: Array) -> float:
    greatest = 0.0
    for row in members:
        greatest = max(greatest, exact_cost(_EUCLIDEAN, rows[row], mean))
    return greatest


@by_type
def _greatest_cost(rows: Any, *_: Any) -> Any:
    """Return the greatest squared distance of a member from the mean. Of sparse rows, a bound."""
    return _greatest_dense if hasattr(rows, "ndim") else lambda rows, members, mean: np.inf


@inline
def _may_mislead(rows: Any, members: Array, stride: int, room: Room) -> bool:
    """Say whether a group too small for the sample could hold more error than the axis does."""
    on_axis = 0.0
    for place in room.along[: len(members)]:
        on_axis += place * place
    return bool(stride * _greatest_cost(rows, members, room.mean) > on_axis)


@subroutine
def _take_sides(rows: Any, some: Array, cut: float, before: _Halves, room: Room) -> _Halves:
    """Put `some` members on their side of the `cut`, by their places `along` the axis."""
    n_moved = gained = 0
    for place, row in enumerate(some):
        upper = room.along[unsigned(place)] > cut
        room.listed[unsigned(n_moved)] = row
        n_moved += upper != room.is_upper[row]
    moved = room.listed[:n_moved]
    for place, row in enumerate(moved):
        step = 1 - 2 * room.is_upper[row]
        room.is_upper[row], room.along[unsigned(place)] = step > 0, -step
        gained += step
    combine(rows, moved, room.mean, room.along, room.axis)
    # The axis holds what the upper half has lost.
    square = exact_cost(_EUCLIDEAN, room.upper_sum, room.axis)
    for column in range(unsigned(len(room.axis))):
        room.axis[column] = room.upper_sum[column] = room.upper_sum[column] - room.axis[column]
    n_lower, n_upper = before.n_lower - gained, before.n_upper + gained
    return _Halves(
        n_lower, n_upper, square * (1 / n_lower + 1 / n_upper) if n_lower * n_upper else 0
    )


@inline
def _project(rows: Any, some: Array, halves: _Halves, room: Room) -> tuple[float, float]:
    """Write places `along` the line of the centres. Return their midpoint and their distance."""
    project_on_axis(rows, room.weights, some, room.mean, 0, room.axis, room.along)
    n_lower, n_upper, saving = halves
    distance = np.sqrt(saving * (1 / n_lower + 1 / n_upper))
    return distance * (n_lower - n_upper) / (n_lower + n_upper) / 2, distance


@inline
def _near_border(members: Array, cut: float, width: float, room: Room) -> int:
    """List in `border` the members within `width` of the `cut`, and count them."""
    count = 0
    for place, row in enumerate(members):
        room.border[unsigned(count)] = row
        count += abs(room.along[unsigned(place)] - cut) < width
    return count


@inline
def _lloyd(rows: Any, members: Array, halves: _Halves, room: Room, stop: Array) -> _Halves:
    for _ in range(_MOST_ROUNDS):
        if halves.saving == 0 or atomic_read(stop):
            break
        before = halves.saving
        cut, distance = _project(rows, members, halves, room)
        border = room.border[: _near_border(members, cut, _BORDER_WIDTH * distance, room)]
        halves = _take_sides(rows, members, cut, halves, room)
        latest = before
        for _ in range(_BORDER_ROUNDS):
            if halves.saving <= latest:
                break
            latest = halves.saving
            halves = _take_sides(
                rows, border, _project(rows, border, halves, room)[0], halves, room
            )
        if halves.saving - before <= _TOLERANCE * before:
            break
    return halves


@inline
def _lower_first(members: Array, room: Room) -> None:
    """Bring the members of each side together, in the order that they had."""
    n_lower = n_upper = 0
    for row in members:
        members[unsigned(n_lower)] = room.listed[unsigned(n_upper)] = row
        n_upper += room.is_upper[row]
        n_lower += not room.is_upper[row]
    for place, row in enumerate(room.listed[:n_upper]):
        members[unsigned(n_lower + place)], room.is_upper[row] = row, False


@subroutine
def halve(rows: Any, members: Array, seed: int, room: Room, stop: Array) -> tuple[int, float]:
    """Sort two or more `members` into halves. Return the first's size, and the SSE that is saved.

    The outcome depends on nothing but the members and the seed. Equal rows are cut in the middle.
    """
    _find_mean(rows, members, room)
    stride = min(max(len(members) // _LEAST_SAMPLE, 1), _MOST_STRIDE)
    cut = _first_cut(rows, members, stride, _POWER_STEPS, seed, room)
    if stride > 1 and (cut == np.inf or _may_mislead(rows, members, stride, room)):
        # Such rows stand out so far that one step finds their direction.
        cut = _first_cut(rows, members, 1, 1, seed, room)
    halves = _take_sides(rows, members, cut, _Halves(len(members), 0, 0.0), room)
    halves = _lloyd(rows, members, halves, room, stop)
    _lower_first(members, room)
    return halves.n_lower if halves.n_lower * halves.n_upper else len(members) // 2, halves.saving
