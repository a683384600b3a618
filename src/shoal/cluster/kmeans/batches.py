"""k-means over batches that are each seen once.

All that is kept of past rows is each cluster's moments. A batch's rows join their nearest centres,
and each centre is the mean of all that it has had (MacQueen 1967). That alone would never find a
group that first appears in a late batch. So a batch that fits badly, or that outweighs the past, is
clustered afresh together with the old means, as heavy rows (Guha and others 2003): old clusters may
then merge, and free their centres.
"""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from shoal.cluster import checks
from shoal.cluster.kmeans.assignment import nearest_centres
from shoal.cluster.kmeans.fit import fit_points
from shoal.cluster.kmeans.partition import CentreRule, Partition
from shoal.cluster.kmeans.request import check_mean_metric, checked_settings, checked_start
from shoal.cluster.kmeans.result import KMeansFit, inertia, with_blanks_first
from shoal.cluster.kmeans.tally import Moments, Tally
from shoal.compute.arrays import Array, frozen
from shoal.compute.aside import aside
from shoal.compute.parameters import whole_number
from shoal.compute.remote import is_dask
from shoal.compute.threads import Threads
from shoal.distance.objects import joined
from shoal.distance.points import UNWEIGHTED, Points
from shoal.errors import InputError

# A batch fits badly if its mean cost is this many times that of the past.
_SURPRISE = 1.5


def _loss(moments: Moments, centres: Array) -> float:
    return float(moments.scatters.sum() + moments.weights @ ((moments.means - centres) ** 2).sum(1))


def _regrouped(past: Moments, places: Points, centres: Array, threads: Threads) -> Moments:
    """Hand each old cluster, whole, to the centre that is nearest to its place."""
    labels = nearest_centres(places, centres, threads)
    means = Points.under("euclidean", frozen(past.means), places.magnitude, frozen(past.weights))
    pooled = Tally(means, len(centres), threads).update(labels)
    return replace(
        pooled, scatters=pooled.scatters + np.bincount(labels, past.scatters, len(centres))
    )


def _refitted(
    past: Moments, centres: Array, batch: Points, n_clusters: int, **settings: Any
) -> tuple[Moments, Partition]:
    threads, settings["refine"] = settings["threads"], True
    magnitude = float(np.abs(centres).max())
    places = Points.under(batch.metric_name, frozen(centres, batch.dtype), magnitude, UNWEIGHTED)
    both: Any = joined(places, batch)
    weights = np.concatenate([past.weights, batch.weighted(np.ones(len(batch)))])
    pooled = Points.under(batch.metric_name, both.matrix, both.magnitude, frozen(weights))
    init = centres if len(centres) == n_clusters else "k-means++"
    fit = fit_points(pooled, min(n_clusters, len(pooled)), init=init, **settings)
    new = Partition(batch, fit.centres.astype(batch.dtype), threads, brief=True)
    return _regrouped(past, places, new.centres, threads) + new.moments, new


def _first(batch: Points, n_clusters: int, init: Any, **settings: Any) -> tuple[Moments, Partition]:
    start = checked_start(init, batch, n_clusters, settings["threads"])
    if isinstance(start, str):
        start = fit_points(batch, min(n_clusters, len(batch)), init=start, **settings).centres
    new = Partition(batch, start, settings["threads"], brief=True)
    return deepcopy(new.moments), new


def _next(
    past: Moments, centres: Array, batch: Points, n_clusters: int, **settings: Any
) -> tuple[Moments, Partition]:
    """Return the moments of all rows so far, and the batch under the centres that it joined."""
    if len(centres) > n_clusters:
        raise InputError(f"`n_clusters` fell from {len(centres):,} between batches. Call fit.")
    new = Partition(batch, centres.astype(batch.dtype, copy=False), settings["threads"], brief=True)
    weight, old_weight = new.weights.sum(), past.weights.sum()
    surprise = new.loss * old_weight > _SURPRISE * _loss(past, centres) * weight
    if len(centres) < n_clusters or (settings["refine"] and (surprise or 2 * weight > old_weight)):
        return _refitted(past, centres, batch, n_clusters, **settings)
    return past + new.moments, new


@aside("Clustering a batch")
def fit_batch(
    data: Any,
    past: tuple[Moments, Array] | None,
    *,
    n_clusters: int,
    metric: str,
    init: Any,
    sample_weight: Any,
    **parameters: Any,
) -> KMeansFit:
    """Add a batch to the `past` moments and centres. The parameters are those of `shoal.KMeans`."""
    n_clusters = whole_number("n_clusters", n_clusters)
    settings = checked_settings(init, **parameters)
    threads = settings["threads"]
    if is_dask(data):
        raise InputError("A batch must be in memory. Give a whole Dask collection to fit instead.")
    check_mean_metric(metric, "batches")
    if past is not None and past[1].dtype == np.float64:
        # One narrow batch must not round the centres of the others.
        data = checks.as_floats("The data", data).astype(np.float64, copy=False)
    batch = checks.checked_points(data, metric, sample_weight, threads)
    if past is None:
        checks.check_enough_rows(batch, 1)
        moments, partition = _first(batch, n_clusters, init, **settings)
    else:
        moments, partition = _next(*past, batch, n_clusters, **settings)
    centres = CentreRule(batch, threads)(lambda: partition.labels, moments, partition.centres)
    labels = with_blanks_first(batch, partition.labels_at(centres))
    loss = inertia(batch, centres, labels, threads)
    return KMeansFit(labels, centres, loss, n_iter=1, converged=False, moments=moments)
