"""The clusterings of one table for many k, and their scores."""

from collections.abc import Callable, Collection
from typing import TypeAlias

import numpy as np
import polars as pl

from shoal.cluster.choosing.curves import LOOK_AHEAD, bends, elbow
from shoal.cluster.choosing.parting import least_parting
from shoal.cluster.scores.compactness import calinski_harabasz, davies_bouldin, spreads_of
from shoal.cluster.scores.silhouette import silhouettes
from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.distance.objects import Given, Objects
from shoal.distance.points import CENTRE_METRICS, Points

FEW = 10
"""The elbow drifts with the range searched, so it is always taken over k from 1 to this."""

Fit: TypeAlias = Callable[[int], tuple[Array, float] | int]
"""Gives labels that skip no number and their loss for a k, or else the most k that is possible."""

_ROWS_TO_COUNT = 1 << 16
_ROWS_TO_PART = 8000


def _count_distinct(points: Objects) -> int:
    """Count the distinct rows, up to a great many, by their places along an arbitrary direction."""
    if isinstance(points, Given):
        return len(points)
    rows = points.matrix[:: len(points) // _ROWS_TO_COUNT + 1]
    direction = np.random.default_rng(0).normal(size=points.n_columns)
    if points.is_sparse:
        return len(np.unique(rows @ direction))
    # BLAS may round equal rows differently.
    return len(np.unique(np.einsum("ij,j", np.nan_to_num(rows), direction)))


class Survey:
    """Fits and scores `points`. Silhouettes are those of the rows in `sample`, if there is one.

    Each score is a dict by k, without the k at which it is not defined.
    """

    def __init__(self, points: Objects, sample: Array | None, fit: Fit, threads: Threads) -> None:
        self._points, self._sample, self._fit, self._threads = points, sample, fit, threads
        self._unscored: dict[int, Array] = {}
        self.n_distinct = _count_distinct(points)
        self.limit = len(points) - 1
        """The greatest k that may still be possible. Repeated rows lower it."""
        self.smallest: dict[int, float] = {}
        """The share of the rows that the smallest cluster holds."""
        self.sse: dict[int, float] = {}
        self.silhouette: dict[int, float] = {}
        self.parting: dict[int, float] = {}
        self.calinski_harabasz: dict[int, float] = {}
        self.davies_bouldin: dict[int, float] = {}

    @aside("Trying each k")
    def cover(self, ks: Collection[int]) -> None:
        """Score those of `ks` that are possible, and fit the others that the curve's shape needs.

        Any k that an earlier call did not fit must be greater than all that it did.
        """
        beyond = range(max(ks) + 1, max(ks) + 1 + LOOK_AHEAD)
        needed = {*range(1, FEW + 1), max(min(ks) - 1, 1), *ks, *beyond} - self.sse.keys()
        for done, k in enumerate(sorted(needed)):
            if k > self.limit:
                break
            report(Progress("Trying each k", done, len(needed)))
            if isinstance(fit := self._fit(k), int):
                self.limit = fit
                break
            labels, self.sse[k] = fit
            self.smallest[k] = np.bincount(labels, minlength=k).min() / len(labels)
            if labels.any() and k >= min(ks):
                self._unscored[k] = labels.astype(np.min_scalar_type(k))
        self._score({k: self._unscored.pop(k) for k in sorted(self._unscored.keys() & set(ks))})

    def _score(self, labellings: dict[int, Array]) -> None:
        if not labellings:
            return
        if isinstance(self._points, Points) and self._points.metric_name in CENTRE_METRICS:
            for k, labels in labellings.items():
                spreads = spreads_of(self._points, labels, self._threads)
                self.calinski_harabasz[k] = calinski_harabasz(spreads)
                self.davies_bouldin[k] = davies_bouldin(spreads, self._threads)
            if not self._points.is_sparse:
                self._measure_partings(self._points.matrix, labellings)
        stacked = np.array(list(labellings.values()))
        values = silhouettes(self._points, stacked, self._threads, self._sample)
        self.silhouette.update(zip(labellings, values.mean(axis=1).tolist(), strict=True))

    def _measure_partings(self, matrix: Array, labellings: dict[int, Array]) -> None:
        some = np.random.default_rng(0).permutation(len(matrix))[:_ROWS_TO_PART]
        rows = matrix[some]
        self.parting |= {k: least_parting(rows, it[some], k) for k, it in labellings.items()}

    def scores(self, ks: list[int]) -> pl.DataFrame:
        """Return a row for each of `ks`, with nulls where a score is not defined."""
        names = "sse", "bend", "silhouette", "calinski_harabasz", "davies_bouldin"
        columns = (pl.Series(n, list(map(getattr(self, n).get, ks)), pl.Float64) for n in names)
        return pl.DataFrame({"k": ks}).with_columns(columns)

    @property
    def bend(self) -> dict[int, float]:
        """See `curves.bends`."""
        values = bends(np.array(list(self.sse)), np.array(list(self.sse.values()))).tolist()
        return {k: bend for k, bend in zip(self.sse, values, strict=True) if not np.isnan(bend)}

    @property
    def elbow(self) -> int | None:
        """The elbow of the SSE over the first `FEW` k."""
        ks = [k for k in self.sse if k <= FEW]
        return elbow(ks, [self.sse[k] for k in ks])
