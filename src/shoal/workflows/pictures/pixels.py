"""k-means on the pixels of a picture, by colour alone or by position too."""

from typing import NamedTuple

import numpy as np

from shoal.cluster.checks import checked_points
from shoal.cluster.kmeans.assignment import nearest_centres
from shoal.cluster.kmeans.fit import fit_points
from shoal.cluster.kmeans.result import largest_first
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.distance.assigned import assigned_costs
from shoal.distance.points import Points
from shoal.workflows.pictures.distinct import Distinct
from shoal.workflows.pictures.spaces import Space

UNSEEN = -1
"""The label of a transparent pixel."""

_ROWS_AT_ONCE = 1 << 16
_MOST_SAMPLED = 1 << 18


class Painting(NamedTuple):
    """Each pixel's label, and each label's colour and weight, the heaviest first.

    `loss` is the weighted sum of squared distances from the pixels' colours to their labels'.
    """

    labels: Array
    colours: Array
    weights: Array
    loss: float


def _points(rows: Array, weights: Array | None, threads: Threads) -> Points:
    return checked_points(rows, "euclidean", weights, threads)


def _coordinates(colours: Array, space: Space, threads: Threads) -> Array:
    parts = spans(len(colours), _ROWS_AT_ONCE)
    return np.concatenate(threads.map(lambda part: space.coordinates(colours[part]), parts))


def _centres(points: Points, k: int, rng: np.random.Generator, threads: Threads) -> Array:
    return fit_points(points, min(k, len(points)), rng=rng, threads=threads).centres


def _looked_up(table: Array, places: Array, threads: Threads) -> Array:
    flat, found = places.reshape(-1), np.empty(places.size, table.dtype)
    parts = spans(len(flat), _ROWS_AT_ONCE)
    threads.map(lambda part: table.take(flat[part], out=found[part], mode="wrap"), parts)
    return found.reshape(places.shape)


def _ranking(weights: Array, colours: Array) -> tuple[Array, Array]:
    """Return the labels in use, the heaviest first, and each label's new number, then `UNSEEN`."""
    order = largest_first(weights, colours)[: np.count_nonzero(weights)]
    numbers = np.full(len(weights) + 1, UNSEEN, np.int16)
    numbers[order] = np.arange(len(order))
    return order, numbers


def by_colour(
    distinct: Distinct, k: int, space: Space, rng: np.random.Generator, threads: Threads
) -> Painting:
    """Find up to `k` different colours, and give each pixel the nearest."""
    rows = _coordinates(distinct.colours, space, threads)
    points = _points(rows, distinct.weights, threads)
    if len(points) <= k:
        colours = distinct.colours
    elif (distinct.colours == distinct.colours[:, :1]).all():
        # Greys lie on a line, where k-means finds the very best answer.
        levels = _centres(_points(rows[:, :1], distinct.weights, threads), k, rng, threads)
        colours = space.colours(levels * space.grey)
    else:
        colours = space.colours(_centres(points, k, rng, threads))
    centres = space.coordinates(colours)
    labels = nearest_centres(points, centres, threads)
    weights = np.bincount(labels, distinct.weights, len(colours))
    loss = float(points.weighted(assigned_costs(points, centres, labels, threads)).sum())
    order, numbers = _ranking(weights, colours)
    table = numbers[np.append(UNSEEN, labels)]
    return Painting(
        _looked_up(table, distinct.places, threads), colours[order], weights[order], loss
    )


def by_colour_and_position(
    distinct: Distinct,
    opacity: Array | None,
    k: int,
    position: float,
    space: Space,
    rng: np.random.Generator,
    threads: Threads,
) -> Painting:
    """Find up to `k` centres in a sample of the pixels, and give every pixel the nearest."""
    height, width = distinct.places.shape
    coordinates = _coordinates(distinct.colours, space, threads)
    places, step = distinct.places.reshape(-1), position * space.extent / max(height, width)
    visible = np.flatnonzero(places)

    def features(pixels: Array) -> tuple[Array, Array]:
        down, across = np.divmod(pixels, width)
        rows = np.empty((len(pixels), 5), np.float32)
        rows[:, :3] = coordinates.take(places[pixels] - 1, axis=0)
        rows[:, 3], rows[:, 4] = step * down, step * across
        return rows, np.ones(len(rows)) if opacity is None else opacity[down, across] / 255

    sample = visible
    if len(visible) > _MOST_SAMPLED:
        sample = visible[rng.integers(len(visible), size=_MOST_SAMPLED)]
    centres = _centres(_points(*features(sample), threads), k, rng, threads)
    colours = space.colours(centres[:, :3])
    painted, alone = space.coordinates(colours), Threads(1)
    labels = np.full(len(places), UNSEEN, np.int16)

    def paint(part: slice) -> tuple[Array, float]:
        report(Progress("Labelling pixels", part.start, len(visible)))
        rows, weights = features(visible[part])
        labels[visible[part]] = found = nearest_centres(_points(rows, None, alone), centres, alone)
        costs = assigned_costs(_points(rows[:, :3], None, alone), painted, found, alone)
        return np.bincount(found, weights, len(centres)), float((costs * weights).sum())

    parts, losses = zip(*threads.map(paint, spans(len(visible), _ROWS_AT_ONCE)), strict=True)
    weights = np.sum(parts, axis=0)
    order, numbers = _ranking(weights, centres)
    labels = _looked_up(numbers, labels.reshape(height, width), threads)
    return Painting(labels, colours[order], weights[order], sum(losses))
