"""The scores of a clustering, against scikit-learn and, for silhouettes, the kmedoids package."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import kmedoids
import numpy as np
import pandas as pd
import polars as pl
import sklearn.metrics

import shoal
from benchmarks.harness import Case
from benchmarks.sweep.relatives.tables import Table, agree, dense, every_kind, plain, sizes

LABELS: dict[str, Callable[[Any], Any]] = {
    "numbers": np.asarray,
    "NumPy strings": lambda labels: np.char.add("group ", labels.astype(str)),
    "a list of strings": lambda labels: [f"group {label}" for label in labels],
    "pandas strings": lambda labels: pd.Series(LABELS["a list of strings"](labels)),
    "Polars strings": lambda labels: pl.Series(LABELS["a list of strings"](labels)),
}
# kmedoids needs the whole matrix of distances.
_MOST_ROWS_FOR_A_MATRIX = 10_000


def _case(score: str, table: Table, held: str = "numbers", metric: str | None = None) -> Case:
    labels = cache(lambda: LABELS[held](shoal.KMeans(table.k, refine=False).fit_predict(given())))
    options, is_silhouette = {"metric": metric} if metric else {}, score.startswith("silhouette")
    given = table.rows
    rows = cache(lambda: shoal.pairwise_distances(given()) if metric == "precomputed" else given())

    def by_sklearn(_: int) -> Any:
        taken = rows() if is_silhouette or not table.is_sparse else dense(rows())
        return getattr(sklearn.metrics, score)(taken, labels(), **options)

    def by_kmedoids(_: int) -> Any:
        matrix, each = sklearn.metrics.pairwise_distances(rows(), **options), "samples" in score
        return kmedoids.silhouette(matrix, labels(), samples=each)[each]

    # Among thousands of clusters, scikit-learn takes several times as long as kmedoids.
    peers = {} if is_silhouette and table.k > 1000 else {"sklearn": by_sklearn}
    if is_silhouette and table.n_rows <= _MOST_ROWS_FOR_A_MATRIX:
        peers["kmedoids"] = by_kmedoids
    details = [table.name, *options.values(), *([] if held == "numbers" else [f"labels as {held}"])]
    return Case(
        ", ".join([score, *details]),
        lambda _: getattr(shoal, score)(rows(), labels(), **options),
        peers,
        agree(1e-4),
    )


def cases() -> Iterator[Case]:
    many = plain(6000, k=5000)
    for score, usual in (
        ("silhouette_score", 2000),
        ("calinski_harabasz_score", 20_000),
        ("davies_bouldin_score", 20_000),
    ):
        yield from (_case(score, table) for table in (*every_kind(usual), many))
        yield from (_case(score, plain(usual), held) for held in LABELS if held != "numbers")
    yield from (_case("silhouette_samples", table) for table in sizes(2000)[:2])
    for metric in "manhattan", "cosine", "chebyshev", "precomputed":
        yield _case("silhouette_score", plain(2000), metric=metric)
