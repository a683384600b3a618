"""A partition of rows that are in parts. Each move is one exact pass that remembers nothing."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from shoal.cluster.kmeans.assignment import nearest_centres
from shoal.cluster.kmeans.partition import Partition, farthest_rows, weighed_costs
from shoal.cluster.kmeans.result import label_rows
from shoal.cluster.kmeans.tally import Moments, Tally
from shoal.cluster.spread import Spread
from shoal.compute.arrays import Array
from shoal.compute.parts import Place
from shoal.compute.threads import Threads
from shoal.distance.points import Points


def _moments(centres: Array, points: Points, place: Place) -> Moments:
    labels = nearest_centres(points, centres, place.threads)
    return Tally(points, len(centres), place.threads).update(labels)


def _far_places(centres: Array, count: int, points: Points, place: Place) -> tuple[Array, ...]:
    labels = nearest_centres(points, centres, place.threads)
    costs = weighed_costs(points, centres, labels, place.threads)
    rows = farthest_rows(labels, costs, count, points.resolution)
    return labels[rows], costs[rows], points.centres_at(rows)


def _labels(centres: Array, points: Points, place: Place) -> Array:
    return label_rows(points, centres, place.threads)


def label_parts(spread: Spread, centres: Array) -> Any:
    """Return each row's nearest centre, as `Parts.rows` does."""
    return spread.rows(partial(_labels, centres), np.empty(0, np.int32), "Labelling")


class SpreadPartition(Partition):
    """Serves Lloyd's algorithm. Its `points` are only a sample, and it has no labels."""

    def __init__(self, spread: Spread, sample: Points, centres: Array, threads: Threads) -> None:
        self.spread = spread
        super().__init__(sample, centres, threads)

    def _measure(self) -> Moments:
        stage = f"Clustering, pass {self.n_passes}"
        now: Moments = self.spread.total(partial(_moments, self.centres), stage)
        # The same labels give the same sums, bit for bit. How many rows moved cannot be known.
        same = self.n_passes > 1 and np.array_equal(now.means, self.moments.means)
        return replace(now, n_moved=int(not same))

    def far_places(self, count: int) -> Array:
        found = self.spread.each(partial(_far_places, self.centres, count), "Filling a cluster")
        labels, costs, places = map(np.concatenate, zip(*found, strict=True))
        return np.asarray(places[farthest_rows(labels, costs, count, self.points.resolution)])
