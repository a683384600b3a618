"""Pricing and making swaps of a medoid for a candidate.

Only rows nearer to the candidate than their `reach` alter a price, about two clusters' worth.
Vectors find those, so pricing a candidate against all k medoids takes little more than reading its
distances.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.medoids.cover import Cover, add_up, blank_cover, loss_after, rank, replace
from shoal.compute.arrays import Array
from shoal.compute.bits import lowest_bit, unsigned, without_lowest_bit
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.threads import Threads
from shoal.compute.vector_math import mask_bits, maximum
from shoal.compute.vector_moves import load

_WORD = 64
_WORK_PER_DISTANCE = 8
# A smaller share of the loss is rounding, and no gain.
_LEAST_GAIN = 1e-13
NO_SWAP = -1


class Room(NamedTuple):
    """One thread's scratch space for pricing candidates."""

    costs: Array
    marks: Array


def room_for(cover: Cover) -> Room:
    """Return scratch space of the right size."""
    return Room(np.empty_like(cover.removal), np.empty(len(cover.weights) // _WORD, np.uint64))


@inline
def _win_over(cover: Cover, row: int, distance: float, costs: Array) -> float:
    """Lower the cost of losing the row's medoid. Return what the row gains whichever is lost."""
    weight, nearest = cover.weights[row], np.float64(cover.nearest[row])
    farther = maximum(nearest, distance)
    costs[cover.labels[row]] -= weight * (cover.reach[row] - farther)
    return weight * (farther - distance)  # type: ignore[no-any-return]


@inline
def _mark_nearby(cover: Cover, distances: Array, marks: Array) -> None:
    """Set a bit for each row, in whole words of them, that has a candidate within its `reach`."""
    for word in range(len(marks)):
        reach = load(cover.reach, word * _WORD, _WORD)
        marks[word] = mask_bits(load(distances, word * _WORD, _WORD) < reach)


@subroutine
def _best_swap(cover: Cover, distances: Array, room: Room) -> tuple[int, float]:
    """Return the slot that a candidate had best take, and the gain."""
    costs, gain = room.costs, 0.0
    for slot in range(len(costs)):
        costs[slot] = cover.removal[slot]
    _mark_nearby(cover, distances, room.marks)
    for word in range(len(room.marks)):
        bits = room.marks[word]
        while bits:
            row = unsigned(word * _WORD) + lowest_bit(bits)
            gain += _win_over(cover, row, distances[row], costs)
            bits = without_lowest_bit(bits)
    for last in range(len(room.marks) * _WORD, len(distances)):
        if distances[last] < cover.reach[last]:
            gain += _win_over(cover, last, distances[last], costs)
    best, least = 0, costs[0]
    for slot in range(1, len(costs)):
        if costs[slot] < least or (
            costs[slot] == least and cover.medoids[slot] < cover.medoids[best]
        ):
            best, least = slot, costs[slot]
    return best, gain - least


@kernel
def _price(cover: Cover, table: Array, lines: Array, room: Room, gains: Array) -> None:
    for place in range(len(lines)):
        gains[place] = _best_swap(cover, table[lines[place]], room)[1]


def swap_gains(cover: Cover, table: Array, lines: Array, threads: Threads) -> Array:
    """Return what the best swap of each candidate would take off the loss. It may be negative."""
    gains = np.empty(len(lines))
    threads.map(
        lambda span: _price(cover, table, lines[span], room_for(cover), gains[span]),
        threads.spans(len(lines), _WORK_PER_DISTANCE * table.shape[1]),
    )
    return gains


def promising(cover: Cover, lines: Array, gains: Array) -> Array:
    """Return those of `lines` whose `gains` would lower the loss, the greatest first."""
    gainful = np.flatnonzero(gains > _LEAST_GAIN * cover.loss)
    return lines[gainful[np.argsort(-gains[gainful], kind="stable")]]


@kernel
def try_swap(cover: Cover, distances: Array, candidate: int, room: Room) -> int:
    """Make a candidate's best swap and return as `replace` does, or `NO_SWAP` if it gains nothing.

    The loss itself has the last word, so rounding cannot lead a search round in a circle.
    """
    slot, gain = _best_swap(cover, distances, room)
    least_gain = _LEAST_GAIN * cover.total[0]
    if gain <= least_gain or cover.total[0] - loss_after(cover, distances, slot) <= least_gain:
        return NO_SWAP
    return replace(cover, distances, slot, candidate)


@kernel
def swap_eagerly(cover: Cover, square: Array, candidates: Array, most: int, room: Room) -> int:
    """Swap in each of `candidates` that gains when its turn comes, up to `most`. Count them."""
    n_swaps = 0
    for candidate in candidates:
        n_stale = try_swap(cover, square[candidate], candidate, room)
        if n_stale != NO_SWAP:
            stale = cover.stale[:n_stale]
            rank(cover, stale, square, cover.medoids, stale)
            add_up(cover)
            n_swaps += 1
            if n_swaps == most:
                break
    return n_swaps


def cover_of(square: Array, medoids: Array, weights: Array, threads: Threads) -> Cover:
    """Return the cover of all the rows of a `square` table by `medoids`."""
    cover, rows = (
        blank_cover(medoids, weights, square.dtype),
        np.arange(len(square), dtype=np.uint32),
    )
    threads.map(
        lambda span: rank(cover, rows[span], square, cover.medoids, rows[span]),
        threads.spans(len(rows), 4 * _WORK_PER_DISTANCE * len(medoids)),
    )
    add_up(cover)
    return cover
