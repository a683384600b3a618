"""The cheapest labels within size limits, by successive shortest paths among the clusters.

Each cluster has a *price*, and each row is in the cluster where its cost plus the price is least.
Such labels are the cheapest of all if only full clusters have prices above zero, and only those at
the lower limit have prices below. Any prices are a valid start, so last round's leave little to do.

Each cluster has a *quota* within the limits that agrees with its price. While some cluster is above
its quota, Dijkstra's algorithm finds the cheapest chain of moves that passes one row on to a
cluster below its own, and the prices rise by just enough to keep every row content. One more node,
the *bank*, lets quota pass from one cluster to another. The graph has k + 1 nodes, not one a row.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.heaps import Heaps, fill, move_cheapest, new_heaps
from shoal.cluster.constrained.sizes import Sizes
from shoal.compute.arrays import Array
from shoal.compute.bits import signed
from shoal.compute.kernel import inline, kernel, subroutine

# Few enough edges to look at that Ctrl-C is felt at once.
_EDGES_PER_CALL = 50_000_000
# Looking at one takes as long as this many vectorised multiply-adds.
_WORK_PER_EDGE = 32


class Solution(NamedTuple):
    """The cheapest labels, prices that prove it, and the work it took in multiply-adds."""

    labels: Array
    prices: Array
    work: int


class _Market(NamedTuple):
    """For each cluster, and then the bank."""

    prices: Array
    quotas: Array
    surplus: Array
    """Rows less quota. The bank's is all the quotas less all the rows."""
    distances: Array
    previous: Array
    waiting: Array
    """The nodes whose distances are not yet final."""


@kernel
def _choose_cheapest(table: Array, prices: Array, least: Array, labels: Array) -> None:
    """Relabel the rows that have a cluster cheaper than their own."""
    for row in range(len(labels)):
        least[row] = table[labels[row], row] + prices[labels[row]]
    for cluster in range(len(table)):
        costs, price = table[cluster], prices[cluster]
        for row in range(len(labels)):
            cheaper = costs[row] + price < least[row]
            least[row] = costs[row] + price if cheaper else least[row]
            labels[row] = cluster if cheaper else labels[row]


@inline
def _relax(market: _Market, node: int, other: int, cost: float, start: float, floor: float) -> None:
    """Offer `other` the path through `node`. There is no branch, so loops over it vectorise."""
    distance = start + (cost + market.prices[other])
    distance = distance if distance > floor else floor
    shorter = distance < market.distances[other]
    market.distances[other] = distance if shorter else market.distances[other]
    market.previous[other] = node if shorter else market.previous[other]


@inline
def _relax_from(heaps: Heaps, market: _Market, sizes: Sizes, node: int) -> None:
    bank, floor = sizes.n_clusters, market.distances[node]
    start = floor - market.prices[node]
    if node == bank:
        for other in range(bank):
            if market.quotas[other] > sizes.least:
                _relax(market, node, other, 0.0, start, floor)
        return
    gaps = heaps.gaps[node]
    for other in range(bank):
        _relax(market, node, other, gaps[other], start, floor)
    if market.quotas[node] < sizes.most:
        _relax(market, node, bank, 0.0, start, floor)


@subroutine
def _nearest_shortage(heaps: Heaps, market: _Market, sizes: Sizes, node: int) -> tuple[int, int]:
    """Find the path from `node` to a node below its quota. Return that, and the edges looked at."""
    distances, waiting = market.distances, market.waiting
    # Equal rows make many paths equally short. Shortages wait in front, so that they win ties.
    n_short, n_waiting = 0, 0
    for other in range(len(distances)):
        distances[other] = np.inf
        if other != node:
            waiting[n_waiting] = other
            if market.surplus[other] < 0:
                waiting[n_waiting], waiting[n_short] = waiting[n_short], other
                n_short += 1
            n_waiting += 1
    distances[node] = 0.0
    while market.surplus[node] >= 0:
        _relax_from(heaps, market, sizes, node)
        nearest, least = 0, np.inf
        for place in range(n_waiting):
            if distances[waiting[place]] < least:
                nearest, least = place, distances[waiting[place]]
        n_waiting -= 1
        node, waiting[nearest] = signed(waiting[nearest]), waiting[n_waiting]
    for other in range(len(distances)):
        market.prices[other] += max(distances[node] - distances[other], 0.0)
    return node, (len(distances) - n_waiting) * len(distances)


@kernel
def _pass_on_surplus(heaps: Heaps, market: _Market, sizes: Sizes, ticket: int) -> tuple[int, int]:
    """Work for a while. Return the next free `ticket`, 0 at first, and the edges looked at."""
    bank, n_edges = sizes.n_clusters, 0
    for source in range(bank + 1):
        while market.surplus[source] > 0 and n_edges < _EDGES_PER_CALL:
            if ticket == 0 or ticket + bank > len(heaps.holders):
                ticket = fill(heaps)
                n_edges += 2 * heaps.table.size
            node, looked_at = _nearest_shortage(heaps, market, sizes, source)
            n_edges += looked_at + 100
            market.surplus[source] -= 1
            market.surplus[node] += 1
            while node != source:
                before = market.previous[node]
                if node == bank:
                    market.quotas[before] += 1
                elif before == bank:
                    market.quotas[node] -= 1
                else:
                    move_cheapest(heaps, before, node, ticket)
                    ticket, n_edges = ticket + 1, n_edges + 4 * bank
                node = before
    return ticket, n_edges


def cheapest_labels(
    table: Array, labels: Array, others: Array, sizes: Sizes, prices: Array
) -> Solution:
    """Find the cheapest labels for the rows of a `table` of costs, shaped (clusters, rows).

    `others` counts each cluster's rows that are not in the table. With them, the present `labels`
    must be within `sizes`. Ties go to the present labels.
    """
    n_clusters, labels = sizes.n_clusters, labels.copy()
    _choose_cheapest(table, prices, np.empty(len(labels)), labels)
    counts = others + np.bincount(labels, minlength=n_clusters)
    quotas = np.minimum(np.maximum(counts, sizes.least), sizes.most)
    quotas[prices > 0], quotas[prices < 0] = sizes.most, sizes.least
    surplus = np.append(counts - quotas, quotas.sum() - counts.sum())
    if not surplus.any():
        return Solution(labels, prices, 0)
    heaps, n_nodes = new_heaps(table, labels), n_clusters + 1
    room = np.empty(n_nodes), np.empty(n_nodes, np.int64), np.empty(n_nodes, np.uint32)
    market = _Market(np.append(prices, 0.0), quotas, surplus, *room)
    ticket = work = 0
    while surplus.any():
        ticket, n_edges = _pass_on_surplus(heaps, market, sizes, ticket)
        work += _WORK_PER_EDGE * n_edges
    prices = market.prices[:-1] - market.prices[-1]
    if sizes.least == sizes.most:
        return Solution(labels, prices - prices.min(), work)
    # Rounding must not leave a price on a cluster that is not at its limit.
    prices[np.where(prices > 0, quotas < sizes.most, quotas > sizes.least)] = 0
    return Solution(labels, prices, work)
