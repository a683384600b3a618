"""The columns of a table as categories: text as it is, and numbers in ranges."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from shoal.errors import InputError
from shoal.tables.binning import Ranges, find_ranges
from shoal.tables.categories import read_categories
from shoal.tables.columns import is_identifier, named_columns
from shoal.tables.dates import read_dates
from shoal.tables.kinds import kind_of
from shoal.tables.numbers import are_long, read_numbers
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

Binning: TypeAlias = int | Sequence[float] | None
"""A number of ranges, the edges between them, or None to take each value as it is."""

DEFAULT_BINS = 4

_ENOUGH_ROWS = 20
_UNIQUE_SHARE = 0.9
_MAY_BE_UNIQUE = ("text", "date", "vector")


class Treatment(NamedTuple):
    """A column is cut by `binning`, or else read as `values`: "number", "date" or "text"."""

    binning: Binning
    values: str


def categories(
    table: Table,
    bins: Binning | Mapping[Any, Binning],
    columns: Sequence[str] | None,
    exclude: Sequence[str] | None,
) -> dict[str, pl.Series]:
    """Return the text of each chosen column's cells, with nulls for gaps."""

    def is_unique(name: str) -> bool:
        values = table.column(name).drop_nulls()
        return is_nearly_unique(values.n_unique(), len(values))

    found = treatments(table, bins, columns, exclude, partial(is_identifier, table), is_unique)
    numbers = numbers_to_cut(table, [name for name in found if found[name].binning is not None])

    def items(name: str, own: Treatment) -> pl.Series:
        if own.binning is None:
            return values_as_text(table, name, own)
        counts = np.unique(numbers[name].alias("").drop_nulls().to_numpy(), return_counts=True)
        return in_ranges(numbers[name], find_ranges(*counts, own.binning))

    return {name: items(name, own) for name, own in found.items()}


def treatments(
    table: Table,
    bins: Binning | Mapping[Any, Binning],
    columns: Sequence[str] | None,
    exclude: Sequence[str] | None,
    identifies: Callable[[str], bool],
    is_unique: Callable[[str], bool],
) -> dict[str, Treatment]:
    """Choose the columns that give items, and how. The two tests take a column's name.

    The key None in `bins` stands for the columns that have no entry.
    """
    names = named_columns(table, columns, exclude) if table.cells.width else []
    own: dict[Any, Any] = dict(bins) if isinstance(bins, Mapping) else {None: bins}
    usual = _checked(own.pop(None, DEFAULT_BINS))
    own = {table.find(str(name)): _checked(binning) for name, binning in own.items()}
    if not columns:
        names = _without_unique(table, names, own, identifies, is_unique)
    if not names:
        raise InputError(f"{table.name} has no column to make items of. Name the `columns` to use.")

    def treatment(name: str) -> Treatment:
        kind = kind_of(table, name)
        if kind == "number" and not are_long(table.column(name)).any():
            return Treatment(own.get(name, usual), kind)
        return Treatment(own.get(name), kind if kind == "date" else "text")

    return {name: treatment(name) for name in names}


def values_as_text(table: Table, name: str, treatment: Treatment) -> pl.Series:
    """Return the text of a column that is not cut into ranges."""
    if treatment.values == "date":
        return _days_or_times(read_dates(table, name))
    return _values(table, name) if treatment.values == "number" else read_categories(table, name)


def is_nearly_unique(n_distinct: int, n_values: int) -> bool:
    """Say whether a column's values are too seldom the same to be categories."""
    return n_values >= _ENOUGH_ROWS and n_distinct > _UNIQUE_SHARE * n_values


def _without_unique(
    table: Table,
    names: list[str],
    keep: Collection[str],
    identifies: Callable[[str], bool],
    is_unique: Callable[[str], bool],
) -> list[str]:
    """Leave out the columns whose values tell the rows apart, and so could be in no rule."""
    left_out: dict[str, list[str]] = {}
    for name in (name for name in names if name not in keep):
        if identifies(name):
            left_out.setdefault("identifier", []).append(name)
        elif table.is_file and kind_of(table, name) in _MAY_BE_UNIQUE and is_unique(name):
            left_out.setdefault("different in nearly every row", []).append(name)
    if left_out:
        reasons = "; ".join(f"{reason}: {listed(found)}" for reason, found in left_out.items())
        warn(f"Columns left out ({reasons}). Choose with `columns`.")
    return [name for name in names if not any(name in found for found in left_out.values())]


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


def numbers_to_cut(table: Table, names: list[str]) -> pl.DataFrame:
    """Return the named columns as numbers."""
    # Widened as it is, the float32 0.1 would be named 0.10000000149011612.
    narrow = pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)
    table = table._replace(cells=table.cells.with_columns(narrow))
    return read_numbers(
        table, names, otherwise="To use its values as they are, set its `bins` to none."
    )


def in_ranges(numbers: pl.Series, ranges: Ranges) -> pl.Series:
    """Return the name of each number's range."""
    numbers = numbers.alias("")  # Polars might take the name for a pattern.
    places = ranges.places(numbers.drop_nulls().to_numpy())
    rows = numbers.is_not_null().arg_true()
    indices = pl.Series(dtype=pl.Int64).clear(len(numbers)).scatter(rows, pl.Series(places))
    return pl.Series(ranges.names, dtype=pl.String).gather(indices)


def _values(table: Table, name: str) -> pl.Series:
    """Give each number one spelling. A column that also has words is taken as it is written."""
    try:
        numbers = numbers_to_cut(table, [name]).to_series().alias("")
    except InputError:
        return read_categories(table, name)
    return (numbers + 0.0).cast(pl.String).str.strip_suffix(".0")


def _days_or_times(dates: pl.Series) -> pl.Series:
    whole_days = (dates.dt.truncate("1d") == dates).all()
    return dates.dt.to_string("%F" if whole_days else "%F %T%.f")
