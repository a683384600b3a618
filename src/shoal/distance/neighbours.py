"""The nearest neighbour of each of some points of a `Tree`, among the others.

A tile of points that lie near each other goes down the tree together, one in each lane, and enters
a node if any of them could gain by it. See `leaves` for the rule that says what is nearest.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned
from shoal.compute.bits import unsigned
from shoal.compute.blocks import spans
from shoal.compute.kernel import kernel, subroutine
from shoal.compute.threads import WORK_PER_TASK, Threads
from shoal.compute.vector_math import mask_bits, total
from shoal.compute.vector_moves import load, splat, split, store
from shoal.distance.leaves import WIDTH, Seekers, limit, new_seekers, search_leaf
from shoal.distance.metrics import Metric
from shoal.distance.tree import ROOT, Tree, costs_to_children, slots_under

NOBODY = -1

_DEEPEST = 34
# However many points there are, a search among few columns looks at about this many.
_USUAL_VISITS = 100
_TASKS_PER_THREAD = 8


class Neighbours(NamedTuple):
    """For each slot: the nearest slot that was found, and its score."""

    nearest: Array
    scores: Array
    """A search looks only below this. If it finds `NOBODY` there, the score stays."""


def new_neighbours(n_slots: int) -> Neighbours:
    """Return neighbours of which nothing is known."""
    return Neighbours(np.full(n_slots, NOBODY), np.zeros(n_slots))


class Room(NamedTuple):
    """One thread's scratch space."""

    seekers: Seekers
    nodes: Array
    """A stack of the nodes to visit."""
    gaps: Array
    """The costs to their boxes."""


def new_room(tree: Tree) -> Room:
    """Return one thread's room for searching `tree`, or another of as many columns."""
    gaps = aligned((_DEEPEST, WIDTH), np.float64)
    return Room(new_seekers(tree.rows.shape[1]), np.zeros(_DEEPEST, np.int64), gaps)


@subroutine
def search_tile(
    metric: Metric, rule: Any, tree: Tree, neighbours: Neighbours, slots: Array, room: Room
) -> None:
    """Find the neighbours of some `slots`, no more than `WIDTH`."""
    seekers = room.seekers
    for lane in range(unsigned(WIDTH)):
        # The spare lanes follow the last seeker, and can gain nothing.
        slot = seekers.slots[lane] = slots[min(lane, unsigned(len(slots) - 1))]
        seekers.best[lane] = neighbours.scores[slot] if lane < len(slots) else 0
        seekers.tags[lane], seekers.nearest[lane] = rule.tags[slot], NOBODY
        for column in range(unsigned(len(seekers.tile))):
            seekers.tile[column, lane] = tree.rows[slot, column]
    room.nodes[0], depth = ROOT, 1
    store(room.gaps, (0, 0), splat(0.0, WIDTH))
    while depth:
        depth -= 1
        node = room.nodes[unsigned(depth)]
        best, tags = load(seekers.best, 0, WIDTH), load(seekers.tags, 0, WIDTH)
        reach = limit(rule, best, tags, rule.node_tags[unsigned(node)])
        lanes = mask_bits(load(room.gaps, (depth, 0), WIDTH) < reach)
        if lanes and node >= tree.n_leaves:
            search_leaf(tree.leaves, metric, rule, seekers, lanes, slots_under(tree, node))
        elif lanes:
            left, right = split(costs_to_children(metric, seekers.tile, tree, node), 2)
            right_first = total(right - left) < 0
            store(room.gaps, (depth + right_first, 0), right)
            store(room.gaps, (depth + 1 - right_first, 0), left)
            room.nodes[unsigned(depth)] = 2 * node + 1 - right_first
            room.nodes[unsigned(depth + 1)] = 2 * node + right_first
            depth += 2
    for lane in range(unsigned(len(slots))):
        neighbours.scores[slots[lane]] = seekers.best[lane]
        neighbours.nearest[slots[lane]] = seekers.nearest[lane]


@kernel
def _search_tiles(
    metric: Metric, rule: Any, tree: Tree, neighbours: Neighbours, slots: Array, room: Room
) -> None:
    for start in range(0, len(slots), WIDTH):
        search_tile(metric, rule, tree, neighbours, slots[start : start + WIDTH], room)


def search_work(tree: Tree) -> float:
    """Estimate the time to search for one tile, in vectorised multiply-adds."""
    n_slots, n_columns = tree.rows.shape
    return float(2 * WIDTH * (n_columns + 8) * min(n_slots, _USUAL_VISITS << min(n_columns, 24)))


def search(
    metric: Metric,
    rule: Any,
    tree: Tree,
    neighbours: Neighbours,
    slots: Array,
    room: Room,
    threads: Threads,
) -> None:
    """Find the neighbours of some `slots`, which are uint32 and in order.

    The first task works in the `room`, and any others make their own.
    """
    n_tiles = -(-len(slots) // WIDTH)

    def search_some(tiles: slice) -> None:
        some = slots[tiles.start * WIDTH : tiles.stop * WIDTH]
        _search_tiles(metric, rule, tree, neighbours, some, new_room(tree) if tiles.start else room)

    # Some parts of a tree take far longer than others, so each thread gets several tasks.
    work = search_work(tree)
    parts = _TASKS_PER_THREAD * (threads.worth(n_tiles * work / _TASKS_PER_THREAD) - 1) + 1
    threads.map(search_some, spans(n_tiles, min(-(-n_tiles // parts), int(WORK_PER_TASK / work))))
