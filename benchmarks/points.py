"""The tables of numbers that the clustering suites run on."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import shoal
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array

SHAPES = [(1_000_000, 3, 16), (500_000, 16, 64), (100_000, 128, 256), (30_000, 768, 100)]
LARGE_K = [("letter", 200), ("mnist_10k", 100), ("minilm_20k", 256)]
OTHERS = [
    ("letter", 26),
    ("shuttle", 7),
    ("shuttle", 100),
    ("mnist_10k", 10),
    ("minilm_20k", 20),
    ("birch1", 100),
]


def blobs(n_rows: int, n_columns: int, n_blobs: int, seed: int = 0) -> Array:
    """Return overlapping float32 blobs of unit spread, with centres about six units apart."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((n_blobs, n_columns), np.float32) * (18 / n_columns) ** 0.5
    noise = rng.standard_normal((n_rows, n_columns), np.float32)
    return centres[rng.integers(n_blobs, size=n_rows)] + noise


def load(data: Path, name: str) -> Array:
    """Return a public data set as float32."""
    return np.load(data / "points" / f"{name}.npz")["X"].astype(np.float32)


def tables(data: Path, real: list[tuple[str, int]]) -> Iterator[tuple[str, Array, int]]:
    """Yield the name, rows and k of each of the four shapes of blobs, and of the `real` sets."""
    for n_rows, n_columns, k in SHAPES:
        yield f"blobs {n_rows:,} x {n_columns}, k={k}", blobs(n_rows, n_columns, k), k
    for name, k in real:
        yield f"{name}, k={k}", load(data, name), k


def sse(rows: Array, centres: Array) -> float:
    """Return the sum of squared distances to the nearest centre, worked out by NumPy in float64."""
    centres = np.asarray(centres, np.float64)
    total = 0.0
    for start in range(0, len(rows), 8192):
        some = rows[start : start + 8192].astype(np.float64)
        nearest = ((centres**2).sum(axis=1) - 2 * some @ centres.T).argmin(axis=1)
        total += ((some - centres[nearest]) ** 2).sum()
    return total


def default_fit_case(
    name: str,
    rows: Array,
    k: int,
    peer: str,
    make_peer: Callable[[int, int], Any],
    most_excess: float | None = 0.001,
) -> Case:
    """Race the default fit against `make_peer(k, seed)`, and compare their median SSE."""

    def check(losses: dict[str, list[float]]) -> str:
        excess = np.median(losses["shoal"]) / np.median(losses[peer]) - 1
        if most_excess is not None and excess > most_excess:
            raise WrongAnswerError(f"SSE is {excess:+.2%}")
        return f"SSE {excess:+.2%}"

    return Case(
        name,
        lambda seed: shoal.KMeans(k, random_state=seed).fit(rows),
        {peer: lambda seed: make_peer(k, seed).fit(rows)},
        check,
        summarise=lambda model: sse(rows, model.cluster_centers_),
    )
