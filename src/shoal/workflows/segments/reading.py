"""Reading each column of a table in the role that it plays: the same way to fit and to assign."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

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
    return (numbers + 0.0).cast(pl.String).str.strip_suffix(".0")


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


def read_columns(table: Table, roles: Mapping[str, str]) -> dict[str, Any]:
    """Read the columns that `roles` names, and return them under those names.

    A "number", "date" or "flag" is a Float64 series, and a "category" or a numeric "code" a String
    one. A "text" is a bag of words, and a "vector" a matrix.
    """
    found = {name: table.find(name) for name in roles}
    numeric = [found[name] for name, role in roles.items() if role not in _READERS]
    numbers = read_numbers(table, list(dict.fromkeys(numeric))) if numeric else pl.DataFrame()
    columns = {}
    for name, role in roles.items():
        if role in _READERS:
            columns[name] = _READERS[role](table, found[name])
            continue
        values = numbers[found[name]].alias("")
        if (values.abs() > GREATEST_VALUE).any():
            raise InputError(
                f"Column {name!r} has values too large to square. "
                "Correct them, or leave the column out with `exclude`."
            )
        columns[name] = as_codes(values) if role == "code" else values
    return columns
