"""`shoal cluster` beyond memory, on Linux: python -m benchmarks.large_segments FOLDER FORMAT [GB].

FORMAT is npy, csv or parquet. It writes an input of that size in FOLDER, and removes it afterwards.
Each run is a process of its own, and writes every row with its cluster if there is a `-o`.
"""

import contextlib
import io
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.large import CLUSTERS, COLUMNS, write_blobs
from benchmarks.memory import watched
from shoal.cli.app import app
from shoal.tables.write import write_table

SEGMENTS = 8
_NUMBERS = 12
_ROWS_AT_ONCE = 200_000


def _customers(n_rows: int) -> Iterator[pl.DataFrame]:
    """Yield rows with an identifier, numbers with a long tail and gaps, and a category."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((SEGMENTS, _NUMBERS)) * 1.5
    regions = pl.Series(["north", "south", "east", "west"])
    for start in range(0, n_rows, _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, n_rows - start)
        groups = rng.integers(SEGMENTS, size=count)
        numbers = centres[groups] + rng.standard_normal((count, _NUMBERS))
        numbers[:, 0] = np.exp(numbers[:, 0])
        numbers[rng.random(count) < 0.02, 1] = np.nan
        frame = pl.from_numpy(numbers.round(6), orient="row").fill_nan(None)
        region = regions.gather((groups + (rng.random(count) < 0.2)) % len(regions))
        yield frame.with_columns(customer_id=pl.int_range(start, start + count), region=region)


def _write(path: Path, n_bytes: float) -> int:
    """Write an input of about that size, and return its number of rows."""
    if path.suffix == ".npy":
        return len(write_blobs(path, int(n_bytes / COLUMNS / 4)))
    write_table(_customers(_ROWS_AT_ONCE), path)
    n_rows = int(n_bytes / path.stat().st_size * _ROWS_AT_ONCE)
    write_table(_customers(n_rows), path)
    return n_rows


def _run(arguments: list[str]) -> tuple[float, float, float]:
    said = io.StringIO()
    with watched() as peak, contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        start, used = time.perf_counter(), time.process_time()
        status = app(["cluster", *arguments], standalone_mode=False)
        seconds, processor = time.perf_counter() - start, time.process_time() - used
    if status:
        raise RuntimeError(said.getvalue())
    return seconds, processor, peak[0]


def _measured(arguments: list[str]) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run, arguments).result()


def _line(name: str, path: Path, n_rows: int, *flags: str) -> None:
    seconds, processor, peak = _measured([str(path), *flags])
    size = f"{path.stat().st_size / 1e9:.2f} | {n_rows:,}"
    print(f"| {name} | {size} | {seconds:.1f} | {processor:.1f} | {peak:.0f} |", flush=True)


def main(folder: str, suffix: str, gigabytes: float = 8) -> None:
    print("| Case | Input, GB | Rows | Seconds | CPU seconds | Peak, MB |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, f"rows.{suffix}")
        flags = ["-o", str(Path(scratch, f"out.{suffix}"))]
        flags = ["-k", str(CLUSTERS)] if suffix == "npy" else flags
        name = f".{suffix} with {flags[0]}"
        _write(path, 1e7)
        for memory in "10MB", "2GB":
            _measured([str(path), "--memory", memory, *flags])
        n_rows = _write(path, gigabytes * 1e8)
        _line(f"{name}, in memory", path, n_rows, "--memory", "1TB", *flags)
        _line(f"{name}, streamed", path, n_rows, *flags)
        _line(f"{name}, streamed", path, _write(path, gigabytes * 1e9), *flags)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(float, sys.argv[3:]))
