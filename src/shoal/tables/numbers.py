"""Columns to numbers, and numbers to a matrix.

A text column in which most values are numbers is a numeric column, and each of its values must
then be a number or a gap. So one stray word is an error, and never quietly changes what is used.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.spelling import AMOUNT, is_amount, parse_numbers, without_gaps
from shoal.tables.table import Table
from shoal.tables.wording import shortened

_SAMPLE_CELLS = 2_000

_CORRECT = "Correct or empty that cell, or leave the column out with `exclude`."


class _Readings(NamedTuple):
    """A text column without its gaps, and its values under each decimal mark."""

    cells: pl.Series
    point: pl.Series
    comma: pl.Series

    def votes(self) -> int:
        """Count the cells that only a decimal comma explains, less those that need a point."""
        return self.point.null_count() - self.comma.null_count()


def is_numeric(column: pl.Series) -> bool:
    """Say whether a column has values, most of which are numbers."""
    if column.dtype != pl.String:
        numeric = column.dtype.is_numeric()
        return numeric and column.cast(pl.Float64).fill_nan(None).count() > 0
    filled = column.drop_nulls()
    sample = without_gaps(filled.gather_every(len(filled) // _SAMPLE_CELLS + 1)).drop_nulls()
    if sample.is_empty():
        sample = without_gaps(filled).drop_nulls()
    return 2 * sample.str.contains(AMOUNT).sum() > len(sample)


def read_numbers(table: Table, names: Sequence[str], decimal: str | None = None) -> pl.DataFrame:
    """Return the named columns as Float64, with nulls for gaps. Anything else is an error.

    `decimal` is "." or ",". By default it is the mark that the values themselves call for.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"`decimal` must be '.' or ',', not {decimal!r}.")
    chosen = pl.DataFrame({name: _castable(table, name) for name in names})
    values = chosen.select(pl.all().cast(pl.Float64, strict=False)).to_dict()
    texts = [column for column in chosen if column.dtype == pl.String]
    for column in texts:
        if values[column.name].null_count() > column.null_count():
            values[column.name] = column.str.strip_chars().cast(pl.Float64, strict=False)
    unread = [column for column in texts if _has_words(column, values[column.name])]
    if unread or decimal == "," or (decimal is None and table.separator == ";"):
        doubtful = [column for column in texts if _is_doubtful(column, values[column.name])]
        values |= _read_by_mark(table, doubtful, decimal)

    numbers = pl.DataFrame(values).fill_nan(None)
    for column in numbers:
        if (infinite := column.is_infinite()).any():
            raise _bad_cell(table, column.name, infinite, "is not a finite number", _CORRECT)
    return numbers


def to_matrix(numbers: pl.DataFrame) -> Array:
    """Return numeric columns as a C-ordered float64 matrix of the caller's own, NaN for a gap."""
    return np.asarray(numbers.cast(pl.Float64).to_numpy(order="c", writable=True))


def _castable(table: Table, name: str) -> pl.Series:
    column = table.cells[name]
    if column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean, pl.Null):
        return column
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    raise InputError(
        f"Column {name!r} of {table.name} holds {column.dtype.base_type()} values, not numbers. "
        "Leave it out of `columns`."
    )


def _has_words(column: pl.Series, values: pl.Series) -> bool:
    """Say whether some cell is neither a plain number nor a gap."""
    if values.null_count() == column.null_count():
        return False
    return without_gaps(column.filter(values.is_null())).count() > 0


def _is_doubtful(column: pl.Series, values: pl.Series) -> bool:
    """Say whether the decimal mark matters to a column."""
    return _has_words(column, values) or bool(column.str.contains(".", literal=True).any())


def _read_by_mark(
    table: Table, columns: list[pl.Series], decimal: str | None
) -> dict[str, pl.Series]:
    """Read each column with the mark that it calls for, or else that the other columns do."""
    readings = [
        _Readings(cells, parse_numbers(cells, "."), parse_numbers(cells, ","))
        for cells in map(without_gaps, columns)
    ]
    marks = {"," if reading.votes() > 0 else "." for reading in readings if reading.votes()}
    values = {}
    for reading in readings:
        name = reading.cells.name
        mark = decimal
        if mark is None and reading.votes():
            mark = "," if reading.votes() > 0 else "."
        elif mark is None and len(marks) == 1:
            (mark,) = marks
        values[name] = reading.comma if mark == "," else reading.point
        if (unread := values[name].is_null() & reading.cells.is_not_null()).any():
            raise _not_a_number(table, reading.cells, unread)
        if mark is None and (differ := reading.point != reading.comma).any():
            cure = "Say whether the `decimal` mark is '.' or ','."
            raise _bad_cell(table, name, differ, "can be read as two different numbers", cure)
    return values


def _not_a_number(table: Table, cells: pl.Series, unread: pl.Series) -> InputError:
    if is_amount(cells.filter(unread)[0]):
        cure = (
            "Save the column as plain numbers with one `decimal` mark and no currency or percent "
            "signs, or leave it out with `exclude`."
        )
        return _bad_cell(table, cells.name, unread, "is not a plain number", cure)
    cure = (
        _CORRECT
        if is_numeric(cells)
        else "Only numeric columns can be used: drop it from `columns`."
    )
    return _bad_cell(table, cells.name, unread, "is not a number", cure)


def _bad_cell(table: Table, name: str, bad: pl.Series, fault: str, cure: str) -> InputError:
    rows = bad.arg_true()
    value = shortened(str(table.cells[name][rows[0]]))
    others = f" (and {len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
    return InputError(
        f"{table.place(rows[0])}: {value!r} in column {name!r} {fault}{others}. {cure}"
    )


def typed(column: pl.Series) -> pl.Series:
    """Return a text column of plain numbers as integers or floats, if that loses nothing."""
    if column.dtype != pl.String or not is_numeric(column):
        return column
    cells = without_gaps(column)
    # Leading zeros and signs mark a code, and so do more whole digits than a float holds.
    if cells.str.contains(r"^(?:\+|-?0[0-9])").any():
        return column
    integers = cells.cast(pl.Int64, strict=False)
    if integers.null_count() == cells.null_count():
        return integers
    floats = cells.cast(pl.Float64, strict=False)
    exact = not cells.str.contains(r"^-?[0-9]{16,}$").any()
    return floats if exact and floats.null_count() == cells.null_count() else column
