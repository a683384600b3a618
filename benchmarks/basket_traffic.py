"""The bytes that mining on workers moves: python -m benchmarks.basket_traffic.

They are read off Linux's loopback interface, so nothing else may be using it.
"""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from distributed import Client

import shoal
from benchmarks.large_baskets import write_orders
from benchmarks.workers import local_workers
from shoal.association.itemsets import partition
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, size_of
from shoal.association.spread.rows import SpreadRows
from shoal.association.thresholds import DEFAULT_MAX_RESULTS, Limits
from shoal.compute.threads import Threads

WORKERS, MEMORY = 2, "100MB"
# Lines, and the supports to mine them at.
CASES = {1_000_000: [0.001], 3_000_000: [0.001, 0.0003]}
FOR_A_TASK, FOR_A_PIECE = 4_000, 500


def _moved(work: Callable[[], Any]) -> tuple[Any, int]:
    before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    result = work()
    return result, psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before


def _n_items(levels: list[Level]) -> int:
    return sum(level.sets.size for level in levels)


def _scans(baskets: shoal.Baskets, support: float) -> str:
    rows = baskets.rows
    assert isinstance(rows, SpreadRows)
    limits = Limits(int(support * len(baskets)), 99, DEFAULT_MAX_RESULTS)
    job = Job(rows, baskets.counts, baskets.vocabulary.codes, limits, Threads())
    parts = rows.parts(partition.parts_wanted(job))
    # Workers load their kernels in this first run.
    partition.counted(job, parts, partition.candidates(job, parts, 10**7).levels)
    (found, _), first = _moved(partial(partition.candidates, job, parts, 10**7))
    counted, second = _moved(partial(partition.counted, job, parts, found))
    frequent = [level.where(level.counts >= limits.min_count) for level in counted]

    tasks = FOR_A_TASK * len(parts) + FOR_A_PIECE * len(rows.hands)
    returned = 8 * _n_items(frequent) + 16 * size_of(frequent)
    one = (WORKERS + 1) * 4 * len(job.frequent_items()) + len(parts) * returned + tasks
    two = (WORKERS + 1) * 4 * _n_items(counted) + len(parts) * 8 * size_of(counted) + tasks
    sizes = len(rows.hands), len(parts), size_of(frequent), size_of(counted)
    figures = (*sizes, *(round(n_bytes / 1e3) for n_bytes in (one, first, two, second)))
    return " | ".join(f"{figure:,}" for figure in figures)


def main() -> None:
    warnings.simplefilter("ignore", shoal.ShoalWarning)
    print(
        "| Lines | Dealing, kB | Support | Pieces | Parts | Sets | Candidates | Scan 1: formula "
        "| Measured | Scan 2: formula | Measured |\n" + "|---" * 11 + "|"
    )
    with tempfile.TemporaryDirectory() as folder, local_workers(WORKERS) as workers:
        with Client(workers.address) as client:
            client.wait_for_workers(WORKERS)
        for n_lines, supports in CASES.items():
            path = write_orders(Path(folder, f"{n_lines}.csv"), n_lines)
            read = partial(shoal.Baskets.read, path, memory=MEMORY, scheduler=workers.address)
            baskets, dealing = _moved(read)
            for support in supports:
                figures = _scans(baskets, support)
                print(f"| {n_lines:,} | {dealing / 1e3:,.0f} | {support} | {figures} |", flush=True)
            del baskets


if __name__ == "__main__":
    main()
