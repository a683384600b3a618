"""Lloyd's algorithm with a constrained assignment step, and random swaps to better its result.

A swap moves one centre onto a row and runs Lloyd's algorithm again, and is kept if the loss ends up
lower (Fränti 2018). Labels break no constraint at any time, so the search can stop anywhere.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.constrained.steps import SizeStep
from shoal.cluster.constrained.transport import Labelling
from shoal.cluster.kmeans.partition import CentreRule
from shoal.cluster.kmeans.tally import Tally
from shoal.compute.arrays import Array, frozen
from shoal.compute.observer import Progress, report
from shoal.distance.assigned import assigned_costs

_SWAPS = 30
# Swaps stop after this many fail in a row. One that ends at the very loss it started from counts
# for more, as a sign that there are few optima to find.
_PATIENCE = 18
_COST_OF_RETURN = 3
_SAME_LOSS = 1e-4
# With so few rows, each one holds its centre in place. Optima abound, and swaps are cheap.
_FEW_ROWS = 200
# Swaps stop after about this many vectorised multiply-adds: a second or so.
_WORK_FOR_SWAPS = 1.5e10
# A run is given up once this many more rounds, each as good as its last, would not be enough.
_ROUNDS_OF_HOPE = 10


class Outcome(NamedTuple):
    """Where a run ended. The labels are the step's for these centres."""

    centres: Array
    labelling: Labelling
    n_iter: int
    converged: bool

    @property
    def loss(self) -> float:
        return self.labelling.loss


class Search:
    """Looks for good centres for the rows of `step`."""

    def __init__(self, step: SizeStep, max_iter: int, tol: float) -> None:
        self._step, self._max_iter, self._tol = step, max_iter, tol
        points, threads = step.points, step.threads
        self._tally = Tally(points, step.sizes.n_clusters, threads)
        self._rule = CentreRule(points, threads)

    def _best_centres(self, labels: Array, centres: Array) -> Array:
        return frozen(self._rule(lambda: labels, self._tally.update(labels), centres))

    def _has_stalled(self, before: Labelling, after: Labelling) -> bool:
        gain = before.loss - after.loss
        return gain <= self._tol * after.loss or np.array_equal(before.labels, after.labels)

    def _or_afresh(self, centres: Array, labelling: Labelling) -> Labelling:
        other = self._step.afresh(centres, labelling)
        return other if other and other.loss < labelling.loss else labelling

    def _lloyd(self, centres: Array, labelling: Labelling, rival: float = np.inf) -> Outcome:
        """Run until the loss stalls, or has little hope of falling below that of a `rival`."""
        for number in range(1, self._max_iter + 1):
            centres, before = self._best_centres(labelling.labels, centres), labelling
            labelling = self._step.improve(centres, before)
            if rival == np.inf:
                report(Progress("Keeping to the constraints", number))
            if self._has_stalled(before, labelling):
                labelling = self._or_afresh(centres, labelling)
            if self._has_stalled(before, labelling):
                return Outcome(centres, labelling, number, converged=True)
            if labelling.loss - rival > _ROUNDS_OF_HOPE * (before.loss - labelling.loss):
                break
        return Outcome(centres, labelling, number, converged=False)

    def run_from(self, centres: Array) -> Outcome:
        """Run Lloyd's algorithm from `centres`."""
        centres = frozen(centres)
        return self._lloyd(centres, self._step.first(centres))

    def _swapped(self, best: Outcome, rng: np.random.Generator) -> Outcome:
        """Move a centre onto a row, drawn in proportion to its cost, and run from there."""
        step, (labels, prices, _) = self._step, best.labelling
        costs = step.points.weighted(
            assigned_costs(step.points, best.centres, labels, step.threads)
        )
        if not costs.any():
            return best
        row, cluster = rng.choice(len(costs), 1, p=costs / costs.sum()), rng.integers(len(prices))
        centres, prices = best.centres.copy(), prices.copy()
        centres[cluster], prices[cluster] = step.points.centres_at(row)[0], prices[labels[row[0]]]
        start = Labelling(labels, prices)
        labelling = step.afresh(frozen(centres), start) or step.improve(frozen(centres), start)
        return self._lloyd(centres, labelling, best.loss)

    def refined(self, best: Outcome, rng: np.random.Generator) -> Outcome:
        """Return the best outcome that swaps lead to from `best`, within a bounded effort."""
        limit, is_tiny = self._step.work + _WORK_FOR_SWAPS, len(self._step.points) <= _FEW_ROWS
        patience = _PATIENCE
        for swap in range(_SWAPS if len(best.centres) > 1 else 0):
            if self._step.work >= limit or (patience <= 0 and not is_tiny):
                break
            outcome = self._swapped(best, rng)
            if abs(outcome.loss - best.loss) <= _SAME_LOSS * best.loss:
                patience -= _COST_OF_RETURN
            else:
                patience = _PATIENCE if outcome.loss < best.loss else patience - 1
            best = outcome if outcome.loss < best.loss else best
            report(Progress("Moving centres", swap + 1, _SWAPS))
        return best
