"""Which columns of a table describe its rows."""

import re
from collections.abc import Sequence

import polars as pl

from shoal.errors import InputError
from shoal.tables.numbers import is_numeric
from shoal.tables.table import Table

_IDENTIFIER_NAME = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z](?:ID|Id)$|^Unnamed: 0$")

# A short column that counts 1, 2, 3 may well be a measurement, as in an exercise.
_SHORTEST_ROW_COUNT = 20


def named_columns(
    table: Table, columns: Sequence[str] | None, exclude: Sequence[str] | None
) -> list[str]:
    """Return the table's names for `columns`, or all its columns, less those in `exclude`."""
    excluded = {table.find(name) for name in exclude or ()}
    named = dict.fromkeys(map(table.find, columns)) if columns else table.cells.columns
    candidates = [name for name in named if name not in excluded]
    if not candidates:
        raise InputError("`exclude` leaves no column to use.")
    return candidates


def is_identifier(table: Table, name: str) -> bool:
    """Recognise a column by a name such as customer_id, or a first one that counts the rows."""
    column, is_first = table.column(name), name == table.cells.to_series(0).name
    counts_rows = is_first and is_numeric(column) and _counts_rows(column)
    return counts_rows or _IDENTIFIER_NAME.search(name) is not None


def _counts_rows(column: pl.Series) -> bool:
    if column.dtype == pl.String:
        column = column.str.strip_chars()
    steps = column.cast(pl.Float64, strict=False).diff().slice(1)
    return len(column) >= _SHORTEST_ROW_COUNT and steps.eq_missing(1).all()
