"""A clustering in progress: centres, each row's nearest, and each cluster's weight and error.

This is all that Lloyd's algorithm and the moves that refine its result need of the data, whatever
the metric, and whether the rows are dense or sparse.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from shoal.cluster.kmeans.assignment import BLOCK_ROWS, Assignment
from shoal.cluster.kmeans.medians import Medians
from shoal.cluster.kmeans.tally import Moments, Tally
from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import Walk, row_blocks
from shoal.compute.threads import Threads
from shoal.distance.assigned import assigned_costs, paired_costs
from shoal.distance.metrics import Euclidean, Manhattan
from shoal.distance.points import Points

# Bounds may take as many bytes as the rows themselves, and this many more.
_SPARE_MEMORY = 96 << 20
_COSTS_AT_ONCE = 1 << 19


class Clustering(Protocol):
    """What can be read of a `Partition`, and of a rough stand-in for one."""

    @property
    def points(self) -> Points: ...
    @property
    def threads(self) -> Threads: ...
    @property
    def centres(self) -> Array: ...
    @property
    def labels(self) -> Array: ...
    @property
    def weights(self) -> Array: ...
    @property
    def errors(self) -> Array: ...
    @property
    def loss(self) -> float: ...


class _State(NamedTuple):
    assignment: Assignment
    tally: Tally


class CentreRule:
    """Finds the centres that suit clusters of `points` best, under their metric."""

    def __init__(self, points: Points, threads: Threads) -> None:
        self._points = points
        self._medians = Medians(points, threads) if isinstance(points.metric, Manhattan) else None

    def __call__(self, labels: Callable[[], Array], moments: Moments, present: Array) -> Array:
        """Return the centres of the clusters with those `moments`. An empty one keeps its own."""
        places = self._medians(labels(), moments.weights) if self._medians else moments.means
        centres = self._points.centres_near(places)
        if not moments.weights.all():
            centres[moments.weights == 0] = present[moments.weights == 0]
        return centres


def weighed_costs(points: Points, centres: Array, labels: Array, threads: Threads) -> Array:
    """Return each row's cost to its centre, or zero if the row has no weight."""
    costs = assigned_costs(points, centres, labels, threads)
    return costs * (points.weights > 0) if len(points.weights) else costs


def farthest_rows(labels: Array, costs: Array, count: int, resolution: float) -> Array:
    """Return up to `count` rows that are off their centres, the farthest first, one a cluster."""
    greatest = np.full(labels.max(initial=0) + 1, resolution)
    np.maximum.at(greatest, labels, costs)
    rows = np.flatnonzero((costs == greatest[labels]) & (costs > resolution))
    rows = rows[np.unique(labels[rows], return_index=True)[1]]
    return rows[np.argsort(-costs[rows], kind="stable")[:count]]


class Partition:
    """The rows of `points`, each with its nearest of some centres."""

    centres: Array
    weights: Array
    """The total weight of each cluster."""
    errors: Array
    """The weighted sum of the costs of each cluster's rows to its centre."""
    loss: float
    moments: Moments

    def __init__(
        self, points: Points, centres: Array, threads: Threads, *, brief: bool = False
    ) -> None:
        """If there is to be only a move or two, `brief` spares what would speed up later ones."""
        self.points, self._brief = points, brief
        self.threads = threads
        self._walk: Walk[Points, _State] = Walk(row_blocks(points, BLOCK_ROWS))
        self._rule = CentreRule(points, threads)
        self._to_best: Array | None = None
        """The cost from each centre to the best, where that is the mean with no rounding."""
        self.n_passes = 0
        self.move_to(centres)

    def _step(self, block: Points, state: _State | None) -> tuple[Moments, _State]:
        if state is None:
            spare = _SPARE_MEMORY // len(self._walk.source)
            memory = 0 if self._brief else block.matrix.size * block.dtype.itemsize + spare
            state = _State(
                Assignment(block, len(self.centres), self.threads, memory),
                Tally(block, len(self.centres), self.threads),
            )
        state.assignment.move_to(self.centres, self._travel)
        return state.tally.update(state.assignment.labels), state

    def _measure(self) -> Moments:
        return self._walk(self._step)

    def _measured_errors(self) -> Array:
        errors = np.zeros(len(self.centres))
        for number, assignment in enumerate(self._assignments()):
            block = self._walk.source[number]
            most = len(block) if block.is_sparse else _COSTS_AT_ONCE
            parts = zip(row_blocks(block, most), row_blocks(assignment.labels, most), strict=True)
            for points, labels in parts:
                costs = assigned_costs(points, self.centres, labels, self.threads)
                errors += np.bincount(labels, points.weighted(costs), len(errors))
        return errors

    def move_to(self, centres: Array, travel: Array | None = None) -> int:
        """Put the centres there, and return how many rows changed cluster.

        `centres` is kept, so the caller must not change it afterwards. `travel` is at least the
        cost of each centre's move, if that is known.
        """
        self.centres, self._travel = frozen(centres), travel
        self.n_passes += 1
        moments = self.moments = self._measure()
        self.weights = moments.weights
        if isinstance(self.points.metric, Manhattan):
            self.errors = self._measured_errors()
        else:
            offsets = paired_costs(Euclidean(), frozen(moments.means), self.centres, self.threads)
            self.errors = np.maximum(moments.scatters + moments.weights * offsets, 0)
            if self.centres.dtype == np.float64 and not self.points.on_sphere:
                self._to_best = offsets
        self.loss = float(self.errors.sum())
        return moments.n_moved

    def move_to_best(self) -> int:
        """Make one round of Lloyd's algorithm, and return how many rows changed cluster."""
        return self.move_to(self.best_centres(), self._to_best)

    def move_if_better(self, centres: Array) -> None:
        """Put the centres there, unless that raises the loss."""
        start, start_loss = self.centres, self.loss
        self.move_to(centres)
        if self.loss > start_loss:
            self.move_to(start)

    def best_centres(self) -> Array:
        """Return the centres that suit the present clusters best. An empty one keeps its own."""
        return self._rule(lambda: self.labels, self.moments, self.centres)

    def far_places(self, count: int) -> Array:
        """Return up to `count` places for new centres, on rows that are far from their own."""
        points, labels = self.points, self.labels
        costs = weighed_costs(points, self.centres, labels, self.threads)
        return points.centres_at(farthest_rows(labels, costs, count, points.resolution))

    def _assignments(self) -> list[Assignment]:
        return [state.assignment for state in self._walk.states if state]

    @property
    def labels(self) -> Array:
        """Each row's cluster. The next move may overwrite the array."""
        labels = [assignment.labels for assignment in self._assignments()]
        return labels[0] if len(labels) == 1 else np.concatenate(labels)

    def labels_at(self, centres: Array) -> Array:
        """Return each row's nearest of `centres`, as the last use of this partition."""
        for assignment in self._assignments():
            assignment.move_to(frozen(centres))
        return self.labels

    @property
    def n_distances(self) -> int:
        """How many distances from a row to a centre all moves so far have taken."""
        return sum(assignment.n_distances for assignment in self._assignments())

    def close_calls(self) -> Array:
        """Return the rows that may be just as near to a second centre."""
        return np.flatnonzero(np.concatenate([each.close_calls() for each in self._assignments()]))
