"""Columns to numbers, and numbers to a matrix.

A text column in which most values are numbers is a numeric column, and each of its values must
then be a number or a gap. So one stray word is an error, and never quietly changes what is used.
"""

import math
import re
from collections.abc import Callable, Sequence

import polars as pl

from shoal.errors import InputError
from shoal.tables.notation import (
    Notation,
    find_notations,
    holds_amounts,
    parse_amounts,
    parse_usual_amounts,
    with_late_unit,
)
from shoal.tables.spelling import AMOUNT, sample_of, without_gaps
from shoal.tables.table import Table
from shoal.tables.wording import stray_word_cure

# A leading zero or plus marks a code, and so do more digits than a float holds.
_CODE = r"^(?:\+|-?0[0-9]|-?[0-9]{16,}$)"

# As a sheet's cells are spelled, so that they are written back with their types.
_OTHER_TYPES: dict[str, Callable[[pl.Series], pl.Series]] = {
    r"^(?:true|false)$": lambda cells: cells == "true",
    r"^\d{4}-\d\d-\d\d$": lambda cells: cells.str.to_date("%F", strict=False),
    r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$": lambda cells: cells.str.to_datetime("%F %T", strict=False),
}

_FIRST_CELLS = 20
_WORTH_A_QUERY = 2_000
_EXCLUDE = "To leave the column out, name it in `exclude`."


def is_numeric(column: pl.Series, missing: Sequence[str] = ()) -> bool:
    """Say whether a column has values, most of which are numbers."""
    if column.dtype != pl.String:
        numeric = column.dtype.is_numeric()
        # The greatest is NaN only if all are.
        return numeric and column.count() > 0 and not math.isnan(column.max())  # type: ignore[arg-type]
    return holds_amounts(sample_of(column, missing))


def are_long(column: pl.Series) -> pl.Series:
    """Mark whole numbers too long for a float. They are codes, which cutting would merge."""
    cells = column.clear() if column.dtype.is_float() else column
    return cells.cast(pl.Int128, strict=False).abs() > 2**53


def read_numbers(table: Table, names: Sequence[str], *, otherwise: str = _EXCLUDE) -> pl.DataFrame:
    """Return the named columns as Float64, with nulls for gaps.

    Anything else is an error, which ends with what the caller can do `otherwise`.
    """
    columns = {name: _castable(table, name) for name in names}
    texts = {name: column for name, column in columns.items() if column.dtype == pl.String}
    # A cast that fails takes as long as one that works, so the first cells are tried first.
    hopeful = {name: own for name, own in columns.items() if _casts(own.head(_FIRST_CELLS))}
    values = _as_floats(hopeful)
    clean = {name for name in texts.keys() & values if values[name].count() == texts[name].count()}
    notations = find_notations(table, texts, clean)
    spelled = {name: texts[name] for name, found in notations.items() if not found.is_standard()}
    values |= _all_at_once(spelled, lambda name, cells: _parsed(cells, notations[name]))
    values |= _as_floats({name: own for name, own in texts.items() if name not in values})
    for name, cells in texts.items():
        if values[name].count() < cells.count():
            values[name] = _completed(table, name, values[name], notations[name], otherwise)
    return pl.DataFrame([_finite(table, name, values[name]).alias(name) for name in columns])


def _casts(cells: pl.Series) -> bool:
    return cells.cast(pl.Float64, strict=False).count() == cells.count()


def _as_floats(columns: dict[str, pl.Series]) -> dict[str, pl.Series]:
    if max(map(len, columns.values()), default=0) < _WORTH_A_QUERY:
        return {name: cells.cast(pl.Float64, strict=False) for name, cells in columns.items()}
    return _all_at_once(columns, lambda _, cells: cells.cast(pl.Float64, strict=False))


def _all_at_once(
    columns: dict[str, pl.Series], read: Callable[[str, pl.Expr], pl.Expr]
) -> dict[str, pl.Series]:
    """Read each column in one query, so that every core has some to do."""
    if not columns:
        return {}
    frame = pl.DataFrame({str(place): cells for place, cells in enumerate(columns.values())})
    frame = frame.select(read(name, pl.nth(n)).alias(str(n)) for n, name in enumerate(columns))
    return dict(zip(columns, frame, strict=True))


def _castable(table: Table, name: str) -> pl.Series:
    column = table.column(name)
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null, pl.String):
        return column
    raise InputError(
        f"Column {name!r} of {table.name} holds {column.dtype.base_type()} values, not numbers."
    )


def _parsed(cells: pl.Expr, notation: Notation) -> pl.Expr:
    """Read the cells that are written as the column's usually are."""
    if not notation.plain:
        return parse_usual_amounts(cells, notation)
    cells = cells.str.strip_chars() if notation.padded else cells
    if notation.decimal == ",":
        # A point further down would group thousands, which is left to the thorough reading.
        pointless = pl.when(~cells.str.contains(".", literal=True)).then(cells)
        cells = pointless.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _completed(
    table: Table, name: str, numbers: pl.Series, notation: Notation, otherwise: str
) -> pl.Series:
    """Read the few cells that are written in another way, and refuse those that are no number."""
    column = table.column(name)
    rows = (numbers.is_null() & column.is_not_null()).arg_true()
    cells = without_gaps(column.gather(rows), table.reading.missing)
    rows, cells = rows.filter(cells.is_not_null()), cells.drop_nulls().str.normalize("NFKC")
    if rows.is_empty():
        return numbers
    if table.whole is None:
        notation = with_late_unit(notation, cells)
    values = cells.to_frame("cell").select(parse_amounts(pl.first(), notation)).to_series()
    if not values.has_nulls():
        return numbers.scatter(rows, values)
    bad = pl.repeat(False, len(column), eager=True).scatter(rows.filter(values.is_null()), True)
    if (word := cells.filter(values.is_null()).head(1)).str.contains(AMOUNT).any():
        cure = "Write the whole column with one `decimal` mark and in one unit."
        raise table.bad_cell(name, bad, "is not written as the other numbers are", cure)
    numeric = is_numeric(column, table.reading.missing)
    cure = (
        f"{stray_word_cure(word[0]) if numeric else 'The column holds text.'} {otherwise}".strip()
    )
    raise table.bad_cell(name, bad, "is not a number", cure)


def _finite(table: Table, name: str, numbers: pl.Series) -> pl.Series:
    """Make nulls of NaN and of the numbers, such as -999, that stand for gaps. Refuse infinity."""
    if table.reading.missing:
        marks = pl.Series(table.reading.missing).cast(pl.Float64, strict=False)
        numbers = numbers.set(numbers.is_in(marks.drop_nulls().to_list()).fill_null(False), None)
    if math.isfinite(numbers.sum()):
        return numbers
    if (infinite := numbers.is_infinite()).any():
        cure = stray_word_cure(str(table.column(name).filter(infinite)[0]).strip())
        raise table.bad_cell(name, infinite, "is not a finite number", cure)
    return numbers.fill_nan(None)


def typed_cells(table: Table) -> pl.DataFrame:
    """Return the cells, with types for a text file's columns where that loses nothing."""
    if not table.is_text:
        return table.cells
    return pl.DataFrame({name: _typed(table.column(name)) for name in table.cells.columns})


def _typed(column: pl.Series) -> pl.Series:
    """Return a column of plain numbers, of ISO dates, or of true and false with that type."""
    if column.count() == 0:
        return column
    if not is_numeric(column):
        first = column.drop_nulls()[0]
        for pattern, convert in _OTHER_TYPES.items():
            if re.match(pattern, first) and column.str.contains(pattern).all():
                converted = convert(column)
                return converted if converted.count() == column.count() else column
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
