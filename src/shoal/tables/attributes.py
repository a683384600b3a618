"""The columns of a table as categories: text as it is, and numbers in ranges."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from shoal.errors import InputError
from shoal.tables.binning import bin_values
from shoal.tables.categories import read_categories
from shoal.tables.columns import is_identifier, named_columns
from shoal.tables.dates import read_dates
from shoal.tables.kinds import kind_of
from shoal.tables.numbers import read_numbers
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

Binning: TypeAlias = int | Sequence[float] | None
"""A number of ranges, the edges between them, or None to take each value as it is."""

DEFAULT_BINS = 4

_ENOUGH_ROWS = 20
_UNIQUE_SHARE = 0.9


def categories(
    table: Table,
    bins: Binning | Mapping[Any, Binning],
    columns: Sequence[str] | None,
    exclude: Sequence[str] | None,
) -> dict[str, pl.Series]:
    """Return the text of each chosen column's cells, with nulls for gaps.

    The key None in `bins` stands for the columns that have no entry.
    """
    names = named_columns(table, columns, exclude) if table.cells.width else []
    own: dict[Any, Any] = dict(bins) if isinstance(bins, Mapping) else {None: bins}
    usual = _checked(own.pop(None, DEFAULT_BINS))
    own = {table.find(str(name)): _checked(binning) for name, binning in own.items()}
    if not columns:
        names = _without_unique(table, names, keep=own)
    if not names:
        raise InputError(f"{table.name} has no column to make items of. Name the `columns` to use.")

    kinds = {name: kind_of(table, name) for name in names}
    numeric = [name for name in names if kinds[name] == "number" and not _is_long(table, name)]
    binnings = {name: own.get(name, usual if name in numeric else None) for name in names}
    binned = {name: binning for name, binning in binnings.items() if binning is not None}
    numbers = _numbers(table, list(binned))

    def items(name: str) -> pl.Series:
        if name in binned:
            return _ranges(numbers[name], binned[name])
        if kinds[name] == "date":
            return _days_or_times(read_dates(table, name))
        return _values(table, name) if name in numeric else read_categories(table, name)

    return {name: items(name) for name in names}


def _without_unique(table: Table, names: list[str], keep: Collection[str]) -> list[str]:
    """Leave out the columns whose values tell the rows apart, and so could be in no rule."""
    left_out: dict[str, list[str]] = {}
    for name in (name for name in names if name not in keep):
        if is_identifier(table, name):
            left_out.setdefault("identifier", []).append(name)
        elif table.is_file and kind_of(table, name) in ("text", "date", "vector"):
            values = table.column(name).drop_nulls()
            if len(values) >= _ENOUGH_ROWS and values.n_unique() > _UNIQUE_SHARE * len(values):
                left_out.setdefault("different in nearly every row", []).append(name)
    if left_out:
        reasons = "; ".join(f"{reason}: {listed(found)}" for reason, found in left_out.items())
        warn(f"Columns left out ({reasons}). Choose with `columns`.")
    return [name for name in names if not any(name in found for found in left_out.values())]


def _is_long(table: Table, name: str) -> bool:
    """Recognise whole numbers too long for a float. They are codes, which cutting would merge."""
    whole = table.column(name).cast(pl.Int128, strict=False)
    return not table.column(name).dtype.is_float() and bool((whole.abs() > 2**53).any())


def _checked(binning: Any) -> Any:
    if binning is None:
        return None
    if isinstance(binning, Integral) and int(binning) >= 2:
        return int(binning)
    edges = list(binning) if isinstance(binning, Iterable) else []
    if edges and all(isinstance(edge, Real) for edge in edges):
        finite = [edge for edge in edges if abs(edge) != np.inf]
        if finite and not np.isnan(np.array(finite, float)).any() and (np.diff(finite) > 0).all():
            return finite
    raise InputError(
        f"`bins` takes a number of ranges, at least 2, or edges that ascend, not {binning!r}."
    )


def _numbers(table: Table, names: list[str]) -> pl.DataFrame:
    # Widened as it is, the float32 0.1 would be named 0.10000000149011612.
    narrow = pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)
    table = table._replace(cells=table.cells.with_columns(narrow))
    return read_numbers(
        table, names, otherwise="To use its values as they are, set its `bins` to none."
    )


def _ranges(numbers: pl.Series, binning: int | Sequence[float]) -> pl.Series:
    numbers = numbers.alias("")  # Polars might take the name for a pattern.
    names, places = bin_values(numbers.drop_nulls().to_numpy(), binning)
    rows = numbers.is_not_null().arg_true()
    indices = pl.Series(dtype=pl.Int64).clear(len(numbers)).scatter(rows, pl.Series(places))
    return pl.Series(names, dtype=pl.String).gather(indices)


def _values(table: Table, name: str) -> pl.Series:
    """Give each number one spelling. A column that also has words is taken as it is written."""
    try:
        numbers = _numbers(table, [name]).to_series().alias("")
    except InputError:
        return read_categories(table, name)
    return (numbers + 0.0).cast(pl.String).str.strip_suffix(".0")


def _days_or_times(dates: pl.Series) -> pl.Series:
    whole_days = (dates.dt.truncate("1d") == dates).all()
    return dates.dt.to_string("%F" if whole_days else "%F %T%.f")
