"""k-means for one k after another, each begun from the one before.

The next start is the last result with its most rewarding clusters cut in two. That is nearly always
close to the best clustering, so a few trials of refining do what a fresh fit needs many for. Large
tables are grown on a weighted sample, and each result is then finished on all the rows.
"""

import numpy as np

from shoal.cluster.kmeans.fit import fit_points
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.refine import refine
from shoal.cluster.kmeans.result import KMeansFit
from shoal.cluster.kmeans.sample import stand_in
from shoal.cluster.kmeans.splits import find_splits, members_of, new_splits
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.points import Points

_MAX_ITER = 300
_AXIS_STEPS = 3
_PATIENCE = 3
# Where a pass is less work than this, a fresh fit with its full effort is cheap.
_LITTLE_WORK = 1e5


class Growth:
    """Fits k-means to `points` for rising numbers of clusters, up to about `most`.

    Unless `thorough`, nothing is refined, which is enough for rows that have no clusters.
    """

    def __init__(
        self,
        points: Points,
        most: int,
        rng: np.random.Generator,
        threads: Threads,
        *,
        thorough: bool = True,
    ) -> None:
        self._thorough = thorough
        self._points, self._rng, self._threads = points, rng, threads
        self._sample = stand_in(points, most, rng, threads)
        self._partition: Partition | None = None

    def _split_start(self, n_clusters: int) -> Array | None:
        """Return the last centres with enough of them split, if that many can be."""
        last, sample = self._partition, self._sample
        if last is None:
            return None
        count = len(last.centres)
        splits = new_splits(count, sample.n_columns)
        members = members_of(sample, last.labels, count)
        task = np.arange(count), self._rng.random(count), _AXIS_STEPS
        find_splits(sample, members, last.centres, *task, splits, self._threads)
        if np.count_nonzero(splits.gains) < n_clusters - count:
            return None
        chosen = np.argsort(-splits.gains, kind="stable")[: n_clusters - count]
        halves = splits.halves[chosen].reshape(-1, sample.n_columns)
        return sample.centres_near(np.concatenate([np.delete(last.centres, chosen, 0), halves]))

    def fit(self, n_clusters: int) -> KMeansFit:
        """Return the fit for more clusters than last time. Too few distinct rows give fewer."""
        points, sample, rng, threads = self._points, self._sample, self._rng, self._threads
        start = self._split_start(n_clusters)
        self._partition = None
        cheap = points.n_columns == 1 or len(points) * points.work(n_clusters) < _LITTLE_WORK
        if start is None or (cheap and self._thorough):
            fit = fit_points(points, n_clusters, rng=rng, threads=threads)
            self._partition = Partition(sample, fit.centres, threads)
            return fit
        self._partition = Partition(sample, start, threads)
        refine(self._partition, _MAX_ITER, rng, _PATIENCE if self._thorough else 0)
        centres = self._partition.centres
        return fit_points(points, n_clusters, init=centres, refine=False, rng=rng, threads=threads)
