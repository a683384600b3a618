"""Which columns of a table describe its rows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from shoal.errors import InputError
from shoal.tables.numbers import is_numeric
from shoal.tables.table import Table
from shoal.tables.wording import listed

LABEL_COLUMN = "cluster"
MEMBERSHIP_PREFIX = "membership_in_"

_EARLIER_LABELS = re.compile(rf"(?:{LABEL_COLUMN}|{MEMBERSHIP_PREFIX}\d+)(?:_previous(?:_\d+)?)?")
_IDENTIFIER_NAME = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z](?:ID|Id)$|^Unnamed: 0$")

# A short column that counts 1, 2, 3 may well be a measurement, as in an exercise.
_SHORTEST_ROW_COUNT = 20


class Choice(NamedTuple):
    """The columns to use, and those that were passed over without being asked, by reason."""

    used: list[str]
    left_out: dict[str, list[str]]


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


def choose_columns(
    table: Table, columns: Sequence[str] | None = None, exclude: Sequence[str] | None = None
) -> Choice:
    """Take the named `columns`, or else every numeric one that measures something."""
    candidates = named_columns(table, columns, exclude)
    if columns:
        return Choice(candidates, {})

    choice = Choice([], {})
    for name in candidates:
        if reason := _reason_to_leave_out(table, name):
            choice.left_out.setdefault(reason, []).append(name)
        else:
            choice.used.append(name)
    if not choice.used:
        raise InputError(
            f"{table.name} has no numeric column to cluster ({describe_left_out(choice)}). "
            "Name the `columns` to use, or check the `separator`."
        )
    return choice


def describe_left_out(choice: Choice) -> str:
    """Return, say, "not numeric: name, town; identifier: id"."""
    return "; ".join(f"{reason}: {listed(names)}" for reason, names in choice.left_out.items())


def _reason_to_leave_out(table: Table, name: str) -> str | None:
    column = table.column(name)
    if not is_numeric(column):
        return "not numeric"
    if _EARLIER_LABELS.fullmatch(name):
        return "earlier result"
    return "identifier" if is_identifier(table, name) or is_code(column) else None


def is_identifier(table: Table, name: str) -> bool:
    """Recognise a column by a name such as customer_id, or a first one that counts the rows."""
    column, is_first = table.column(name), name == table.cells.columns[0]
    counts_rows = is_first and is_numeric(column) and _counts_rows(column)
    return counts_rows or _IDENTIFIER_NAME.search(name) is not None


def is_code(column: pl.Series) -> bool:
    """Recognise digits padded with zeros, such as postcodes and 007."""
    if column.dtype != pl.String:
        return False
    start = column.head(1000).str.strip_chars()
    return start.str.contains(r"^0[0-9]+$").any() and start.str.contains(r"^[0-9]*$").all()


def _counts_rows(column: pl.Series) -> bool:
    if column.dtype == pl.String:
        column = column.str.strip_chars()
    steps = column.cast(pl.Float64, strict=False).diff().slice(1)
    return len(column) >= _SHORTEST_ROW_COUNT and steps.eq_missing(1).all()
