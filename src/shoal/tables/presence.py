"""One-hot tables as files hold them: a column for each item, and a mark where a basket has it."""

from collections.abc import Sequence

import polars as pl

from shoal.errors import InputError
from shoal.tables.columns import is_identifier, named_columns
from shoal.tables.spelling import MISSING
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

_PRESENT = ("1", "1.0", "1,0", "true", "t", "yes", "y", "x", "✓")
_ABSENT = ("0", "0.0", "0,0", "false", "f", "no", "n", *MISSING)
_COUNT = r"^[1-9][0-9]*(?:\.0)?$"

# Quantities are told from measurements by how few of a table's cells they fill.
_SPARSE_SHARE = 0.35
_FEWEST_COUNTED_ITEMS = 5
_SAMPLE_ROWS = 200


def _marks(table: Table, names: Sequence[str]) -> pl.DataFrame:
    """Return 0 for each cell that says no, 1 for yes, 2 for a larger count, and otherwise null."""
    absent = [*_ABSENT, *table.reading.missing]

    def marks(place: int, name: str) -> pl.Expr:
        if (dtype := table.cells[name].dtype).is_nested() or dtype in (pl.Binary, pl.Duration):
            return pl.repeat(None, pl.len(), dtype=pl.Int8).alias(str(place))
        cell = pl.nth(place).cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()
        present = cell.is_in([*_PRESENT, name.lower()])
        mark = pl.when(cell.is_in(absent)).then(0).when(present).then(1)
        return mark.when(cell.str.contains(_COUNT)).then(2).cast(pl.Int8).alias(str(place))

    cells = pl.DataFrame({str(place): table.cells[name] for place, name in enumerate(names)})
    return cells.select(marks(place, name) for place, name in enumerate(names))


def _item_columns(
    table: Table, columns: Sequence[str] | None, exclude: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    """Return the columns of items, and those that identify the rows."""
    names = named_columns(table, columns, exclude)
    if columns:
        return names, []
    suspects = [name for name in names if name == names[0] or is_identifier(table, name)]
    ids = [
        name
        for name, marks in zip(suspects, _marks(table, suspects), strict=True)
        if not (marks.fill_null(2) < 2).all()
        and (is_identifier(table, name) or table.column(name).n_unique() == len(marks))
    ]
    return [name for name in names if name not in ids], ids


def is_onehot(table: Table, columns: Sequence[str] | None, exclude: Sequence[str] | None) -> bool:
    """Say whether every column but the identifiers holds only marks, or a few quantities."""
    sample = table._replace(cells=table.cells.gather_every(table.cells.height // _SAMPLE_ROWS + 1))
    names, _ = _item_columns(sample, columns, exclude)
    if len(names) < 2:
        return False
    marks = pl.concat(_marks(sample, names))
    sparse = len(names) >= _FEWEST_COUNTED_ITEMS and (marks > 0).sum() < _SPARSE_SHARE * len(marks)
    return not marks.has_nulls() and (marks > 0).any() and (sparse or (marks < 2).all())


def read_presence(
    table: Table, columns: Sequence[str] | None, exclude: Sequence[str] | None
) -> pl.DataFrame:
    """Return a Boolean column for each item. A gap is absence, and any quantity presence."""
    names, ids = _item_columns(table, columns, exclude)
    if not names:
        raise InputError(f"{table.name} has no column of an item. Name the `columns` to use.")
    if ids:
        warn(f"Columns left out (identifier: {listed(ids)}). Choose with `columns`.")
    present = {}
    for name, marks in zip(names, _marks(table, names), strict=True):
        if marks.has_nulls():
            cure = "Correct it, leave the column out with `exclude`, or give another `layout`."
            raise table.bad_cell(name, marks.is_null(), "is not a count, or yes or no", cure)
        present[name] = marks > 0
    return pl.DataFrame(present)
