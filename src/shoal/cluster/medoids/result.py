"""A finished clustering by medoids: how rows are labelled, and how clusters are numbered."""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.checks import checked_matrix
from shoal.cluster.kmeans.result import largest_first
from shoal.cluster.medoids.blockwise import map_tables
from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, mask_bits, maximum, minimum, select
from shoal.compute.vector_moves import lanes_of, load, splat, store
from shoal.distance.compressed import is_sparse
from shoal.distance.objects import Given, Objects
from shoal.distance.points import Points
from shoal.errors import InputError

_LEADING_COLUMNS = 8
_LANES = 16


class MedoidsFit(NamedTuple):
    """The outcome of k-medoids. Each row's label is the nearest of the rows `medoids`."""

    labels: Array
    medoids: Array
    inertia: float
    n_iter: int
    converged: bool
    method: str
    centres: Points | None
    """The medoids, ready to be measured against `new_objects`. None if precomputed."""


class Nearest(NamedTuple):
    """For each row: its nearest medoid, the lowest if `tied` with others, and the distance."""

    labels: Array
    distances: Array
    tied: Array

    def loss(self, weights: Array) -> float:
        """Return the weighted sum of the distances."""
        return float((self.distances * weights).sum())


@inline
def _read_lanes(table: Array, row: int, resolution: Any, nearest: Nearest) -> None:
    """Write `nearest` from `row` on, for as many rows as `resolution` has lanes."""
    lanes = lanes_of(resolution)
    least, second, labels = load(table, (0, row), lanes), splat(np.inf, lanes), splat(0, lanes)
    for label in range(1, len(table)):
        distances = load(table, (label, row), lanes)
        labels = select(maximum(distances, resolution) < least, label, labels)
        least, second = minimum(distances, least), minimum(maximum(distances, least), second)
    store(nearest.labels, row, convert(labels, np.int32))
    store(nearest.distances, row, least)
    ties = mask_bits(second <= maximum(least, resolution))
    for lane in range(lanes):
        nearest.tied[row + lane] = ties >> lane & 1


@kernel
def _read_nearest(table: Array, resolution: float, nearest: Nearest) -> None:
    whole = table.shape[1] - table.shape[1] % _LANES
    for row in range(0, whole, _LANES):
        _read_lanes(table, row, splat(resolution, _LANES), nearest)
    for row in range(whole, table.shape[1]):
        _read_lanes(table, row, splat(resolution, 1), nearest)


def nearest_in(table: Array, resolution: float = 0.0) -> Nearest:
    """Read a `table` shaped (medoids, rows). Distances up to `resolution` count as equal."""
    n_rows = table.shape[1]
    nearest = Nearest(np.empty(n_rows, np.int32), np.empty(n_rows), np.empty(n_rows, bool))
    _read_nearest(frozen(table, np.float64), resolution, nearest)
    return nearest


def nearest_medoids(objects: Objects, centres: Objects, threads: Threads) -> Nearest:
    """Measure `objects` against the medoids `centres`, in float64."""
    # Rows of one direction but of different lengths have unit vectors that differ by rounding.
    resolution = centres.resolution if isinstance(centres, Points) and centres.on_sphere else 0.0
    blocks = map_tables(
        lambda _, table: nearest_in(table, resolution), centres, objects, np.float64, threads
    )
    return (
        blocks[0] if len(blocks) == 1 else Nearest(*map(np.concatenate, zip(*blocks, strict=True)))
    )


def given_distances(data: Any, medoids: Array, threads: Threads) -> Array:
    """Return the columns `medoids` of a caller's distances from new rows to the fitted ones."""
    matrix, _ = checked_matrix("The data", data, threads)
    if is_sparse(matrix) or matrix.min() < 0:
        raise InputError(
            "With `metric='precomputed'`, the data must be dense, and hold no negative distance."
        )
    return np.asarray(matrix[:, medoids])


def _tie_breakers(objects: Objects, medoids: Array) -> Array:
    if isinstance(objects, Given):
        return medoids[:, None]
    columns = objects.matrix[medoids][:, :_LEADING_COLUMNS]
    return np.asarray(columns.toarray() if objects.is_sparse else columns)


def numbered(
    objects: Objects, medoids: Array, weights: Array, by_size: bool, threads: Threads
) -> tuple[Array, Nearest]:
    """Return the medoids that are nearest to some weight, the largest first if `by_size`.

    A row midway between two medoids belongs to the lower number, so it may change sides.
    """
    labels, distances, tied = nearest_medoids(objects, objects[medoids], threads)
    while True:
        sizes, same = np.bincount(labels, weights, len(medoids)), np.arange(len(medoids))
        order = largest_first(sizes, _tie_breakers(objects, medoids)) if by_size else same
        order = order[sizes[order] > 0]
        if np.array_equal(order, same):
            return medoids, Nearest(labels, distances, tied)
        numbers = np.zeros(len(medoids), np.int32)
        numbers[order] = np.arange(len(order))
        unsure = np.flatnonzero(tied | (sizes[labels] == 0))
        medoids, labels = medoids[order], numbers[labels]
        if len(unsure):
            settled = nearest_medoids(objects[unsure], objects[medoids], threads)
            labels[unsure], distances[unsure], tied[unsure] = settled
