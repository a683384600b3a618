"""The rows of a large table again, a part at a time, with one type for each column."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from shoal.compute.fetching import fetched
from shoal.compute.parts import Place, itself
from shoal.errors import InputError
from shoal.tables.large import LargeTable
from shoal.tables.numbers import typed_cells
from shoal.tables.spelling import without_gaps
from shoal.tables.table import Table


def _types(table: Table, _: Place) -> dict[str, Any]:
    """Return the type that each column has in this part, if the part has any value to say."""
    return {
        column.name: column.dtype
        for column in typed_cells(table)
        if column.dtype != pl.String or not _is_all_gaps(table.column(column.name))
    }


def _is_all_gaps(cells: pl.Series) -> bool:
    return not without_gaps(cells.drop_nulls().head(1)).count() and not without_gaps(cells).count()


def _common_types(large: LargeTable) -> dict[str, Any]:
    """Return the columns of a text that have a type in all its parts, and those types."""
    seen: dict[str, set[Any]] = {}
    for types in large.parts.map(_types, "Finding the types"):
        for name, dtype in types.items():
            seen.setdefault(name, set()).add(dtype)
    widened = {
        name: {pl.Float64} if own == {pl.Int64, pl.Float64} else own for name, own in seen.items()
    }
    return {
        name: own.pop() for name, own in widened.items() if len(own) == 1 and pl.String not in own
    }


def _cells(types: dict[str, Any], table: Table, _: Place) -> pl.DataFrame:
    if not types:
        return table.cells
    typed = typed_cells(table._replace(cells=pl.DataFrame({n: table.cells[n] for n in types})))
    # What is still text here is all gaps.
    columns = {
        own.name: (own.clear(len(own)).cast(pl.Null) if own.dtype == pl.String else own).cast(
            types[own.name]
        )
        for own in typed
    }
    return pl.DataFrame(table.cells.to_dict() | columns)


def frames_of(large: LargeTable, *, types: bool) -> Iterator[pl.DataFrame]:
    """Yield the cells of each part. With `types`, they are as `typed_cells` makes the whole."""
    common = _common_types(large) if types and large.sample.is_text else {}
    parts = fetched(large.parts.then(partial(_cells, common)), large.memory)
    for cells, length in zip(parts.map(itself, "Writing"), large.lengths, strict=True):
        if cells.height != length:
            raise InputError(f"{large.sample.name} has changed since it was read. Start again.")
        yield cells
