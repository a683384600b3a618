"""Peak memory of a process that fits k-medoids, on Linux: python -m benchmarks.medoid_memory."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

import shoal
from benchmarks.points import blobs

SHAPES = [(1_000_000, 2, 10), (1_000_000, 16, 64), (1_000_000, 16, 200)]


def _measure(shape: tuple[int, int, int]) -> str:
    n_rows, n_columns, k = shape
    rows, model = blobs(*shape), shoal.KMedoids(k)
    start = time.perf_counter()
    model.fit(rows)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    name = f"{n_rows:,} x {n_columns}, k={k}"
    return f"| {name} | {rows.nbytes / 1e6:.0f} | {peak / 1e6:.0f} | {seconds:.1f} |"


if __name__ == "__main__":
    print("| Case | Input, MB | Whole process, MB | Seconds |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(_measure, SHAPES):
            print(line)
