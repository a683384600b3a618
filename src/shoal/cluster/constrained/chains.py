"""Lowering the cost of labels that break no constraint, by Kempe chains.

If a group moves from one cluster to another, its neighbours there must move the other way, and
theirs in turn. Such a *chain* can change sides as a whole with no clash. A group with no neighbour
in the way is a chain of one. With two clusters and no size limits, the result is the cheapest.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.links import Graph, edges_of
from shoal.cluster.constrained.loads import Loads, added_strain, shift
from shoal.compute.arrays import Array
from shoal.compute.bits import signed
from shoal.compute.kernel import inline, kernel

_MOST_SWEEPS = 10
# Few enough edges to follow that Ctrl-C is felt at once.
_EDGES_PER_CALL = 20_000_000


class _Room(NamedTuple):
    chain: Array
    tried: Array
    """Shaped (groups, clusters): the last sweep in which a chain took the group there."""
    seen: Array
    """For each group, the last chain that it was in, as `first * clusters + target`."""


@inline
def _follow(graph: Graph, labels: Array, room: _Room, first: int, target: int) -> int:
    """List the chain that takes the group `first` to `target`, and return its length."""
    source, mark = labels[first], first * room.tried.shape[1] + target
    room.chain[0], room.seen[first] = first, mark
    place, length = 0, 1
    while place < length:
        group = room.chain[place]
        for neighbour in graph.neighbours[edges_of(graph, group)]:
            if (
                labels[neighbour] == source + target - labels[group]
                and room.seen[neighbour] != mark
            ):
                room.chain[length], room.seen[neighbour] = neighbour, mark
                length += 1
        place += 1
    return length


@kernel
def _sweep(
    graph: Graph, costs: Array, loads: Loads, labels: Array, room: _Room, sweep: int, first: int
) -> int:
    """Swap the chains that pay, from the group `first` on for a while. Return where it stopped."""
    n_edges = 0
    while first < len(labels) and n_edges < _EDGES_PER_CALL:
        for target in range(costs.shape[1]):
            source = signed(labels[first])
            if costs[first, target] >= costs[first, source] or room.tried[first, target] == sweep:
                continue
            chain = room.chain[: _follow(graph, labels, room, first, target)]
            added, weight = 0.0, 0
            for group in chain:
                other = source + target - labels[group]
                room.tried[group, other] = sweep
                added += costs[group, other] - costs[group, labels[group]]
                weight += graph.weights[group] if other == target else -graph.weights[group]
                n_edges += len(graph.neighbours[edges_of(graph, group)])
            if added < 0 and added_strain(loads, source, target, weight) <= 0:
                shift(loads, source, target, weight)
                for group in chain:
                    labels[group] = source + target - labels[group]
        first += 1
    return first


def swap_chains(graph: Graph, costs: Array, loads: Loads, labels: Array) -> None:
    """Lower the `costs` of `labels` in place, adding no clash and no strain on the `loads`."""
    tried = np.full(costs.shape, -1, np.int8)
    for sweep in range(_MOST_SWEEPS):
        room = _Room(np.empty(len(labels), np.int64), tried, np.full(len(labels), -1))
        before, first = labels.copy(), 0
        while first < len(labels):
            first = _sweep(graph, costs, loads, labels, room, sweep, first)
        if np.array_equal(before, labels):
            return
