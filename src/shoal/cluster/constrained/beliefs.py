"""Labels for linked groups that weigh all the cannot-links at once, by min-sum message passing.

A group tells each neighbour which cluster it would take were that neighbour not there, and what it
would lose by giving it up. The neighbour adds that loss to its own cost of the cluster. Where the
cannot-links form no cycle, this ends in the cheapest labels of all. Elsewhere each group leans more
and more on its last opinion, so that the messages settle (Braunstein and Zecchina 2006), and
`repair` removes any clash that is left. A sweep takes time for groups * clusters + edges.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.links import Graph
from shoal.compute.arrays import Array
from shoal.compute.bits import signed
from shoal.compute.kernel import inline, kernel

# In units of the mean cost. Around cycles, claims would otherwise grow without end.
_GREATEST_CLAIM = 1e6


class _Messages(NamedTuple):
    """For each edge, from the group that it leads to."""

    wishes: Array
    claims: Array


@inline
def _least_but(values: Array, one: int, other: int) -> tuple[int, float]:
    """Return the place and size of the least of `values`, but for those at two places."""
    found, least = -1, np.inf
    for place in range(len(values)):
        if values[place] < least and place != one and place != other:
            found, least = place, values[place]
    return found, least


@kernel
def _sweep(
    graph: Graph, costs: Array, messages: _Messages, beliefs: Array, trust: float, labels: Array
) -> int:
    """Update each group's `beliefs`, label and messages. Count the changes and the clashes."""
    n_unsettled, none = 0, signed(-1)
    for group in range(len(costs)):
        edges, belief = range(graph.starts[group], graph.starts[group + 1]), beliefs[group]
        for cluster in range(len(belief)):
            belief[cluster] = costs[group, cluster] + trust * belief[cluster]
        for edge in edges:
            belief[messages.wishes[edge]] += messages.claims[edge]
        first, least = _least_but(belief, none, none)
        for cluster in range(len(belief)):
            belief[cluster] -= least
        second, runner_up = _least_but(belief, first, none)
        third = _least_but(belief, first, second)[1]
        n_unsettled += labels[group] != first
        labels[group] = first
        for edge in edges:
            wish = messages.wishes[edge]
            without = belief[wish] - messages.claims[edge]
            if wish == first:
                claim = runner_up - without
            elif without < 0:
                claim = -without
            else:
                wish, claim = first, min(without, third if wish == second else runner_up)
            back = graph.reverse[edge]
            messages.wishes[back], messages.claims[back] = wish, min(claim, _GREATEST_CLAIM)
            n_unsettled += labels[graph.neighbours[edge]] == first
    return n_unsettled


def believed_labels(graph: Graph, costs: Array, n_sweeps: int) -> Array:
    """Return cheap labels, seldom with a clash, for `costs` shaped (groups, clusters)."""
    costs = costs - costs.min(axis=1, keepdims=True)
    costs /= costs.mean() or 1
    n_edges = len(graph.neighbours)
    messages = _Messages(np.zeros(n_edges, np.int64), np.zeros(n_edges))
    beliefs, labels = np.zeros_like(costs), np.full(len(costs), -1, np.int32)
    n_calm = 0
    for sweep in range(n_sweeps):
        unsettled = _sweep(graph, costs, messages, beliefs, (sweep / n_sweeps) ** 2, labels)
        n_calm = 0 if unsettled else n_calm + 1
        if n_calm == 3:
            break
    return labels
