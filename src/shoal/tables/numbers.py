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

# A leading zero or plus marks a code, and so do more digits than a float holds.
_CODE = r"^(?:\+|-?0[0-9]|-?[0-9]{16,}$)"

_CORRECT = "Correct or empty that cell, or leave the column out with `exclude`."


class _Readings(NamedTuple):
    """A text column without its gaps, and its values under each decimal mark."""

    cells: pl.Series
    point: pl.Series
    comma: pl.Series

    def mark(self) -> str | None:
        """Return the decimal mark that explains more of the cells, if either does."""
        if self.point.null_count() == self.comma.null_count():
            return None
        return "." if self.point.null_count() < self.comma.null_count() else ","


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
    columns = {name: _castable(table, name) for name in names}
    cast = pl.DataFrame(columns).select(pl.all().cast(pl.Float64, strict=False))
    values = {column.name: column.alias("") for column in cast}
    texts = {name: column for name, column in columns.items() if column.dtype == pl.String}
    unread = {name for name, column in texts.items() if _has_words(column, values[name])}
    if unread or decimal == "," or (decimal is None and table.separator == ";"):
        values |= _read_by_mark(table, texts, unread, decimal)

    for name, column in values.items():
        if (infinite := column.is_infinite()).any():
            raise _bad_cell(table, name, infinite, "is not a finite number", _CORRECT)
    return pl.DataFrame(values).select(pl.all().fill_nan(None))


def to_matrix(numbers: pl.DataFrame) -> Array:
    """Return numeric columns as a C-ordered float64 matrix of the caller's own, NaN for a gap."""
    return np.asarray(numbers.cast(pl.Float64).to_numpy(order="c", writable=True))


def _castable(table: Table, name: str) -> pl.Series:
    column = table.column(name)
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        return column
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
        # Spaces further down are still read right, by the slower way that words take.
        padded = column.head(_SAMPLE_CELLS).str.contains(r"^\s|\s$").any()
        return column.str.strip_chars() if padded else column
    raise InputError(
        f"Column {name!r} of {table.name} holds {column.dtype.base_type()} values, not numbers. "
        "Name only numeric `columns`."
    )


def _has_words(column: pl.Series, values: pl.Series) -> bool:
    """Say whether some cell that has no value is not a gap either."""
    if values.null_count() == column.null_count():
        return False
    unread = column.filter(values.is_null())
    return any(without_gaps(cells).count() for cells in (unread.head(_SAMPLE_CELLS), unread))


def _read_by_mark(
    table: Table, texts: dict[str, pl.Series], unread: set[str], decimal: str | None
) -> dict[str, pl.Series]:
    """Read the columns to which the decimal mark matters.

    Each takes the mark that its own values call for, or else the one that the other columns do.
    """
    marks: set[str | None] = set()
    values, readings = {}, {}
    for name, column in texts.items():
        if name not in unread and decimal != "," and _shows_decimal_mark(column, "."):
            marks.add(".")
        elif decimal != "." and (plain := _with_plain_commas(column)) is not None:
            marks.add(",")
            values[name] = plain
        elif name in unread or column.str.contains(".", literal=True).any():
            cells = without_gaps(column)
            readings[name] = _Readings(cells, parse_numbers(cells, "."), parse_numbers(cells, ","))
            marks.add(readings[name].mark())
    marks.discard(None)
    common = next(iter(marks)) if len(marks) == 1 else None
    commas_likely = "," in marks or table.separator == ";"

    for name, reading in readings.items():
        mark = decimal or reading.mark() or common
        if not (mark or commas_likely or reading.cells.str.contains(",", literal=True).any()):
            mark = "."
        values[name] = reading.comma if mark == "," else reading.point
        if (bad := values[name].is_null() & reading.cells.is_not_null()).any():
            raise _not_a_number(table, name, reading.cells, bad)
        if mark is None and (differ := reading.point != reading.comma).any():
            cure = "Say whether the `decimal` mark is '.' or ','."
            raise _bad_cell(table, name, differ, "can be read as two different numbers", cure)
    return values


def _shows_decimal_mark(column: pl.Series, mark: str) -> bool:
    """Look near the top for a mark that cannot be grouping thousands."""
    return bool(column.head(_SAMPLE_CELLS).str.contains(rf"[{mark}](?:\d{{1,2}}|\d{{4,}})\b").any())


def _with_plain_commas(column: pl.Series) -> pl.Series | None:
    """Read the usual column of decimal commas quickly, or return None if it is any other."""
    if not _shows_decimal_mark(column, ",") or column.str.contains(".", literal=True).any():
        return None
    values = column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return None if _has_words(column, values) else values


def _not_a_number(table: Table, name: str, cells: pl.Series, bad: pl.Series) -> InputError:
    if is_amount(cells.filter(bad)[0]):
        cure = (
            "Save the column as plain numbers with one `decimal` mark and no currency or percent "
            "signs, or leave it out with `exclude`."
        )
        return _bad_cell(table, name, bad, "is not a plain number", cure)
    cure = _CORRECT if is_numeric(cells) else "Name only numeric `columns`."
    return _bad_cell(table, name, bad, "is not a number", cure)


def _bad_cell(table: Table, name: str, bad: pl.Series, fault: str, cure: str) -> InputError:
    rows = bad.arg_true()
    value = shortened(str(table.cells[name][rows[0]]))
    others = f" (and {len(rows) - 1:,} more in this column)" if len(rows) > 1 else ""
    return InputError(
        f"{table.place(rows[0])}: {value!r} in column {name!r} {fault}{others}. {cure}"
    )


def typed(column: pl.Series) -> pl.Series:
    """Return a text column of plain numbers as integers or floats, if that loses nothing."""
    if column.dtype != pl.String or not is_numeric(column):
        return column
    cells, floats = column, column.cast(pl.Float64, strict=False).fill_nan(None)
    if floats.null_count() > cells.null_count():
        cells = without_gaps(column)
        floats = cells.cast(pl.Float64, strict=False)
    if floats.null_count() > cells.null_count() or cells.str.contains(_CODE).any():
        return column
    if not (floats == floats.floor()).all():
        return floats
    integers = cells.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == cells.null_count() else floats
