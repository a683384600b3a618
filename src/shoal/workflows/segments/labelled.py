"""The rows of a table with their segments beside them."""

import re

import polars as pl

from shoal.compute.arrays import Array
from shoal.tables.numbers import typed_cells
from shoal.tables.table import Table, unused_name
from shoal.tables.wording import warn

LABEL_COLUMN = "cluster"
_MEMBERSHIP_PREFIX = "membership_in_"
_ADDED = rf"{LABEL_COLUMN}|{_MEMBERSHIP_PREFIX}\d+"


def is_earlier_result(name: str) -> bool:
    """Say whether a column is one that `with_labels` adds or keeps."""
    return re.fullmatch(rf"(?:{_ADDED})(?:_previous(?:_\d+)?)?", name) is not None


def with_labels(
    table: Table, labels: Array, membership: Array | None, *, types: bool
) -> pl.DataFrame:
    """Return every row of `table` with its label and any memberships.

    With `types`, a text file's columns of plain numbers become numeric.
    """
    cells = typed_cells(table) if types else table.cells
    added = [pl.Series(LABEL_COLUMN, labels, pl.Int64)]
    if membership is not None:
        added += [
            pl.Series(f"{_MEMBERSHIP_PREFIX}{c}", part) for c, part in enumerate(membership.T)
        ]
    for name in cells.columns:
        if re.fullmatch(_ADDED, name):
            kept_as = unused_name(f"{name}_previous", cells.columns)
            warn(f"The input's own {name!r} column is kept as {kept_as!r}.")
            cells = cells.rename({name: kept_as})
    return cells.hstack(added)
