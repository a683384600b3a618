"""The segments in the data's own units: their means, and how those differ from the table's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.tables.table import unused_name
from shoal.workflows.segments.categories import CATEGORY_ROLES, CategoryCoder
from shoal.workflows.segments.labelled import LABEL_COLUMN
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.numbers import NumberCoder
from shoal.workflows.segments.reading import as_dates

_SCHEMA: dict[str, Any] = {
    LABEL_COLUMN: pl.Int64,
    "column": pl.String,
    "level": pl.String,
    "value": pl.Float64,
    "overall": pl.Float64,
    "strength": pl.Float64,
}


def original_values(prepared: Prepared) -> pl.DataFrame:
    """Return the columns of numbers, dates and categories that were used, with their gaps."""
    values = {}
    for coder in prepared.preparation.coders:
        column = prepared.columns[coder.name]
        if isinstance(coder, CategoryCoder):
            known = column if coder.fill is None else column.fill_null(coder.fill)
            values[coder.name] = known.cast(pl.Enum(coder.levels), strict=False)
        elif isinstance(coder, NumberCoder):
            values[coder.name] = as_dates(column) if coder.role == "date" else column
    return pl.DataFrame(values)


def _means(numbers: Array, labels: Array, sizes: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(labels, numbers, len(sizes)) / sizes)


def _of_number(coder: NumberCoder, values: pl.Series, labels: Array, sizes: Array) -> list[Any]:
    if values.has_nulls():
        labels, values = labels[values.is_not_null().to_numpy()], values.drop_nulls()
        sizes = np.bincount(labels, minlength=len(sizes))
    if values.is_empty():
        return []
    numbers, features = values.to_numpy(), coder.encode(values)[:, 0]
    means, overall = _means(numbers, labels, sizes), numbers.mean()
    # Judged as it was clustered, one giant does not make its whole segment stand out.
    strengths = (_means(features, labels, sizes) - features.mean()) / (features.std() or np.inf)
    strengths[strengths * (means - overall) <= 0] = 0
    return [(None, means, overall, strengths)]


def _of_category(coder: CategoryCoder, values: pl.Series, labels: Array, k: int) -> list[Any]:
    codes = coder.codes(values).fill_null(-2).to_numpy() + 2
    width = len(coder.levels) + 2
    counts = np.bincount(labels * width + codes, minlength=k * width).reshape(k, width)[:, 1:]
    with np.errstate(invalid="ignore"):
        shares = (counts / counts.sum(axis=1, keepdims=True))[:, 1:]
    overall = counts.sum(axis=0)[1:] / counts.sum()
    strengths = (shares - overall) / np.sqrt(np.maximum(overall * (1 - overall), 1e-12))
    return list(zip(coder.levels, shares.T, overall, strengths.T, strict=True))


def contrasts(prepared: Prepared, labels: Array, sizes: Array, threads: Threads) -> pl.DataFrame:
    """Return a row for each segment and each number or level. Dates are in days from 1970."""
    labels, k = labels.astype(np.intp), len(sizes)

    def measure(coder: Any) -> list[Any]:
        values = prepared.columns[coder.name]
        if isinstance(coder, NumberCoder):
            return _of_number(coder, values, labels, sizes)
        return _of_category(coder, values, labels, k) if isinstance(coder, CategoryCoder) else []

    def rows() -> Iterator[tuple[Any, ...]]:
        for coder, lines in zip(coders, threads.map(measure, coders), strict=True):
            for level, values, overall, strengths in lines:
                for number in range(k):
                    yield number, coder.name, level, values[number], overall, strengths[number]

    coders = prepared.preparation.coders
    frame = pl.DataFrame(list(rows()), _SCHEMA, orient="row")
    return frame.with_columns(pl.col("value").fill_nan(None), pl.col("strength").fill_nan(0))


def averages(lines: pl.DataFrame) -> dict[str, list[Any]]:
    """Return, from the `contrasts`, each column's mean or commonest level in each segment."""
    ordered = lines.sort("value", descending=True, nulls_last=True, maintain_order=True)
    best = ordered.unique([LABEL_COLUMN, "column"], keep="first").sort(LABEL_COLUMN)
    found: dict[str, list[Any]] = {name: [] for name in lines["column"].unique(maintain_order=True)}
    for name, level, value in best.select("column", "level", "value").rows():
        found[name].append(value if level is None else level if value else None)
    return found


def profile(sizes: Array, averages: dict[str, list[Any]], roles: dict[str, str]) -> pl.DataFrame:
    """Return a row for each segment: its size, and the `averages` of its columns."""
    columns = {
        LABEL_COLUMN: pl.Series(range(len(sizes))),
        "rows": pl.Series(sizes, dtype=pl.Int64),
        "share": pl.Series(sizes / sizes.sum()),
    }
    for name, cells in averages.items():
        values = pl.Series(cells, dtype=pl.String if roles[name] in CATEGORY_ROLES else pl.Float64)
        free = unused_name(name, [*columns, *averages]) if name in columns else name
        columns[free] = as_dates(values) if roles[name] == "date" else values
    return pl.DataFrame(columns)
