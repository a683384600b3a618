"""The degree to which each row belongs to each cluster, given the centres.

The textbook's u[c] = 1 / sum over j of (cost[c] / cost[j]) ** (1 / (m - 1)) takes time quadratic in
the clusters, and overflows for m near 1. Here each cost is compared only with the row's least:

    ratio[c] = least / cost[c]    share[c] = ratio[c] ** (1 / (m - 1))    u[c] = share[c] / total

Every share lies from 0 to 1, and the nearest centre's is 1, even for a row that lies on it. Since
share ** m = share * ratio, the weights u ** m of the next centres need no second power.

A great m draws centres almost onto rows, and magnifies what is left: at m=30 a ratio of 1e-32 is a
share of 0.08. So a cost that is only rounding must count as zero, and a tiny one must not vanish.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.memory import require_memory
from shoal.compute.powers import power
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, minimum, select
from shoal.compute.vector_moves import lanes_in, load, splat, store
from shoal.distance.pairwise import CostTables
from shoal.distance.points import Points
from shoal.distance.tiles import TILE_REGISTERS

_CELLS_AT_ONCE = 1 << 17
# Above this, a ratio that is too small for float32 still has a share that is not.
_GREATEST_M_IN_FLOAT32 = 6
# Working out one membership takes as long as this many vectorised multiply-adds.
WORK_TO_SHARE_OUT = 24


@inline
def _raised(base: Any, exponent: float) -> Any:
    return base if exponent == 1 else power(base, exponent)


@subroutine
def share_out(table: Array, place: int, m: float, as_pulls: bool, losses: Array) -> None:
    """Turn a tile's costs, `table[:, place:place + width]`, into memberships u.

    With `as_pulls`, into u ** m instead. From `losses[place]` on goes each row's sum of
    u ** m * cost.
    """
    width = lanes_in(TILE_REGISTERS, table)
    least = load(table, (0, place), width)
    for centre in range(1, len(table)):
        least = minimum(load(table, (centre, place), width), least)
    total = convert(splat(0.0, width), table.dtype)
    for centre in range(len(table)):
        cost = load(table, (centre, place), width)
        ratio = select(cost > least, least / cost, 1)
        share = _raised(ratio, 1 / (m - 1))
        total += share
        store(table, (centre, place), share * ratio if as_pulls else share)
    greatest = 1 / total
    discount = _raised(greatest, m - 1)
    store(losses, place, least * discount)
    scale = greatest * discount if as_pulls else greatest
    for centre in range(len(table)):
        store(table, (centre, place), load(table, (centre, place), width) * scale)


@kernel
def _share_out_table(table: Array, m: float, as_pulls: bool, losses: Array) -> None:
    for place in range(0, table.shape[1], lanes_in(TILE_REGISTERS, table)):
        share_out(table, place, m, as_pulls, losses)


def shared_out(
    tables: CostTables, rows: slice, m: float, resolution: float, *, as_pulls: bool
) -> tuple[Array, Array]:
    """Return what `share_out` gives for `rows`: a table shaped (centres, rows), and the losses.

    A cost up to `resolution` is only rounding, so that row is on the centre.
    """
    table = tables(np.arange(rows.start, rows.stop), Threads(1))
    if resolution:
        table[table <= resolution] = 0
    losses = np.empty(table.shape[1], table.dtype)
    _share_out_table(table, m, as_pulls, losses)
    count = rows.stop - rows.start
    return table[:, :count], losses[:count]


def check_room(points: Points, n_centres: int) -> None:
    """Refuse a table of memberships that would not fit in memory."""
    require_memory(
        len(points) * n_centres * points.dtype.itemsize,
        f"A table of {len(points):,} by {n_centres:,} memberships",
        "Use fewer clusters or fewer rows at a time, or `KMeans`.",
    )


def memberships(points: Points, centres: Array, m: float, threads: Threads) -> tuple[Array, float]:
    """Return each row's memberships, shaped (rows, centres), and the objective that they give.

    A row with no direction is at a distance of 1 from every centre, and belongs to all alike.
    """
    n_centres = len(centres)
    check_room(points, n_centres)
    if m > _GREATEST_M_IN_FLOAT32:
        points = replace(points, matrix=points.matrix.astype(np.float64, copy=False))
    tables = CostTables(points, frozen(centres))
    result, losses = np.empty((len(points), n_centres), points.dtype), np.empty(len(points))

    def fill(rows: slice) -> None:
        table, losses[rows] = shared_out(tables, rows, m, points.resolution, as_pulls=False)
        result[rows] = table.T

    work = points.work(n_centres) + WORK_TO_SHARE_OUT * n_centres
    threads.map(fill, threads.spans(len(points), work, max(_CELLS_AT_ONCE // n_centres, 256)))
    if points.blank is not None:
        result[points.blank] = 1 / n_centres
    return result, objective_of(points, float(points.weighted(losses).sum()), n_centres, m)


def objective_of(points: Points, loss: float, n_centres: int, m: float) -> float:
    """Return the objective as users know it, from the weighted sum of the rows' losses."""
    return loss / 2 + points.blank_weight * n_centres ** (1 - m) if points.on_sphere else loss
