"""30 rounds of Lloyd's algorithm from the same start. faiss and superkmeans label no rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import sklearn.cluster
import sklearnex.cluster
from superkmeans import SuperKMeans

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array

ROUNDS = 30


def _faiss(rows: Array, start: Array) -> Array:
    model = faiss.Kmeans(rows.shape[1], len(start), niter=ROUNDS, max_points_per_centroid=len(rows))
    model.train(rows, init_centroids=start)
    return model.centroids


def _superkmeans(rows: Array, k: int) -> Array:
    """It takes no start, so only its time is compared."""
    model = SuperKMeans(
        k,
        rows.shape[1],
        hierarchical=False,
        iters=ROUNDS,
        sampling_fraction=1.0,
        max_points_per_cluster=len(rows),
        early_termination=False,
    )
    return model.train(rows)


def case(name: str, rows: Array, k: int) -> Case:
    rng = np.random.default_rng(0)
    start = rows[rng.choice(len(rows), k, replace=False)]
    # Whole-number rows tie exactly between starts, and each library breaks ties its own way.
    start += 0.01 * rows.std() * rng.standard_normal(start.shape)

    def estimator(kind: Any) -> Any:
        model = kind(k, init=start, n_init=1, max_iter=ROUNDS, tol=0)
        return lambda _: model.fit(rows).cluster_centers_

    def check(centres: dict[str, list[Array]]) -> str:
        excess = points.sse(rows, centres["shoal"][0]) / points.sse(rows, centres["sklearn"][0]) - 1
        if abs(excess) > 0.001:
            raise WrongAnswerError(f"SSE is {excess:+.3%} from scikit-learn's")
        return f"SSE {excess:+.4%}"

    peers = {
        "sklearn": estimator(sklearn.cluster.KMeans),
        "sklearnex": estimator(sklearnex.cluster.KMeans),
    }
    if rows.dtype == np.float32:
        peers["faiss"] = lambda _: _faiss(rows, start)
        peers["superkmeans"] = lambda _: _superkmeans(rows, k)
    return Case(f"{name}, {rows.dtype}", estimator(shoal.KMeans), peers, check)


def cases(data: Path) -> Iterator[Case]:
    for dtype in np.float32, np.float64:
        for name, rows, k in points.tables(data, points.LARGE_K):
            yield case(name, rows.astype(dtype), k)
