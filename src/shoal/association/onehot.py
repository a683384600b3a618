"""One-hot tables to rows of codes. Only the cells that are set are ever copied."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from shoal.association.rows import Rows, grouped, starts_of
from shoal.association.vocabulary import Encoded, encode_values
from shoal.compute.arrays import Array
from shoal.compute.blocks import row_blocks
from shoal.compute.parameters import is_frame
from shoal.errors import InputError, ShoalWarning
from shoal.tables.frames import library_of, polars_columns

_BLOCK_CELLS = 1 << 22


def encode_onehot(matrix: Any, names: Sequence[Any] | None) -> Encoded:
    """Encode a frame, a sparse matrix or an array with a row per basket and a column per item."""
    headings: Sequence[Any]
    if is_frame(matrix):
        rows, values, headings = _read_frame(matrix)
    else:
        read = _read_sparse if hasattr(matrix, "tocsr") else _read_dense
        rows, values, width = read(matrix)
        headings = range(width)
    names = list(headings if names is None else names)
    if len(names) != len(headings):
        raise InputError(
            f"`items` has {len(names):,} names, but there are {len(headings):,} columns."
        )
    _check_values(values, rows.codes, names)
    return Encoded(rows, *encode_values(names))


def _is_set(values: Array) -> Array:
    if values.dtype.kind == "b":
        return values
    is_set: Array = (values != 0) & (values == values)
    return is_set


def _numeric(values: Any, what: str) -> Array:
    """Return an array of booleans or numbers, in which a gap is NaN."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O" and not any(isinstance(cell, str) for cell in array.flat):
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise _not_numeric(what) from error
    if array.dtype.kind not in "biuf":
        raise _not_numeric(what)
    return array


def _not_numeric(what: str) -> InputError:
    return InputError(
        f"One-hot data holds only 0 and 1, or False and True, but {what} holds something else. "
        "Leave out ids, give lists of items to Baskets.from_lists, "
        "and give order lines to Baskets.from_long."
    )


def _width(matrix: Any) -> int:
    if matrix.ndim != 2:
        raise InputError(
            "One-hot data has a row for each basket and a column for each item, "
            f"but this has the shape {matrix.shape}."
        )
    return int(matrix.shape[1])


def _read_dense(matrix: Any) -> tuple[Rows, Array, int]:
    matrix = _numeric(matrix.filled(0) if hasattr(matrix, "filled") else matrix, "this matrix")
    width = _width(matrix)
    lengths, columns, values = [], [], []
    for block in row_blocks(matrix, _BLOCK_CELLS // max(width, 1)):
        owners, places = np.divmod(np.flatnonzero(_is_set(block)), max(width, 1))
        lengths.append(np.bincount(owners, minlength=len(block)))
        columns.append(places.astype(np.uint32))
        values.append(block[owners, places])
    rows = Rows(starts_of(np.concatenate(lengths)), np.concatenate(columns))
    return rows, np.concatenate(values), width


def _read_sparse(matrix: Any) -> tuple[Rows, Array, int]:
    width = _width(matrix)
    matrix = matrix.tocsr()
    kept = _is_set(_numeric(matrix.data, "this matrix"))
    rows = Rows(starts_of(kept)[matrix.indptr], matrix.indices[kept])
    return rows, matrix.data[kept], width


def _read_frame(frame: Any) -> tuple[Rows, Array, list[Any]]:
    read = _pandas_cells if library_of(frame) == "pandas" else _arrow_cells
    columns = list(read(frame))
    if not columns:
        raise InputError("The one-hot table has no columns.")
    names, heights, owners, values = zip(*columns, strict=True)
    places = np.repeat(np.arange(len(names), dtype=np.uint32), list(map(len, owners)))
    # Grouping the cells' numbers puts their columns and their values in the same order.
    starts, order = grouped(np.concatenate(owners), np.arange(len(places)), heights[0])
    return Rows(starts, places[order]), np.concatenate(values)[order], list(names)


def _set_cells(name: Any, column: Any) -> tuple[Array, Array]:
    values = _numeric(column, f"the column {name!r}")
    owners = np.flatnonzero(_is_set(values))
    return owners, values[owners]


def _pandas_cells(frame: Any) -> Iterator[tuple[Any, int, Array, Array]]:
    """Yield each column's name and height, and the rows and values of its cells that are set."""
    for name, column in frame.items():
        stored = column.array
        if hasattr(stored, "sp_index") and str(stored.fill_value) in ("False", "0", "0.0", "nan"):
            owners, values = _set_cells(name, stored.sp_values)
            yield name, len(column), stored.sp_index.indices[owners], values
        else:
            filled = column.to_numpy(object, na_value=0) if column.hasnans else column
            yield name, len(column), *_set_cells(name, filled)


def _arrow_cells(frame: Any) -> Iterator[tuple[Any, int, Array, Array]]:
    """Do as `_pandas_cells` does, for the frames of other libraries."""
    for column in polars_columns(frame):
        filled = column.fill_null(False) if column.dtype == pl.Boolean else column
        yield column.name, len(column), *_set_cells(column.name, filled.to_numpy())


def _check_values(values: Array, columns: Array, names: Sequence[Any]) -> None:
    """Refuse negative cells, and point out other odd ones, which may be ids or measurements."""
    if (values == 1).all():
        return
    cell = values.argmin() if values.min() < 0 else (values != 1).argmax()
    found = f"The one-hot column {names[columns[cell]]!r} holds {values[cell]:g}."
    cure = "To say what counts as present, pass a comparison such as table > 0."
    if values[cell] < 0:
        raise InputError(f"{found} {cure}")
    warnings.warn(f"{found} Any positive number is read as 1. {cure}", ShoalWarning, stacklevel=4)
