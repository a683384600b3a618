"""Fuzzy c-means: share out the rows, move each centre to its weighted mean, and repeat.

Neither step can raise the objective, the sum of membership ** m * cost. A round takes time linear
in the rows, the columns and the clusters. (Dunn 1973; Bezdek 1981)

Progress is judged by how far each centre moves beside its gap to the next, as that is what changes
memberships. The objective is no guide: it is nearly flat while centres are still drifting together.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from shoal.cluster.fuzzy.membership import objective_of
from shoal.cluster.fuzzy.pull import Pull, Pulls
from shoal.cluster.spread import Spread
from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report
from shoal.compute.parts import Place
from shoal.compute.threads import Threads
from shoal.distance.metrics import Euclidean
from shoal.distance.pairs import exact_cost
from shoal.distance.points import Points
from shoal.distance.sphere import unit_rows

# Centres coincide when their gap is under this share of both its start and the clusters' radius.
_COINCIDENT = 0.25
# Gaps take time quadratic in the clusters, so most rounds make do with old ones.
_ROUNDS_BETWEEN_GAPS = 8


class FuzzyRound(NamedTuple):
    """The event that follows each sharing out of the rows. Round 1 does so for the start.

    `shoal.cluster.fuzzy.membership.memberships` gives the round's memberships. When `m="auto"`
    tries a lower m, the numbers begin again.
    """

    number: int
    m: float
    points: Points
    centres: Array
    objective: float


class State(NamedTuple):
    """Where a run has got to."""

    centres: Array
    n_iter: int
    converged: bool
    n_coincident: int
    """How many centres were all but on top of another, when last looked at."""


@kernel
def _least_costs(centres: Array, costs: Array, start: int, stop: int) -> None:
    for centre in range(start, stop):
        for other in range(len(centres)):
            if other != centre:
                cost = exact_cost(Euclidean(), centres[centre], centres[other])
                costs[centre] = min(costs[centre], cost)


def gaps_between(centres: Array, threads: Threads) -> Array:
    """Return the distance from each centre to the nearest other."""
    centres, costs = frozen(centres, np.float64), np.full(len(centres), np.inf)
    threads.map(
        lambda span: _least_costs(centres, costs, span.start, span.stop),
        threads.spans(len(centres), 4 * centres.size),
    )
    gaps: Array = np.sqrt(costs)
    return gaps


def _moved(points: Points, centres: Array, masses: Array, moments: Array) -> Array:
    """Return each centre's weighted mean. One that nothing pulls on stays where it is."""
    means: Array = centres + moments / np.where(masses > 0, masses, np.inf)[:, None]
    if points.on_sphere:
        means, blank = unit_rows(means, points.metric_name == "correlation")
        return np.where(blank[:, None], centres, means)
    return means


def _pull(centres: Array, m: float, points: Points, place: Place) -> Pull | None:
    weightless = len(points.weights) and not points.weights.any()
    return None if weightless else Pulls(points, centres, m, place.threads).on(centres)


def rounds(
    points: Points,
    start: Array,
    m: float,
    max_iter: int,
    tol: float,
    threads: Threads,
    spread: Spread | None = None,
) -> Iterator[State]:
    """Yield the state after each round, until no centre moves by more than `tol` of its gap.

    With `spread`, those are the rows, and `points` is only a sample of them.
    """
    pulls = Pulls(points, start, m, threads)
    centres = start.astype(np.float64)
    gaps = first_gaps = gaps_between(centres, threads)
    for number in range(1, max_iter + 1):
        if spread is None:
            pull = pulls.on(centres)
        else:
            pull = spread.total(partial(_pull, centres, m), f"Fuzzy c-means, pass {number}")
        objective = objective_of(points, pull.loss, len(centres), m)
        report(FuzzyRound(number, m, points, centres, objective))
        report(Progress(f"Fuzzy c-means at m={m:g}", number))
        before, centres = centres, _moved(points, centres, pull.masses, pull.moments)
        if len(centres) == 1:
            yield State(centres, number, converged=True, n_coincident=0)
            return
        steps = np.linalg.norm(centres - before, axis=1)
        touching = _COINCIDENT * np.minimum(first_gaps, np.sqrt(pull.loss / pull.masses.sum()))
        converged = (steps <= tol * np.maximum(gaps, touching)).all()
        if converged or number % _ROUNDS_BETWEEN_GAPS == 0 or number == max_iter:
            gaps = gaps_between(centres, threads)
            converged = (steps <= tol * np.maximum(gaps, touching)).all()
        yield State(centres, number, bool(converged), int((gaps < touching).sum()))
        if converged:
            return
