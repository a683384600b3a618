"""k-means on a Dask array that two worker processes hold, against dask-ml."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask.array
import dask_ml.cluster
import numpy as np
from distributed import Client, wait

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.workers import local_workers
from shoal.compute.arrays import Array

SHAPES = [(4_000_000, 16, 20), (400_000, 128, 50)]
PARTS = 8
ROUNDS = 10


def _check(losses: dict[str, list[float]]) -> str:
    excess = np.median(losses["shoal"]) / np.median(losses["dask-ml"]) - 1
    if excess > 1e-4:
        raise WrongAnswerError(f"SSE is {excess:+.2%}")
    return f"SSE {excess:+.3%}"


def _case(name: str, rows: Array, spread: Any, k: int, **settings: Any) -> Case:
    return Case(
        f"{len(rows):,} x {rows.shape[1]}, k={k}, {name}",
        lambda seed: shoal.KMeans(k, random_state=seed, **settings).fit(spread),
        {
            "dask-ml": lambda seed: dask_ml.cluster.KMeans(k, random_state=seed, **settings).fit(
                spread
            )
        },
        _check,
        lambda model: points.sse(rows, model.cluster_centers_),
    )


def cases(data: Path) -> Iterator[Case]:
    with local_workers(2) as workers, Client(workers.address) as client:
        client.wait_for_workers(2)
        for n_rows, n_columns, k in SHAPES:
            rows = points.blobs(n_rows, n_columns, k)
            parts = client.scatter(np.split(rows, PARTS))
            shape = n_rows // PARTS, n_columns
            spread = dask.array.concatenate(
                [dask.array.from_delayed(dask.delayed(part), shape, rows.dtype) for part in parts]
            ).persist()
            wait(spread)
            yield _case("same start", rows, spread, k, init=rows[:k], tol=0, max_iter=ROUNDS)
            yield _case("defaults", rows, spread, k)
