"""Single linkage in few columns, as a minimum spanning tree (Borůvka 1926; Gower and Ross 1969).

In each round every component takes its shortest edge to another, so their number at least halves.
A row's nearest outsider is found in a k-d tree, which skips the nodes that lie inside its own
component. Outsiders only get farther away, so a row is searched again only if its last one has
joined it and it could still beat its component's best edge.

Memory is linear, and the time about n log n where the boxes of the tree tell rows apart.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.hierarchy.merges import Merges, add_merge, new_merges, root_of
from shoal.compute.arrays import Array, round_up
from shoal.compute.bits import signed, unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.compute.vector_math import select
from shoal.distance.metrics import Metric
from shoal.distance.neighbours import NOBODY, Neighbours, new_neighbours, new_room, search
from shoal.distance.tiles import GROUP
from shoal.distance.tree import ROOT, Tree, new_tree, slots_under

_MIXED = -1.0
# A search looks this many times as far, in cost, as it must: what it learns serves later rounds.
_REACH = 4.0


class _Outsider(NamedTuple):
    """The rule that only a point of another component is a neighbour. Tags are components."""

    tags: Array
    node_tags: Array

    @staticmethod
    def limit(rule: Any, best: Any, ours: Any, theirs: Any) -> Any:
        return select(ours != theirs, best, 0)

    @staticmethod
    def score(rule: Any, cost: Any, ours: Any, theirs: Any) -> Any:
        return cost


class _Forest(NamedTuple):
    """A component is known by its root: the slot that is its own parent."""

    parents: Array
    shortest: Array
    """For a root, the cost of its component's shortest known edge."""
    ends: Array
    """For a root, the slot at which that edge starts."""


@inline
def _offer_edge(forest: _Forest, neighbours: Neighbours, slot: int) -> None:
    root = unsigned(forest.parents[slot])
    cost = select(neighbours.nearest[slot] != NOBODY, neighbours.scores[slot], np.inf)
    forest.ends[root] = select(cost < forest.shortest[root], signed(slot), forest.ends[root])
    forest.shortest[root] = min(cost, forest.shortest[root])


@inline
def _tag_nodes(tree: Tree, rule: _Outsider) -> None:
    for node in range(2 * tree.n_leaves - 1, ROOT - 1, -1):
        if node < tree.n_leaves:
            tags = rule.node_tags[2 * node : 2 * node + 2]
        else:
            first, last = slots_under(tree, node)
            tags = rule.tags[first:last]
        alike = True
        for place in range(unsigned(len(tags))):
            alike &= tags[place] == tags[0]
        rule.node_tags[node] = tags[0] if alike else _MIXED


@kernel
def _begin_round(tree: Tree, rule: _Outsider, forest: _Forest, neighbours: Neighbours) -> None:
    """Tag slots and nodes with their components, and offer the edges that still lead outside."""
    parents, nearest = forest.parents, neighbours.nearest
    for slot in range(unsigned(len(parents))):
        # A parent comes before its children, so it already points to the root.
        rule.tags[slot] = parents[slot] = parents[unsigned(parents[slot])]
        forest.shortest[slot], forest.ends[slot] = np.inf, NOBODY
    _tag_nodes(tree, rule)
    for slot in range(unsigned(len(parents))):
        nearest[slot] = select(parents[nearest[slot]] != parents[slot], nearest[slot], NOBODY)
        _offer_edge(forest, neighbours, slot)


@kernel
def _list_scouts(forest: _Forest, neighbours: Neighbours, queue: Array) -> int:
    """List one slot of each component that knows no edge, to give the others a cost to beat."""
    count = 0
    for slot in range(len(forest.parents)):
        if (forest.parents[slot] == slot) & (forest.ends[slot] == NOBODY):
            queue[count], neighbours.scores[slot] = slot, np.inf
            count += 1
    return count


@kernel
def _list_hopefuls(forest: _Forest, neighbours: Neighbours, queue: Array) -> int:
    """List the slots whose nearest outsider is unknown, and may be their component's nearest."""
    count = 0
    for slot in range(unsigned(len(forest.parents))):
        shortest, at_least = (
            forest.shortest[unsigned(forest.parents[slot])],
            neighbours.scores[slot],
        )
        hopeful = (neighbours.nearest[slot] == NOBODY) & (at_least < shortest)
        neighbours.scores[slot] = select(hopeful, shortest * _REACH, at_least)
        queue[unsigned(count)] = slot
        count += hopeful
    return count


@kernel
def _offer_edges(forest: _Forest, neighbours: Neighbours, slots: Array) -> None:
    for slot in slots:
        _offer_edge(forest, neighbours, slot)


@kernel
def _join(forest: _Forest, neighbours: Neighbours, rows: Array, merges: Merges) -> None:
    """Add each component's shortest edge, unless equal edges have already joined its ends."""
    for slot in forest.ends:
        if slot != NOBODY:
            other = neighbours.nearest[slot]
            roots = root_of(forest.parents, slot), root_of(forest.parents, other)
            if roots[0] != roots[1]:
                forest.parents[max(roots)] = min(roots)
                add_merge(merges, rows[slot], rows[other], neighbours.scores[slot])


def boruvka(points: Array, metric: Metric, threads: Threads) -> Merges:
    """Return the edges of a minimum spanning tree of float64 `points`, with costs as heights."""
    n_rows = len(points)
    tree, rows = new_tree(points, np.arange(n_rows), threads)
    rule = _Outsider(np.zeros(round_up(n_rows, GROUP)), np.zeros(2 * tree.n_leaves))
    forest = _Forest(np.arange(n_rows), np.empty(n_rows), np.empty(n_rows, np.int64))
    neighbours, merges = new_neighbours(n_rows), new_merges(n_rows)
    queue, room = np.empty(n_rows, np.uint32), new_room(tree)
    while merges.made[0] < n_rows - 1:
        _begin_round(tree, rule, forest, neighbours)
        for list_slots in _list_scouts, _list_hopefuls:
            slots = queue[: list_slots(forest, neighbours, queue)]
            search(metric, rule, tree, neighbours, slots, room, threads)
            _offer_edges(forest, neighbours, slots)
        _join(forest, neighbours, rows, merges)
        report(Progress("Merging clusters", merges.made[0], n_rows - 1))
    return merges
