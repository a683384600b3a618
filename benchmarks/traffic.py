"""The bytes that a pass of k-means moves between processes: python -m benchmarks.traffic.

They are read off Linux's loopback interface, so nothing else may be using it.
"""

import dask.array
import numpy as np
import psutil
from distributed import Client

import shoal
from benchmarks.workers import local_workers

WORKERS = 2
# Rows, columns, clusters and parts.
SHAPES = [
    (100_000, 16, 20, 20),
    (1_000_000, 16, 20, 20),
    (100_000, 128, 200, 10),
    (100_000, 128, 200, 40),
]
FEW_PASSES, MORE_PASSES = 2, 7


def _bytes_moved(rows: dask.array.Array, start: np.ndarray, n_rounds: int) -> int:
    before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    model = shoal.KMeans(len(start), init=start, tol=0, max_iter=n_rounds).fit(rows)
    assert not model.converged_
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before


def main() -> None:
    print("| Rows x columns | k | Parts | Formula, kB | Measured, kB |\n|---|---|---|---|---|")
    with local_workers(WORKERS) as workers, Client(workers.address) as client:
        client.wait_for_workers(WORKERS)
        for n_rows, d, k, n_parts in SHAPES:
            rows = dask.array.random.default_rng(0).standard_normal(
                (n_rows, d), chunks=(n_rows // n_parts, d), dtype=np.float32
            )
            start = rows[:k].compute()
            _, few, more = (_bytes_moved(rows, start, n) for n in (1, FEW_PASSES, MORE_PASSES))
            measured = (more - few) / (MORE_PASSES - FEW_PASSES)
            formula = (WORKERS + 1) * 4 * k * d + n_parts * (16 * k * (d + 2) + 4000)
            sizes = f"{formula / 1e3:,.0f} | {measured / 1e3:,.0f}"
            print(f"| {n_rows:,} x {d} | {k} | {n_parts} | {sizes} |")


if __name__ == "__main__":
    main()
