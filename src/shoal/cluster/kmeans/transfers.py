"""Moving single rows that Lloyd's algorithm leaves in the wrong cluster (Hartigan 1975).

A row pulls its own centre towards itself, so it can be nearest to that centre and still be better
off elsewhere. That matters in small clusters, and with many columns, as in text. Here each row is
judged by what the loss would really do if it moved. All rows that gain move at once; if they get in
each other's way, only the better half do, and so on.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.tally import Moments, Tally
from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.distance.metrics import Euclidean
from shoal.distance.points import Points, weight_of
from shoal.distance.rough import rough_tables
from shoal.distance.sieves import packing_pays

_CELLS_AT_ONCE = 1 << 19
MOST_ROUNDS = 20


class _Offers(NamedTuple):
    """For each row: the best other cluster, and what moving there would gain."""

    targets: Array
    gains: Array


@inline
def rise_of_loss(cost: float, weight: float, mass: float, on_sphere: bool) -> float:
    """Return how the loss rises when a row joins a cluster. A negative `weight` takes it out.

    `mass` is the cluster's weight, or on the sphere the length of the sum of its rows.
    """
    if on_sphere:
        together = mass + weight
        return 2 * (together - np.sqrt(max(together * together - mass * weight * cost, 0.0)))  # type: ignore[no-any-return]
    return cost * weight * mass / (mass + weight)


@kernel
def _make_offers(
    table: Array, labels: Array, weights: Array, masses: Array, on_sphere: bool, offers: _Offers
) -> None:
    """Write the `offers` to some rows, from a `table` of their costs to each centre."""
    targets, rises = offers
    for row in range(len(labels)):
        rises[row] = np.inf
    for cluster in range(len(table)):
        costs, mass = table[cluster], masses[cluster]
        for row in range(len(labels)):
            rise = rise_of_loss(costs[row], weight_of(weights, row), mass, on_sphere)
            better = (rise < rises[row]) & (labels[row] != cluster)
            targets[row] = cluster if better else targets[row]
            rises[row] = rise if better else rises[row]
    for row in range(len(labels)):
        weight, mass = weight_of(weights, row), masses[labels[row]]
        fall = -rise_of_loss(table[labels[row], row], -weight, mass, on_sphere)
        offers.gains[row] = fall - rises[row] if on_sphere or weight < mass else 0.0


def _masses_and_loss(points: Points, moments: Moments) -> tuple[Array, float]:
    if not points.on_sphere:
        return moments.weights, float(moments.scatters.sum())
    lengths = moments.weights * np.einsum(
        "ij,ij->i", moments.means, points.centres_near(moments.means)
    )
    return lengths, 2 * float((moments.weights - lengths).sum())


def _offers(
    points: Points, centres: Array, masses: Array, labels: Array, threads: Threads
) -> _Offers:
    offers = _Offers(np.zeros(len(points), np.int32), np.empty(len(points)))
    packed = packing_pays(points, len(centres))
    tables = rough_tables(points, centres, threads, packed=packed)

    def offer(span: slice) -> None:
        table = tables(np.arange(span.start, span.stop), Threads(1))
        weights, some = points.weights[span], _Offers(offers.targets[span], offers.gains[span])
        _make_offers(table, labels[span], weights, masses, points.on_sphere, some)

    most = max(_CELLS_AT_ONCE // len(centres), 256)
    threads.map(offer, threads.spans(len(points), points.work(len(centres)), most))
    return offers


def transfers_matter(points: Points, n_clusters: int) -> bool:
    """Say whether the clusters are small enough, for their columns, that one row can sway them."""
    size = len(points) / n_clusters
    return isinstance(points.metric, Euclidean) and size < 100 + points.n_columns / 2


def transfer_rows(partition: Partition, negligible: float) -> None:
    """Move rows until a round gains less than a `negligible` share, and the centres after them."""
    points, labels = partition.points, partition.labels.copy()
    tally = Tally(points, len(partition.centres), partition.threads)
    moments = tally.update(labels)
    masses, loss = _masses_and_loss(points, moments)
    centres = points.centres_near(moments.means)
    for _ in range(MOST_ROUNDS):
        offers = _offers(points, centres, masses, labels, partition.threads)
        movers = np.flatnonzero(offers.gains > 0)
        movers = movers[np.argsort(-offers.gains[movers], kind="stable")]
        before = loss
        while len(movers) and loss == before:
            moved = labels.copy()
            moved[movers] = offers.targets[movers]
            moments = tally.update(moved)
            new_masses, new_loss = _masses_and_loss(points, moments)
            if new_loss < loss and moments.weights.all():
                labels, masses, loss = moved, new_masses, new_loss
                centres = points.centres_near(moments.means)
            movers = movers[: len(movers) // 2]
        if before - loss <= negligible * loss:
            break
    partition.move_if_better(centres)
