"""Reading and writing each format, to and from a typed frame.

Shoal is told nothing about a file. Each peer is told how it is written, and given the few lines
that would clean it.
"""

import gzip
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.sweep.inputs import groups
from shoal.tables.write import write_table

_Job = Callable[[Any], Any]
_SIZES = (150, 50_000, 500_000)
_USUAL = _SIZES[1]


def _numbers(n_rows: int, n_columns: int = 12) -> pl.DataFrame:
    return pl.DataFrame((groups(n_rows, n_columns) * 60).round(2))


def _words(n_words: int, n_distinct: int) -> pl.Series:
    ranks = n_distinct ** np.random.default_rng(n_distinct).random(n_words)
    return "w" + pl.Series(ranks.astype(int)).cast(pl.String)


def _dates(n_rows: int) -> pl.DataFrame:
    minutes = np.random.default_rng(1).integers(25_000_000, 28_000_000, (n_rows, 3))
    return pl.DataFrame(minutes * 60_000_000).cast(pl.Datetime("us"))


def _customers(n_rows: int) -> pl.DataFrame:
    return _numbers(n_rows, 6).with_columns(
        id=pl.int_range(n_rows),
        visits=pl.first().cast(pl.Int64) % 40,
        town=_words(n_rows, 300),
        plan=_words(n_rows, 5),
        joined=_dates(n_rows).to_series().dt.date(),
    )


def _texts(n_rows: int) -> pl.DataFrame:
    words = _words(n_rows * 60, 20_000).reshape((n_rows, 60)).arr
    return pl.DataFrame({"title": words.head(4).list.join(" "), "body": words.join(", ")})


def _order_lines(n_rows: int) -> pl.DataFrame:
    orders = np.sort(np.random.default_rng(2).integers(n_rows // 6, size=n_rows)) + 500_000
    return pl.DataFrame({"order": orders, "product": _words(n_rows, n_rows // 10)})


def _baskets(n_rows: int) -> pl.DataFrame:
    return _order_lines(n_rows * 6).group_by("order", maintain_order=True).agg("product")


def _digest(table: Any) -> list[float]:
    """Add up each column: its numbers, its seconds, or the lengths of its text."""
    frame = pl.DataFrame(table)
    if frame.width > 100:
        return list(frame.to_numpy().sum(axis=0))
    seconds = frame.with_columns(pl.selectors.temporal().dt.epoch("s"))
    return list(seconds.with_columns(pl.col(pl.String).str.len_bytes().cast(int)).sum().row(0))


def _agree(results: dict[str, list[Any]]) -> str:
    ours = results["shoal"][0]
    for name, (theirs, *_) in results.items():
        if len(theirs) != len(ours) or not np.allclose(theirs, ours, rtol=1e-9):
            raise WrongAnswerError(f"{name} has other values")
    return "same sums"


def _case(
    name: str, make: Callable[[], Any], ours: _Job, peers: dict[str, _Job], digest: _Job
) -> Case:
    given = cache(make)

    def runner(job: _Job) -> _Job:
        def run(_: int) -> Any:
            with warnings.catch_warnings(action="ignore", category=shoal.ShoalWarning):
                return job(given())

        return run

    return Case(name, runner(ours), {n: runner(job) for n, job in peers.items()}, _agree, digest)


def _saved(path: Path, make: Callable[[], pl.DataFrame], save: Callable[..., Any]) -> Path:
    save(make(), path)
    return path


def _save_gzipped(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(gzip.compress(frame.write_csv().encode(), 1))


def _save_messy(frame: pl.DataFrame, path: Path) -> None:
    rows = frame.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    path.write_text(f"Customers\r\n\r\n{rows}Total{';' * (frame.width - 1)}\r\n", newline="")


def _save_dollars(frame: pl.DataFrame, path: Path) -> None:
    grouped = pl.all().cast(pl.String).str.replace(r"(\d)(\d{3})\.", "$1,$2.")
    frame.select(("$" + grouped).name.keep()).write_csv(path)


def _dollars_by_polars(path: Path) -> pl.DataFrame:
    return pl.read_csv(path).select(pl.all().str.replace_many(["$", ","], [""]).cast(pl.Float64))


def _messy_by_polars(path: Path) -> pl.DataFrame:
    style: Any = {"separator": ";", "decimal_comma": True, "try_parse_dates": True}
    return pl.read_csv(path, skip_lines=2, null_values="Total", **style).head(-1)


def _messy_by_pandas(path: Path) -> pd.DataFrame:
    style: Any = {"sep": ";", "decimal": ",", "parse_dates": ["joined"]}
    return pd.read_csv(path, skiprows=2, na_values="Total", **style)[:-1]


_DAY_FIRST = "%d/%m/%Y %H:%M"
_DATED = pl.col("^joined$").cast(pl.String).str.to_date()
_CSV = {"polars": partial(pl.read_csv, try_parse_dates=True), "pyarrow": pyarrow.csv.read_csv}
# The suffix, how a frame is saved, and the peers that read it.
_FORMS: dict[str, tuple[str, Callable[..., Any], dict[str, _Job]]] = {
    "CSV": ("csv", pl.DataFrame.write_csv, _CSV),
    "gzip": ("csv.gz", _save_gzipped, _CSV),
    "messy CSV": ("csv", _save_messy, {"polars": _messy_by_polars, "pandas": _messy_by_pandas}),
    "CSV with dollars": ("csv", _save_dollars, {"polars": _dollars_by_polars}),
    "CSV with days first": (
        "csv",
        partial(pl.DataFrame.write_csv, datetime_format=_DAY_FIRST),
        {"polars": lambda path: pl.read_csv(path).select(pl.all().str.to_datetime(_DAY_FIRST))},
    ),
    "xlsx": ("xlsx", pl.DataFrame.write_excel, {"polars": pl.read_excel}),
    "Parquet": (
        "parquet",
        pl.DataFrame.write_parquet,
        {"polars": pl.read_parquet, "pyarrow": pyarrow.parquet.read_table},
    ),
    "JSON Lines": (
        "jsonl",
        pl.DataFrame.write_ndjson,
        {
            "polars": lambda path: pl.read_ndjson(path).with_columns(_DATED),
            "pyarrow": pyarrow.json.read_json,
        },
    ),
    "npy": (
        "npy",
        lambda frame, path: np.save(path, frame.to_numpy(order="c")),
        {"polars": lambda path: pl.DataFrame(np.load(path))},
    ),
    "npz": (
        "npz",
        lambda frame, path: np.savez_compressed(path, x=frame.to_numpy(order="c")),
        {"polars": lambda path: pl.DataFrame(np.load(path)["x"])},
    ),
}
_TABLES: dict[str, Callable[[int], pl.DataFrame]] = {
    "customers": _customers,
    "numbers": _numbers,
    "one column": partial(_numbers, n_columns=1),
    "10,000 columns": partial(_numbers, n_columns=10_000),
    "texts": _texts,
    "dates": _dates,
}
_READ = [
    *(("CSV", table, n) for table in ("customers", "numbers") for n in _SIZES),
    *((form, "customers", n) for form in ("messy CSV", "Parquet") for n in _SIZES),
    *((form, "customers", n) for form in ("gzip", "JSON Lines") for n in _SIZES[:2]),
    *(("xlsx", "customers", n) for n in (150, 5_000)),
    *((form, "numbers", n) for form in ("CSV with dollars", "npy", "npz") for n in _SIZES[:2]),
    *((form, "10,000 columns", 150) for form in ("CSV", "Parquet", "npy")),
    *(("CSV", table, _USUAL) for table in ("one column", "texts", "dates")),
    ("CSV with days first", "dates", _USUAL),
]


def _readers(folder: Path) -> Iterator[Case]:
    for form, table, n_rows in _READ:
        suffix, save, peers = _FORMS[form]
        make = partial(_saved, folder / f"in.{suffix}", partial(_TABLES[table], n_rows), save)
        name = f"read_table, {form}, {table}, {n_rows:,} rows"
        yield _case(name, make, shoal.read_table, peers, _digest)


def _coded(lines: pl.DataFrame, order: str = "order", item: str = "product") -> pl.Series:
    """Do what a miner needs done: a list of the distinct items of each order, as codes."""
    codes = lines.select(order, pl.col(item).cast(pl.String).cast(pl.Categorical).to_physical())
    return codes.group_by(order, maintain_order=True).agg(pl.col(item).unique())[item]


def _lines_by_polars(path: Path) -> pl.Series:
    lines = pl.read_csv(path, has_header=False, separator="\t", new_columns=["product"])
    items = lines.with_columns(pl.first().str.split(",")).with_row_index("order")
    return _coded(items.explode("product"))


def _retail_by_polars(path: Path) -> pl.Series:
    lines = pl.read_csv(path, columns=["InvoiceNo", "StockCode"], infer_schema=False)
    return _coded(lines, "InvoiceNo", "StockCode")


def _save_lines(baskets: pl.DataFrame, path: Path) -> None:
    path.write_text("\n".join(baskets["product"].list.join(",")))


def _counts(baskets: Any) -> list[int]:
    if isinstance(baskets, pl.Series):
        return [len(baskets), baskets.explode().n_unique()]
    return [len(baskets), len(baskets.vocabulary.labels)]


def _basket_readers(folder: Path, data: Path) -> Iterator[Case]:
    for n_rows in _SIZES:
        make = partial(_saved, folder / "in.csv", partial(_baskets, n_rows), _save_lines)
        name = f"Baskets.read, a basket a line, {n_rows:,} baskets"
        yield _case(name, make, shoal.Baskets.read, {"polars": _lines_by_polars}, _counts)
        lines = partial(_order_lines, n_rows * 6)
        make = partial(_saved, folder / "in.csv", lines, pl.DataFrame.write_csv)
        peers = {"polars": lambda path: _coded(pl.read_csv(path))}
        name = f"Baskets.read, order lines, {n_rows * 6:,} lines"
        yield _case(name, make, shoal.Baskets.read, peers, _counts)
    yield _case(
        "Baskets.read, order lines, online_retail.csv.gz",
        lambda: data / "baskets/online_retail.csv.gz",
        partial(shoal.Baskets.read, basket="InvoiceNo", item="StockCode", case_sensitive=True),
        {"polars": _retail_by_polars},
        _counts,
    )


_WRITERS: dict[str, dict[str, Callable[..., Any]]] = {
    "csv": {"polars": pl.DataFrame.write_csv},
    "csv.gz": {"polars": partial(pl.DataFrame.write_csv, compression="gzip")},
    "parquet": {"polars": pl.DataFrame.write_parquet},
    "json": {"polars": pl.DataFrame.write_json},
    "xlsx": {"polars": pl.DataFrame.write_excel},
}
_WRITTEN = [
    *(("csv", "customers", n) for n in _SIZES),
    *((suffix, "customers", n) for suffix in ("csv.gz", "parquet", "json") for n in _SIZES[:2]),
    *(("xlsx", "customers", n) for n in (150, 5_000)),
    *(("csv", table, _USUAL) for table in ("one column", "texts")),
    ("csv", "10,000 columns", 150),
]


def _written(path: Path, write: Callable[..., Any], frame: pl.DataFrame) -> Path:
    write(frame, path)
    return path


def _writers(folder: Path) -> Iterator[Case]:
    for suffix, table, n_rows in _WRITTEN:
        into = partial(partial, _written, folder / f"out.{suffix}")
        yield _case(
            f"write_table, {suffix}, {table}, {n_rows:,} rows",
            partial(_TABLES[table], n_rows),
            into(write_table),
            {name: into(write) for name, write in _WRITERS[suffix].items()},
            lambda path: _digest(shoal.read_table(path)),
        )


def cases(data: Path) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _readers(Path(folder))
        yield from _basket_readers(Path(folder), data)
        yield from _writers(Path(folder))
