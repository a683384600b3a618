"""The columns of a table as categories: text as it is, and numbers in ranges."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from shoal.errors import InputError
from shoal.tables.binning import bin_values
from shoal.tables.columns import is_code, is_identifier, named_columns
from shoal.tables.numbers import is_numeric, read_numbers
from shoal.tables.spelling import EXPORTED_GAPS
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

Binning: TypeAlias = int | Sequence[float] | None
"""A number of ranges, the edges between them, or None to take each value as it is."""

DEFAULT_BINS = 4


def categories(
    table: Table,
    bins: Binning | Mapping[Any, Binning],
    columns: Sequence[str] | None,
    exclude: Sequence[str] | None,
    decimal: str | None = None,
) -> dict[str, pl.Series]:
    """Return the text of each chosen column's cells, with nulls for gaps.

    The key None in `bins` stands for the columns that have no entry.
    """
    names = named_columns(table, columns, exclude) if table.cells.width else []
    own: dict[Any, Any] = dict(bins) if isinstance(bins, Mapping) else {None: bins}
    usual = _checked(own.pop(None, DEFAULT_BINS))
    own = {table.find(str(name)): _checked(binning) for name, binning in own.items()}
    if ids := [n for n in names if not columns and n not in own and is_identifier(table, n)]:
        warn(f"Columns left out (identifier: {listed(ids)}). Choose with `columns`.")
    names = [name for name in names if name not in ids]
    if not names:
        raise InputError(f"{table.name} has no column to make items of. Name the `columns` to use.")

    def is_binned(name: str) -> bool:
        if name in own:
            return own[name] is not None
        column = table.column(name)
        # Whole numbers too long for a float are codes, and cutting them would merge them.
        if column.dtype.is_integer() and (column.cast(pl.Float64).abs() > 2.0**53).any():
            return False
        may_be_numbers = table.is_text or column.dtype.is_numeric()
        return usual is not None and may_be_numbers and is_numeric(column) and not is_code(column)

    binned = list(filter(is_binned, names))
    numbers = _numbers(table, binned, decimal) if binned else pl.DataFrame()
    return {
        name: _ranges(numbers[name], own.get(name, usual)) if name in binned else _text(table, name)
        for name in names
    }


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


def _numbers(table: Table, names: list[str], decimal: str | None) -> pl.DataFrame:
    # Widened as it is, the float32 0.1 would be named 0.10000000149011612.
    narrow = pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)
    return read_numbers(table._replace(cells=table.cells.with_columns(narrow)), names, decimal)


def _ranges(numbers: pl.Series, binning: int | Sequence[float]) -> pl.Series:
    numbers = numbers.alias("")  # Polars might take the name for a pattern.
    names, places = bin_values(numbers.drop_nulls().to_numpy(), binning)
    rows = numbers.is_not_null().arg_true()
    indices = pl.Series(dtype=pl.Int64).clear(len(numbers)).scatter(rows, pl.Series(places))
    return pl.Series(names, dtype=pl.String).gather(indices)


def _text(table: Table, name: str) -> pl.Series:
    column = table.column(name)
    kind = column.dtype.base_type()
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration, pl.Extension):
        raise InputError(
            f"Column {name!r} of {table.name} holds {kind} values. "
            "Make them text, or leave the column out with `exclude`."
        )
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String)
    if table.is_text:
        return text.str.strip_chars().replace(["", *EXPORTED_GAPS], None)
    return text.replace("", None)
