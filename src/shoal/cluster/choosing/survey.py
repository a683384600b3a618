"""The clusterings of one table for many k, and their scores."""

from collections.abc import Collection

import numpy as np

from shoal.cluster.choosing.curves import LOOK_AHEAD, bends, elbow
from shoal.cluster.choosing.growth import Growth
from shoal.cluster.scores.compactness import calinski_harabasz, davies_bouldin, spreads_of
from shoal.cluster.scores.silhouette import silhouettes
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.distance.points import Points

FEW = 10
"""The elbow drifts with the range searched, so it is always taken over k from 1 to this."""

_ROWS_TO_COUNT = 1 << 16


def _count_distinct(points: Points) -> int:
    """Count the distinct rows, up to a great many, by their places along an arbitrary direction."""
    rows = points.matrix[:: len(points) // _ROWS_TO_COUNT + 1]
    direction = np.random.default_rng(0).normal(size=points.n_columns)
    # BLAS may round equal rows differently.
    return len(
        np.unique(rows @ direction if points.is_sparse else np.einsum("ij,j", rows, direction))
    )


class Survey:
    """Fits and scores `points`. Silhouettes are those of the rows in `sample`, if there is one.

    Each score is a dict by k, without the k at which it is not defined.
    """

    def __init__(
        self, points: Points, sample: Array | None, rng: np.random.Generator, threads: Threads
    ) -> None:
        self._points, self._sample, self._rng, self._threads = points, sample, rng, threads
        self._growth: Growth | None = None
        self._unscored: dict[int, Array] = {}
        self.n_distinct = _count_distinct(points)
        self.limit = len(points) - 1
        """The greatest k that may still be possible. Repeated rows lower it."""
        self.centres: dict[int, Array] = {}
        self.sse: dict[int, float] = {}
        self.silhouette: dict[int, float] = {}
        self.calinski_harabasz: dict[int, float] = {}
        self.davies_bouldin: dict[int, float] = {}

    def cover(self, ks: Collection[int]) -> None:
        """Score those of `ks` that are possible, and fit the others that the curve's shape needs.

        Any k that an earlier call did not fit must be greater than all that it did.
        """
        beyond = range(max(ks) + 1, max(ks) + 1 + LOOK_AHEAD)
        needed = {*range(1, FEW + 1), max(min(ks) - 1, 1), *ks, *beyond} - self.sse.keys()
        self._growth = self._growth or Growth(self._points, max(ks), self._rng, self._threads)
        for done, k in enumerate(sorted(needed)):
            if k > self.limit:
                break
            report(Progress("Trying each k", done, len(needed)))
            fit = self._growth.fit(k)
            if len(fit.centres) < k:
                self.limit = len(fit.centres)
                break
            self.centres[k], self.sse[k] = fit.centres, fit.inertia
            if k > 1 and k >= min(ks):
                self._unscored[k] = fit.labels.astype(np.min_scalar_type(k))
        self._score({k: self._unscored.pop(k) for k in sorted(self._unscored.keys() & set(ks))})

    def _score(self, labellings: dict[int, Array]) -> None:
        if not labellings:
            return
        for k, labels in labellings.items():
            spreads = spreads_of(self._points, labels, self._threads)
            self.calinski_harabasz[k] = calinski_harabasz(spreads)
            self.davies_bouldin[k] = davies_bouldin(spreads, self._threads)
        stacked = np.array(list(labellings.values()))
        values = silhouettes(self._points, stacked, self._threads, self._sample)
        self.silhouette.update(zip(labellings, values.mean(axis=1).tolist(), strict=True))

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
