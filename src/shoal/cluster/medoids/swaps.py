"""Pricing and making swaps of a medoid for a candidate.

A candidate wins over the rows that it is nearest to, whichever medoid goes, and the other rows of
that medoid move to the candidate or to their second nearest. Candidates are priced a few at a time,
one in each lane, so pricing them against all k medoids takes little more than reading their
distances. No term is negative, so a very distant medoid rounds away nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.medoids.cover import Cover, add_up, blank_cover, loss_after, rank, replace
from shoal.compute.arrays import Array, aligned
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, fma, maximum, minimum, select
from shoal.compute.vector_moves import load, load_columns, load_rows, splat, store

_LANES = 8
_WORK_PER_DISTANCE = 12
# A smaller share of the loss is rounding, and no gain.
_LEAST_GAIN = 1e-13
NO_SWAP = -1


class Prices(NamedTuple):
    """For each line of a table: the slot that its candidate had best take, and the gain."""

    slots: Array
    gains: Array
    """What that would take off the loss. It may be negative."""


def new_prices(table: Array) -> Prices:
    """Return room for the prices of all the lines of a `table`."""
    return Prices(np.empty(len(table), np.int64), np.empty(len(table)))


class Room(NamedTuple):
    """One thread's scratch space, with a lane for each candidate that is being priced."""

    lines: Array
    costs: Array
    """For each slot, what it would cost the rows of that medoid to lose it."""
    best: Prices


def room_for(cover: Cover) -> Room:
    """Return scratch space of the right size."""
    best = Prices(np.empty(_LANES, np.int64), np.empty(_LANES))
    return Room(np.empty(_LANES, np.int64), aligned((len(cover.medoids), _LANES), np.float64), best)


@inline
def _serve(cover: Cover, row: int, distances: Any, gains: Any, costs: Array) -> Any:
    """Add what a row loses with its medoid to `costs`. Return `gains` with what it wins."""
    weight, nearest, slot = cover.weights[row], cover.nearest[row], (cover.labels[row], 0)
    excess = minimum(convert(distances, np.float64), cover.second[row]) - nearest
    lost = maximum(excess, 0.0)
    store(costs, slot, fma(lost, weight, load(costs, slot, _LANES)))
    return fma(lost - excess, weight, gains)


@inline
def _choose_slots(cover: Cover, gains: Any, room: Room) -> None:
    """Write each lane's cheapest slot: of equals, the one whose medoid is the lowest row."""
    least, slots, medoids = splat(np.inf, _LANES), splat(0, _LANES), splat(0, _LANES)
    for slot, medoid in enumerate(cover.medoids):
        costs = load(room.costs, (slot, 0), _LANES)
        cheaper = (costs < least) | ((costs == least) & (medoids > medoid))
        slots, medoids = select(cheaper, slot, slots), select(cheaper, medoid, medoids)
        least = minimum(costs, least)
    store(room.best.slots, 0, slots)
    store(room.best.gains, 0, gains - least)


@kernel
def _price(cover: Cover, table: Array, lines: Array, prices: Prices, room: Room) -> None:
    n_rows = table.shape[1]
    whole = n_rows - n_rows % _LANES
    for start in range(0, len(lines), _LANES):
        for lane in range(_LANES):
            room.lines[lane] = lines[min(start + lane, len(lines) - 1)]
        gains, row = splat(0.0, _LANES), unsigned(0)
        for slot in range(len(room.costs)):
            store(room.costs, (slot, 0), gains)
        while row < whole:
            for distances in load_columns(table, room.lines, 0, row, _LANES):
                gains, row = _serve(cover, row, distances, gains, room.costs), row + unsigned(1)
        for last in range(unsigned(whole), unsigned(n_rows)):
            distances = load_rows(table, room.lines, 0, last, _LANES, 1)
            gains = _serve(cover, last, distances, gains, room.costs)
        _choose_slots(cover, gains, room)
        for lane, line in enumerate(room.lines):
            prices.slots[line], prices.gains[line] = room.best.slots[lane], room.best.gains[lane]


def promising(cover: Cover, table: Array, lines: Array, prices: Prices, threads: Threads) -> Array:
    """Write the `prices` of some `lines`. Return those that gain, the greatest first."""
    threads.map(
        lambda span: _price(cover, table, lines[span], prices, room_for(cover)),
        threads.spans(len(lines), _WORK_PER_DISTANCE * table.shape[1]),
    )
    gainful = lines[prices.gains[lines] > _LEAST_GAIN * cover.loss]
    return gainful[np.argsort(-prices.gains[gainful], kind="stable")]


@kernel
def try_swap(cover: Cover, distances: Array, slot: int, candidate: int) -> int:
    """Give `slot` to a candidate and return as `replace` does, or `NO_SWAP` if it gains nothing.

    The loss itself has the last word, so rounding cannot lead a search round in a circle.
    """
    loss = loss_after(cover, distances, slot)
    if cover.total[0] - loss <= _LEAST_GAIN * cover.total[0]:
        return NO_SWAP
    cover.total[0] = loss
    return replace(cover, distances, slot, candidate)


@inline
def _swap_some(cover: Cover, square: Array, candidates: Array, prices: Prices) -> bool:
    """Swap in priced `candidates`, the best first and one for each slot. Say whether any was."""
    slots, gains, before = prices.slots, prices.gains, cover.total[0]
    while True:
        best = candidates[0]
        for candidate in candidates:
            best = select(gains[candidate] > gains[best], candidate, best)
        if gains[best] <= _LEAST_GAIN * before:
            return bool(cover.total[0] < before)
        n_stale, gains[best] = try_swap(cover, square[best], slots[best], best), 0.0
        if n_stale != NO_SWAP:
            stale = cover.stale[:n_stale]
            rank(cover, stale, square, cover.medoids, stale)
            for candidate in candidates:
                if slots[candidate] == slots[best]:
                    gains[candidate] = min(gains[candidate], 0.0)


@kernel
def swap_eagerly(
    cover: Cover,
    square: Array,
    candidates: Array,
    prices: Prices,
    room: Room,
    idle: int,
    enough: int,
) -> int:
    """Take `candidates` a few at a time, and make the swaps that gain.

    `idle` counts those that have been priced since the last swap. Returns the new count, as soon
    as that is `enough` or else at their end.
    """
    for start in range(0, len(candidates), _LANES):
        if idle >= enough:
            break
        some = candidates[start : start + _LANES]
        _price(cover, square, some, prices, room)
        idle = 0 if _swap_some(cover, square, some, prices) else idle + len(some)
    return idle


def cover_of(square: Array, medoids: Array, weights: Array, threads: Threads) -> Cover:
    """Return the cover of all the rows of a `square` table by `medoids`."""
    cover, rows = blank_cover(medoids, weights), np.arange(len(square), dtype=np.uint32)
    threads.map(
        lambda span: rank(cover, rows[span], square, cover.medoids, rows[span]),
        threads.spans(len(rows), 3 * _WORK_PER_DISTANCE * len(medoids)),
    )
    add_up(cover)
    return cover
