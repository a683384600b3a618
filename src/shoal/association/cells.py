"""A table of categories to rows of codes: each cell is the item "column=value"."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from shoal.association.rows import MISSING, Rows
from shoal.association.vocabulary import Encoded, encode_column
from shoal.compute.arrays import Array
from shoal.errors import InputError

GAP = "missing"


def encode_cells(
    columns: dict[str, pl.Series], keep_gaps: bool
) -> tuple[Encoded, dict[str, list[str]]]:
    """Encode columns of text, and list the items of each."""
    height, width = len(next(iter(columns.values()))), len(columns)
    cells = np.empty((height, width), np.uint32)
    items: dict[str, list[str]] = {}
    earlier = 0
    for position, (name, column) in enumerate(columns.items()):
        codes, values = encode_column(column.fill_null(GAP) if keep_gaps else column)
        cells[:, position] = np.where(codes == MISSING, codes, codes + earlier)
        items[name] = items_of(name, values.labels)
        earlier += len(values)
    names = pl.Series([item for own in items.values() for item in own], dtype=pl.String)
    check_distinct(names)
    return Encoded(rows_of(cells), *encode_column(names)), items


def rows_of(cells: Array) -> Rows:
    """Return the rows of a matrix of codes."""
    height, width = cells.shape
    return Rows(np.arange(height + 1, dtype=np.int64) * width, cells.ravel())


def check_distinct(items: pl.Series) -> None:
    """Refuse the items of a table if two are spelled alike."""
    if items.n_unique() < len(items):
        raise InputError(
            f"Two columns give the item {items.filter(items.is_duplicated())[0]!r}. "
            "Rename the one that has '=' in its name."
        )


def items_of(column: str, values: Iterable[str]) -> list[str]:
    """Return the item for each of a column's values."""
    return [f"{column}={value}" for value in values]
