"""Peak memory of a default k-means fit beyond its input, on Linux: python -m benchmarks.memory."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import shoal
from benchmarks.points import blobs

SHAPES = [(10_000_000, 16, 64), (10_000_000, 16, 1000), (200_000, 768, 1000)]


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


def _measure(shape: tuple[int, int, int]) -> str:
    n_rows, n_columns, k = shape
    rows = blobs(*shape)
    shoal.KMeans(40).fit(rows[:2000])
    # Forget the peak that making the data and loading the kernels set.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _megabytes("VmRSS"), time.perf_counter()
    shoal.KMeans(k).fit(rows)
    extra, seconds = _megabytes("VmHWM") - before, time.perf_counter() - start
    name = f"{n_rows:,} x {n_columns}, k={k}"
    return f"| {name} | {rows.nbytes / 1e6:.0f} | {extra:.0f} | {seconds:.1f} |"


if __name__ == "__main__":
    print("| Case | Input, MB | Extra, MB | Seconds |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(_measure, SHAPES):
            print(line)
