"""The prices and quotas of clusters, and the state of a search for paths among them.

Each cluster has a *price*, and each row is in the cluster where its cost plus the price is least.
Such labels are the cheapest of all if only full clusters have prices above zero, and only those at
the lower limit have prices below. Each cluster has a *quota* within the limits that agrees with its
price. One more node, the *bank*, lets quota pass from one cluster to another.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.sizes import Sizes
from shoal.compute.arrays import Array, round_up
from shoal.compute.bits import lowest_bit, signed
from shoal.compute.kernel import inline, kernel
from shoal.compute.vector_math import least, mask_bits, minimum
from shoal.compute.vector_moves import load, splat

_LANES = 16


class Market(NamedTuple):
    """For each cluster, and then the bank."""

    prices: Array
    quotas: Array
    """The bank has none."""
    surplus: Array
    """Rows less quota. The bank's is all the quotas less all the rows."""
    distances: Array
    turns: Array
    """The same, but infinite once they are final. They fill whole vectors."""
    previous: Array
    movers: Array
    """The ticket of the row that would move from the `previous` node."""


@kernel
def _open(table: Array, labels: Array, paid: Array, market: Market, sizes: Sizes) -> int:
    """Give each row its cheapest cluster, set the quotas, and return the sum of the surpluses."""
    for row in range(len(labels)):
        paid[row] = table[labels[row], row] + market.prices[labels[row]]
    for cluster in range(len(table)):
        costs, price = table[cluster], market.prices[cluster]
        for row in range(len(labels)):
            cheaper = costs[row] + price < paid[row]
            paid[row] = costs[row] + price if cheaper else paid[row]
            labels[row] = cluster if cheaper else labels[row]
    for label in labels:
        market.surplus[label] += 1
    n_spare = 0
    for cluster in range(len(table)):
        count, price = market.surplus[cluster], market.prices[cluster]
        wanted = sizes.most if price > 0 else sizes.least if price < 0 else count
        market.quotas[cluster] = min(max(wanted, sizes.least), sizes.most)
        market.surplus[cluster] -= market.quotas[cluster]
        market.surplus[sizes.n_clusters] -= market.surplus[cluster]
        n_spare += max(market.surplus[cluster], 0)
    return n_spare + signed(max(market.surplus[sizes.n_clusters], 0))


def open_market(
    table: Array, labels: Array, others: Array, sizes: Sizes, prices: Array
) -> tuple[int, Market, Array]:
    """Return how many rows must be passed on at these `prices`, the market, and the labels."""
    n_nodes, labels = len(prices) + 1, labels.copy()
    amounts, counts = np.zeros((2, n_nodes)), np.zeros((4, n_nodes), np.int64)
    amounts[0, :-1], counts[1, :-1] = prices, others
    turns = np.full(round_up(n_nodes, _LANES), np.inf)
    market = Market(amounts[0], counts[0, :-1], counts[1], amounts[1], turns, counts[2], counts[3])
    return _open(table, labels, np.empty(len(labels)), market, sizes), market, labels


@inline
def offer(market: Market, node: int, other: int, mover: int, cost: float, floor: float) -> None:
    """Offer `other` a path through `node`. There is no branch, so loops over it vectorise."""
    distance = cost + market.prices[other]
    distance = distance if distance > floor else floor
    shorter = distance < market.distances[other]
    market.distances[other] = distance if shorter else market.distances[other]
    market.turns[other] = distance if shorter else market.turns[other]
    market.previous[other] = node if shorter else market.previous[other]
    market.movers[other] = mover if shorter else market.movers[other]


@inline
def next_in_turn(market: Market) -> int:
    """Return the nearest node whose distance is not yet final."""
    earliest = splat(np.inf, _LANES)
    for start in range(0, len(market.turns), _LANES):
        earliest = minimum(load(market.turns, start, _LANES), earliest)
    turn, first, found = least(earliest), -_LANES, np.uint64(0)
    while not found:
        first += _LANES
        found = mask_bits(load(market.turns, first, _LANES) == turn)
    return first + signed(lowest_bit(found))
