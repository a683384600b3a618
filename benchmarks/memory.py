"""The peak memory of a process that fits one estimator, on Linux: python -m benchmarks.memory."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Any

import shoal
from benchmarks.points import blobs

# The estimator and its arguments, and the rows, columns and clusters.
CASES = [
    ("KMeans", {}, (10_000_000, 16, 64)),
    ("KMeans", {"metric": "cosine"}, (10_000_000, 16, 64)),
    ("KMeans", {"metric": "manhattan"}, (10_000_000, 16, 64)),
    ("KMeans", {}, (10_000_000, 16, 1000)),
    ("KMeans", {}, (200_000, 768, 1000)),
    ("AgglomerativeClustering", {"linkage": "ward"}, (1_000_000, 2, 10)),
    ("AgglomerativeClustering", {"linkage": "single"}, (1_000_000, 2, 10)),
    ("DivisiveClustering", {"method": "diana"}, (20_000, 8, 10)),
    ("KMedoids", {}, (1_000_000, 2, 10)),
    ("KMedoids", {}, (1_000_000, 16, 64)),
]


def _megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024 / 1e6


@contextmanager
def watched() -> Iterator[list[float]]:
    """Give a cell with the peak, in megabytes, of the process's own memory: not of mapped files."""
    peak, over = [_megabytes("RssAnon")], Event()

    def watch() -> None:
        while not over.wait(0.01):
            peak[0] = max(peak[0], _megabytes("RssAnon"))

    watcher = Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        over.set()
        watcher.join()


def _measure(case: tuple[str, dict[str, Any], tuple[int, int, int]]) -> str:
    name, arguments, (n_rows, n_columns, k) = case
    rows, estimator = blobs(n_rows, n_columns, k), getattr(shoal, name)
    estimator(min(k, 40), **arguments).fit(rows[:2000])
    # Forget the peak that making the data and loading the kernels set.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _megabytes("VmRSS"), time.perf_counter()
    estimator(k, **arguments).fit(rows)
    peak, seconds = _megabytes("VmHWM"), time.perf_counter() - start
    title = ", ".join([name, *arguments.values(), f"{n_rows:,} x {n_columns}", f"k={k}"])
    sizes = " | ".join(f"{size:.0f}" for size in (rows.nbytes / 1e6, peak - before, peak))
    return f"| {title} | {sizes} | {seconds:.1f} |"


if __name__ == "__main__":
    print("| Case | Input, MB | The fit, MB | Whole process, MB | Seconds |\n" + "|---" * 5 + "|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(_measure, CASES):
            print(line)
