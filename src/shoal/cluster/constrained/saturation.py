"""Labels for linked groups, the group with the fewest clusters left first (Brélaz 1979).

Each takes the cheapest of the clusters with the fewest of its neighbours. This never clashes with
two clusters, nor when every two rows of a labelled sample have a link, if any labels can avoid it.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.links import Graph, edges_of
from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, kernel

_NONE = -1


class _Stacks(NamedTuple):
    """A stack of groups for each number of clusters lost. A group stays in those it passed."""

    tops: Array
    below: Array
    groups: Array


@inline
def _push(stacks: _Stacks, entry: int, n_lost: int, group: int) -> None:
    stacks.groups[entry], stacks.below[entry] = group, stacks.tops[n_lost]
    stacks.tops[n_lost] = entry


@kernel
def _label_in_turn(
    graph: Graph, costs: Array, stacks: _Stacks, clashes: Array, lost: Array, labels: Array
) -> None:
    n_entries, level = len(labels), 0
    while level >= 0:
        entry = stacks.tops[level]
        if entry == _NONE:
            level -= 1
            continue
        stacks.tops[level], group = stacks.below[entry], stacks.groups[entry]
        if labels[group] != _NONE:
            continue
        best = 0
        for cluster in range(costs.shape[1]):
            more = clashes[group, cluster] - clashes[group, best]
            if more < 0 or (more == 0 and costs[group, cluster] < costs[group, best]):
                best = cluster
        labels[group] = best
        for neighbour in graph.neighbours[edges_of(graph, group)]:
            clashes[neighbour, best] += 1
            if labels[neighbour] == _NONE and clashes[neighbour, best] == 1:
                lost[neighbour] += 1
                _push(stacks, n_entries, lost[neighbour], neighbour)
                n_entries, level = n_entries + 1, max(level, lost[neighbour])


def saturation_labels(graph: Graph, costs: Array) -> Array:
    """Return labels, perhaps with clashes, for `costs` shaped (groups, clusters)."""
    n_groups, n_clusters = costs.shape
    n_entries = n_groups + len(graph.neighbours) // 2
    stacks = _Stacks(
        np.full(n_clusters + 1, _NONE), np.arange(n_entries) - 1, np.empty(n_entries, np.int64)
    )
    stacks.tops[0] = n_groups - 1
    stacks.groups[:n_groups] = np.argsort(np.diff(graph.starts), kind="stable")
    labels = np.full(n_groups, _NONE, np.int32)
    clashes, lost = np.zeros(costs.shape, np.int32), np.zeros(n_groups, np.int64)
    _label_in_turn(graph, costs, stacks, clashes, lost, labels)
    return labels
