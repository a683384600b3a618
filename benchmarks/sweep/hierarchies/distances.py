"""Tables of distances, against SciPy and scikit-learn."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import metrics

import shoal
from benchmarks.harness import Case
from benchmarks.sweep.hierarchies.tables import Table, agreeing, other_holders

_FORMS = {"hamming": "whole numbers", "jaccard": "flags"}
_BY_PRODUCTS = "euclidean", "cosine"


def _gower(rows: Any) -> Any:
    """Gower's distance, where every column holds numbers and none has a gap."""
    return squareform(pdist(rows / (np.ptp(rows, axis=0) * rows.shape[1]), "cityblock"))


def _square(table: Table, metric: str = "euclidean") -> Case:
    power = {"p": 3} if metric == "minkowski" else {}
    name = "cityblock" if metric == "manhattan" else metric
    peers = {}
    if metric == "gower":
        peers["SciPy"] = lambda _: _gower(table.data)
    elif table.is_given:
        peers["SciPy"] = lambda _: squareform(table.data)
    elif table.form != "sparse":
        peers["SciPy"] = lambda _: squareform(pdist(table.data, name, **power))
    if metric in _BY_PRODUCTS or table.form == "sparse":
        peers["sklearn"] = lambda _: metrics.pairwise_distances(table.data, metric=metric)
    return Case(
        f"pairwise_distances {metric}, {table}",
        lambda _: shoal.pairwise_distances(table.data, metric=metric, **power),
        peers,
        agreeing(1e-5),
        lambda distances: distances[:200].copy(),
    )


def _oblong(ours: Table, theirs: Table) -> Case:
    return Case(
        f"pairwise_distances euclidean, {ours} by {theirs.n_rows:,}",
        lambda _: shoal.pairwise_distances(ours.data, theirs.data),
        {
            "SciPy": lambda _: cdist(ours.data, theirs.data),
            "sklearn": lambda _: metrics.pairwise_distances(ours.data, theirs.data),
        },
        agreeing(),
    )


def cases() -> Iterator[Case]:
    for table in Table(150, 4), Table(10_000), Table(1000, 1), Table(300, 10_000), *other_holders():
        yield _square(table)
    others = "manhattan", "minkowski", "chebyshev", "correlation", "hamming", "jaccard", "gower"
    for metric in *_BY_PRODUCTS, *others:
        yield _square(Table(1000, 10, _FORMS.get(metric, "float64")), metric)
    for metric in *_BY_PRODUCTS, "manhattan":
        yield _square(Table(1000, 10, "sparse"), metric)
    yield _square(Table(1000, 10, "condensed"), "precomputed")
    for n_ours, n_theirs in (1, 1000), (1000, 1000), (100_000, 8), (8, 100_000):
        yield _oblong(Table(n_ours), Table(n_theirs))
