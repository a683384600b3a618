"""From a table to the matrix that is clustered, and from its labels back to the table."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.columns import LABEL_COLUMN, MEMBERSHIP_PREFIX, choose_columns, describe_left_out
from shoal.tables.numbers import read_numbers, to_matrix, typed
from shoal.tables.scaling import Scaling, scale_in_place
from shoal.tables.table import Table, unused_name
from shoal.tables.wording import counted, listed, warn

# In a shorter table, the last row may be the sum of the others by chance.
_FEWEST_SUMMED = 10


class Features(NamedTuple):
    """`matrix` has a scaled column for each of `names`, and a row for each index in `rows`."""

    names: list[str]
    rows: pl.Series
    matrix: Array
    scaling: Scaling


def prepare_features(
    table: Table,
    *,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    scale: str = "standard",
    decimal: str | None = None,
) -> Features:
    """Choose columns, keep the rows that are complete in them, and scale. Warn of what is left."""
    choice = choose_columns(table, columns, exclude)
    numbers = read_numbers(table, choice.used, decimal)
    complete = numbers.select(complete=pl.all_horizontal(pl.all().is_not_null())).to_series()
    if not complete.any():
        raise InputError(
            f"No row of {table.name} has a value in every column used (gaps: {_gaps(numbers)}). "
            "Leave out the emptiest with `exclude`."
        )
    if choice.left_out:
        warn(f"Columns left out ({describe_left_out(choice)}). Choose with `columns`.")
    if not complete.all():
        rows = counted(len(complete) - int(complete.sum()), "row")
        warn(f"Left out {rows} with missing values, in {_gaps(numbers)}.")
    if _ends_in_sums(numbers):
        last = table.place(len(complete) - 1)
        warn(f"Left out the last row ({last}), because it is the sum of the others.")
        complete = complete.scatter(len(complete) - 1, False)
    matrix = to_matrix(numbers.filter(complete))
    scaling = scale_in_place(matrix, choice.used, scale)
    return Features(choice.used, complete.arg_true(), matrix, scaling)


def with_labels(
    table: Table, rows: pl.Series, labels: Array, membership: Array | None = None, *, types: bool
) -> pl.DataFrame:
    """Return every row of `table` with its label and any memberships, null outside `rows`.

    With `types`, a text file's columns of plain numbers become numeric, for formats that keep that.
    """
    cells = table.cells
    if types and table.is_text:
        cells = pl.DataFrame({name: typed(table.column(name)) for name in cells.columns})
    added = [pl.Series(LABEL_COLUMN, labels, pl.Int64)]
    if membership is not None:
        added += [
            pl.Series(f"{MEMBERSHIP_PREFIX}{c}", shares) for c, shares in enumerate(membership.T)
        ]
    for name in cells.columns:
        if re.fullmatch(rf"{LABEL_COLUMN}|{MEMBERSHIP_PREFIX}\d+", name):
            kept_as = unused_name(f"{name}_previous", cells.columns)
            warn(f"The input's own {name!r} column is kept as {kept_as!r}.")
            cells = cells.rename({name: kept_as})
    return cells.hstack([column.clear(cells.height).scatter(rows, column) for column in added])


def _ends_in_sums(numbers: pl.DataFrame) -> bool:
    """Recognise a row of totals, in whatever language it is headed, by its arithmetic."""
    if numbers.height < _FEWEST_SUMMED or None in numbers.row(-1):
        return False
    last, others = pl.all().last(), pl.all().head(numbers.height - 1)
    is_sum = (last - others.sum()).abs() <= 1e-6 * last.abs()
    stands_out = last.abs() > 2 * others.abs().max()
    return bool(numbers.select(pl.all_horizontal(is_sum) & pl.any_horizontal(stands_out)).item())


def _gaps(numbers: pl.DataFrame) -> str:
    """List the columns that have gaps, the emptiest first."""
    columns = sorted(numbers, key=pl.Series.null_count, reverse=True)
    return listed([f"{c.name} ({c.null_count():,})" for c in columns if c.null_count()], most=5)
