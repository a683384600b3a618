"""Small jobs that between them reach every kernel, in each form that users' data can give it.

A kernel is compiled for each type of row and each metric, and some are used only from a certain
number of rows or columns on. The jobs use nothing but Shoal's public names.
"""

import io
import tempfile
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from PIL import Image
from scipy import sparse

import shoal
from shoal.compute.arrays import Array

_FEW_ROWS, _SOME_ROWS, _MANY_ROWS = 60, 600, 4200
_K = 3

_MEAN_METRICS = ("euclidean", "manhattan", "cosine")
_METRICS = (*_MEAN_METRICS, "chebyshev", "minkowski", "hamming", "jaccard")
_LINKAGES = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
_MINERS = ("auto", "apriori", "fpgrowth", "eclat", "charm", "partition", "rarm", "ais", "setm")


def _numbers(n_rows: int, width: int) -> Array:
    return np.random.default_rng(0).normal(size=(n_rows, width)) + np.arange(n_rows)[:, None] % _K


def _rows(n_rows: int, *widths: int) -> Iterator[Any]:
    """Yield rows of each width, as float64, float32 and sparse."""
    for width in widths:
        rows = _numbers(n_rows, width)
        yield from (rows, rows.astype(np.float32), sparse.csr_array(rows))


def _under(metric: str) -> dict[str, Any]:
    return {"metric": metric, "p": 3} if metric == "minkowski" else {"metric": metric}


def _measurable() -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield a few rows of each type with each metric, as the keywords that name it."""
    yield from product(_rows(_FEW_ROWS, 3, 64), map(_under, _METRICS))
    rows = _numbers(_FEW_ROWS, 3)
    yield rows, {"metric": "gower"}
    for kind in (np.float64, np.float32):
        yield shoal.pairwise_distances(rows).astype(kind), {"metric": "precomputed"}


def _apply(model: Any, width: int, *methods: str) -> None:
    """Apply a fitted model to new rows of each type, which need not be that of its own."""
    for rows, method in product([*_rows(1, width), *_rows(_MANY_ROWS, width)], methods):
        getattr(model, method)(rows)


def _kmeans() -> None:
    for rows, metric, k in product(_rows(_MANY_ROWS, 3, 16, 64), _MEAN_METRICS, (_K, 40)):
        model = shoal.KMeans(k, metric=metric, max_iter=3).fit(rows)
        _apply(model, rows.shape[1], "predict", "transform", "score")
    for rows in _rows(_FEW_ROWS, 1, 3, 64):
        shoal.KMeans(_K).fit(rows).partial_fit(rows)
        shoal.KMeans(_K, init="pca-part").fit(rows)


def _fuzzy() -> None:
    for rows in _rows(_FEW_ROWS, 3, 64):
        _apply(shoal.FuzzyCMeans(_K).fit(rows), rows.shape[1], "predict_membership", "score")


def _constrained() -> None:
    apart = [
        (row, other) for row in range(20) for other in range(row + 1, 20) if (other - row) % _K
    ]
    for rows, metric in product(_rows(_FEW_ROWS, 3), _MEAN_METRICS):
        for least in (None, 15):
            model = shoal.ConstrainedKMeans(_K, min_size=least, metric=metric)
            model.fit(rows).fit(rows, must_link=[(30, 31)], cannot_link=apart)
    for rows in _rows(_SOME_ROWS, 3):
        shoal.ConstrainedKMeans(2).fit(rows, cannot_link=[(0, 3), (3, 6), (6, 9)])
        shoal.ConstrainedKMeans(_K + 1, min_size=_SOME_ROWS // (_K + 1) - 1).fit(rows)


def _medoids() -> None:
    for (rows, how), method in product(_measurable(), ("fasterpam", "pam", "sampled")):
        shoal.KMedoids(_K, method=method, **how).fit(rows).predict(rows)
    for rows, metric in product(_rows(_SOME_ROWS, 3), _METRICS):
        shoal.KMedoids(_K, **_under(metric)).fit(rows)
    for rows in _rows(2 * _MANY_ROWS, 3):
        shoal.KMedoids(40, method="sampled").fit(rows)


def _hierarchies() -> None:
    for rows, how in _measurable():
        shoal.linkage(rows, "single", **how)
        shoal.linkage(rows, "diana", **how)
    tree = shoal.linkage(_numbers(_FEW_ROWS, 3))
    for rows in _rows(_FEW_ROWS, 3):
        shoal.cophenetic_correlation(tree, rows)
    shoal.cut(tree, n_clusters=_K)
    shoal.cut(tree, height=1)
    for rows in [*_rows(_FEW_ROWS, 3), *_rows(_MANY_ROWS, 3), _numbers(_MANY_ROWS, 64)]:
        for method in _LINKAGES:
            shoal.linkage(rows, method)
        shoal.DivisiveClustering(_K, method="bisecting").fit(rows)
    for width in (3, 64):
        shoal.linkage(np.arange(_MANY_ROWS)[:, None] ** 2 * np.ones(width), "ward")
    for metric in _METRICS:
        shoal.linkage(_numbers(_MANY_ROWS, 3), "single", **_under(metric))
    for method in _LINKAGES:
        with shoal.trace(file=io.StringIO()):
            shoal.linkage(_numbers(5, 2), method)


def _scores() -> None:
    labels = np.arange(_FEW_ROWS) % _K
    for rows, how in _measurable():
        shoal.silhouette_score(rows, labels, **how)
        if how["metric"] != "precomputed":
            shoal.pairwise_distances(rows, **how)
    for rows in _rows(_FEW_ROWS, 3, 64):
        shoal.calinski_harabasz_score(rows, labels)
        shoal.davies_bouldin_score(rows, labels)
        for metric in _MEAN_METRICS:
            shoal.choose_k(rows, range(2, 5), metric=metric)


def _rules() -> None:
    common = np.random.default_rng(0).integers(8, size=(200, 4)).tolist()
    # A result holds its items in the narrowest type that fits them all.
    for spell, n_items in product((str, int, lambda item: item << 40), (10, 1000, 100_000)):
        lists = common + [[item] for item in range(n_items)]
        baskets = shoal.Baskets.from_lists([list(map(spell, items)) for items in lists])
        for miner, kind in product(_MINERS, ("all", "closed", "maximal")):
            shoal.frequent_itemsets(baskets, min_count=5, algorithm=miner, kind=kind).sort("count")
        shoal.association_rules(baskets, min_count=5, min_confidence=0)
        shoal.association_rules(baskets, min_count=5, drop_redundant=True, alpha=0.5)
    baskets = shoal.Baskets.from_lists(common)
    shoal.frequent_itemsets(baskets, top=5)
    # Millions of itemsets are turned into rules a batch at a time.
    shoal.association_rules([range(21)], min_count=1, min_lift=2, max_consequent=1)
    shoal.negative_rules(baskets, max_len=3)
    shoal.discover_rules(baskets)
    shoal.Recommender().fit(baskets).recommend([0])
    shoal.SupportTrie(baskets).add(baskets)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "orders.csv")
        lines = (
            f'{order},"item {item}"\n' for order, items in enumerate(common * 100) for item in items
        )
        path.write_text("".join(["order,item\n", *lines]))
        in_parts = shoal.Baskets.read(path, basket="order", item="item", memory="1MB")
        shoal.association_rules(in_parts, min_support=0.1)
        shoal.frequent_itemsets(in_parts, min_support=0.1)
    shoal.Baskets.from_onehot(np.eye(3, dtype=bool))


def _segments() -> None:
    table = pl.DataFrame(_numbers(_FEW_ROWS, 3)).with_columns(
        kind=pl.Series(["a", "b"] * (_FEW_ROWS // 2))
    )
    found = shoal.segment(table)
    found.rules()
    found.profile()
    found.assign(table)
    shoal.discover_rules(shoal.Baskets.from_table(table))
    pixels = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    shoal.segment_image(Image.fromarray(pixels))
    with tempfile.TemporaryDirectory() as folder:
        for number, part in enumerate(np.split(pixels, 4)):
            Image.fromarray(part).save(Path(folder, f"{number}.png"))
        shoal.segment(folder, 2)


_JOBS = {
    job.__name__.lstrip("_"): job
    for job in (_kmeans, _fuzzy, _constrained, _medoids, _hierarchies, _scores, _rules, _segments)
}


def rehearse(kind: str) -> None:
    """Run the jobs of one kind of work, and drop their results and notes."""
    with warnings.catch_warnings(action="ignore"):
        _JOBS[kind]()
