"""Searching one leaf of a tree for the neighbours of a tile of its points.

Rows of few columns are kept a second time as a panel, and measured against the whole tile at once.
Rows of many are kept packed, which rules out nearly all of them at a fraction of the cost.

What is nearest is up to a *rule*: a named tuple with `tags` for the slots and `node_tags` for the
nodes, and two static methods.

- `limit(rule, best, ours, theirs)` is the cost below which points with those tags score less than
  `best`. With a node's tag, it is no less than with that of any point below the node.
- `score(rule, cost, ours, theirs)` is what a cost between them counts as.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.bits import lowest_bit, popcount, signed, unsigned, without_lowest_bit
from shoal.compute.kernel import inline, method, subroutine
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, mask_bits, select
from shoal.compute.vector_moves import load, load_columns, load_spread, repeat, split, store
from shoal.distance.blur import LEAST_COST, ROUNDING, Blur, at_most
from shoal.distance.metrics import Metric
from shoal.distance.packed import (
    ERROR,
    FEW,
    NORM,
    Packed,
    costs_of_dots,
    new_shifted,
    pack,
    pack_row,
    write_dots,
)
from shoal.distance.pairs import exact_cost
from shoal.distance.tiles import GROUP, Panel, panel_of, tile_costs, tile_rows

WIDTH = tile_rows(np.float64)
LISTED = 16
"""How many packed rows stay in the nearest cache while each row of a tile meets them."""

_FEWEST_COLUMNS_TO_PACK = 48
# A packed cost is a sum of two squared lengths and a product, each rounded a few times.
_ROUNDINGS = np.float32(16 * ROUNDING)
# Fewer rows than this are quicker to measure one by one than as a tile.
_FEWEST_FOR_A_TILE = WIDTH // 8 + 1

limit = method("limit")
_score = method("score")


class Seekers(NamedTuple):
    """A tile of points that look for neighbours, one in each lane, and what they have found."""

    tile: Array
    slots: Array
    tags: Array
    best: Array
    nearest: Array
    listed: Array
    dots: Array


@subroutine
def _try_pair(
    metric: Metric, rule: Any, rows: Array, seekers: Seekers, lane: int, other: int
) -> None:
    slot, ours, theirs = seekers.slots[lane], seekers.tags[lane], rule.tags[other]
    cost = exact_cost(metric, rows[slot], rows[other])
    if cost < limit(rule, seekers.best[lane], ours, theirs) and signed(other) != slot:
        seekers.best[lane], seekers.nearest[lane] = _score(rule, cost, ours, theirs), other


@inline
def _try_tile(metric: Metric, rule: Any, panel: Panel, seekers: Seekers, span: Any) -> None:
    slots, tags = load(seekers.slots, 0, WIDTH), load(seekers.tags, 0, WIDTH)
    best, nearest = load(seekers.best, 0, WIDTH), load(seekers.nearest, 0, WIDTH)
    for first in range(span[0], span[1], GROUP):
        costs = tile_costs(metric, seekers.tile, panel, unsigned(first // GROUP))
        theirs = load_spread(rule.tags, first, GROUP, WIDTH)
        if mask_bits(costs < limit(rule, repeat(best, GROUP), repeat(tags, GROUP), theirs)):
            other = first
            for cost in split(costs, GROUP):
                tag = rule.tags[unsigned(other)]
                nearer = (cost < limit(rule, best, tags, tag)) & (slots != other)
                best = select(nearer, _score(rule, cost, tags, tag), best)
                nearest = select(nearer, other, nearest)
                other += 1
    store(seekers.best, 0, best)
    store(seekers.nearest, 0, nearest)


class PanelLeaves(NamedTuple):
    """Rows of few columns."""

    rows: Array
    absent: Array
    """Infinity for a slot whose point has been removed, or else zero. The panel starts from it."""
    panel: Panel

    @staticmethod
    def take_note(leaves: Any, slot: int) -> None:
        for column, value in enumerate(leaves.rows[slot]):
            leaves.panel.groups[slot // GROUP, column, slot % GROUP] = value

    @staticmethod
    def search_leaf(
        leaves: Any, metric: Metric, rule: Any, seekers: Seekers, lanes: int, span: Any
    ) -> None:
        if popcount(lanes) >= _FEWEST_FOR_A_TILE:
            _try_tile(metric, rule, leaves.panel, seekers, span)
            return
        while lanes:
            for other in range(unsigned(span[0]), unsigned(span[1])):
                if not leaves.absent[other]:
                    _try_pair(metric, rule, leaves.rows, seekers, lowest_bit(lanes), other)
            lanes = without_lowest_bit(lanes)


@inline
def _try_listed(
    metric: Metric, rule: Any, leaves: Any, seekers: Seekers, lane: int, count: int
) -> None:
    slot, listed, packed = seekers.slots[lane], seekers.listed, leaves.packed
    write_dots(packed, slot, packed, listed, count, seekers.dots)
    for first in range(0, count, FEW):
        costs = costs_of_dots(packed, slot, packed, listed, first, seekers.dots)
        facts = load_columns(packed.facts, listed, first, 0, FEW)
        floor = (facts[NORM] + packed.facts[slot, NORM]) * _ROUNDINGS + LEAST_COST
        blur = Blur(floor, _ROUNDINGS, facts[ERROR] + packed.facts[slot, ERROR])
        least = convert(at_most(metric, costs, blur), np.float64)
        for place, distance in enumerate(split(least * least, FEW)):
            other = listed[first + place]
            reach = limit(rule, seekers.best[lane], seekers.tags[lane], rule.tags[other])
            if mask_bits(distance < reach) and first + place < count:
                _try_pair(metric, rule, leaves.rows, seekers, lane, other)


class PackedLeaves(NamedTuple):
    """Rows of many columns, under the Euclidean metric."""

    rows: Array
    absent: Array
    packed: Packed
    origin: Array
    shifted: Array

    @staticmethod
    def take_note(leaves: Any, slot: int) -> None:
        pack_row(leaves.rows[slot], leaves.origin, leaves.packed, slot, leaves.shifted)

    @staticmethod
    def search_leaf(
        leaves: Any, metric: Metric, rule: Any, seekers: Seekers, lanes: int, span: Any
    ) -> None:
        other = span[0]
        while other < span[1]:
            count = 0
            while count < LISTED and other < span[1]:
                seekers.listed[count] = other
                count, other = count + (leaves.absent[other] == 0), other + 1
            waiting = lanes
            while waiting:
                _try_listed(metric, rule, leaves, seekers, lowest_bit(waiting), count)
                waiting = without_lowest_bit(waiting)


Leaves: TypeAlias = PanelLeaves | PackedLeaves

take_note = method("take_note")
"""`take_note(leaves, slot)` follows a change to the row in a slot."""
search_leaf = method("search_leaf")
"""`search_leaf(leaves, metric, rule, seekers, lanes, span)` tries the slots of a `span` for the
seekers whose bits are set in `lanes`, and perhaps for others."""


def leaves_of(rows: Array, threads: Threads) -> Leaves:
    """Lay out float64 `rows`. Those of many columns can then be searched only as Euclidean."""
    n_rows, n_columns = rows.shape
    if n_columns < _FEWEST_COLUMNS_TO_PACK:
        panel = panel_of(rows, np.float64)
        return PanelLeaves(rows, panel.starts, panel)
    origin = np.median(rows[:: n_rows // 32 + 1], axis=0)
    packed = pack(frozen(rows), origin, threads)
    return PackedLeaves(rows, np.zeros(n_rows), packed, origin, new_shifted(n_columns))
