"""Choosing which centres to move, and where to.

A *swap* merges two clusters to free a centre, and spends it on splitting a third. The cheapest
merges are paired with the most rewarding splits. Every swap that pays even before Lloyd's algorithm
has adjusted the rest is made at once. Beyond those, a few are tried on the chance, and the clusters
of a failed try are then ranked lower.
"""

import numpy as np

from shoal.cluster.kmeans.partition import Clustering
from shoal.cluster.kmeans.splits import find_splits, members_of, new_splits, pair_weight
from shoal.compute.arrays import Array, frozen, round_up
from shoal.compute.kernel import kernel
from shoal.compute.vector_math import least, select
from shoal.compute.vector_moves import load, splat
from shoal.distance.metrics import Metric, add_term

# A cluster whose error has changed by this share is looked at afresh.
_CHANGED = 0.05
_PENALTY = 1.3
_NOISE = 0.3
_STEPS = 3
_LANES = 16


@kernel
def _cheapest_merges(
    metric: Metric,
    columns: Array,
    weights: Array,
    lanes: Array,
    partners: Array,
    costs: Array,
    start: int,
    stop: int,
) -> None:
    """Find each cluster's least separation. `columns` are the centres on their side, padded."""
    for cluster in range(start, stop):
        best = splat(np.inf, _LANES)
        partner = others = load(lanes, 0, _LANES)
        for first in range(0, columns.shape[1], _LANES):
            cost = splat(0.0, _LANES)
            for column in range(len(columns)):
                theirs = load(columns, (column, first), _LANES)
                cost = add_term(metric, cost, theirs, columns[column, cluster])
            cost *= pair_weight(load(weights, first, _LANES), weights[cluster])
            better = (cost < best) & (others != cluster) & (others < len(costs))
            best, partner = select(better, cost, best), select(better, others, partner)
            others += _LANES
        costs[cluster] = least(best)
        partners[cluster] = least(select(best == costs[cluster], partner, len(costs)))


class Swaps:
    """Proposes new centres for the clustering that it last took as its base."""

    def __init__(self, partition: Clustering, rng: np.random.Generator) -> None:
        self._points, self._threads, self._rng = partition.points, partition.threads, rng
        n_clusters = len(partition.centres)
        self._splits = new_splits(n_clusters, self._points.n_columns)
        self._errors_when_split = np.full(n_clusters, np.inf)
        self._split_penalties, self._merge_penalties = np.ones((2, n_clusters))
        self._partners, self._merge_costs = np.arange(n_clusters), np.zeros(n_clusters)
        self._tried: list[tuple[int, int, int]] = []
        self.take_as_base(partition)

    def take_as_base(self, partition: Clustering) -> None:
        """Propose from here on. No cluster may be empty."""
        points, n_clusters = self._points, len(partition.centres)
        self._centres = frozen(partition.centres, np.float64)
        self._weights = partition.weights.copy()
        self._members = members_of(points, partition.labels, n_clusters)
        errors = partition.errors
        changed = np.flatnonzero(np.abs(errors - self._errors_when_split) > _CHANGED * errors)
        self._errors_when_split[changed] = errors[changed]
        self._split_penalties[changed] = self._merge_penalties[changed] = 1
        self._split_afresh(changed, _STEPS)
        padded = round_up(n_clusters, _LANES)
        columns, weights = np.zeros((points.n_columns, padded)), np.ones(padded)
        columns[:, :n_clusters], weights[:n_clusters] = self._centres.T, self._weights

        def find_merges(span: slice) -> None:
            found = self._partners, self._merge_costs, span.start, span.stop
            _cheapest_merges(points.metric, columns, weights, np.arange(_LANES), *found)

        work = 4 * padded * (points.n_columns + 8)
        self._threads.map(find_merges, self._threads.spans(n_clusters, work))

    def _split_afresh(self, clusters: Array, steps: int) -> None:
        draws = self._rng.random(len(clusters))
        find_splits(
            self._points,
            self._members,
            self._centres,
            clusters,
            draws,
            steps,
            self._splits,
            self._threads,
        )

    def _choose(self, count: int, noise: float) -> list[tuple[int, int, int]]:
        """List (split, freed, partner) for `count` swaps among different clusters, or more."""
        gains, costs, partners = self._splits.gains, self._merge_costs, self._partners.tolist()
        shakes = self._rng.lognormal(0, noise, (2, len(gains)))
        to_free = (costs * self._merge_penalties * shakes[0]).argsort(kind="stable")[::-1].tolist()
        swaps: list[tuple[int, int, int]] = []
        used: set[int] = set()
        for split in (-gains / self._split_penalties * shakes[1]).argsort(kind="stable").tolist():
            if split in used:
                continue
            while to_free and (
                to_free[-1] in used or to_free[-1] == split or partners[to_free[-1]] in used
            ):
                to_free.pop()
            if not to_free or gains[split] == 0:
                break
            freed = to_free.pop()
            if len(swaps) >= count and (noise or gains[split] < costs[freed]):
                break
            swaps.append((split, freed, partners[freed]))
            used.update(swaps[-1])
        return swaps

    def propose(self, count: int, *, shaken: bool) -> Array:
        """Return the centres after `count` swaps, or more. If `shaken`, chance has a say."""
        self._tried = self._choose(count, _NOISE if shaken else 0.0)
        centres, weights = self._centres.copy(), self._weights
        for split, freed, partner in self._tried:
            share = weights[freed] / (weights[freed] + weights[partner])
            centres[partner] += share * (centres[freed] - centres[partner])
            centres[split], centres[freed] = self._splits.halves[split]
        return self._points.centres_near(centres)

    def note_failure(self) -> None:
        """Make the swaps of the last proposal less likely. If it was one, cut another way."""
        penalty = _PENALTY ** (1 / max(len(self._tried), 1))
        for split, freed, partner in self._tried:
            self._split_penalties[split] *= penalty
            self._merge_penalties[freed] *= penalty
            self._merge_penalties[partner] *= penalty
        if len(self._tried) == 1:
            gains, gain = self._splits.gains, self._splits.gains[split]
            self._split_afresh(np.array([split]), int(self._rng.random() * _STEPS))
            gains[split] = max(gains[split], gain)
