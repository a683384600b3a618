"""The peak memory of a whole process that fits one model, on Linux: python -m benchmarks.peaks."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import shoal
from benchmarks.points import blobs

# The estimator and its arguments, and the rows, columns and clusters.
CASES = [
    ("AgglomerativeClustering", {"linkage": "ward"}, (1_000_000, 2, 10)),
    ("AgglomerativeClustering", {"linkage": "single"}, (1_000_000, 2, 10)),
    ("DivisiveClustering", {"method": "diana"}, (20_000, 8, 10)),
    ("KMedoids", {}, (1_000_000, 2, 10)),
    ("KMedoids", {}, (1_000_000, 16, 64)),
]


def _measure(case: tuple[str, dict[str, Any], tuple[int, int, int]]) -> str:
    estimator, arguments, (n_rows, n_columns, k) = case
    rows, model = blobs(n_rows, n_columns, k), getattr(shoal, estimator)(k, **arguments)
    start = time.perf_counter()
    model.fit(rows)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    name = ", ".join([estimator, *arguments.values(), f"{n_rows:,} x {n_columns}", f"k={k}"])
    return f"| {name} | {rows.nbytes / 1e6:.0f} | {peak / 1e6:.0f} | {seconds:.1f} |"


if __name__ == "__main__":
    print("| Case | Input, MB | Whole process, MB | Seconds |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(_measure, CASES):
            print(line)
