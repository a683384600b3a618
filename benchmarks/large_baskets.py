"""Rules from order lines beyond memory, on Linux: python -m benchmarks.large_baskets FOLDER [N].

It writes CSV files of N million lines (200 by default), and of a tenth as many, in FOLDER, and
removes them afterwards. Each case runs in a process of its own, with warm kernels.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import shoal
from benchmarks.memory import watched
from shoal.association.results import Rules

PRODUCTS, THEMES, THEME_SIZE, LINES_AN_ORDER = 20_000, 300, 6, 10
SUPPORT = 0.0002
_THEMED_SHARE = 0.4
_LINES_AT_ONCE = 1 << 21


def write_orders(path: Path, n_lines: int) -> Path:
    """Write lines that each belong to any order at all, so every order is all over the file.

    A line's product is from its order's theme, or else from all of them, by Zipf's law.
    """
    rng = np.random.default_rng(0)
    themes = rng.integers(PRODUCTS, size=(THEMES, THEME_SIZE))
    names = pl.Series([f"P{number:05}" for number in range(PRODUCTS)])
    with path.open("wb") as file:
        for start in range(0, n_lines, _LINES_AT_ONCE):
            size = min(_LINES_AT_ONCE, n_lines - start)
            orders = rng.integers(n_lines // LINES_AN_ORDER, size=size)
            themed = themes[orders % THEMES, rng.integers(THEME_SIZE, size=size)]
            others = (10 * (PRODUCTS / 10 + 1) ** rng.random(size)).astype(int) - 10
            products = np.where(rng.random(size) < _THEMED_SHARE, themed, others)
            lines = pl.DataFrame({"order": 10**8 + orders, "product": names.gather(products)})
            lines.write_csv(file, include_header=start == 0)
    return path


def _timed(name: str, work: Callable[[], Rules]) -> pl.DataFrame:
    with watched() as peak:
        start, used = time.perf_counter(), time.process_time()
        rules = work().to_polars()
        seconds, used = time.perf_counter() - start, time.process_time() - used
    print(f"| {name} | {seconds:.1f} | {used:.1f} | {peak[0]:,.0f} | {len(rules):,} |", flush=True)
    return rules


def measure(path: Path, memory: str, discover: bool = False) -> pl.DataFrame:
    """Print a line for the rules of a file, and if asked another for those with no threshold."""
    warnings.simplefilter("ignore", shoal.ShoalWarning)
    for allowed in "10MB", None:
        shoal.discover_rules(shoal.Baskets.read(path.with_name("warm.csv"), memory=allowed))
    read = cache(lambda: shoal.Baskets.read(path, memory=memory))
    name = f"{path.stem} | {memory}"
    rules = _timed(name, lambda: shoal.association_rules(read(), min_support=SUPPORT))
    if discover:
        _timed(f"{name}, then with no threshold", lambda: shoal.discover_rules(read()))
    return rules


def main(folder: str, millions: float = 200) -> None:
    print("| Lines | Memory | Seconds | CPU seconds | Peak, MB | Rules |" + "\n" + "|---" * 6 + "|")
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        write_orders(Path(scratch, "warm.csv"), 200_000)
        sizes = int(millions * 1e5), int(millions * 1e6)
        tenth, whole = (write_orders(Path(scratch, f"{size:,}.csv"), size) for size in sizes)
        # With a tenth of the memory, even the codes of a tenth of the lines stay in parts.
        usual, less = f"{millions * 10:g}MB", f"{millions:g}MB"
        held, *streamed = pool.map(measure, [tenth] * 3, ["100GB", usual, less])
        assert all(map(held.equals, streamed))
        pool.submit(measure, whole, usual, discover=True).result()


if __name__ == "__main__":
    main(sys.argv[1], *map(float, sys.argv[2:]))
