"""One pass of `partial_fit`, against scikit-learn's MiniBatchKMeans."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import MiniBatchKMeans

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array

SETS = [("letter", 26, 1000), ("mnist_10k", 10, 1000), ("minilm_20k", 256, 4000)]


def _fed(model: Any, rows: Array, size: int) -> Any:
    for start in range(0, len(rows), size):
        model.partial_fit(rows[start : start + size])
    return model


def _check(losses: dict[str, list[float]]) -> str:
    excess = np.median(losses["shoal"]) / np.median(losses["sklearn"]) - 1
    if excess > 0.01:
        raise WrongAnswerError(f"SSE is {excess:+.1%}")
    return f"SSE {excess:+.1%}"


def case(name: str, rows: Array, k: int, size: int) -> Case:
    return Case(
        f"{name}, k={k}, batches of {size:,}",
        lambda seed: _fed(shoal.KMeans(k, random_state=seed), rows, size),
        {"sklearn": lambda seed: _fed(MiniBatchKMeans(k, random_state=seed), rows, size)},
        _check,
        lambda model: points.sse(rows, model.cluster_centers_),
    )


def cases(data: Path) -> Iterator[Case]:
    for size in 1000, 50_000:
        yield case("blobs 1,000,000 x 16", points.blobs(1_000_000, 16, 64), 64, size)
    for name, k, size in SETS:
        yield case(name, points.load(data, name), k, size)
