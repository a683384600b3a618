"""One-hot tables as files hold them: a column for each item, and a mark where a basket has it."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.columns import is_identifier, named_columns
from shoal.tables.footers import TOTAL
from shoal.tables.spelling import MISSING
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

_PRESENT = ("true", "t", "yes", "y", "x", "✓")
_ABSENT = ("false", "f", "no", "n", *MISSING)

# Quantities are told from measurements by how few of a table's cells they fill.
_SPARSE_SHARE = 0.35
_FEWEST_COUNTED_ITEMS = 5
_SAMPLE_ROWS = 200


def _marks(table: Table, names: Sequence[str]) -> Array:
    """Return a row for each column: 0 where it says no, 1 for yes, 2 for a count, or else -1."""

    def text(column: pl.Series) -> pl.Series:
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            return pl.repeat("other", len(column), eager=True)
        return column if column.dtype == pl.String else column.cast(pl.String)

    # One long column is far quicker to go through than thousands of short ones.
    cells = pl.concat([text(table.column(name)) for name in names], rechunk=False).alias("cell")
    distinct = cells.unique().drop_nulls()
    cell = pl.first().str.strip_chars().str.normalize("NFKC").str.to_lowercase()
    count = cell.str.replace(r",0{1,2}$", "").cast(pl.Float64, strict=False)
    mark = pl.coalesce(
        pl.when(cell.is_in([*_ABSENT, *table.reading.missing])).then(0),
        pl.when(cell.is_in(_PRESENT)).then(1),
        pl.when((count >= 0) & (count % 1 == 0)).then(count.clip(0, 2)),
        -1,
    )
    known = distinct.to_frame().select(mark.cast(pl.Int8)).to_series()
    marks = cells.replace_strict(distinct, known, default=0, return_dtype=pl.Int8)
    return marks.to_numpy().reshape(len(names), table.cells.height)


def _item_columns(
    table: Table, columns: Sequence[str] | None, exclude: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    """Return the columns of items, and those that identify the rows."""
    names = named_columns(table, columns, exclude)
    if columns:
        return names, []
    totals = _totals(table)
    names = [name for name in names if name not in totals]
    if not names:
        return [], []
    odd = [not np.isin(marks, (0, 1)).all() for marks in _marks(table, names)]
    ids = [
        name
        for name in compress(names, odd)
        if is_identifier(table, name) or (name == names[0] and table.column(name).is_unique().all())
    ]
    return [name for name in names if name not in ids], ids


def _totals(table: Table) -> list[str]:
    """Return the column with which a pivot table ends, if there is one."""
    return [name for name in table.cells.columns[-1:] if TOTAL.fullmatch(name) and " " in name]


def _sample(table: Table) -> Table:
    return table._replace(cells=table.cells.head(_SAMPLE_ROWS))


def is_onehot(table: Table, columns: Sequence[str] | None, exclude: Sequence[str] | None) -> bool:
    """Say whether every column but the identifiers holds only marks, or a few quantities."""
    sample = _sample(table)
    names, _ = _item_columns(sample, columns, exclude)
    if len(names) < 2:
        return False
    marks = _marks(sample, names)
    sparse = len(names) >= _FEWEST_COUNTED_ITEMS and (marks > 0).mean() < _SPARSE_SHARE
    return bool(marks.min() >= 0 and (marks.max() == 1 or (marks.max() > 1 and sparse)))


def read_presence(
    table: Table, columns: Sequence[str] | None, exclude: Sequence[str] | None
) -> tuple[list[str], Array]:
    """Return the items, and a Boolean column for each. A gap is absence, and a count presence."""
    names, ids = _item_columns(_sample(table), columns, exclude)
    if not names:
        raise InputError(f"{table.name} has no column of an item. Name the `columns` to use.")
    if ids:
        warn(f"Columns left out (identifier: {listed(ids)}). Choose with `columns`.")
    if not columns and _totals(table):
        warn(f"Columns left out (total: {listed(_totals(table))}). Choose with `columns`.")
    marks = _marks(table, names)
    if (marks < 0).any():
        place = int(marks.min(axis=1).argmin())
        cure = "Correct it, leave the column out with `exclude`, or give another `layout`."
        bad = pl.Series(marks[place] < 0)
        raise table.bad_cell(names[place], bad, "is not a count, or yes or no", cure)
    return names, marks.T > 0
