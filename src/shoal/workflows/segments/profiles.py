"""The segments in the data's own units: their means, and how those differ from the table's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.tables.table import unused_name
from shoal.workflows.segments.categories import CATEGORY_ROLES, CategoryCoder
from shoal.workflows.segments.extent import Extent
from shoal.workflows.segments.labelled import LABEL_COLUMN
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.numbers import NumberCoder
from shoal.workflows.segments.preparation import Preparation
from shoal.workflows.segments.reading import as_dates

_SCHEMA: dict[str, Any] = {
    LABEL_COLUMN: pl.Int64,
    "column": pl.String,
    "level": pl.String,
    "value": pl.Float64,
    "overall": pl.Float64,
    "strength": pl.Float64,
}


@dataclass(frozen=True)
class Sums:
    """What a profile needs of a column. Those of the parts of a table add up.

    The `table` has a row for each segment. For numbers it holds their count, their sum and the sum
    of their `features`. For a category, the count of unknown values, and then of each level.
    """

    table: Array
    features: Extent

    def __add__(self, other: Self) -> Self:
        return type(self)(self.table + other.table, self.features + other.features)


def original_values(prepared: Prepared, rows: Array | None = None) -> pl.DataFrame:
    """Return the columns of numbers, dates and categories that were used, with their gaps."""
    values = {}
    for coder in prepared.preparation.coders:
        column = prepared.columns[coder.name]
        column = column[rows] if rows is not None and isinstance(column, pl.Series) else column
        if isinstance(coder, CategoryCoder):
            known = column if coder.fill is None else column.fill_null(coder.fill)
            values[coder.name] = known.cast(pl.Enum(coder.levels), strict=False)
        elif isinstance(coder, NumberCoder):
            values[coder.name] = as_dates(column) if coder.role == "date" else column
    return pl.DataFrame(values)


def _sums_of_number(coder: NumberCoder, values: pl.Series, labels: Array, sizes: Array) -> Sums:
    if values.has_nulls():
        labels, values = labels[values.is_not_null().to_numpy()], values.drop_nulls()
        sizes = np.bincount(labels, minlength=len(sizes))
    numbers, features = values.to_numpy(), coder.encode(values)[:, 0]
    sums = (np.bincount(labels, own, len(sizes)) for own in (numbers, features))
    return Sums(np.column_stack([sizes, *sums]).astype(float), Extent.of(features))


def _sums_of_category(coder: CategoryCoder, values: pl.Series, labels: Array, k: int) -> Sums:
    codes = coder.codes(values).fill_null(-2).to_numpy() + 2
    width = len(coder.levels) + 2
    counts = np.bincount(labels * width + codes, minlength=k * width).reshape(k, width)[:, 1:]
    return Sums(counts, Extent())


def sums_of(prepared: Prepared, labels: Array, k: int, threads: Threads) -> dict[str, Sums]:
    """Add up each column of numbers or categories, by segment."""
    labels = labels.astype(np.intp)
    sizes = np.bincount(labels, minlength=k)

    def measure(coder: NumberCoder | CategoryCoder) -> tuple[str, Sums]:
        values = prepared.columns[coder.name]
        if isinstance(coder, NumberCoder):
            return coder.name, _sums_of_number(coder, values, labels, sizes)
        return coder.name, _sums_of_category(coder, values, labels, k)

    coders = prepared.preparation.coders
    measured = [coder for coder in coders if isinstance(coder, NumberCoder | CategoryCoder)]
    return dict(threads.map(measure, measured))


def _of_number(sums: Sums) -> list[Any]:
    (sizes, numbers, features), extent = sums.table.T, sums.features
    if not extent.count:
        return []
    with np.errstate(invalid="ignore"):
        means, overall = numbers / sizes, numbers.sum() / extent.count
        # Judged as it was clustered, one giant does not make its whole segment stand out.
        strengths = (features / sizes - extent.mean) / (extent.deviation or np.inf)
    strengths[(strengths * (means - overall) <= 0) | (extent.least == extent.greatest)] = 0
    return [(None, means, overall, strengths)]


def _of_category(coder: CategoryCoder, counts: Array) -> list[Any]:
    with np.errstate(invalid="ignore"):
        shares = (counts / counts.sum(axis=1, keepdims=True))[:, 1:]
    overall = counts.sum(axis=0)[1:] / counts.sum()
    strengths = (shares - overall) / np.sqrt(np.maximum(overall * (1 - overall), 1e-12))
    return list(zip(coder.levels, shares.T, overall, strengths.T, strict=True))


def contrasts(preparation: Preparation, sums: dict[str, Sums]) -> pl.DataFrame:
    """Return a row for each segment and each number or level. Dates are in days from 1970."""

    def rows() -> Iterator[tuple[Any, ...]]:
        for coder in (coder for coder in preparation.coders if coder.name in sums):
            own = sums[coder.name]
            lines = (
                _of_category(coder, own.table)
                if isinstance(coder, CategoryCoder)
                else _of_number(own)
            )
            for level, values, overall, strengths in lines:
                for number in range(len(values)):
                    yield number, coder.name, level, values[number], overall, strengths[number]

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
