"""What fuzzy centres give once they have settled, for rows in memory or in parts."""

from functools import partial
from typing import NamedTuple

import numpy as np

from shoal.cluster.fuzzy.membership import memberships
from shoal.cluster.kmeans.passes import label_parts
from shoal.cluster.kmeans.result import label_rows, largest_first
from shoal.cluster.spread import Spread
from shoal.compute.arrays import Array
from shoal.compute.parts import Place
from shoal.compute.threads import Threads
from shoal.distance.points import Points


class Outcome(NamedTuple):
    """The fields are those of `FuzzyFit`."""

    labels: Array
    centres: Array
    membership: Array
    objective: float
    partition_coefficient: float


def _sizes(points: Points, centres: Array, threads: Threads) -> Array:
    weights = points.weighted(np.ones(len(points)))
    return np.bincount(label_rows(points, centres, threads), weights, len(centres))


def _crispness(points: Points, membership: Array) -> float:
    """Return the weighted sum of the squared memberships."""
    return float(points.weighted(np.einsum("ij,ij->i", membership, membership)).sum(dtype=float))


def outcome_of(
    points: Points, centres: Array, m: float, threads: Threads, *, by_size: bool
) -> Outcome:
    """Return the outcome for `centres`, which are put largest first if `by_size`."""
    sizes = _sizes(points, centres, threads)
    centres = centres[largest_first(sizes, centres)] if by_size else centres
    membership, objective = memberships(points, centres, m, threads)
    coefficient = _crispness(points, membership) / float(sizes.sum())
    return Outcome(
        label_rows(points, centres, threads), centres, membership, objective, coefficient
    )


def _totals(centres: Array, m: float, points: Points, place: Place) -> Array:
    membership, objective = memberships(points, centres, m, place.threads)
    sizes = _sizes(points, centres, place.threads)
    return np.array([objective, _crispness(points, membership), *sizes])


def _membership(centres: Array, m: float, points: Points, place: Place) -> Array:
    return memberships(points, centres, m, place.threads)[0]


def outcome_of_parts(
    spread: Spread, centres: Array, m: float, *, by_size: bool, labelled: bool
) -> Outcome:
    """Do as `outcome_of` does. Unless `labelled`, what has an entry for each row is left empty."""
    objective, crispness, *sizes = spread.total(partial(_totals, centres, m), "Measuring").tolist()
    centres = centres[largest_first(np.array(sizes), centres)] if by_size else centres
    labels, membership = np.empty(0, np.int32), np.empty((0, len(centres)), centres.dtype)
    if labelled:
        membership = spread.rows(
            partial(_membership, centres, m), membership, "Sharing out the rows"
        )
        labels = label_parts(spread, centres)
    return Outcome(labels, centres, membership, objective, crispness / sum(sizes))
