"""A million rows of 20 numbers, saved in several ways, from the file to a matrix.

Shoal is told nothing about a file. Each peer is told exactly how it is written.
"""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import shoal
from benchmarks.harness import Case, WrongAnswerError


def _check(sums: dict[str, list[Any]]) -> str:
    for name, found in sums.items():
        if not np.allclose(found[0], sums["shoal"][0], rtol=1e-9):
            raise WrongAnswerError(f"{name} reads other numbers")
    return "same sums"


def _case(name: str, path: Path, **peers: Callable[[], Any]) -> Case:
    def ours(_: int) -> Any:
        with warnings.catch_warnings(action="ignore", category=shoal.ShoalWarning):
            return shoal.read_table(path).to_numpy()

    runners = {peer: lambda _, read=read: read().to_numpy() for peer, read in peers.items()}
    return Case(name, ours, runners, _check, lambda matrix: np.nansum(matrix, axis=0))


def cases(data: Path) -> Iterator[Case]:
    frame = pl.DataFrame(np.random.default_rng(0).normal(0, 800, (1_000_000, 20)).round(3))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        frame.write_csv(path)
        yield _case(
            "clean", path, polars=lambda: pl.read_csv(path), pandas=lambda: pd.read_csv(path)
        )

        path.write_bytes(b"Exported today\n\n" + path.read_bytes() + b"1,2,3\n\n4,5\n")
        yield _case("a title and short rows", path, pandas=lambda: pd.read_csv(path, skiprows=2))

        frame.write_csv(path, separator=";", decimal_comma=True)
        yield _case(
            "decimal commas",
            path,
            polars=lambda: pl.read_csv(path, separator=";", decimal_comma=True),
            pandas=lambda: pd.read_csv(path, sep=";", decimal=","),
        )

        grouped = pl.all().cast(pl.String).str.replace(r"(\d)(\d{3})\.", "$1,$2.")
        frame.select(grouped).write_csv(path)
        yield _case("thousands marks", path, pandas=lambda: pd.read_csv(path, thousands=","))
