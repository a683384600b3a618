"""Bounds that prove most rows keep their centre, so that no distance need be computed for them.

Each row has an upper bound on the distance to its centre and a lower bound on the distance to any
other. When centres move, the triangle inequality loosens both. While the upper stays below the
lower, the label stands (Hamerly 2010). A centre that is far from a row's own is ruled out by that
gap instead, however much it moved, so a jump disturbs only the rows near where it lands.

Bounds are float32 and always rounded outwards. They save work and never change a result.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.bits import signed, unsigned
from shoal.compute.kernel import inline, kernel
from shoal.distance.metrics import Metric, to_distance
from shoal.distance.pairs import exact_cost

UP = np.float32(1 + 2.0**-21)
DOWN = np.float32(1 - 2.0**-21)
# Above any lower bound, and small enough to add up in float32.
FAR = 1e30

_SAMPLED_PER_CLUSTER = 16


class Bounds(NamedTuple):
    """For each row."""

    labels: Array
    upper: Array
    lower: Array


class Drift(NamedTuple):
    """For each centre, what the last move means for its rows."""

    own: Array
    """How far it moved."""
    near: Array
    """The farthest that another centre near it moved."""
    fence: Array
    """Its distance to the closest of the other centres that moved, those near it aside."""
    travelled: Array
    """The sum of all its moves. Padded with zeros to a whole number of vectors."""
    reach: Array
    """How far from it counts as near."""


def new_bounds(n_rows: int) -> Bounds:
    """Return bounds that prove nothing."""
    unknown = np.full(n_rows, np.inf, np.float32)
    return Bounds(np.zeros(n_rows, np.uint32), unknown, np.zeros(n_rows, np.float32))


def new_drift(n_centres: int, padded: int) -> Drift:
    """Return the drift of centres that have never moved."""
    own, near, fence, reach = np.zeros((4, n_centres), np.float32)
    return Drift(own, near, fence, np.zeros(padded, np.float32), reach)


@inline
def _distance(metric: Metric, left: Array, right: Array) -> np.float32:
    return np.float32(min(to_distance(metric, exact_cost(metric, left, right)), FAR))


@inline
def _estimate_reach(bounds: Bounds, reach: Array) -> None:
    """A centre farther from a row's own than its two bounds together cannot lower them."""
    for centre in range(len(reach)):
        reach[centre] = 0
    stride = len(bounds.labels) // (_SAMPLED_PER_CLUSTER * len(reach)) + 1
    for row in range(0, len(bounds.labels), stride):
        label = bounds.labels[row]
        reach[label] = max(
            reach[label], bounds.upper[row] + max(bounds.lower[row], bounds.upper[row])
        )
    for centre in range(len(reach)):
        if reach[centre] == 0:
            reach[centre] = np.inf


@inline
def _fence_off_far_centres(metric: Metric, centres: Array, drift: Drift) -> None:
    for centre in range(len(centres)):
        near, fence = np.float32(0), np.float32(FAR)
        for other in range(len(centres)):
            if drift.own[other] > 0 and other != centre:
                gap = _distance(metric, centres[centre], centres[other]) * DOWN
                if gap < drift.reach[centre]:
                    near = max(near, drift.own[other])
                else:
                    fence = min(fence, gap)
        drift.near[centre], drift.fence[centre] = near, fence


@inline
def _count_all_as_near(drift: Drift) -> None:
    fastest = second = np.float32(0)
    for moved in drift.own:
        second = max(second, min(fastest, moved))
        fastest = max(fastest, moved)
    for centre in range(len(drift.own)):
        drift.near[centre] = second if drift.own[centre] == fastest else fastest
        drift.fence[centre] = FAR


@kernel
def measure_drift(
    metric: Metric, before: Array, after: Array, bounds: Bounds, drift: Drift, most_fenced: int
) -> None:
    """Write the `drift` of centres. Their gaps are measured if `most_fenced` or fewer moved."""
    n_moved = 0
    for centre in range(len(after)):
        cost = exact_cost(metric, before[centre], after[centre])
        drift.own[centre] = 0
        if cost > 0:
            n_moved += 1
            drift.own[centre] = min(max(to_distance(metric, cost), 1 / FAR), FAR) * UP
            drift.travelled[centre] = (drift.travelled[centre] + drift.own[centre]) * UP
    if n_moved <= most_fenced:
        _estimate_reach(bounds, drift.reach)
        _fence_off_far_centres(metric, after, drift)
    else:
        _count_all_as_near(drift)


@inline
def list_suspects(bounds: Bounds, drift: Drift, start: int, stop: int, queue: Array) -> int:
    """Loosen the bounds of some rows, list in `queue` those left in doubt, and count them."""
    count = unsigned(0)
    for row in range(unsigned(start), unsigned(stop)):
        label = bounds.labels[row]
        upper = (bounds.upper[row] + drift.own[label]) * UP
        lower = min(bounds.lower[row] - drift.near[label], drift.fence[label] - upper) * DOWN
        bounds.upper[row], bounds.lower[row] = upper, lower
        queue[count] = row
        count += unsigned(upper >= lower)
    return signed(count)
