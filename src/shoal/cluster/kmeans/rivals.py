"""A lower bound for every row and centre, for data with many columns (Elkan 2003).

There one bound a row proves little, and a distance costs far more than a look at k bounds. A row in
doubt is measured only against its *rivals*: the centres that their own bounds do not rule out.

A bound is a 16-bit count of small units, since reading them all is what takes the time. It is
stored plus the distance that its centre had travelled when it was taken, so it needs no update when
centres move. The entry for a row's own centre is `_OWN`, which rules it out as a rival.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.kmeans.bounds import DOWN, UP, Bounds
from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.bits import signed, unsigned
from shoal.compute.compress import STEP, append_lanes
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.vector_math import convert, least, mask_bits, maximum, minimum
from shoal.compute.vector_moves import load, load_columns, prefetch_row, splat, store
from shoal.distance.blur import Blur, at_least, at_most
from shoal.distance.metrics import Euclidean
from shoal.distance.nearest import Ranking
from shoal.distance.packed import ERROR, FEW, NORM, costs_of_dots, packed_cost, write_dots
from shoal.distance.pairs import nearest_among
from shoal.distance.sieves import WIDTH, PackedSieve, packed_blur

_LANES = 32
_SQUARE = 8
_AHEAD = 2
_OWN = 65_535
# No bound and no centre's travel is counted beyond this, so that their sum fits 16 bits.
_MOST_UNITS = 32_000
_UNITS_IN_A_ROW = 8192


class Rivals(NamedTuple):
    """The bounds of the first rows of a block, as many as there is memory for."""

    each: Array
    """Shaped (rows, centres padded to whole vectors), in units."""
    travelled: Array
    """For each centre, at least the sum of its moves, in units."""
    travelled_up: Array
    """The next whole number above that."""
    unit: np.float32
    per_unit: np.float32


class RivalRoom(NamedTuple):
    """One thread's list of a row's rivals, and of its bounds on them."""

    centres: Array
    units: Array
    own_costs: Array
    """For each queued row."""


def new_rivals(sieve: PackedSieve, n_centres: int, memory: int) -> Rivals | None:
    """Return bounds that take at most `memory` bytes, if that is enough for any."""
    padded = round_up(n_centres, _LANES)
    n_rows = min(len(sieve.rows), memory // (2 * padded))
    norms = sieve.packed_rows.facts[:: len(sieve.rows) // 64 + 1, NORM]
    norms = np.sort(norms[(norms > 0) & (norms < 1e24)])
    if n_rows <= 0 or len(norms) == 0:
        return None
    # A power of two, so that changing units rounds nothing.
    unit = np.float32(2.0 ** np.round(np.log2(np.sqrt(norms[len(norms) // 2]) / _UNITS_IN_A_ROW)))
    each = aligned((n_rows, padded), np.uint16)
    return Rivals(each, np.zeros(padded, np.float32), np.ones(padded, np.uint16), unit, 1 / unit)


def new_rival_room(n_centres: int, batch: int) -> RivalRoom:
    """Return one thread's scratch space."""
    size = round_up(n_centres, _LANES) + 2 * STEP
    return RivalRoom(
        np.zeros(size, np.uint32), np.zeros(size, np.int32), np.zeros(batch, np.float32)
    )


@inline
def _left_of(rivals: Rivals, row: int, first: int) -> Any:
    """Return a vector of what is left now of the bounds of `row`, from centre `first` on."""
    travelled = load(rivals.travelled_up, first, _LANES)
    return maximum(load(rivals.each, (row, first), _LANES), travelled) - travelled


@kernel
def note_travel(rivals: Rivals, moves: Array, labels: Array) -> None:
    """Add each centre's move to its travel. If one has gone too far, start again from here."""
    overflows = False
    for centre in range(len(moves)):
        if moves[centre] > 0:
            travelled = (rivals.travelled[centre] + moves[centre] * rivals.per_unit) * UP
            rivals.travelled[centre] = travelled
            rivals.travelled_up[centre] = min(travelled + 1, _OWN)
            overflows |= travelled > _MOST_UNITS
    if overflows:
        for row in range(len(rivals.each)):
            for first in range(0, rivals.each.shape[1], _LANES):
                store(rivals.each, (row, first), _left_of(rivals, row, first))
            for spare in range(len(moves), rivals.each.shape[1]):
                rivals.each[row, spare] = _OWN
            rivals.each[row, labels[row]] = _OWN
        for centre in range(len(moves)):
            rivals.travelled[centre], rivals.travelled_up[centre] = 0, 1


@inline
def _in_units(rivals: Rivals, lower: Any) -> Any:
    return minimum(lower * rivals.per_unit, _MOST_UNITS)


@subroutine
def keep_bounds(rivals: Rivals, ranking: Ranking, blur: Blur, rows: Array, n_centres: int) -> None:
    """Take the bounds on each centre from the ranking of a tile of `rows`."""
    each, costs = rivals.each, ranking.costs
    for centre in range(n_centres):
        lower = at_most(Euclidean(), load(costs, (centre, 0), WIDTH), blur)
        store(costs, (centre, 0), (_in_units(rivals, lower) + rivals.travelled[centre]) * DOWN)
    for first_lane in range(0, WIDTH, _SQUARE):
        for first in range(0, each.shape[1], _SQUARE):
            lane = unsigned(first_lane)
            for units in load_columns(costs, ranking.numbers, first, first_lane, _SQUARE):
                store(each, (rows[lane], first), convert(minimum(units, _OWN), np.uint16))
                lane += unsigned(1)
    for lane in range(WIDTH):
        each[rows[lane], ranking.nearest[lane]] = _OWN


@inline
def _lowest_bound(rivals: Rivals, row: int) -> Any:
    """Return at most the distance from `row` to any centre but its own."""
    lowest = splat(np.uint16(_MOST_UNITS), _LANES)
    for first in range(0, rivals.each.shape[1], _LANES):
        lowest = minimum(_left_of(rivals, row, first), lowest)
    return np.float32(least(lowest)) * rivals.unit


@inline
def _raise_lower_bounds(rivals: Rivals, bounds: Bounds, queue: Array, count: int) -> int:
    """Drop from `queue` the rows that have no rival, and count the rest."""
    n_left = 0
    for place in range(count):
        row, next_row = queue[unsigned(place)], queue[unsigned(min(place + _AHEAD, count - 1))]
        prefetch_row(rivals.each, next_row)
        bounds.lower[row] = lower = _lowest_bound(rivals, row)
        queue[unsigned(n_left)] = row
        n_left += bounds.upper[row] >= lower
    return n_left


@inline
def _blur_of(sieve: PackedSieve, row: int) -> Blur:
    facts = sieve.packed_rows.facts
    return packed_blur(sieve, facts[row, NORM], facts[row, ERROR])


@inline
def _lower_upper_bounds(
    sieve: PackedSieve, bounds: Bounds, queue: Array, count: int, room: RivalRoom
) -> int:
    """Measure each queued row against its own centre, and drop those that this settles."""
    n_left = 0
    for place in range(count):
        row, next_row = queue[unsigned(place)], queue[unsigned(min(place + _AHEAD, count - 1))]
        prefetch_row(sieve.packed_rows.words, next_row)
        cost = packed_cost(sieve.packed_rows, row, sieve.packed_points, bounds.labels[row])
        bounds.upper[row] = upper = at_least(Euclidean(), cost, _blur_of(sieve, row))
        queue[unsigned(n_left)], room.own_costs[unsigned(n_left)] = row, cost
        n_left += upper >= bounds.lower[row]
    return n_left


@inline
def _list_rivals(rivals: Rivals, row: int, upper_units: int, listed: Array) -> int:
    """List the rivals of `row`, and count them."""
    count = 0
    for first in range(0, rivals.each.shape[1], _LANES):
        found = mask_bits(_left_of(rivals, row, first) <= upper_units)
        for lane in range(0, _LANES, STEP):
            count = append_lanes(listed, count, first + lane, found >> unsigned(lane))
    return count


@inline
def _meet_rivals(
    sieve: PackedSieve,
    centres: Array,
    row: int,
    own_cost: float,
    bounds: Bounds,
    rivals: Rivals,
    room: RivalRoom,
) -> int:
    """Settle the label and bounds of `row`, and return how many rivals it had, its centre included.

    Returns 0 if it has so many that a tile would be quicker.
    """
    metric, listed = Euclidean(), room.centres
    upper_units = signed(minimum(bounds.upper[row] * rivals.per_unit, _MOST_UNITS))
    count = _list_rivals(rivals, row, upper_units, listed)
    if count > len(centres) // 3 + FEW or upper_units == _MOST_UNITS:
        return 0
    rows, points, blur = sieve.packed_rows, sieve.packed_points, _blur_of(sieve, row)
    store(listed, count, splat(bounds.labels[row], FEW))
    write_dots(rows, row, points, listed, count, room.units)
    best = splat(own_cost, FEW)
    for first in range(0, count, FEW):
        costs = costs_of_dots(rows, row, points, listed, first, room.units)
        store(room.units, first, convert(_in_units(rivals, at_most(metric, costs, blur)), np.int32))
        best = minimum(costs, best)
    room.units[count] = _in_units(rivals, at_most(metric, own_cost, blur))
    upper = at_least(metric, least(best), blur)
    upper_units = min(signed(upper * rivals.per_unit), upper_units)
    n_close = unsigned(0)
    for place in range(unsigned(count + 1)):
        centre, units = listed[place], room.units[place]
        rivals.each[row, centre] = units + rivals.travelled_up[centre] - 1
        listed[n_close] = centre
        n_close += unsigned(units <= upper_units)
    label, lower = signed(listed[0]), (upper_units + 1) * rivals.unit
    if n_close > 1:
        label, lower = (
            nearest_among(metric, sieve.rows[row], centres, listed[:n_close]),
            np.float32(0),
        )
    rivals.each[row, label] = _OWN
    bounds.labels[row], bounds.upper[row], bounds.lower[row] = label, upper, lower
    return count + 1


@subroutine
def thin_out(
    sieve: PackedSieve,
    centres: Array,
    bounds: Bounds,
    rivals: Rivals,
    room: RivalRoom,
    queue: Array,
    count: int,
) -> tuple[int, int]:
    """Settle the queued rows with few rivals. Return how many are left, and distances taken."""
    measured = _raise_lower_bounds(rivals, bounds, queue, count)
    n_left = 0
    for place in range(_lower_upper_bounds(sieve, bounds, queue, measured, room)):
        row = queue[place]
        met = _meet_rivals(sieve, centres, row, room.own_costs[place], bounds, rivals, room)
        queue[unsigned(n_left)] = row
        n_left += met == 0
        measured += max(met - 1, 0)
    return n_left, measured
