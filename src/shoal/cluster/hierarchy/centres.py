"""Clusters that are each a point in a k-d tree, for Ward, centroid and median linkage.

A merged cluster takes the slot of one of its parts. Time is counted in merges: a cluster's nearest
neighbour is *fresh* if neither of them has changed since the search that found it.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.hierarchy.merges import Merges, add_merge, new_merges
from shoal.cluster.hierarchy.repeats import originals_of
from shoal.compute.arrays import Array, round_up
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_math import minimum
from shoal.distance.metrics import Euclidean
from shoal.distance.neighbours import (
    NOBODY,
    Neighbours,
    Room,
    new_neighbours,
    search,
    search_tile,
)
from shoal.distance.tiles import GROUP
from shoal.distance.tree import (
    ROOT,
    Tree,
    leaf_holding,
    move_point,
    new_tree,
    remove_point,
    slots_under,
)

GONE = np.iinfo(np.int64).max
"""When a cluster that has merged into another was last changed."""

# The tree is built again when only this share of its slots is in use.
_FULL_ENOUGH = 0.65
_FEWEST_TO_REBUILD = 256


class Centres(NamedTuple):
    """The clusters, by slot."""

    tree: Tree
    neighbours: Neighbours
    sizes: Array
    members: Array
    """One row of each."""
    heights: Array
    changed: Array
    searched: Array
    queue: Array
    merges: Merges

    @property
    def n_left(self) -> int:
        """How many clusters are left."""
        return len(self.merges.heights) + 1 - int(self.merges.made[0])

    @property
    def fewest(self) -> int:
        """The count at which the tree is to be built again, or else 1."""
        n_slots = len(self.sizes)
        return int(_FULL_ENOUGH * n_slots) if n_slots > _FEWEST_TO_REBUILD else 1


def new_centres(points: Array, threads: Threads) -> Centres:
    """Make a cluster of each of the float64 `points` and its repeats, which merge at height 0."""
    originals, merges = originals_of(points), new_merges(len(points))
    repeats = np.flatnonzero(originals != np.arange(len(points)))
    count = merges.made[0] = len(repeats)
    merges.left[:count], merges.right[:count] = originals[repeats], repeats
    merges.heights[:count] = 0
    sizes = np.bincount(originals)
    tree, rows = new_tree(points, np.flatnonzero(sizes), threads)
    return Centres(
        tree,
        new_neighbours(len(rows)),
        sizes=sizes[rows].astype(np.float64),
        members=rows,
        heights=np.zeros(len(rows)),
        changed=np.zeros(len(rows), np.int64),
        searched=np.full(len(rows), -1),
        queue=np.empty(len(rows), np.uint32),
        merges=merges,
    )


def rebuilt(old: Centres, threads: Threads) -> Centres:
    """Return the clusters that are left in a tree of their own, with what they knew."""
    tree, slots = new_tree(old.tree.rows, np.flatnonzero(old.changed != GONE), threads)
    new_slots = np.full(len(old.sizes) + 1, NOBODY)
    new_slots[slots] = np.arange(len(slots))
    neighbours = Neighbours(new_slots[old.neighbours.nearest[slots]], old.neighbours.scores[slots])
    by_slot = "sizes", "members", "heights", "changed", "searched"
    kept = {name: getattr(old, name)[slots] for name in by_slot}
    return old._replace(tree=tree, neighbours=neighbours, **kept)


@kernel
def _least_below(tree: Tree, values: Array, leasts: Array) -> None:
    for node in range(2 * tree.n_leaves - 1, ROOT - 1, -1):
        if node >= tree.n_leaves:
            first, last = slots_under(tree, node)
            for slot in range(unsigned(first), unsigned(last)):
                leasts[node] = min(leasts[node], values[slot])
        leasts[node >> 1] = min(leasts[node >> 1], leasts[node])


def tags_of(tree: Tree, values: Array) -> tuple[Array, Array]:
    """Return a rule's tags from a value for each slot that can only grow, and each node's least."""
    tags, leasts = np.ones(round_up(len(values), GROUP)), np.full(2 * tree.n_leaves, np.inf)
    tags[: len(values)] = values
    _least_below(tree, tags, leasts)
    return tags, leasts


@inline
def _raise_tag(tree: Tree, rule: Any, slot: int, tag: float) -> None:
    """Give a slot a greater tag, and keep each node above it at its least."""
    rule.tags[slot], node = tag, leaf_holding(tree, slot)
    first, last = slots_under(tree, node)
    for other in range(unsigned(first), unsigned(last)):
        tag = minimum(rule.tags[other], tag)
    while node >= ROOT and tag > rule.node_tags[node]:
        rule.node_tags[node] = tag
        tag, node = min(tag, rule.node_tags[node ^ 1]), node >> 1


@inline
def is_fresh(centres: Centres, slot: int) -> Any:
    """Say whether a cluster is still there, and the neighbour that was found for it still holds."""
    nearest = centres.neighbours.nearest[slot]
    last_change = max(centres.changed[slot], centres.changed[nearest])
    return (nearest != NOBODY) & (last_change <= centres.searched[slot])


@inline
def _forget(centres: Centres, slot: int) -> None:
    centres.neighbours.scores[slot], centres.searched[slot] = np.inf, centres.merges.made[0]


@kernel
def _list_stale(centres: Centres) -> int:
    count = 0
    for slot in range(len(centres.sizes)):
        if (centres.changed[slot] != GONE) & ~is_fresh(centres, slot):
            _forget(centres, slot)
            centres.queue[count] = slot
            count += 1
    return count


def refresh_all(rule: Any, centres: Centres, room: Room, threads: Threads) -> int:
    """Make every cluster's neighbour fresh, and say how many searches that took."""
    count = _list_stale(centres)
    search(
        Euclidean(), rule, centres.tree, centres.neighbours, centres.queue[:count], room, threads
    )
    return count


@inline
def refresh(rule: Any, centres: Centres, slot: int, room: Room) -> None:
    """Find the neighbour of one cluster."""
    _forget(centres, slot)
    centres.queue[0] = slot
    search_tile(Euclidean(), rule, centres.tree, centres.neighbours, centres.queue[:1], room)


@inline
def merge(
    rule: Any, centres: Centres, kept: int, gone: int, share: float, height: float, tag: float
) -> None:
    """Merge two clusters. `kept` takes the `tag`, and moves that `share` of the way to `gone`."""
    _raise_tag(centres.tree, rule, kept, tag)
    # A search then passes over the nodes that are left empty, however far it reaches.
    _raise_tag(centres.tree, rule, gone, np.inf)
    ours, theirs = centres.tree.rows[kept], centres.tree.rows[gone]
    for column in range(unsigned(len(ours))):
        ours[column] += (theirs[column] - ours[column]) * share
    move_point(centres.tree, kept, ours)
    remove_point(centres.tree, gone)
    add_merge(centres.merges, centres.members[kept], centres.members[gone], height)
    centres.sizes[kept] += centres.sizes[gone]
    centres.heights[kept] = height
    centres.changed[kept], centres.changed[gone] = centres.merges.made[0], GONE
