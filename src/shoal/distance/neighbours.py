"""The nearest neighbour of each of some points of a `Tree`, among the others.

A tile of points that lie near each other goes down the tree together, one in each lane, and enters
a node if any of them could gain by it.

What is nearest is up to a *rule*: a named tuple with a `tag` for each slot and a `node_tag` for each
node, and two static methods.

- `limit(rule, best, ours, theirs)` is the cost below which points with those tags score less than
  `best`. With a node's tag, it is no less than with that of any point below the node.
- `score(rule, cost, ours, theirs)` is what a cost between them counts as.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, aligned
from shoal.compute.bits import signed, unsigned
from shoal.compute.kernel import inline, kernel, method, subroutine
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, least, mask_bits, select, total
from shoal.compute.vector_moves import load, load_spread, repeat, splat, split, store
from shoal.distance.metrics import Metric
from shoal.distance.pairs import exact_cost
from shoal.distance.tiles import GROUP, fill_tile, new_tile, tile_costs, tile_rows
from shoal.distance.tree import ROOT, Tree, costs_to_children, slots_under

NOBODY = -1
WIDTH = tile_rows(np.float64)

_DEEPEST = 34
# However many points there are, a search among few columns looks at about this many.
_USUAL_VISITS = 100

_limit = method("limit")
_score = method("score")


class Neighbours(NamedTuple):
    """For each slot: the nearest slot that was found, and its score."""

    nearest: Array
    scores: Array
    """A search looks only below this. If it finds `NOBODY` there, the score stays."""


def new_neighbours(n_slots: int) -> Neighbours:
    """Return neighbours of which nothing is known."""
    return Neighbours(np.full(n_slots, NOBODY), np.zeros(n_slots))


def new_queue(n_slots: int) -> Array:
    """Return room to list some slots for a search."""
    return np.zeros(n_slots + WIDTH, np.uint32)


class Room(NamedTuple):
    """One thread's scratch space."""

    tile: Array
    origin: Array
    lanes: Array
    """Rows for a tile's scores and its tags."""
    found: Array
    nodes: Array
    """A stack of the nodes to visit."""
    gaps: Array
    """The costs to their boxes."""


def new_room(tree: Tree) -> Room:
    """Return one thread's room for searching `tree`."""
    n_columns = tree.rows.shape[1]
    vectors = aligned((2 + _DEEPEST, WIDTH), np.float64)
    whole = np.zeros(WIDTH + _DEEPEST, np.int64)
    tile = new_tile(n_columns, np.float64)
    return Room(tile, np.zeros(n_columns), vectors[:2], whole[:WIDTH], whole[WIDTH:], vectors[2:])


@inline
def _scan_for_tile(
    metric: Metric, rule: Any, tree: Tree, leaf: int, tile: Array, ours: Any, found: Any
) -> Any:
    (slots, tags), (best, nearest) = ours, found
    first, last = slots_under(tree, leaf)
    for slot in range(first, last, GROUP):
        costs = tile_costs(metric, tile, tree.panel, unsigned(slot // GROUP))
        theirs = load_spread(rule.tags, slot, GROUP, WIDTH)
        if mask_bits(costs < _limit(rule, repeat(best, GROUP), repeat(tags, GROUP), theirs)):
            other = slot
            for cost in split(costs, GROUP):
                tag = rule.tags[unsigned(other)]
                nearer = (cost < _limit(rule, best, tags, tag)) & (slots != other)
                best = select(nearer, _score(rule, cost, tags, tag), best)
                nearest = select(nearer, other, nearest)
                other += 1
    return best, nearest


@inline
def _scan_for_one(metric: Metric, rule: Any, tree: Tree, leaf: int, slot: int, found: Any) -> Any:
    """Do as `_scan_for_tile` does for a lone point, with its columns across the lanes."""
    best, nearest, ours = least(found[0]), least(found[1]), rule.tags[slot]
    first, last = slots_under(tree, leaf)
    for other in range(unsigned(first), unsigned(last)):
        limit = _limit(rule, best, ours, rule.tags[other])
        if tree.panel.starts[other] < limit and signed(other) != slot:
            cost = exact_cost(metric, tree.rows[slot], tree.rows[other])
            if cost < limit:
                best, nearest = _score(rule, cost, ours, rule.tags[other]), signed(other)
    return splat(best, WIDTH), splat(nearest, WIDTH)


@subroutine
def search_tile(
    metric: Metric, rule: Any, tree: Tree, neighbours: Neighbours, queue: Array, room: Room
) -> None:
    """Find the neighbours of the first `WIDTH` slots in `queue`, which are in order."""
    fill_tile(room.tile, tree.rows, queue, 0, room.origin)
    for lane in range(unsigned(WIDTH)):
        room.lanes[0, lane] = neighbours.scores[queue[lane]]
        room.lanes[1, lane] = rule.tags[queue[lane]]
    ours = convert(load(queue, 0, WIDTH), np.int64), load(room.lanes, (1, 0), WIDTH)
    found = load(room.lanes, (0, 0), WIDTH), splat(np.int64(NOBODY), WIDTH)
    room.nodes[0], depth = ROOT, 1
    store(room.gaps, (0, 0), splat(0.0, WIDTH))
    while depth:
        depth -= 1
        node = room.nodes[unsigned(depth)]
        limits = _limit(rule, found[0], ours[1], rule.node_tags[unsigned(node)])
        if not mask_bits(load(room.gaps, (depth, 0), WIDTH) < limits):
            continue
        if node < tree.n_leaves:
            left, right = split(costs_to_children(metric, room.tile, tree, node), 2)
            right_first = total(right - left) < 0
            store(room.gaps, (depth + right_first, 0), right)
            store(room.gaps, (depth + 1 - right_first, 0), left)
            room.nodes[unsigned(depth)] = 2 * node + 1 - right_first
            room.nodes[unsigned(depth + 1)] = 2 * node + right_first
            depth += 2
        elif queue[0] == queue[WIDTH - 1]:
            found = _scan_for_one(metric, rule, tree, node, signed(queue[0]), found)
        else:
            found = _scan_for_tile(metric, rule, tree, node, room.tile, ours, found)
    store(room.lanes, (0, 0), found[0])
    store(room.found, 0, found[1])
    for lane in range(unsigned(WIDTH)):
        neighbours.scores[queue[lane]] = room.lanes[0, lane]
        neighbours.nearest[queue[lane]] = room.found[lane]


@kernel
def _search_tiles(
    metric: Metric, rule: Any, tree: Tree, neighbours: Neighbours, queue: Array, room: Room
) -> None:
    for start in range(0, len(queue), WIDTH):
        search_tile(metric, rule, tree, neighbours, queue[start:], room)


def search_work(tree: Tree) -> float:
    """Estimate the time to search for one tile, in vectorised multiply-adds."""
    n_slots, n_columns = tree.rows.shape
    return float(4 * WIDTH * (n_columns + 8) * min(n_slots, _USUAL_VISITS << min(n_columns, 24)))


def search(
    metric: Metric,
    rule: Any,
    tree: Tree,
    neighbours: Neighbours,
    queue: Array,
    count: int,
    threads: Threads,
) -> None:
    """Find the neighbours of the first `count` slots in `queue`, which are in order."""
    n_tiles = -(-count // WIDTH)
    queue[count : n_tiles * WIDTH] = queue[count - 1]

    def search_some(tiles: slice) -> None:
        some = queue[tiles.start * WIDTH : tiles.stop * WIDTH]
        _search_tiles(metric, rule, tree, neighbours, some, new_room(tree))

    # Some parts of a tree take far longer than others, so each thread gets several tasks.
    work = search_work(tree)
    parts = 8 * threads.worth(n_tiles * work) - 7
    threads.map(search_some, threads.spans(n_tiles, work, max(n_tiles // parts, 1)))
