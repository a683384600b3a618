"""A table of categories to rows of codes: each cell is the item "column=value"."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from shoal.association.rows import MISSING, Rows, ranks_of
from shoal.association.vocabulary import Encoded, encode_column
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.errors import InputError

GAP = "missing"

_CELLS_AT_ONCE = 10_000


def encode_cells(
    columns: dict[str, pl.Series], keep_gaps: bool
) -> tuple[Encoded, dict[str, list[str]]]:
    """Encode columns of text, and list the items of each."""
    height, width = len(next(iter(columns.values()))), len(columns)
    cells = np.empty((height, width), np.uint32)
    items: dict[str, list[str]] = {}
    earlier, encoded = 0, _encoded(list(columns.values()), keep_gaps)
    for position, (name, (codes, values)) in enumerate(zip(columns, encoded, strict=True)):
        cells[:, position] = np.where(codes == MISSING, codes, codes + earlier)
        items[name] = items_of(name, values)
        earlier += len(values)
    names = pl.Series([item for own in items.values() for item in own], dtype=pl.String)
    check_distinct(names)
    return Encoded(rows_of(cells), *encode_column(names)), items


def _encoded(columns: list[pl.Series], keep_gaps: bool) -> Iterator[tuple[Array, list[str]]]:
    """Yield each column's codes and their values. Short columns are encoded end to end, at once."""
    for span in spans(len(columns), _CELLS_AT_ONCE // (len(columns[0]) + 1) + 1):
        some = columns[span]
        stacked = pl.concat(some)
        codes, vocabulary = encode_column(stacked.fill_null(GAP) if keep_gaps else stacked)
        values = vocabulary.labels.to_list()
        for own in np.split(codes, len(some)):
            yield (own, values) if len(some) == 1 else _renumbered(own, values)


def _renumbered(codes: Array, values: list[str]) -> tuple[Array, list[str]]:
    """Leave out the values that none of `codes` stands for."""
    held = np.bincount(codes[codes != MISSING]).nonzero()[0]
    # A gap is clipped to the last place, which has no rank.
    ranks = ranks_of(held, len(values) + 1)
    return ranks.take(codes, mode="clip"), [values[code] for code in held.tolist()]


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
