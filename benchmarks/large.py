"""k-means beyond memory, on Linux: python -m benchmarks.large FOLDER [GIGABYTES].

It writes a .npy file of that size in FOLDER, and removes it afterwards.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import shoal
from benchmarks.memory import watched
from shoal.compute.arrays import Array

COLUMNS, CLUSTERS = 16, 64
_ROWS_AT_ONCE = 1 << 20


def write_blobs(path: Path, n_rows: int) -> Array:
    """Write the blobs of `points.blobs` a piece at a time, and return them mapped."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((CLUSTERS, COLUMNS), np.float32) * (18 / COLUMNS) ** 0.5
    header = {"descr": "<f4", "fortran_order": False, "shape": (n_rows, COLUMNS)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, n_rows, _ROWS_AT_ONCE):
            count = min(_ROWS_AT_ONCE, n_rows - start)
            noise = rng.standard_normal((count, COLUMNS), np.float32)
            (centres[rng.integers(CLUSTERS, size=count)] + noise).tofile(file)
    return np.load(path, mmap_mode="r")


def _line(name: str, model: shoal.KMeans | shoal.FuzzyCMeans, rows: Array) -> None:
    with watched() as peak:
        start = time.perf_counter()
        model.fit(rows)
        seconds = time.perf_counter() - start
    loss = model.inertia_ if isinstance(model, shoal.KMeans) else model.objective_
    figures = f"{rows.nbytes / 1e9:.1f} | {seconds:.1f} | {model.n_iter_} | {peak[0]:.0f}"
    print(f"| {name} | {figures} | {loss / len(rows):.5f} |", flush=True)


def main(folder: str, gigabytes: float = 8) -> None:
    print(
        "| Case | Input, GB | Seconds | Rounds | Peak, MB | Loss a row |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        rows = write_blobs(Path(scratch, "rows.npy"), int(gigabytes * 1e9 / COLUMNS / 4))
        tenth, streaming = rows[: len(rows) // 10], {"memory": min(rows.nbytes // 4, 2 * 10**9)}
        for some in np.array(rows[:200_000]), rows[:200_000]:
            shoal.KMeans(CLUSTERS, memory="30MB").fit(some)
        _line("default, streamed", shoal.KMeans(CLUSTERS, **streaming), rows)
        _line("default, streamed", shoal.KMeans(CLUSTERS, **streaming), tenth)
        _line("default, in memory", shoal.KMeans(CLUSTERS), np.array(tenth))
        given = {"init": np.array(rows[:CLUSTERS]), "tol": 0, "max_iter": 10}
        _line("given start, streamed", shoal.KMeans(CLUSTERS, **given, **streaming), tenth)
        _line("given start, in memory", shoal.KMeans(CLUSTERS, **given), np.array(tenth))


if __name__ == "__main__":
    main(sys.argv[1], *map(float, sys.argv[2:]))
