"""The size of a report, and the seconds that it adds to a run.

Run it as python -m benchmarks.report_cost --data FOLDER. Each case has a process of its own, so the
time includes importing Matplotlib and Jinja2. A segmentation is first described, as the command
does with or without a report. `--fresh` leaves that to the report, as a script would.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import shoal
from benchmarks.baskets import as_lists


def _blobs(rows: int, columns: int, k: int) -> Any:
    rng = np.random.default_rng(0)
    centres = 3 * rng.standard_normal((k, columns), np.float32)
    return centres[rng.integers(k, size=rows)] + rng.standard_normal((rows, columns), np.float32)


def _discovered(path: Path) -> Any:
    return shoal.discover_rules(shoal.Baskets.read(path))


CASES: dict[str, Callable[[Path], Any]] = {
    "penguins": lambda data: shoal.segment(data / "tables/penguins.csv"),
    "CC GENERAL": lambda data: shoal.segment(data / "tables/CC GENERAL.csv"),
    "bbc_news": lambda data: shoal.segment(data / "tables/bbc_news.csv.gz", 5, text="text"),
    "groceries": lambda data: _discovered(data / "baskets/groceries.csv"),
    "online_retail": lambda data: _discovered(data / "baskets/online_retail.csv.gz"),
    "1,000,000 x 20, k=8": lambda _: shoal.segment(_blobs(1_000_000, 20, 8), 8),
    "1,000,000 x 8, fuzzy": lambda _: shoal.segment(_blobs(1_000_000, 8, 6), 6, "fuzzy"),
    "300,000 x 2, Ward": lambda _: shoal.segment(_blobs(300_000, 2, 5), 5, "ward"),
    "20,000 x 384, k=200": lambda _: shoal.segment(_blobs(20_000, 384, 200), 200),
    "chess, all rules": lambda data: shoal.association_rules(
        as_lists(data, "chess"), min_count=1500, max_consequent=1
    ),
    "mushroom, all itemsets": lambda data: shoal.frequent_itemsets(
        as_lists(data, "mushroom"), min_count=250
    ),
}


def _run(name: str, data: Path, fresh: bool) -> str:
    found = CASES[name](data)
    if not fresh:
        repr(found)
    is_segments = hasattr(found, "labels")
    size = f"{len(found.labels):,} rows" if is_segments else f"{len(found):,} results"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        start = time.perf_counter()
        found.report(path)
        seconds = time.perf_counter() - start
        return f"| {name} | {size} | {seconds:.2f} | {path.stat().st_size / 1e6:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("SHOAL_DATA"))
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--fresh", action="store_true", help="do not describe the result first")
    parser.add_argument("--case", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.data is None:
        parser.error("name the folder of data sets with --data or SHOAL_DATA")
    if options.case is not None:
        print(_run(options.case, options.data, options.fresh))
        return
    print("| Case | Size | Seconds | MB |\n|---|---|---|---|", flush=True)
    for name in (name for name in CASES if options.only in name):
        command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--case", name]
        subprocess.run(command, check=True)


main()
