"""Whether segments can be trusted: how well they are parted, and whether they come back.

Any method cuts any rows into pieces, and pieces of a formless cloud have a fair silhouette too. So
the silhouette is set against that of evenly spread rows of the same extent. Stability is the mean
Jaccard overlap of each segment with the one most like it, when a sample is clustered afresh.
(Hennig 2007)
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.choosing.parting import PARTED, least_parting
from shoal.cluster.kmeans.fit import fit_kmeans
from shoal.cluster.scores.silhouette import silhouettes
from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.distance.objects import Objects
from shoal.distance.points import Points
from shoal.tables.wording import collected
from shoal.workflows.segments.counting import some_rows
from shoal.workflows.segments.methods import WITH_MEANS, Method, cluster

_MOST_ROWS = 2000
_ROWS_PER_SEGMENT = 50
_MOST_SEGMENTS = 100
_FEWEST_ROWS = 20
_RESAMPLES = 10
_RESAMPLED_SHARE = 0.7
# How much of the way from the silhouette of formless rows to a perfect one counts as structure.
_LEAST_GAIN = 0.04
# The usual mark of no structure, for metrics with no formless rows. (Kaufman and Rousseeuw 1990)
_WEAK_SILHOUETTE = 0.25


class Separation(NamedTuple):
    """The silhouettes of some `rows`, and whether they are no better than formless rows have."""

    rows: Array
    values: Array
    is_weak: bool


def _formless_silhouette(points: Points, k: int, method: Method, threads: Threads) -> float:
    """Return the silhouette of k-means on uniform rows with the principal spreads of `points`."""
    centred = points.matrix - points.matrix.mean(axis=0, dtype=np.float64)
    spreads = np.linalg.svd(centred, compute_uv=False)
    rng, means = np.random.default_rng(method.seed), []
    # A few rows fall into chance groups, so they are drawn several times.
    for _ in range(min(_MOST_ROWS // len(points), _RESAMPLES) or 1):
        drawn = rng.random((len(points), len(spreads))) * (spreads / spreads[0])
        labels = fit_kmeans(drawn, k, refine=False, random_state=rng, n_jobs=method.n_jobs).labels
        means.append(silhouettes(method.objects(drawn), labels[None], threads).mean())
    return float(np.mean(means))


def _is_weak(method: Method, sample: Objects, labels: Array, silhouette: float) -> bool:
    if isinstance(sample, Points) and sample.is_sparse:
        # Sparse rows are all far apart, so even clear groups have hardly any silhouette.
        return False
    if not (isinstance(sample, Points) and (sample.on_sphere or method.metric == "euclidean")):
        return bool(silhouette < _WEAK_SILHOUETTE)
    threads, k = Threads(method.n_jobs), int(labels.max()) + 1
    if not np.ptp(sample.matrix, axis=0).any():
        return True
    if least_parting(sample.matrix, labels, k) >= PARTED:
        return False
    straight = method._replace(metric="euclidean")
    if sample.on_sphere:
        silhouette = silhouettes(straight.objects(sample.matrix), labels[None], threads).mean()
    formless = _formless_silhouette(sample, k, straight, threads)
    return bool(silhouette - formless < _LEAST_GAIN * (1 - formless))


@aside("Measuring silhouettes")
def separation(method: Method, objects: Objects, labels: Array) -> Separation | None:
    """Measure the silhouettes among a sample of the rows. None if they are not defined."""
    threads, k = Threads(method.n_jobs), int(labels.max()) + 1
    rows = some_rows(len(labels), _MOST_ROWS * (1 + min(k // 10, 4)), method.seed)
    present, labels = np.unique(labels[rows], return_inverse=True)
    if not 1 < len(present) < len(rows):
        return None
    sample = objects[rows]
    values = silhouettes(sample, labels[None], threads)[0]
    can_tell = len(rows) >= _FEWEST_ROWS and k <= _MOST_SEGMENTS
    return Separation(rows, values, can_tell and _is_weak(method, sample, labels, values.mean()))


def _overlaps(ours: Array, theirs: Array, k: int) -> Array:
    """Return each of our clusters' best Jaccard index with one of theirs, or NaN if absent."""
    both = np.bincount(ours * k + theirs, minlength=k * k).reshape(k, k)
    sizes = both.sum(axis=1, keepdims=True)
    best = (both / np.maximum(sizes + both.sum(axis=0) - both, 1)).max(axis=1)
    return np.where(sizes[:, 0] > 0, best, np.nan)


def _for_a_share(method: Method, share: float) -> Method:
    """Return `method` with its limits on sizes scaled to a share of the rows, rounded outwards."""
    least, most = method.min_size, method.max_size
    return method._replace(
        min_size=least and int(least * share), max_size=most and int(most * share) + 1
    )


@aside("Resampling")
def stability(method: Method, data: Any, labels: Array, k: int) -> Array | None:
    """Return each segment's stability, from 0 to 1, or None where it would mean nothing."""
    # The rows may be a sample, which a tiny segment is not in.
    n_rows, n_present = len(labels), np.count_nonzero(np.bincount(labels))
    most = max(_MOST_ROWS, _ROWS_PER_SEGMENT * k) if method.name in WITH_MEANS else _MOST_ROWS
    size = min(int(_RESAMPLED_SHARE * n_rows), most)
    if method.has_start or n_rows < _FEWEST_ROWS or not 1 < k <= min(_MOST_SEGMENTS, size // 2):
        return None
    overlaps = []
    for turn in range(_RESAMPLES):
        report(Progress("Resampling", turn, _RESAMPLES))
        rows = some_rows(n_rows, size, method.seed + 1 + turn)
        some = data[np.ix_(rows, rows)] if method.metric == "precomputed" else data[rows]
        with collected():
            again = cluster(_for_a_share(method, size / n_rows), some, int(n_present))
        overlaps.append(_overlaps(labels[rows], again.labels, k))
    seen = np.count_nonzero(~np.isnan(overlaps), axis=0)
    return np.asarray(np.nansum(overlaps, axis=0) / np.maximum(seen, 1))
