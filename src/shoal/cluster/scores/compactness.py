"""Scores that set the spread of clusters about their means against the gaps between those means.

Both are Euclidean by definition, and take time linear in the rows.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.kmeans.tally import Tally
from shoal.cluster.scores.labels import labelled_points
from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import spans
from shoal.compute.threads import Threads
from shoal.distance.assigned import assigned_costs
from shoal.distance.metrics import Euclidean
from shoal.distance.pairwise import distances
from shoal.distance.points import UNWEIGHTED, Points

_GAPS_AT_ONCE = 1 << 20


class Spreads(NamedTuple):
    """For each cluster: its weight, its mean, and its rows' distances to that mean."""

    weights: Array
    means: Array
    squares: Array
    """The sum of the squared distances."""
    radii: Array
    """The mean distance."""


def spreads_of(points: Points, labels: Array, threads: Threads) -> Spreads:
    """Measure the clusters of `labels`, which skip no number. On the sphere, as unit rows."""
    if not points.on_sphere:
        points = replace(points, metric_name="euclidean", metric=Euclidean())
    labels = labels.astype(np.int32)
    moments = Tally(points, int(labels.max()) + 1, threads).update(labels)
    means = moments.means
    if points.metric_name == "correlation":
        means = means - means.mean(axis=1, keepdims=True)
    costs = assigned_costs(points, means, labels, threads)
    squares = np.bincount(labels, points.weighted(costs))
    lengths = np.bincount(labels, points.weighted(np.sqrt(costs)))
    return Spreads(moments.weights, means, squares, lengths / moments.weights)


def calinski_harabasz(spreads: Spreads) -> float:
    """Return the variance between the clusters over the variance within them."""
    weights, means = spreads.weights, spreads.means - spreads.means[0]
    gaps = means - np.average(means, axis=0, weights=weights)
    between, within = float(weights @ (gaps**2).sum(axis=1)), float(spreads.squares.sum())
    if within == 0:
        return np.inf if between else 0.0
    return between / (len(weights) - 1) * float(weights.sum() - len(weights)) / within


def davies_bouldin(spreads: Spreads, threads: Threads) -> float:
    """Return the mean over clusters of the greatest (radius + other radius) / gap."""
    radii, means = spreads.radii, frozen(spreads.means)
    centres = Points.under("euclidean", means, float(np.abs(means).max()), UNWEIGHTED)
    worst = np.empty(len(means))
    for some in spans(len(means), _GAPS_AT_ONCE // len(means)):
        widths = radii[some, None] + radii
        np.fill_diagonal(widths[:, some], 0)
        gaps = distances(centres[some], means, threads)
        with np.errstate(divide="ignore"):
            worst[some] = np.divide(widths, gaps, out=widths, where=widths > 0).max(axis=1)
    return float(worst.mean())


def calinski_harabasz_score(X: Any, labels: Any, *, n_jobs: int | None = None) -> float:
    """Return the variance between clusters over the variance within them. Higher is better.

    It is infinite if every row lies on the mean of its cluster, and those means differ.
    (Calinski and Harabasz 1974)

    Parameters
    ----------
    X, labels, n_jobs
        As for `silhouette_samples`.

    Examples
    --------
    >>> from shoal import calinski_harabasz_score
    >>> calinski_harabasz_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    50.0
    """
    threads = Threads(n_jobs)
    return calinski_harabasz(spreads_of(*labelled_points(X, labels, threads), threads))


def davies_bouldin_score(X: Any, labels: Any, *, n_jobs: int | None = None) -> float:
    """Return how much each cluster overlaps the one most like it, on average. Lower is better.

    The overlap of two clusters is the sum of their rows' mean distances to their means, over the
    distance between those means. It is infinite for spread-out clusters that share a mean.
    (Davies and Bouldin 1979)

    Parameters
    ----------
    X, labels, n_jobs
        As for `silhouette_samples`.

    Examples
    --------
    >>> from shoal import davies_bouldin_score
    >>> davies_bouldin_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    threads = Threads(n_jobs)
    points, numbers = labelled_points(X, labels, threads)
    return davies_bouldin(spreads_of(points, numbers, threads), threads)
