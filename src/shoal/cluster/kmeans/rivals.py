"""A lower bound for every row and centre, for data with many columns (Elkan 2003).

There one bound a row proves little, and a distance costs far more than a look at k bounds. A row in
doubt is measured only against its *rivals*: the centres that their own bounds do not rule out.

`each[row, centre]` holds a bound plus the distance that the centre had travelled when it was taken,
so it needs no update when centres move. The entry for a row's own centre is infinite.
"""

import numpy as np

from shoal.cluster.kmeans.bounds import DOWN, Bounds
from shoal.compute.arrays import Array
from shoal.compute.bits import lowest_bit, signed, without_lowest_bit
from shoal.compute.kernel import inline, subroutine
from shoal.compute.lanes import LANES
from shoal.compute.vector_math import least, mask_bits, minimum
from shoal.compute.vector_moves import load, load_columns, splat, store
from shoal.distance.metrics import Metric
from shoal.distance.nearest import WIDTH, Ranking, at_least, at_most
from shoal.distance.pairs import cost_in, exact_cost

PADDING = max(LANES, 8)
_SQUARE = 8
_NO_NORM = np.float32(0)
_INFINITY = np.float32(np.inf)


@subroutine
def keep_bounds(
    each: Array, travelled: Array, ranking: Ranking, rows: Array, numbers: Array
) -> None:
    """Copy the bounds on each centre from a sieved tile of `rows`. `numbers` counts from 0."""
    for first_lane in range(0, WIDTH, _SQUARE):
        for centre in range(0, each.shape[1], _SQUARE):
            so_far = load(travelled, centre, _SQUARE)
            lane = first_lane
            for lower in load_columns(ranking.each, numbers, centre, first_lane, _SQUARE):
                if rows[lane] < len(each):
                    store(each, (rows[lane], centre), (lower + so_far) * DOWN)
                lane += 1
    for lane in range(WIDTH):
        if rows[lane] < len(each):
            each[rows[lane], ranking.nearest[lane]] = np.inf


@inline
def lowest_bound(each: Array, travelled: Array, row: int) -> np.float32:
    """Return at most the distance from `row` to any centre but its own."""
    lowest = splat(_INFINITY, PADDING)
    for centre in range(0, each.shape[1], PADDING):
        lowest = minimum(
            load(each, (row, centre), PADDING) - load(travelled, centre, PADDING), lowest
        )
    return minimum(least(lowest), 1e16)  # type: ignore[no-any-return]


@inline
def _list_rivals(each: Array, travelled: Array, row: int, upper: float, rivals: Array) -> int:
    count = 0
    for first in range(0, each.shape[1], PADDING):
        lower = load(each, (row, first), PADDING) - load(travelled, first, PADDING)
        found = mask_bits(lower <= upper)
        while found:
            rivals[count] = first + lowest_bit(found)
            count += 1
            found = without_lowest_bit(found)
    return count


@subroutine
def _bracket(metric: Metric, row: Array, centre: Array, slack: np.float32) -> tuple[float, float]:
    """Return a lower and an upper bound on the distance, worked out in the row's own type."""
    cost = np.float32(cost_in(row.dtype, metric, row, centre))
    return at_most(metric, cost, _NO_NORM, slack), at_least(metric, cost, _NO_NORM, slack)


@inline
def _is_nearer(metric: Metric, row: Array, centres: Array, rival: int, label: int) -> bool:
    margin = exact_cost(metric, row, centres[label]) - exact_cost(metric, row, centres[rival])
    return bool(margin > 0 or (margin == 0 and rival < label))


@inline
def meet_rivals(
    metric: Metric,
    rows: Array,
    row: int,
    centres: Array,
    bounds: Bounds,
    each: Array,
    travelled: Array,
    slack: np.float32,
    rivals: Array,
) -> int:
    """Settle the label and bounds of `row`, and return how many distances that took.

    Returns -1 if it has so many rivals that a tile would be quicker.
    """
    label = signed(bounds.labels[row])
    lower, upper = _bracket(metric, rows[row], centres[label], slack)
    bounds.upper[row] = upper
    if upper < bounds.lower[row]:
        return 1
    count = _list_rivals(each, travelled, row, upper, rivals)
    if count > len(centres) // 4 + 2 or upper >= 1e15:
        return -1
    for rival in rivals[:count]:
        if each[row, rival] - travelled[rival] > upper:
            continue
        rival_lower, rival_upper = _bracket(metric, rows[row], centres[rival], slack)
        if rival_upper < lower or (
            rival_lower <= upper and _is_nearer(metric, rows[row], centres, rival, label)
        ):
            each[row, label] = (lower + travelled[label]) * DOWN
            each[row, rival] = np.inf
            label, lower, upper = signed(rival), rival_lower, rival_upper
        else:
            each[row, rival] = (rival_lower + travelled[rival]) * DOWN
    bounds.labels[row], bounds.upper[row] = label, upper
    bounds.lower[row] = lowest_bound(each, travelled, row)
    return count + 1
