"""The segments in the data's own units: their means, and how those differ from the table's."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.threads import Threads
from shoal.tables.table import unused_name
from shoal.workflows.segments.categories import CATEGORY_ROLES, GAP, CategoryCoder
from shoal.workflows.segments.extent import Extent
from shoal.workflows.segments.labelled import LABEL_COLUMN
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.numbers import row_spans, threads_for
from shoal.workflows.segments.preparation import Preparation
from shoal.workflows.segments.reading import as_dates
from shoal.workflows.segments.totals import totals

_MOST_TASKS = 16


@dataclass(frozen=True)
class Sums:
    """What a profile needs of a table. Those of its parts add up.

    `numbers` and `features` are as from `totals`. Each category has an array of `levels`, with a
    row for each segment: the count of unknown values, and then of each level.
    """

    numbers: Array
    features: Extent
    levels: list[Array]

    def __add__(self, other: Self) -> Self:
        levels = list(map(add, self.levels, other.levels))
        return type(self)(self.numbers + other.numbers, self.features + other.features, levels)

    @property
    def means(self) -> Array:
        """Those of the numbers, shaped (columns, segments), and NaN where a segment has none."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.numbers[..., 1] / self.numbers[..., 0])


def original_values(prepared: Prepared, rows: Array | None = None) -> pl.DataFrame:
    """Return the columns of numbers, dates and categories that were used, with their gaps."""
    preparation = prepared.preparation
    columns = {name: it for name, it in prepared.columns.items() if isinstance(it, pl.Series)}
    values = pl.DataFrame(columns)
    values = values if rows is None or not columns else values[rows]
    typed = {
        n: as_dates(values[n].alias("")) for n, role in preparation.roles.items() if role == "date"
    }
    for coder in preparation.categories:
        typed[coder.name] = coder.as_levels(values[coder.name].alias(""))
    return pl.DataFrame(values.to_dict() | typed) if typed else values


def sums_of(prepared: Prepared, labels: Array, k: int, threads: Threads) -> Sums:
    """Add up each column of numbers or categories, by segment."""
    preparation, columns, numbers = (
        prepared.preparation,
        prepared.columns,
        prepared.preparation.numbers,
    )
    threads = threads_for(len(labels) * len(preparation.coders), threads)

    def of_numbers(rows: slice) -> Sums:
        features = stack = numbers.stack(columns, rows).reshape(numbers.width, len(labels[rows]))
        if not preparation.changes_nothing:
            features = numbers.encode(stack.copy())
        return Sums(*totals(stack, features, labels[rows], k), [])

    def of_category(coder: CategoryCoder) -> Array:
        width = coder.width - GAP
        cells = labels * np.intp(width) + (coder.codes(columns[coder.name]) - GAP)
        return np.bincount(cells, minlength=k * width).reshape(k, width)[:, 1:]

    blocks = row_spans(len(labels), numbers.width)
    tasks = spans(len(blocks), -(-len(blocks) // _MOST_TASKS))
    sums = reduce(add, threads.map(lambda some: reduce(add, map(of_numbers, blocks[some])), tasks))
    return Sums(sums.numbers, sums.features, threads.map(of_category, preparation.categories))


def _of_numbers(sums: Sums) -> tuple[Array, Array, Array]:
    (sizes, numbers, features), extent = sums.numbers.transpose(2, 1, 0), sums.features
    with np.errstate(invalid="ignore"):
        overall = numbers.sum(axis=0) / extent.count
        # Judged as it was clustered, one giant does not make its whole segment stand out.
        spreads = np.where(extent.variance > 0, extent.deviation, np.inf)
        strengths = (features / sizes - extent.mean) / spreads
    strengths[strengths * (sums.means.T - overall) <= 0] = 0
    return sums.means, overall, strengths.T


def _of_category(counts: Array) -> tuple[Array, Array, Array]:
    with np.errstate(invalid="ignore"):
        shares = (counts / counts.sum(axis=1, keepdims=True))[:, 1:]
    overall = counts.sum(axis=0)[1:] / counts.sum()
    strengths = (shares - overall) / np.sqrt(np.maximum(overall * (1 - overall), 1e-12))
    return shares.T, overall, strengths.T


def contrasts(preparation: Preparation, sums: Sums) -> pl.DataFrame:
    """Return a row for each segment and each number or level. Dates are in days from 1970."""
    names = list(preparation.numbers.names)
    levels: list[str | None] = [None] * len(names)
    for coder in preparation.categories:
        names += [coder.name] * coder.width
        levels += coder.levels
    parts = zip(_of_numbers(sums), *map(_of_category, sums.levels), strict=True)
    values, overall, strengths = map(np.concatenate, parts)
    places = {name: place for place, name in enumerate(preparation.roles)}
    order = np.argsort([places[name] for name in names], kind="stable")
    order, k = order[~np.isnan(overall[order])], values.shape[1]
    lines = np.repeat(order, k)
    return pl.DataFrame(
        {
            LABEL_COLUMN: np.tile(np.arange(k), len(order)),
            "column": pl.Series(names, dtype=pl.String).gather(lines),
            "level": pl.Series(levels, dtype=pl.String).gather(lines),
            "value": pl.Series(values[order].ravel(), nan_to_null=True),
            "overall": overall[lines],
            "strength": np.nan_to_num(strengths[order].ravel()),
        }
    )


def telling_columns(lines: pl.DataFrame, sizes: Array) -> list[str]:
    """Return, from the `contrasts`, the columns in order of how much the segments differ."""
    power = lines["strength"].to_numpy() ** 2 * sizes[lines[LABEL_COLUMN].to_numpy()]
    columns = lines.lazy().select("column", power=power).group_by("column", maintain_order=True)
    ranked = columns.sum().sort("power", descending=True, maintain_order=True)
    return ranked.collect()["column"].to_list()


def as_lists(numbers: Array) -> Any:
    """Return an array as nested lists, with None for NaN."""
    gaps = np.isnan(numbers)
    return (np.where(gaps, None, numbers) if gaps.any() else numbers).tolist()  # type: ignore[call-overload]


def averages(preparation: Preparation, sums: Sums) -> dict[str, list[Any]]:
    """Return each column's mean or commonest level in each segment, or None where it has none."""
    means = as_lists(sums.means)
    lines = zip(preparation.numbers.names, means, sums.features.count, strict=True)
    found = {name: cells for name, cells, count in lines if count}
    for coder, counts in zip(preparation.categories, sums.levels, strict=True):
        best = zip(counts[:, 1:].argmax(axis=1), counts[:, 1:].max(axis=1), strict=True)
        found[coder.name] = [coder.levels[code] if is_there else None for code, is_there in best]
    return {name: found[name] for name in preparation.roles if name in found}


def profile(sizes: Array, averages: dict[str, list[Any]], roles: dict[str, str]) -> pl.DataFrame:
    """Return a row for each segment: its size, and the `averages` of its columns."""
    columns = {
        LABEL_COLUMN: pl.Series(np.arange(len(sizes))),
        "rows": pl.Series(sizes, dtype=pl.Int64),
        "share": pl.Series(sizes / sizes.sum()),
    }
    for name, cells in averages.items():
        free = unused_name(name, [*columns, *averages]) if name in columns else name
        values = pl.Series(free, cells, pl.String if roles[name] in CATEGORY_ROLES else pl.Float64)
        columns[free] = as_dates(values.alias("")) if roles[name] == "date" else values
    return pl.DataFrame(columns)
