"""The state of a search for medoids: each row's two nearest, and what losing a medoid would cost.

With these, one look at a candidate's distances prices its swap with every medoid at once
(Schubert and Rousseeuw, "Fast and eager k-medoids clustering", 2021). A medoid's place among the
others is its slot, and a `line` of a table holds one candidate's distances to all the rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.compress import STEP, append_lanes
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.vector_math import convert, mask_bits, maximum, minimum, select, total
from shoal.compute.vector_moves import lanes_of, load, splat, store

_LANES = 16


class Cover(NamedTuple):
    """Medoids, and how they serve rows whose weights are all above zero."""

    medoids: Array
    weights: Array
    labels: Array
    """The slot of each row's nearest medoid."""
    nearest: Array
    """Its distance."""
    runners_up: Array
    """The slot of each row's second nearest medoid."""
    second: Array
    """Its distance: infinite if there is one medoid."""
    reach: Array
    """`second`, capped where moving the row so far would cost more than any swap could gain.

    Without the cap, one very distant medoid would round away the differences between candidates.
    """
    removal: Array
    """For each slot, what the loss would rise by if its rows moved out to their `reach`."""
    total: Array
    """One cell, which holds the loss."""
    stale: Array
    """Room for the rows that `replace` leaves to be ranked again."""

    @property
    def loss(self) -> float:
        return float(self.total[0])


def blank_cover(medoids: Array, weights: Array, dtype: DTypeLike) -> Cover:
    """Return a cover for distances of `dtype`. `rank` every row and `add_up` before using it."""
    n_rows = len(weights)
    labels, runners_up = np.empty((2, n_rows), np.uint32)
    nearest, second, reach = np.empty((3, n_rows), dtype)
    return Cover(
        np.array(medoids, np.int64),
        weights,
        labels,
        nearest,
        runners_up,
        second,
        reach,
        removal=np.empty(len(medoids)),
        total=np.empty(1),
        stale=np.empty(n_rows + STEP, np.uint32),
    )


@inline
def _offer(cover: Cover, row: int, slot: int, distance: float) -> None:
    if distance >= cover.second[row]:
        return
    if distance < cover.nearest[row]:
        cover.runners_up[row], cover.second[row] = cover.labels[row], cover.nearest[row]
        cover.labels[row], cover.nearest[row] = slot, distance
    else:
        cover.runners_up[row], cover.second[row] = slot, distance


@kernel
def rank(cover: Cover, rows: Array, table: Array, lines: Array, columns: Array) -> None:
    """Find the two nearest medoids of `rows`, which are `table[lines[slot], columns[i]]` away.

    `rows` and `columns` are uint32.
    """
    for place in range(len(rows)):
        nearest = second = table.dtype.type(np.inf)
        label = runner_up = 0
        for slot in range(len(lines)):
            distance = table[unsigned(lines[slot]), columns[place]]
            wins = distance < nearest
            runner_up = select(wins, label, select(distance < second, slot, runner_up))
            label = select(wins, slot, label)
            nearest, second = (
                minimum(distance, nearest),
                minimum(maximum(distance, nearest), second),
            )
        row = rows[place]
        cover.labels[row], cover.nearest[row] = label, nearest
        cover.runners_up[row], cover.second[row] = runner_up, second


@subroutine
def loss_after(cover: Cover, distances: Array, slot: int) -> float:
    """Return the loss if a candidate took `slot`. The same medoids always give the same bits."""
    sums = splat(0.0, _LANES)
    whole = len(distances) - len(distances) % _LANES
    for row in range(0, whole, _LANES):
        moves = load(cover.labels, row, _LANES) == slot
        kept = select(moves, load(cover.second, row, _LANES), load(cover.nearest, row, _LANES))
        served = convert(minimum(load(distances, row, _LANES), kept), np.float64)
        sums += load(cover.weights, row, _LANES) * served
    loss: float = total(sums)
    for row in range(whole, len(distances)):
        last = select(cover.labels[row] == slot, cover.second[row], cover.nearest[row])
        loss += cover.weights[row] * minimum(distances[row], last)
    return loss


@inline
def _write_reach(cover: Cover, loss: float, row: int, weights: Any) -> None:
    lanes, dtype = lanes_of(weights), cover.reach.dtype
    nearest = load(cover.nearest, row, lanes)
    cap = minimum(convert(nearest, np.float64) + 2 * loss / weights, np.finfo(dtype).max)
    reach = minimum(convert(cap, dtype), load(cover.second, row, lanes))
    store(cover.reach, row, maximum(reach, nearest))


@kernel
def add_up(cover: Cover) -> None:
    """Write the loss, `reach` and `removal`, once every row is ranked."""
    weights, nearest, reach = cover.weights, cover.nearest, cover.reach
    # A candidate as near as the nearest medoid changes nothing.
    loss = cover.total[0] = loss_after(cover, nearest, 0)
    whole = len(weights) - len(weights) % _LANES
    for row in range(0, whole, _LANES):
        _write_reach(cover, loss, row, load(weights, row, _LANES))
    for row in range(whole, len(weights)):
        _write_reach(cover, loss, row, load(weights, row, 1))
    for slot in range(len(cover.removal)):
        cover.removal[slot] = 0.0
    for row in range(unsigned(len(weights))):
        cover.removal[cover.labels[row]] += weights[row] * (np.float64(reach[row]) - nearest[row])


@inline
def _list_affected(cover: Cover, distances: Array, slot: int) -> int:
    """List in `stale` at least the rows whose two nearest change when `slot` is taken."""
    count, whole = 0, len(distances) - len(distances) % STEP
    for row in range(0, whole, STEP):
        labels, runners_up = load(cover.labels, row, STEP), load(cover.runners_up, row, STEP)
        nearer = load(distances, row, STEP) < load(cover.second, row, STEP)
        affected = nearer | (labels == slot) | (runners_up == slot)
        count = append_lanes(cover.stale, count, row, mask_bits(affected))
    for row in range(whole, len(distances)):
        cover.stale[count] = row
        count += 1
    return count


@inline
def replace(cover: Cover, distances: Array, slot: int, candidate: int) -> int:
    """Give `slot` to a candidate. Return how many rows it lists in `stale`."""
    cover.medoids[slot] = candidate
    n_stale = 0
    for row in cover.stale[: _list_affected(cover, distances, slot)]:
        if (cover.labels[row] == slot) | (cover.runners_up[row] == slot):
            if distances[row] > cover.second[row]:
                # The medoid that was third nearest may now be second.
                cover.stale[n_stale] = row
                n_stale += 1
                continue
            if cover.labels[row] == slot:
                cover.labels[row], cover.nearest[row] = cover.runners_up[row], cover.second[row]
            cover.second[row] = np.inf
        _offer(cover, row, slot, distances[row])
    return n_stale
