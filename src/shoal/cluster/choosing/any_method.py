"""Choosing k for a method other than k-means, by the same rule, from its labels at each k."""

from collections.abc import Callable

import numpy as np

from shoal.cluster.choosing.ranges import cover_default_range
from shoal.cluster.choosing.result import KChoice
from shoal.cluster.choosing.rule import picks_of, verdict
from shoal.cluster.choosing.survey import Survey
from shoal.compute.arrays import Array
from shoal.compute.observer import report
from shoal.compute.threads import Threads
from shoal.distance.objects import Objects
from shoal.distance.tables import square_table

MOST_ROWS = 2000
"""Every distance is held, so a larger table should be judged by a sample of this many rows."""


def _scatter(squares: Array, labels: Array) -> float:
    """Return what the SSE is under the Euclidean metric, from the squared distances alone."""
    clusters = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return float(sum(squares[np.ix_(rows, rows)].sum() / (2 * len(rows)) for rows in clusters))


def choose_by_labels(
    objects: Objects, labels_at: Callable[[int], Array], threads: Threads
) -> KChoice:
    """Choose among the clusterings of `objects` that `labels_at` gives. There are no centres."""
    squares = square_table(objects, threads, np.float64) ** 2
    found: dict[int, tuple[Array, float]] = {}

    def fit(k: int) -> tuple[Array, float] | int:
        if k - 1 in found and found[k - 1][1] == 0:
            return k - 1
        # A sample may miss a small cluster.
        labels = np.unique(labels_at(k), return_inverse=True)[1]
        found[k] = labels, _scatter(squares, labels)
        return found[k]

    survey = Survey(objects, None, fit, threads)
    tried = cover_default_range(survey, len(objects), scout=lambda: 0)
    k, clear, reason = verdict(survey, tried, erratic=True)
    scores = survey.scores(tried)
    labels, centres = found[k][0], np.empty((k, 0))
    choice = KChoice(k, clear, reason, scores, picks_of(survey), labels, centres, None)
    report(choice)
    return choice
