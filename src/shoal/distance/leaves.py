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

from shoal.compute.arrays import Array, aligned, frozen
from shoal.compute.bits import lowest_bit, popcount, signed, unsigned, without_lowest_bit
from shoal.compute.kernel import inline, method
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, mask_bits, select, total
from shoal.compute.vector_moves import load, load_columns, load_spread, repeat, splat, split, store
from shoal.distance.blur import LEAST_COST, ROUNDING, Blur, at_most
from shoal.distance.metrics import Metric, add_term
from shoal.distance.packed import (
    ERROR,
    FEW,
    NORM,
    SCALE,
    Packed,
    cost_of_dot,
    new_shifted,
    pack,
    pack_row,
    write_dots,
)
from shoal.distance.pairs import exact_cost
from shoal.distance.tiles import GROUP, Panel, new_tile, panel_of, tile_costs, tile_rows

WIDTH = tile_rows(np.float64)

# So many packed rows stay in the nearest cache while each row of a tile meets them.
_LISTED = 16
_FEWEST_COLUMNS_TO_PACK = 48
# A packed cost is a sum of two squared lengths and a product, each rounded a few times.
_ROUNDINGS = np.float32(16 * ROUNDING)
# Fewer rows than this are quicker to measure one by one than as a tile.
_FEWEST_FOR_A_TILE = WIDTH // 4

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
    """Some slots of packed rows."""
    facts: Array
    """Their facts, by kind."""
    their_tags: Array
    dots: Array


def new_seekers(n_columns: int) -> Seekers:
    """Return one thread's seekers."""
    tags, best = aligned((2, WIDTH), np.float64)
    slots, nearest = aligned((2, WIDTH), np.int64)
    tile, facts = new_tile(n_columns, np.float64), aligned((FEW, _LISTED), np.float32)
    listed, dots = np.zeros(_LISTED, np.uint32), np.zeros(_LISTED, np.int32)
    return Seekers(tile, slots, tags, best, nearest, listed, facts, np.zeros(_LISTED), dots)


@inline
def _offer(rule: Any, seekers: Seekers, lane: int, other: int, cost: float) -> None:
    ours, theirs = seekers.tags[lane], rule.tags[other]
    if cost < limit(rule, seekers.best[lane], ours, theirs) and other != seekers.slots[lane]:
        seekers.best[lane], seekers.nearest[lane] = _score(rule, cost, ours, theirs), other


@inline
def _try_one(
    metric: Metric, rule: Any, panel: Panel, seekers: Seekers, lane: int, span: Any
) -> None:
    for first in range(span[0], span[1], GROUP):
        costs = load(panel.starts, first, GROUP)
        for column in range(unsigned(len(seekers.tile))):
            theirs = load(panel.groups, (unsigned(first // GROUP), column, 0), GROUP)
            costs = add_term(metric, costs, splat(seekers.tile[column, lane], GROUP), theirs)
        reach = limit(rule, seekers.best[lane], seekers.tags[lane], load(rule.tags, first, GROUP))
        if mask_bits(costs < reach):
            for step, cost in enumerate(split(costs, GROUP)):
                _offer(rule, seekers, lane, first + step, total(cost))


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
            _try_one(metric, rule, leaves.panel, seekers, unsigned(lowest_bit(lanes)), span)
            lanes = without_lowest_bit(lanes)


@inline
def _list_present(rule: Any, leaves: Any, seekers: Seekers, slot: int, stop: int) -> Any:
    """List the next few slots that hold a point. Return how many, and the slot to go on from."""
    count = unsigned(0)
    while count < _LISTED and slot < stop:
        seekers.listed[count], seekers.their_tags[count] = slot, rule.tags[unsigned(slot)]
        count, slot = count + unsigned(leaves.absent[unsigned(slot)] == 0), slot + 1
    for first in range(0, _LISTED, FEW):
        for kind, facts in enumerate(
            load_columns(leaves.packed.facts, seekers.listed, first, 0, FEW)
        ):
            store(seekers.facts, (kind, first), facts)
    return signed(count), slot


@inline
def _try_listed(
    metric: Metric, rule: Any, leaves: Any, seekers: Seekers, lane: int, count: int
) -> None:
    slot, packed, facts = unsigned(seekers.slots[lane]), leaves.packed, seekers.facts
    write_dots(packed, slot, packed, seekers.listed, count, seekers.dots)
    dots, norms = (
        convert(load(seekers.dots, 0, _LISTED), np.float32),
        load(facts, (NORM, 0), _LISTED),
    )
    costs = cost_of_dot(packed, slot, dots, load(facts, (SCALE, 0), _LISTED), norms)
    floor = (norms + packed.facts[slot, NORM]) * _ROUNDINGS + LEAST_COST
    blur = Blur(floor, _ROUNDINGS, load(facts, (ERROR, 0), _LISTED) + packed.facts[slot, ERROR])
    least = convert(at_most(metric, costs, blur), np.float64)
    reach = limit(
        rule, seekers.best[lane], seekers.tags[lane], load(seekers.their_tags, 0, _LISTED)
    )
    hopeful = mask_bits(least * least < reach) & unsigned((1 << count) - 1)
    while hopeful:
        other = signed(seekers.listed[lowest_bit(hopeful)])
        _offer(
            rule, seekers, lane, other, exact_cost(metric, leaves.rows[slot], leaves.rows[other])
        )
        hopeful = without_lowest_bit(hopeful)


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
        slot = span[0]
        while slot < span[1]:
            count, slot = _list_present(rule, leaves, seekers, slot, span[1])
            waiting = lanes
            while waiting:
                _try_listed(metric, rule, leaves, seekers, unsigned(lowest_bit(waiting)), count)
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
