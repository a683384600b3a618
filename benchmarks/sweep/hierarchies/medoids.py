"""k-medoids, against the `kmedoids` package with its matrix made as in the suite `medoids`."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import kmedoids
import numpy as np
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import euclidean_distances

import shoal
from benchmarks.harness import Case
from benchmarks.suites import medoids as suite
from benchmarks.sweep.hierarchies.tables import Table, agreeing, other_holders
from shoal.compute.threads import usable_cores


def _matrix(table: Table) -> Any:
    if table.is_given:
        return (table.data if table.form == "square" else squareform(table.data)).T
    if table.form == "sparse":
        return euclidean_distances(table.data.astype(np.float32)).T
    return suite.float32_matrix(np.asarray(table.data, np.float32)).T


def _loss(table: Table, medoids: Any) -> float:
    if table.is_given:
        return float(_matrix(table)[medoids].min(axis=0).sum())
    rows = table.data if table.form == "sparse" else np.asarray(table.data, float)
    return float(euclidean_distances(rows, rows[medoids]).min(axis=1).sum())


def _fit(table: Table, k: int, method: str = "auto") -> Case:
    def ours(seed: int) -> Any:
        model = shoal.KMedoids(k, metric=table.metric, method=method, random_state=seed)
        return model.fit(table.data).medoid_indices_

    def theirs(cores: int, seed: int) -> Any:
        return kmedoids.fasterpam(_matrix(table), k, random_state=seed, n_cpu=cores).medoids

    peers = {f"kmedoids on {cores}": partial(theirs, cores) for cores in {1, usable_cores()}}
    if method == "pam":
        peers = {"kmedoids": lambda _: kmedoids.fastpam1(_matrix(table), k, init="build").medoids}
    return Case(
        f"KMedoids.fit {method}, k={k:,}, {table}",
        ours,
        peers,
        # One seed of the peer's may be lucky.
        lambda losses: suite.no_worse(losses, 0.01),
        partial(_loss, table),
    )


def _uses(table: Table) -> Iterator[Case]:
    """The peer is what a user does with the medoids that `kmedoids` gives."""
    model = cache(lambda: shoal.KMedoids(8).fit(Table(1000, table.n_columns, table.form).data))
    theirs = {
        "predict": lambda distances: distances.argmin(axis=1),
        "transform": lambda distances: distances,
        "score": lambda distances: -distances.min(axis=1).sum(),
    }
    for name, finish in theirs.items():
        yield Case(
            f"KMedoids.{name}, {table}",
            lambda _, name=name: getattr(model(), name)(table.data),
            {"SciPy": lambda _, finish=finish: finish(cdist(table.data, model().cluster_centers_))},
            agreeing(),
        )


def cases() -> Iterator[Case]:
    for method in "pam", "auto":
        yield _fit(Table(150, 4), 3, method)
        yield _fit(Table(1000), 8, method)
    for method in "auto", "sampled":
        yield _fit(Table(10_000), 8, method)
    for k in 2, 26, 500:
        yield _fit(Table(1000), k)
    yield _fit(Table(3000), 26)
    yield _fit(Table(6000), 5000)
    forms = "sorted", "duplicates", "sparse", "condensed", "square"
    awkward = Table(1000, 1), Table(300, 10_000), *(Table(1000, 10, form) for form in forms)
    for table in *other_holders(), *awkward:
        yield _fit(table, 8)
    for table in Table(1), Table(1000), Table(100_000), Table(1000, 10, "pandas"):
        yield from _uses(table)
