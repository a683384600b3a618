"""The few rows of a column that decide how all of it is read, and that a sample could miss."""

from collections.abc import Sequence

import polars as pl

from shoal.tables.categories import TRUTH
from shoal.tables.dates import day_numbers, serial_days
from shoal.tables.kinds import LETTERED_CODE, PADDED, Kind, are_marked, has_padding, is_code_name
from shoal.tables.numbers import are_long
from shoal.tables.spelling import CURRENCY, without_gaps
from shoal.tables.table import Table

_FIRST_ROWS = 100
_PAST_TWELVE = r"(?:1[3-9]|[23][0-9])[^0-9]"
_PATTERNS: dict[Kind, tuple[str, ...]] = {
    # Any mark, one that cannot group thousands, one that hardly is decimal, a sign, a currency.
    "number": (
        "[.,]",
        "[.,](?:[0-9]{1,2}|[0-9]{4,})[^0-9]*$|[.,][0-9]+[.,]|(?:^|[^0-9.,])(?:0|[0-9]{4,})[.,]",
        "[.,][0-9]{2}0",
        "[-(\u2212][0-9]|[0-9]-",
        CURRENCY,
    ),
    # A day that comes first, and one that comes second.
    "date": (f"^[^0-9]*{_PAST_TWELVE}", f"^[^0-9]*[0-9]{{1,2}}[^0-9]+{_PAST_TWELVE}"),
}


def witness_rows(table: Table, kinds: dict[str, Kind]) -> list[int]:
    """Return the first row of each telling sort, in columns that a sample took to be of `kinds`."""
    rows: set[int] = set()
    for name, kind in kinds.items():
        column = table.column(name)
        if kind == "empty" or (kind == "boolean" and column.dtype == pl.String):
            rows.update(_unforeseen(column, kind, table))
        elif column.dtype == pl.String:
            rows.update(_firsts(column, _PATTERNS.get(kind, ())))
            if table.is_file and kind in ("number", "text", "date"):
                rows.update(_of_codes_and_days(table, name))
        elif kind == "number":
            rows.update((column < 0).arg_true().head(1))
        if kind == "number":
            rows.update(are_long(column).arg_true().head(1))
    return sorted(rows)


def _of_codes_and_days(table: Table, name: str) -> list[int]:
    """Find the cells that tell amounts from codes, and from the serial numbers of days."""
    column = table.column(name)
    rows = _firsts(column, ["[^0-9]", *([LETTERED_CODE] if is_code_name(name) else [])])
    if not any(_first(some, "[0-9]") for some in (column[:_FIRST_ROWS], column)):
        return rows
    rows += _first(column, PADDED) if has_padding(column) else []
    marked = are_marked(column[:_FIRST_ROWS])
    marked = marked if marked.any() or _are_digits(column) else are_marked(column)
    rows += marked.arg_true()[:1].to_list()
    if serial_days(name):
        days = day_numbers(column, table.reading.missing)
        rows += [row for row in (days.arg_min(), days.arg_max()) if row is not None]
    return rows


def _are_digits(column: pl.Series) -> bool:
    return column.cast(pl.UInt64, strict=False).count() == column.count()


def _firsts(column: pl.Series, patterns: Sequence[str]) -> list[int]:
    # Bare digits, as many columns are, show no mark, sign, letter or date.
    if not patterns or (_are_digits(column[:_FIRST_ROWS]) and _are_digits(column)):
        return []
    found = (_first(column[:_FIRST_ROWS], own) or _first(column, own) for own in patterns)
    return [row for rows in found for row in rows]


def _first(column: pl.Series, pattern: str) -> list[int]:
    return column.str.contains(pattern).arg_true().head(1).to_list()


def _unforeseen(column: pl.Series, kind: Kind, table: Table) -> pl.Series:
    """Find values in a column that seemed empty, and other words in one of yes and no."""
    if column.dtype == pl.String:
        column = without_gaps(column, table.reading.missing)
    elif column.dtype.is_float():
        column = column.fill_nan(None)
    odd = (
        ~column.str.to_lowercase().is_in(list(TRUTH)) if kind == "boolean" else column.is_not_null()
    )
    return (odd & column.is_not_null()).arg_true().head(_FIRST_ROWS)
