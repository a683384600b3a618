"""Agglomerative hierarchies, against the quicker of fastcluster's two ways, and quitefastmst."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import fastcluster
import numpy as np
import quitefastmst

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array

CASES = {
    "ward": ["birch1", "letter", "mnist_10k"],
    "average": ["letter", "mnist_10k"],
    "complete": ["letter", "mnist_10k"],
    "single": ["birch1", "letter", "mnist_10k"],
    "centroid": ["birch1", "letter", "mnist_10k"],
}
# Beyond these, a matrix does not fit, and working from the vectors is several times slower than it.
_MOST_ROWS_FOR_A_MATRIX = 30_000
_MOST_COLUMNS_FOR_VECTORS = 100


def untied(data: Path, name: str) -> Array:
    """Return a data set with a little noise, so that it has one right hierarchy."""
    rows = points.load(data, name).astype(np.float64)
    return rows + np.random.default_rng(0).normal(0, 1e-4 * rows.std(), rows.shape)


def heights(result: Any) -> Array:
    """Return the sorted heights of a linkage matrix, or of quitefastmst's tree."""
    return np.sort(result[0] if isinstance(result, tuple) else result[:, 2])


def _check(results: dict[str, list[Array]]) -> str:
    ours = results.pop("shoal")[0]
    gap = max(np.abs(ours / theirs[0] - 1).max() for theirs in results.values())
    if gap > 1e-8:
        raise WrongAnswerError(f"a height is off by {gap:.0e} of itself")
    return f"heights within {gap:.0e}"


def _case(method: str, name: str, rows: Array) -> Case:
    peers = {}
    if len(rows) <= _MOST_ROWS_FOR_A_MATRIX:
        peers["fastcluster"] = partial(fastcluster.linkage, rows, method)
    if method == "single":
        peers["quitefastmst"] = partial(quitefastmst.mst_euclid, rows)
    elif method in ("ward", "centroid") and rows.shape[1] <= _MOST_COLUMNS_FOR_VECTORS:
        peers["fastcluster, vectors"] = partial(fastcluster.linkage_vector, rows, method)
    return Case(
        f"{method}, {name}",
        lambda _: shoal.linkage(rows, method),
        {peer: lambda _, run=run: run() for peer, run in peers.items()},
        _check,
        heights,
    )


def cases(data: Path) -> Iterator[Case]:
    for method, names in CASES.items():
        for name in names:
            yield _case(method, name, untied(data, name))
