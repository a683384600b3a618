"""Tabu search for labels of linked groups that break no constraint (Hertz and de Werra 1987).

A *fault* is a cannot-link within a cluster, or a row beyond a size limit. Each step makes the best
move of a group that has a part in one, even if that adds faults, and bars the way back for a while.
At first the best move is the cheapest that mends anything. If that does not soon succeed, costs are
put aside, and it is the one that mends most.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.links import Graph, edge_sources, edges_of
from shoal.cluster.constrained.loads import Loads, added_strain, is_crowded, shift
from shoal.compute.arrays import Array
from shoal.compute.bits import signed
from shoal.compute.hashing import scrambled
from shoal.compute.kernel import inline, kernel, subroutine

# A step looks at no more of the groups at fault. The next goes on from there.
_WINDOW = 256
# A row in the wrong cluster strains two, and it must not pay to trade that for a clash.
_CLASH = 3
# Few enough moves to weigh that Ctrl-C is felt at once.
_WORK_PER_CALL = 5_000_000


class _Search(NamedTuple):
    labels: Array
    clashes: Array
    """Shaped (groups, clusters): how many of the group's neighbours are in the cluster."""
    barred: Array
    """Shaped (groups, clusters): the step until which the group may not return there."""
    n_thrifty: int
    """For how many steps costs count."""
    seed: int


def count_clashes(graph: Graph, labels: Array, n_clusters: int) -> Array:
    """Count each group's neighbours in each cluster."""
    cells = edge_sources(graph) * n_clusters + labels[graph.neighbours]
    return np.bincount(cells, minlength=len(labels) * n_clusters).reshape(-1, n_clusters)


@inline
def _draw(search: _Search, step: int, salt: int) -> int:
    return int(scrambled(search.seed + (step << 32) + salt) & 0xFFFFFF)


@subroutine
def _best_move(
    graph: Graph, costs: Array, loads: Loads, search: _Search, step: int, group: int
) -> tuple[int, int, int, int]:
    """Look from `group` on. Return a group, its target, the number at fault and the number seen."""
    mover, target, best = -1, -1, (np.inf, np.inf)
    n_at_fault = n_seen = 0
    while n_seen < len(costs) and n_at_fault < _WINDOW:
        own = signed(search.labels[group])
        if search.clashes[group, own] or is_crowded(loads, own):
            n_at_fault += 1
            for cluster in range(costs.shape[1]):
                if cluster == own or search.barred[group, cluster] > step:
                    continue
                added = _CLASH * (search.clashes[group, cluster] - search.clashes[group, own])
                added += added_strain(loads, own, cluster, graph.weights[group])
                if step < search.n_thrifty:
                    price = (costs[group, cluster] - costs[group, own]) / max(-added, 1)
                    rank = float(max(added, -1)), price
                else:
                    rank = float(added), float(_draw(search, step, n_seen * len(costs) + cluster))
                if rank < best:
                    mover, target, best = group, cluster, rank
        n_seen += 1
        group = group + 1 if group + 1 < len(costs) else 0
    return mover, target, n_at_fault, n_seen


@kernel
def _take_steps(
    graph: Graph, costs: Array, loads: Loads, search: _Search, step: int, work: int
) -> tuple[bool, int]:
    """Go on from `step` for about `work`. Say whether no fault is left, and the next step."""
    first = 0
    while work > 0:
        group, target, n_at_fault, n_seen = _best_move(graph, costs, loads, search, step, first)
        if n_at_fault == 0:
            return True, step
        work -= n_at_fault * costs.shape[1] + n_seen // 4 + 20
        first, step = (first + n_seen) % len(costs), step + 1
        if group < 0:
            continue
        source, search.labels[group] = signed(search.labels[group]), target
        # The tenure of Galinier and Hao (1999).
        search.barred[group, source] = step + 1 + n_at_fault * 3 // 5 + _draw(search, step, 0) % 10
        shift(loads, source, target, graph.weights[group])
        for neighbour in graph.neighbours[edges_of(graph, group)]:
            search.clashes[neighbour, source] -= 1
            search.clashes[neighbour, target] += 1
            work -= 1
    return False, step


def repair(
    graph: Graph, costs: Array, loads: Loads, labels: Array, work: int, rng: np.random.Generator
) -> bool:
    """Change `labels` and `loads` until no fault is left, or `work` is spent. Say which."""
    clashes = count_clashes(graph, labels, costs.shape[1])
    n_thrifty, seed = len(labels) + 20, int(rng.integers(2**62))
    search = _Search(labels, clashes, np.zeros_like(clashes), n_thrifty, seed)
    step = 0
    for left in range(work, 0, -_WORK_PER_CALL):
        mended, step = _take_steps(graph, costs, loads, search, step, min(left, _WORK_PER_CALL))
        if mended:
            return True
    return False
