"""The state of a search for medoids: each row's two nearest.

With these, one look at a candidate's distances prices its swap with every medoid at once
(Schubert and Rousseeuw, "Fast and eager k-medoids clustering", 2021). A medoid's place among the
others is its slot, and a `line` of a table holds one candidate's distances to all the rows.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.bits import unsigned
from shoal.compute.compress import STEP, append_lanes
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.vector_math import convert, mask_bits, maximum, minimum, select, total
from shoal.compute.vector_moves import load, splat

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
    total: Array
    """One cell, which holds the loss."""
    stale: Array
    """Room for the rows that `replace` leaves to be ranked again."""

    @property
    def loss(self) -> float:
        return float(self.total[0])


def blank_cover(medoids: Array, weights: Array) -> Cover:
    """Return a cover that knows nothing yet. `rank` every row and `add_up` before using it."""
    n_rows = len(weights)
    return Cover(
        np.array(medoids, np.int64),
        frozen(weights),
        labels=np.zeros(n_rows, np.uint32),
        nearest=np.empty(n_rows),
        runners_up=np.zeros(n_rows, np.uint32),
        second=np.empty(n_rows),
        total=np.empty(1),
        stale=np.empty(n_rows + STEP, np.uint32),
    )


@inline
def _offer(cover: Cover, row: int, slot: int, distance: float) -> None:
    if distance < cover.second[row]:
        nearest, label = cover.nearest[row], cover.labels[row]
        cover.runners_up[row] = select(distance < nearest, label, slot)
        cover.labels[row] = select(distance >= nearest, label, slot)
        cover.second[row] = maximum(nearest, distance)
        cover.nearest[row] = minimum(nearest, distance)


@kernel
def rank(cover: Cover, rows: Array, table: Array, lines: Array, columns: Array) -> None:
    """Find the two nearest medoids of `rows`, which are `table[lines[slot], columns[i]]` away.

    `rows` and `columns` are uint32. Of medoids that are as near, the first wins.
    """
    for row in rows:
        cover.nearest[row] = cover.second[row] = np.inf
    for slot in range(len(lines)):
        distances = table[unsigned(lines[slot])]
        for place in range(unsigned(len(rows))):
            _offer(cover, rows[place], slot, np.float64(distances[columns[place]]))


@subroutine
def loss_after(cover: Cover, distances: Array, slot: int) -> float:
    """Return the loss if a candidate took `slot`. The same medoids always give the same bits."""
    sums = splat(0.0, _LANES)
    whole = len(distances) - len(distances) % _LANES
    for row in range(0, whole, _LANES):
        moves = load(cover.labels, row, _LANES) == slot
        kept = select(moves, load(cover.second, row, _LANES), load(cover.nearest, row, _LANES))
        served = minimum(convert(load(distances, row, _LANES), np.float64), kept)
        sums += load(cover.weights, row, _LANES) * served
    loss: float = total(sums)
    for row in range(whole, len(distances)):
        last = select(cover.labels[row] == slot, cover.second[row], cover.nearest[row])
        loss += cover.weights[row] * minimum(last, distances[row])
    return loss


@kernel
def add_up(cover: Cover) -> None:
    """Write the loss, once every row is ranked."""
    # A candidate as near as the nearest medoid changes nothing.
    cover.total[0] = loss_after(cover, cover.nearest, 0)


@inline
def _list_affected(cover: Cover, distances: Array, slot: int) -> int:
    """List in `stale` at least the rows whose two nearest change when `slot` is taken."""
    count, whole = 0, len(distances) - len(distances) % STEP
    for row in range(0, whole, STEP):
        labels, runners_up = load(cover.labels, row, STEP), load(cover.runners_up, row, STEP)
        nearer = convert(load(distances, row, STEP), np.float64) < load(cover.second, row, STEP)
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
        _offer(cover, row, slot, np.float64(distances[row]))
    return n_stale
