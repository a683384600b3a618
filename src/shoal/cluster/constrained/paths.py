"""The cheapest labels within size limits, by successive shortest paths among the clusters.

While some clusters of a `Market` are above their quotas, Dijkstra's algorithm finds the cheapest
chains of moves from any of them to the clusters below theirs. The prices rise by just enough to
keep every row content, which makes those chains free, and a row is passed along each that is still
whole. The graph has k + 1 nodes, not one a row. Any prices are a valid start, so last round's
usually leave little to do.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.heaps import Heaps, can_move, get_ready, move, new_heaps
from shoal.cluster.constrained.market import Market, next_in_turn, offer, open_market
from shoal.cluster.constrained.sizes import Sizes
from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, kernel

_NO_NODE = -1
# Few enough edges to look at that Ctrl-C is felt at once.
_EDGES_PER_CALL = 50_000_000
# Looking at one takes as long as this many vectorised multiply-adds.
_WORK_PER_EDGE = 32
# Centres that have moved far do much of what the old prices did. So if those would have more than
# this share of the rows passed on, these parts of them are tried too.
_UNSETTLED = 1 / 8
_DISCOUNTS = (0.3, 0.0)


class Solution(NamedTuple):
    """The cheapest labels, prices that prove it, and the work it took in multiply-adds."""

    labels: Array
    prices: Array
    work: int


@inline
def _offer_paths(heaps: Heaps, market: Market, sizes: Sizes, node: int) -> None:
    bank, floor = sizes.n_clusters, market.distances[node]
    start = floor - market.prices[node]
    if node == bank:
        for other in range(bank):
            if market.quotas[other] > sizes.least:
                offer(market, bank, other, bank, start, floor)
        return
    tops, gaps = heaps.tops[node], heaps.gaps[node]
    for other in range(bank):
        offer(market, node, other, tops[other], start + gaps[other], floor)
    if market.quotas[node] < sizes.most:
        offer(market, node, bank, bank, start, floor)


@inline
def _find_paths(heaps: Heaps, market: Market, sizes: Sizes, n_short: int) -> int:
    """Find the paths to all `n_short` shortages, raise the prices, and count the edges."""
    for node in range(len(market.prices)):
        market.distances[node] = market.turns[node] = 0.0 if market.surplus[node] > 0 else np.inf
        market.previous[node] = _NO_NODE
    n_edges, reach = 100, 0.0
    while n_short:
        node = next_in_turn(market)
        reach, market.turns[node] = market.turns[node], np.inf
        n_short -= market.surplus[node] < 0
        if n_short:
            _offer_paths(heaps, market, sizes, node)
            n_edges += len(market.prices)
    for node in range(len(market.prices)):
        market.prices[node] += max(reach - market.distances[node], 0.0)
    return n_edges


@inline
def _is_whole(heaps: Heaps, market: Market, sizes: Sizes, node: int) -> bool:
    """Say whether the path to `node` is still as it was found, and starts at a surplus."""
    while market.previous[node] != _NO_NODE:
        before = market.previous[node]
        if node == sizes.n_clusters:
            is_open = market.quotas[before] < sizes.most
        elif before == sizes.n_clusters:
            is_open = market.quotas[node] > sizes.least
        else:
            is_open = can_move(heaps, market.movers[node])
        if not is_open:
            return False
        node = before
    return bool(market.surplus[node] > 0)


@inline
def _pass_along(heaps: Heaps, market: Market, node: int) -> int:
    """Pass one row along the path to `node`, and count the edges."""
    bank, n_edges = len(market.quotas), 0
    market.surplus[node] += 1
    while market.previous[node] != _NO_NODE:
        before = market.previous[node]
        if node == bank:
            market.quotas[before] += 1
        elif before == bank:
            market.quotas[node] -= 1
        else:
            move(heaps, market.movers[node], before, node)
            n_edges += 4 * bank
        node = before
    market.surplus[node] -= 1
    return n_edges


@kernel
def _pass_on_surplus(heaps: Heaps, market: Market, sizes: Sizes) -> tuple[bool, int]:
    """Work for a while. Say whether no surplus is left, and how many edges were looked at."""
    n_edges = 0
    while True:
        n_short = 0
        for surplus in market.surplus:
            n_short += surplus < 0
        if n_short == 0 or n_edges >= _EDGES_PER_CALL:
            return n_short == 0, n_edges
        n_edges += get_ready(heaps) * 2 * heaps.table.size
        n_edges += _find_paths(heaps, market, sizes, n_short)
        for node in range(len(market.surplus)):
            while market.surplus[node] < 0 and _is_whole(heaps, market, sizes, node):
                n_edges += _pass_along(heaps, market, node)


def cheapest_labels(
    table: Array, labels: Array, others: Array, sizes: Sizes, prices: Array
) -> Solution:
    """Find the cheapest labels for the rows of a `table` of costs, shaped (clusters, rows).

    `others` counts each cluster's rows that are not in the table. With them, the present `labels`
    must be within `sizes`. Ties go to the present labels.
    """
    starts = [open_market(table, labels, others, sizes, prices)]
    if starts[0][0] > _UNSETTLED * len(labels) and prices.any() and not others.any():
        starts += [open_market(table, labels, others, sizes, prices * s) for s in _DISCOUNTS]
    n_spare, market, labels = min(starts, key=lambda start: start[0])
    if n_spare == 0:
        return Solution(labels, market.prices[:-1], 0)
    heaps, is_done, work = new_heaps(table, labels), False, 0
    while not is_done:
        is_done, n_edges = _pass_on_surplus(heaps, market, sizes)
        work += _WORK_PER_EDGE * n_edges
    prices, quotas = market.prices[:-1] - market.prices[-1], market.quotas
    if sizes.least == sizes.most:
        return Solution(labels, prices - prices.min(), work)
    # Rounding must not leave a price on a cluster that is not at its limit.
    prices[np.where(prices > 0, quotas < sizes.most, quotas > sizes.least)] = 0
    return Solution(labels, prices, work)
