"""One-hot tables to rows of codes. Only the cells that are set are ever copied."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.rows import Rows, starts_of, transposed
from shoal.association.vocabulary import Encoded, encode_values
from shoal.compute.arrays import Array
from shoal.compute.blocks import row_blocks
from shoal.compute.parameters import is_frame
from shoal.errors import InputError, ShoalWarning
from shoal.tables.frames import library_of, polars_columns

_BLOCK_CELLS = 1 << 22


class _Cells(NamedTuple):
    """The `rows` of a table, and in any order the `values` that are set but not 1, by column."""

    rows: Rows
    values: Array
    columns: Array


def encode_onehot(matrix: Any, names: Sequence[Any] | None) -> Encoded:
    """Encode a frame, a sparse matrix or an array with a row per basket and a column per item."""
    headings: Sequence[Any]
    if is_frame(matrix):
        cells, headings = _read_frame(matrix)
    elif hasattr(matrix, "tocsr"):
        headings, cells = range(_width(matrix)), _read_sparse(matrix.tocsr())
    else:
        matrix = _numeric(matrix.filled(0) if hasattr(matrix, "filled") else matrix, "this matrix")
        headings, cells = range(_width(matrix)), _read_dense(matrix)
    names = list(headings if names is None else names)
    if len(names) != len(headings):
        raise InputError(
            f"`items` has {len(names):,} names, but there are {len(headings):,} columns."
        )
    _check_values(cells.values, cells.columns, names)
    return Encoded(cells.rows, *encode_values(names))


def _is_set(values: Array) -> Array:
    if values.dtype.kind == "f":
        return np.abs(values) > 0
    return values.astype(bool, copy=False)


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


def _read_dense(matrix: Array) -> _Cells:
    """Read the cells in the order in which they lie in memory."""
    by_column = matrix.flags.f_contiguous and not matrix.flags.c_contiguous
    lines = matrix.T if by_column else matrix
    width = lines.shape[1]
    lengths, places, values = [], [], []
    for block in row_blocks(lines, _BLOCK_CELLS // max(width, 1)):
        found, firsts = np.flatnonzero(_is_set(block)), np.arange(len(block) + 1) * width
        lengths.append(np.diff(np.searchsorted(found, firsts)))
        places.append((found - np.repeat(firsts[:-1], lengths[-1])).astype(np.uint32))
        values.append(block.take(found))
    rows = Rows(starts_of(np.concatenate(lengths)), np.concatenate(places))
    if by_column:
        return _from_columns(rows, np.concatenate(values), len(matrix))
    return _from_rows(rows, np.concatenate(values))


def _from_rows(rows: Rows, values: Array) -> _Cells:
    odd = np.flatnonzero(values != 1)
    return _Cells(rows, values[odd], rows.codes[odd])


def _from_columns(columns: Rows, values: Array, height: int) -> _Cells:
    odd = np.flatnonzero(values != 1)
    owners = np.searchsorted(columns.starts, odd, "right") - 1
    return _Cells(transposed(columns, height), values[odd], owners)


def _read_sparse(matrix: Any) -> _Cells:
    kept = _is_set(_numeric(matrix.data, "this matrix"))
    starts = matrix.indptr if kept.all() else starts_of(kept)[matrix.indptr]
    return _from_rows(Rows(starts.astype(np.int64), matrix.indices[kept]), matrix.data[kept])


def _read_frame(frame: Any) -> tuple[_Cells, list[Any]]:
    is_pandas = library_of(frame) == "pandas"
    if is_pandas and _is_one_array(frame):
        return _read_dense(frame.to_numpy()), frame.columns.tolist()
    columns = list((_pandas_cells if is_pandas else _arrow_cells)(frame))
    if not columns:
        raise InputError("The one-hot table has no columns.")
    names, heights, owners, values = zip(*columns, strict=True)
    held = Rows(starts_of(np.array(list(map(len, owners)))), np.concatenate(owners))
    return _from_columns(held, np.concatenate(values), heights[0]), list(names)


def _is_one_array(frame: Any) -> bool:
    """Say whether all the columns of a pandas frame have the same type of NumPy's numbers."""
    kinds = set(frame.dtypes.tolist())
    return len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind in "biuf"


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
        has_gaps = column.dtype == pl.Boolean and column.has_nulls()
        filled = column.fill_null(False) if has_gaps else column
        yield column.name, len(column), *_set_cells(column.name, filled.to_numpy())


def _check_values(values: Array, columns: Array, names: Sequence[Any]) -> None:
    """Refuse negative cells, and point out other odd ones, which may be ids or measurements."""
    if len(values) == 0:
        return
    cell = values.argmin() if values.min() < 0 else 0
    found = f"The one-hot column {names[columns[cell]]!r} holds {values[cell]:g}."
    cure = "To say what counts as present, pass a comparison such as table > 0."
    if values[cell] < 0:
        raise InputError(f"{found} {cure}")
    warnings.warn(f"{found} Any positive number is read as 1. {cure}", ShoalWarning, stacklevel=4)
