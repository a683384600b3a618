"""Reading each column of a table in the role that it plays: the same way to fit and to assign."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from shoal.distance.compressed import is_sparse
from shoal.errors import GREATEST_VALUE, InputError
from shoal.tables.categories import as_text, read_booleans, read_categories, read_text
from shoal.tables.dates import read_dates
from shoal.tables.lists import read_vectors
from shoal.tables.numbers import read_numbers
from shoal.tables.table import Table
from shoal.workflows.segments.words import bag_of_words

_MICROSECONDS_A_DAY = 86_400_000_000


def as_dates(days: pl.Series) -> pl.Series:
    """Return the dates that lie so many `days` after the start of 1970."""
    return (days * _MICROSECONDS_A_DAY).round().cast(pl.Int64).cast(pl.Datetime("us"))


def as_codes(numbers: pl.Series) -> pl.Series:
    """Return numbers as the names of categories."""
    return (numbers.cast(pl.Float64) + 0.0).cast(pl.String).str.strip_suffix(".0")


def with_levels_kept(table: Table, name: str, read: pl.Series, levels: list[str]) -> pl.Series:
    """Return a column of categories as it was `read`, but with each of some `levels` as written.

    Whether NA is a gap or a region depends on the cells beside it, and a few new rows cannot tell.
    """
    if not table.is_file:
        return read
    written = as_text(table, table.find(name)).str.strip_chars()
    known = [level for level in levels if level.lower() not in table.reading.missing]
    return written.zip_with(written.is_in(known).fill_null(False), read)


def _days(table: Table, name: str) -> pl.Series:
    return read_dates(table, name).dt.epoch("us") / _MICROSECONDS_A_DAY


_READERS: dict[str, Callable[[Table, str], Any]] = {
    "date": _days,
    "flag": lambda table, name: read_booleans(table, name).cast(pl.Float64),
    "category": read_categories,
    "text": lambda table, name: bag_of_words(read_text(table, name)),
    "vector": read_vectors,
}


def _usable(numbers: pl.Series) -> bool:
    """Say whether no value is NaN or too large to square."""
    if numbers.dtype == pl.Float32 and math.isfinite(numbers.sum()):
        return True
    ends: Any = numbers.min() or 0, numbers.max() or 0
    return max(map(abs, ends)) <= GREATEST_VALUE and not math.isnan(numbers.sum())


def _numbers(table: Table, names: list[str]) -> dict[str, pl.Series]:
    """Read columns as Float64, but leave Float32 as it is, which takes half the memory."""
    cells = {name: table.column(name) for name in names}
    numbers = {
        name: values
        for name, values in cells.items()
        if values.dtype in (pl.Float32, pl.Float64)
        and not table.reading.missing
        and _usable(values)
    }
    rest = [name for name in cells if name not in numbers]
    for values in read_numbers(table, rest) if rest else ():
        if not _usable(values):
            raise InputError(
                f"Column {values.name!r} has values too large to square. "
                "Correct them, or leave the column out with `exclude`."
            )
        is_narrow = cells[values.name].dtype == pl.Float32
        numbers[values.name] = (values.cast(pl.Float32) if is_narrow else values).alias("")
    return numbers


def read_columns(table: Table, roles: Mapping[str, str]) -> dict[str, Any]:
    """Read the columns that `roles` names, and return them under those names.

    A "number", "date" or "flag" is a series of floats, and a "category" or a numeric "code" one of
    text. A "text" is a bag of words, and a "vector" a matrix. A sparse matrix is one such vector.
    """
    if is_sparse(table.array):
        return dict.fromkeys(roles, table.array)
    found = {name: table.find(name) for name in roles}
    numbers = _numbers(table, [found[name] for name, role in roles.items() if role not in _READERS])
    columns = {}
    for name, role in roles.items():
        values = _READERS[role](table, found[name]) if role in _READERS else numbers[found[name]]
        columns[name] = as_codes(values) if role == "code" else values
    return columns
