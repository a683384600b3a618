"""Bisecting k-means against scikit-learn's, as far as the labels. Each turn has its own seed."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.cluster import BisectingKMeans

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array


def sse_of_labels(rows: Array, labels: Array) -> float:
    """Return the sum of squared distances to each row's own mean, which may not be the nearest."""
    clusters = (rows[labels == label].astype(np.float64) for label in np.unique(labels))
    return sum(float(((own - own.mean(axis=0)) ** 2).sum()) for own in clusters)


def no_worse(losses: dict[str, list[float]], most_excess: float = 0.001) -> str:
    """Check our median SSE against scikit-learn's."""
    excess = np.median(losses["shoal"]) / np.median(losses["sklearn"]) - 1
    if excess > most_excess:
        raise WrongAnswerError(f"SSE is {excess:+.2%}")
    return f"SSE {excess:+.2%}"


def _case(name: str, rows: Array, k: int) -> Case:
    return Case(
        name,
        lambda seed: shoal.DivisiveClustering(k, method="bisecting", random_state=seed).fit(rows),
        {"sklearn": lambda seed: BisectingKMeans(k, random_state=seed).fit(rows)},
        no_worse,
        summarise=lambda model: sse_of_labels(rows, model.labels_),
    )


def cases(data: Path) -> Iterator[Case]:
    for name, rows, k in points.tables(data, points.LARGE_K + points.OTHERS):
        yield _case(name, rows, k)
