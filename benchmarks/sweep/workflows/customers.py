"""`rfm`, against a group-by."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import shoal
from benchmarks.harness import Case
from benchmarks.sweep.workflows.scripts import case

_COLUMNS = {name: name for name in ("customer", "date", "order", "amount")}
_USUAL = 200_000


def _lines(n_lines: int, n_customers: int) -> pl.DataFrame:
    rng = np.random.default_rng(n_lines)
    n_orders = max(n_lines // 4, n_customers)
    order = np.sort(rng.integers(n_orders, size=n_lines))
    lines = {
        "customer": rng.integers(n_customers, size=n_orders)[order],
        "date": np.datetime64("2024-01-01") + order * 700 // n_orders,
        "order": order,
        "amount": rng.lognormal(3, 1, n_lines).round(2),
    }
    return pl.DataFrame(lines).with_columns(customer=pl.format("C{}", "customer"))


def _by_polars(lines: Any) -> pl.DataFrame:
    if isinstance(lines, Path):
        lines = pl.read_csv(lines, try_parse_dates=True)
    elif isinstance(lines, pd.DataFrame):
        lines = pl.from_pandas(lines)
    return lines.group_by("customer").agg(
        recency=(lines["date"].max() - pl.col("date").max()).dt.total_days(),
        frequency=pl.col("order").n_unique(),
        spend=pl.col("amount").sum(),
    )


def _same(_: Any, *found: pl.DataFrame) -> tuple[bool, str]:
    ours, theirs = (it.sort("customer").drop("customer").to_numpy() for it in found)
    return ours.shape == theirs.shape and np.allclose(ours, theirs), f"{len(ours):,} customers"


def cases(data: Path, folder: Path) -> Iterator[Case]:
    usual, path = partial(_lines, _USUAL, _USUAL // 20), folder / "lines.csv"
    inputs = {f"Polars, {n:,}": partial(_lines, n, n // 20) for n in (150, _USUAL, 10 * _USUAL)}
    inputs[f"pandas, {_USUAL:,}"] = lambda: usual().to_pandas()
    inputs[f".csv file, {_USUAL:,}"] = lambda: usual().write_csv(path) or path
    inputs["Polars with a million customers, 2,000,000"] = partial(_lines, 2_000_000, 2_000_000)
    for name, make in inputs.items():
        ours = partial(shoal.rfm, **_COLUMNS)
        yield case(f"rfm, {name} lines", make, ours, {"Polars": _by_polars}, _same)
