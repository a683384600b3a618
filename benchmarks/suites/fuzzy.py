"""50 rounds of fuzzy c-means from the same start, and the memberships that they end in."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skfuzzy

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array

ROUNDS = 50
REAL = [("letter", 26), ("mnist_10k", 10), ("a3", 50)]
SHAPES = [(200_000, 3, 8), (10_000, 128, 64)]


def _case(name: str, rows: Array, k: int, m: float) -> Case:
    # Unlike the k-means start, this one is still moving after that many rounds.
    start = rows[np.random.default_rng(0).choice(len(rows), (k, 2), replace=False)].mean(axis=1)
    model = shoal.FuzzyCMeans(k, m=m, init=start, max_iter=ROUNDS, tol=0)
    # scikit-fuzzy starts from memberships, and takes a row in each column.
    columns = np.ascontiguousarray(rows.T, np.float64)
    first_memberships = skfuzzy.cmeans_predict(columns, start, m, error=0, maxiter=1)[0]

    def ours(_: int) -> tuple[Array, int]:
        with warnings.catch_warnings(action="ignore", category=shoal.ShoalWarning):
            return model.fit(rows).cluster_centers_, model.n_iter_

    def theirs(_: int) -> tuple[Array, int]:
        fit = skfuzzy.cmeans(columns, k, m, error=0, maxiter=ROUNDS, init=first_memberships)
        return fit[0], fit[5]

    def check(results: dict[str, list[tuple[Array, int]]]) -> str:
        (centres, rounds), (expected, their_rounds) = results["shoal"][0], results["skfuzzy"][0]
        gap = np.abs(centres - expected).max() / rows.std()
        if rounds != their_rounds or gap > 1e-3:
            raise WrongAnswerError(f"{rounds} and {their_rounds} rounds end {gap:.1e} apart")
        return f"centres within {gap:.0e} SD"

    return Case(f"{name}, c={k}, m={m}, {rows.dtype}", ours, {"skfuzzy": theirs}, check)


def cases(data: Path) -> Iterator[Case]:
    tables = [(name, points.load(data, name), k) for name, k in REAL]
    tables += [(f"blobs {n:,} x {d}", points.blobs(n, d, k), k) for n, d, k in SHAPES]
    for name, rows, k in tables:
        for dtype in np.float32, np.float64:
            for m in 2, 1.3:
                yield _case(name, rows.astype(dtype), k, m)
