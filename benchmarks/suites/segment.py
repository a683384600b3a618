"""From a large CSV to the same CSV with labels, as whole processes, with k given."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.processes import python
from shoal.compute.arrays import Array

N_ROWS, N_COLUMNS, K = 1_000_000, 20, 8

SCRIPT = """
import sys
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

source, k, seed, target = sys.argv[1:]
table = pd.read_csv(source)
scaled = StandardScaler().fit_transform(table)
table["cluster"] = KMeans(int(k), random_state=int(seed)).fit_predict(scaled)
print(table.groupby("cluster").mean())
table.to_csv(target, index=False)
"""


def _case(folder: Path) -> Case:
    source, target = folder / "rows.csv", folder / "labelled.csv"
    units = 10.0 ** (np.arange(N_COLUMNS) % 4)
    rows = (points.blobs(N_ROWS, N_COLUMNS, K) + 10) * units
    pl.DataFrame(rows).write_csv(source, float_precision=3)
    scaled = (rows - rows.mean(axis=0)) / rows.std(axis=0)

    def run(*arguments: object) -> Path:
        python(*arguments)
        return target

    def sse(labels: Array) -> float:
        return sum(scaled[labels == c].var(axis=0).sum() * np.sum(labels == c) for c in range(K))

    def check(labels: dict[str, list[Array]]) -> str:
        ours, theirs = (min(labels[name], key=sse) for name in ("shoal", "pandas and sklearn"))
        excess = sse(ours) / sse(theirs) - 1
        if excess > 0.001:
            raise WrongAnswerError(f"SSE is {excess:+.2%}")
        return f"SSE {excess:+.2%}, ARI {adjusted_rand_score(ours, theirs):.3f}"

    return Case(
        f"CSV {N_ROWS:,} x {N_COLUMNS}, k={K}",
        lambda seed: run("-m", "shoal", "cluster", source, "-k", K, "--seed", seed, "-o", target),
        {"pandas and sklearn": lambda seed: run("-c", SCRIPT, source, K, seed, target)},
        check,
        summarise=lambda path: pl.read_csv(path, columns=["cluster"])["cluster"].to_numpy(),
    )


def cases(data: Path) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        yield _case(Path(folder))
