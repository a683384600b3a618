"""Making hierarchies, cutting them and judging them."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import fastcluster
import numpy as np
import quitefastmst
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.metrics import euclidean_distances

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.suites import bisecting
from benchmarks.suites.linkage import heights
from benchmarks.sweep.hierarchies.tables import Table, agreeing, dense, other_holders
from shoal.cluster.hierarchy.agglomerative import GEOMETRIC, METHODS

# Past this the peers' matrices only lose to their other ways, and SciPy to fastcluster.
_MOST_ROWS_FOR_ALL_PEERS = 3000
_MOST_COLUMNS_FOR_DIFFERENCES = 100


def _for_a_peer(table: Table) -> Any:
    """Return what SciPy and fastcluster take, by the quickest way to it."""
    if table.form == "square":
        return squareform(table.data, checks=False)
    if table.form == "sparse" or table.n_columns > _MOST_COLUMNS_FOR_DIFFERENCES:
        return squareform(euclidean_distances(table.data), checks=False)
    return table.data


def _linkage_peers(table: Table, method: str, metric: str) -> dict[str, Callable[[int], Any]]:
    name = {"manhattan": "cityblock", "precomputed": "euclidean"}.get(metric, metric)
    narrow = table.n_columns <= _MOST_COLUMNS_FOR_DIFFERENCES and table.form != "sparse"
    peers = {}
    if narrow and method == "single" and metric == "euclidean" and table.n_columns > 1:
        peers["quitefastmst"] = lambda _: quitefastmst.mst_euclid(np.asarray(table.data))
    if narrow and method in ("single", *GEOMETRIC) and not table.is_given:
        peers["fastcluster, vectors"] = lambda _: fastcluster.linkage_vector(
            table.data, method, name
        )
    few = table.n_rows <= _MOST_ROWS_FOR_ALL_PEERS
    if few or not peers:
        peers["fastcluster"] = lambda _: fastcluster.linkage(_for_a_peer(table), method, name)
    if few:
        peers["SciPy"] = lambda _: hierarchy.linkage(_for_a_peer(table), method, name)
    if "quitefastmst" in peers and table.n_rows > 10_000:
        return {"quitefastmst": peers["quitefastmst"]}
    return peers


def _linkage(method: str, table: Table, metric: str = "") -> Case:
    return Case(
        f"linkage {method} {metric}".strip() + f", {table}",
        lambda _: shoal.linkage(table.data, method, metric or table.metric),
        _linkage_peers(table, method, metric or table.metric),
        agreeing(),
        heights,
    )


def _linkages() -> Iterator[Case]:
    for method in METHODS:
        yield _linkage(method, Table(150, 4))
        yield _linkage(method, Table(1000))
    for method in "single", "average", "ward", "centroid":
        yield _linkage(method, Table(10_000))
    awkward = [Table(1000, 2), Table(3000), Table(3000, 1), Table(300, 10_000)]
    awkward += [Table(3000, 10, form) for form in ("sorted", "duplicates")]
    awkward += [Table(1000, 10, form) for form in ("sparse", "condensed", "square")]
    for method in "single", "average", "ward":
        for table in awkward:
            yield _linkage(method, table)
    for table in other_holders():
        yield _linkage("ward", table)
    for method in "single", "ward", "centroid":
        yield _linkage(method, Table(10_000, 1, "widening gaps"))
    yield _linkage("single", Table(100_000, 2))
    for metric in "manhattan", "cosine":
        yield _linkage("single", Table(3000), metric)
        yield _linkage("average", Table(1000), metric)


def _is_a_hierarchy(results: dict[str, list[Any]]) -> str:
    matrix = results["shoal"][0]
    if not (hierarchy.is_valid_linkage(matrix) and hierarchy.is_monotonic(matrix)):
        raise WrongAnswerError("it is no hierarchy of rising heights")
    return "valid"


def _from_above(method: str, table: Table) -> Case:
    def ours(_: int) -> Any:
        return shoal.linkage(table.data, method, table.metric)

    return Case(f"linkage {method}, {table}", ours, {}, _is_a_hierarchy)


def _sizes(labels: Any) -> Any:
    return np.sort(np.unique(labels, return_counts=True)[1])


def _coefficient(matrix: Any) -> float:
    """The definition, as a user would write it in NumPy."""
    lone = (matrix[:, :2] <= len(matrix)).sum(axis=1)
    return float(1 - lone @ matrix[:, 2] / (lone.sum() * matrix[:, 2].max()))


def _readings(table: Table) -> Iterator[Case]:
    matrix = cache(lambda: shoal.linkage(table.data, "ward", table.metric))
    for k in sorted({2, min(5000, table.n_rows // 2)}):
        yield Case(
            f"cut, k={k:,}, {table.n_rows:,} rows",
            lambda _, k=k: shoal.cut(matrix(), n_clusters=k),
            {"SciPy": lambda _, k=k: hierarchy.fcluster(matrix(), k, "maxclust")},
            agreeing(0),
            _sizes,
        )
    yield Case(
        f"cut, height, {table.n_rows:,} rows",
        lambda _: shoal.cut(matrix(), height=10),
        {"SciPy": lambda _: hierarchy.fcluster(matrix(), 10, "distance")},
        agreeing(0),
        _sizes,
    )
    for function in shoal.agglomerative_coefficient, shoal.divisive_coefficient:
        yield Case(
            f"{function.__name__}, {table.n_rows:,} rows",
            lambda _, function=function: function(matrix()),
            {},
            lambda results: agreeing()({**results, "NumPy": [_coefficient(matrix())]}),
        )


def _cophenetic(table: Table) -> Case:
    matrix = cache(lambda: shoal.linkage(table.data, "ward", table.metric))

    def theirs(_: int) -> Any:
        data = _for_a_peer(table)
        return hierarchy.cophenet(matrix(), data if np.ndim(data) == 1 else pdist(data))[0]

    return Case(
        f"cophenetic_correlation, {table}",
        lambda _: shoal.cophenetic_correlation(matrix(), table.data, table.metric),
        {"SciPy": theirs},
        agreeing(),
    )


def _agglomerative(table: Table, k: int, method: str = "ward") -> Case:
    options = {"linkage": method, "metric": table.metric}

    def by_fastcluster(_: int) -> Any:
        on_vectors = method == "ward" and table.n_rows > _MOST_ROWS_FOR_ALL_PEERS
        link = fastcluster.linkage_vector if on_vectors else fastcluster.linkage
        return hierarchy.fcluster(link(_for_a_peer(table), method), k, "maxclust")

    peers = {"fastcluster": by_fastcluster}
    if table.n_rows <= _MOST_ROWS_FOR_ALL_PEERS and table.form != "sparse":
        model = cluster.AgglomerativeClustering(k, **options)
        peers["sklearn"] = lambda _: model.fit_predict(table.data)
    return Case(
        f"AgglomerativeClustering.fit_predict {method}, k={k:,}, {table}",
        lambda _: shoal.AgglomerativeClustering(k, **options).fit_predict(table.data),
        peers,
        agreeing(0),
        _sizes,
    )


def _bisecting(table: Table, k: int) -> Case:
    def ours(seed: int) -> Any:
        return shoal.DivisiveClustering(k, method="bisecting", random_state=seed).fit(table.data)

    return Case(
        f"DivisiveClustering.fit bisecting, k={k:,}, {table}",
        ours,
        {"sklearn": lambda seed: cluster.BisectingKMeans(k, random_state=seed).fit(table.data)},
        # One seed of the peer's may be lucky.
        lambda losses: bisecting.no_worse(losses, 0.05),
        lambda model: bisecting.sse_of_labels(np.asarray(dense(table.data)), model.labels_),
    )


def _diana(table: Table) -> Case:
    return Case(
        f"DivisiveClustering.fit diana, {table}",
        lambda _: shoal.DivisiveClustering(8, metric=table.metric).fit(table.data),
        {},
        _is_a_hierarchy,
        lambda model: model.linkage_matrix_,
    )


def cases() -> Iterator[Case]:
    yield from _linkages()
    sizes = Table(150, 4), Table(1000), Table(10_000)
    for method in "diana", "bisecting":
        for table in *sizes, Table(1000, 10, "sparse"), Table(3000, 10, "duplicates"):
            yield _from_above(method, table)
    for table in *sizes[:2], Table(100_000, 2):
        yield from _readings(table)
    kinds = [Table(1000, 10, form) for form in ("pandas", "Polars", "float32", "sparse")]
    given = [Table(1000, 10, form) for form in ("condensed", "square")]
    for table in *sizes, *kinds, *given:
        yield _cophenetic(table)
    for table in *sizes[:2], *kinds:
        yield _agglomerative(table, 2)
    yield _agglomerative(sizes[2], 5000)
    yield _agglomerative(given[1], 8, "average")
    for table in *sizes[:2], kinds[0], given[0]:
        yield _diana(table)
    awkward = [Table(10_000, 1), Table(300, 10_000), Table(1000, 10, "sparse")]
    awkward += [Table(10_000, 10, form) for form in ("sorted", "duplicates")]
    for table in sizes[0], sizes[2], Table(100_000), *other_holders(10_000), *awkward:
        yield _bisecting(table, 8)
    yield _bisecting(sizes[2], 2)
    yield _bisecting(sizes[2], 5000)
