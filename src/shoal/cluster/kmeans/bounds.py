"""Bounds that prove most rows keep their centre, so that no distance need be computed for them.

Each row has an upper bound on the distance to its centre and a lower bound on the distance to any
other. When centres move, the triangle inequality loosens both. While the upper stays below the
lower, the label stands (Hamerly 2010). A centre that is far from a row's own is ruled out by that
gap instead, however much it moved, so a jump disturbs only the rows near where it lands.

Bounds are float32 and always rounded outwards. They save work and never change a result.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.compress import STEP, append_lanes, lanes_before
from shoal.compute.kernel import inline, kernel
from shoal.compute.vector_math import mask_bits, minimum
from shoal.compute.vector_moves import load, load_columns, store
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
    """What the last move of the centres means for their rows."""

    own: Array
    """How far each centre moved."""
    table: Array
    """A row for each centre, which starts with `own`, `near` and `fence`.

    Every other centre either moved no farther than `near`, or is now at least `fence` away.
    """
    reach: Array
    """From what distance another centre is better ruled out by `fence` than by `near`."""
    fastest: Array
    """Room to list the centres that moved farthest."""


def new_bounds(n_rows: int) -> Bounds:
    """Return bounds that prove nothing, padded to whole vectors."""
    padded = round_up(n_rows, STEP)
    unknown = np.full(padded, np.inf, np.float32)
    return Bounds(np.zeros(padded, np.uint32), unknown, np.zeros(padded, np.float32))


def new_drift(n_centres: int, most_fenced: int) -> Drift:
    """Return the drift of centres that have never moved."""
    own, reach = np.zeros((2, n_centres), np.float32)
    fastest = np.zeros(min(most_fenced + 2, n_centres), np.uint32)
    return Drift(own, aligned((n_centres, STEP), np.float32), reach, fastest)


@inline
def _estimate_reach(bounds: Bounds, reach: Array) -> None:
    """A centre farther from a row's own than its two bounds together cannot lower them."""
    for centre in range(len(reach)):
        reach[centre] = 0
    stride = len(bounds.labels) // (_SAMPLED_PER_CLUSTER * len(reach)) + 1
    for row in range(0, len(bounds.labels) - STEP, stride):
        label, upper = bounds.labels[row], bounds.upper[row]
        reach[label] = max(reach[label], upper + max(bounds.lower[row], upper))


@inline
def _list_fastest(own: Array, fastest: Array) -> None:
    """Fill `fastest` with the centres that moved farthest, in falling order."""
    for centre in range(len(own)):
        place = min(centre, len(fastest))
        while place > 0 and own[fastest[place - 1]] < own[centre]:
            if place < len(fastest):
                fastest[place] = fastest[place - 1]
            place -= 1
        if place < len(fastest):
            fastest[place] = centre


@kernel
def measure_drift(metric: Metric, after: Array, costs: Array, bounds: Bounds, drift: Drift) -> None:
    """Write the `drift` of centres that are now at `after`, at `costs` from where they were."""
    own, fastest = drift.own, drift.fastest
    for centre in range(len(after)):
        cost = costs[centre]
        own[centre] = min(max(to_distance(metric, cost), 1 / FAR), FAR) * UP if cost > 0 else 0.0
    _list_fastest(own, fastest)
    _estimate_reach(bounds, drift.reach)
    for centre in range(len(after)):
        near, fence = np.float32(0), FAR
        for place, other in enumerate(fastest):
            if other == centre:
                continue
            near = own[other]
            if near == 0 or place >= len(fastest) - 2:
                break
            gap = to_distance(metric, exact_cost(metric, after[centre], after[other])) * DOWN
            if gap < drift.reach[centre]:
                break
            fence = min(fence, gap)
        drift.table[centre, 0], drift.table[centre, 1], drift.table[centre, 2] = (
            own[centre],
            near,
            fence,
        )


@inline
def list_suspects(bounds: Bounds, drift: Drift, start: int, stop: int, queue: Array) -> int:
    """Loosen the bounds of some rows, list in `queue` those left in doubt, and count them."""
    count = 0
    for first in range(start, stop, STEP):
        columns = load_columns(drift.table, bounds.labels, first, 0, STEP)
        own, near, fence = columns[0], columns[1], columns[2]
        upper = (load(bounds.upper, first, STEP) + own) * UP
        lower = minimum(load(bounds.lower, first, STEP) - near, fence - upper) * DOWN
        store(bounds.upper, first, upper)
        store(bounds.lower, first, lower)
        count = append_lanes(
            queue, count, first, mask_bits(upper >= lower) & lanes_before(stop, first)
        )
    return count
