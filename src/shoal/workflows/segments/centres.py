"""Centres that stand for a clustering, so that other rows can join the nearest.

The clusters of a hierarchy need not be round, so each gets several: the means of its parts, or
under a metric that has no means, their medoids.
"""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.distance.compressed import is_sparse
from shoal.distance.points import CENTRE_METRICS
from shoal.errors import InputError
from shoal.tables.wording import collected
from shoal.workflows.segments.counting import some_rows
from shoal.workflows.segments.methods import Clustering, Method, cluster

_MOST_CENTRES = 12
_ROWS_PER_CENTRE = 8
# The mean of fewer rows would all but give them away.
_FEWEST_ROWS = 3
_MOST_ROWS = 5000


def are_rows(method: str, metric: str) -> bool:
    """Say whether the centres are medoids, and so real rows."""
    return method == "medoids" or metric not in CENTRE_METRICS


def check_may_save(method: str, metric: str, *, save_rows: bool) -> None:
    """Refuse to save a model that cannot be made, or whose centres would give rows away."""
    _check_has_centres(method, metric)
    if are_rows(method, metric) and not save_rows:
        raise InputError(
            "The centres of this model are medoids, so its file would hold real rows. "
            "To allow that, give `save_rows=True`."
        )


def _check_has_centres(method: str, metric: str) -> None:
    """Refuse to make a model of a clustering that no centres can stand for."""
    if method == "single":
        raise InputError(
            "Single linkage makes chains, which no centres can stand for, so it cannot be saved "
            "or take new rows. Use `method='ward'` or `method='average'`."
        )
    if metric == "precomputed":
        raise InputError(
            "With `metric='precomputed'` new rows cannot be measured, so there is no model. "
            "Cluster the columns that the distances came from."
        )


def _dense(rows: Any) -> Array:
    return np.asarray(rows.toarray() if is_sparse(rows) else rows)


def _centres_of_one(method: Method, data: Any, coded: Array, rows: Array) -> Array:
    rows = rows[some_rows(len(rows), _MOST_ROWS, method.seed)]
    flat = method._replace(name="medoids" if are_rows(method.name, method.metric) else "kmeans")
    parts = cluster(flat, data[rows], min(len(rows) // _ROWS_PER_CENTRE, _MOST_CENTRES) or 1)
    if parts.centres is None:
        return _dense(coded[rows[parts.medoids]])
    sizes = np.bincount(parts.labels)
    return parts.centres[sizes >= min(_FEWEST_ROWS, sizes.max())]


@aside("Finding centres")
def centres_of(method: Method, found: Clustering, data: Any, coded: Array) -> tuple[Array, Array]:
    """Return centres among the `coded` rows, and the cluster of each. `data` was clustered."""
    _check_has_centres(method.name, method.metric)
    own = found.centres if found.medoids is None else _dense(coded[found.medoids])
    if own is not None:
        return own, np.arange(len(own), dtype=np.int32)
    blank = method.objects(data).blank
    labels = found.labels if blank is None else np.where(blank, -1, found.labels)
    clusters = np.unique(labels[labels >= 0])
    with collected():
        parts = [
            _centres_of_one(method, data, coded, np.flatnonzero(labels == c)) for c in clusters
        ]
    return np.concatenate(parts), np.repeat(clusters, list(map(len, parts)))
