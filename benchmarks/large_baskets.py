"""Rules from order lines beyond memory, on Linux: python -m benchmarks.large_baskets FOLDER [N].

It writes CSV files of N million lines (200 by default), and of a tenth as many, in FOLDER, and
removes them afterwards. Each case runs in a process of its own, with warm kernels.
"""

import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

import shoal
from benchmarks.memory import watched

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


def _rules(path: Path, memory: str | None, discover: bool) -> pl.DataFrame:
    baskets = shoal.Baskets.read(path, memory=memory)
    if discover:
        return shoal.discover_rules(baskets).to_polars()
    return shoal.association_rules(baskets, min_support=SUPPORT).to_polars()


def _measured(path: Path, memory: str | None, discover: bool) -> tuple[str, pl.DataFrame]:
    warnings.simplefilter("ignore", shoal.ShoalWarning)
    for allowed in "20MB", None:
        _rules(path.with_name("warm.csv"), allowed, discover)
    with watched() as peak:
        start, used = time.perf_counter(), time.process_time()
        rules = _rules(path, memory, discover)
        seconds, used = time.perf_counter() - start, time.process_time() - used
    return f"{seconds:.1f} | {used:.1f} | {peak[0]:,.0f} | {rules.height:,}", rules


def _line(name: str, path: Path, memory: str | None, discover: bool = False) -> pl.DataFrame:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        figures, rules = pool.submit(_measured, path, memory, discover).result()
    print(f"| {path.stem} | {name} | {figures} |", flush=True)
    return rules


def main(folder: str, millions: float = 200) -> None:
    print("| Lines | Case | Seconds | CPU seconds | Peak, MB | Rules |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        write_orders(Path(scratch, "warm.csv"), 1_000_000)
        sizes = int(millions * 1e5), int(millions * 1e6)
        tenth, whole = (write_orders(Path(scratch, f"{size:,}.csv"), size) for size in sizes)
        held = _line("in memory", tenth, "100GB")
        # With a tenth of the memory, even the codes of a tenth of the lines stay in parts.
        for memory in f"{millions * 10:g}MB", f"{millions:g}MB":
            assert _line(f"memory={memory}", tenth, memory).equals(held)
        _line(f"memory={millions * 10:g}MB", whole, f"{millions * 10:g}MB")
        _line("the same, no threshold", whole, f"{millions * 10:g}MB", discover=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(float, sys.argv[2:]))
