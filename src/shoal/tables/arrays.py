"""Matrices as tables: a caller's, or that of a .npy or .npz file, which is never unpickled."""

import io
import tokenize
import zipfile
import zlib
from typing import Any

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.errors import InputError, ShoalError
from shoal.tables.limits import check_room, check_width
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

DAMAGE = (
    *(ValueError, OSError, EOFError, RuntimeError, SyntaxError, tokenize.TokenError),
    *(zipfile.BadZipFile, zlib.error, TypeError, OverflowError),
    MemoryError,  # The header declares more than the file holds.
)

# Polars holds the columns beside the matrix.
_COPIES = 2
_CACHED_CELLS, _FEWEST_ROWS = 1 << 15, 64


def read_array(data: bytes, name: str, wanted: str | None) -> Array:
    """Return the array in a .npy file, or in a .npz file the `wanted` one or the only matrix."""
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        key = _chosen(loaded, name, wanted)
        check_room(_COPIES * loaded.zip.getinfo(f"{key}.npy").file_size, name)
        return np.asarray(loaded[key])
    except ShoalError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{name} is damaged, or holds Python objects, which could run code if they were "
            "loaded. Save it again as an array of numbers."
        ) from error


def _chosen(arrays: Any, name: str, wanted: str | None) -> str:
    names: list[str] = arrays.files
    if wanted is not None:
        if wanted not in names:
            raise InputError(f"There is no `array` {wanted!r} in {name}. It has: {listed(names)}.")
        return wanted
    if len(names) == 1:
        return names[0]
    if {"format", "shape", "data"} <= set(names):
        raise InputError(f"{name} holds a sparse matrix. Load it with SciPy, or save it dense.")
    matrices = [key for key in names if len(_shape(arrays.zip, key)) == 2]
    if len(matrices) != 1:
        raise InputError(f"{name} holds several arrays. Name the `array` among: {listed(names)}.")
    others = [key for key in names if key not in matrices]
    warn(f"Read the array {matrices[0]} of {name}, and not {listed(others)}. Choose with `array`.")
    return matrices[0]


def _shape(archive: zipfile.ZipFile, key: str) -> tuple[int, ...]:
    """Read only an array's header: the array may be large, or be of objects."""
    with archive.open(f"{key}.npy") as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        return read(file)[0]


def array_table(values: Any, name: str) -> Table:
    """Make a table of a matrix, whose columns are called column_1 and so on, or of one column."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {name} must all be of one length.") from error
    if array.dtype.names and array.ndim == 1:
        return Table(pl.DataFrame({field: array[field] for field in array.dtype.names}), name)
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf" or array.size == 0:
        raise InputError(
            f"Expected a file, a frame, or a matrix of numbers with a row for each thing, but "
            f"{name} has the shape {array.shape} and the type {array.dtype.name}."
        )
    # Polars takes neither foreign byte orders nor long doubles, and the kernels no half floats.
    wide = np.float32 if array.dtype.itemsize <= 4 else np.float64
    dtype = wide if array.dtype.kind == "f" else array.dtype.newbyteorder("=")
    array = array.astype(dtype, copy=False).reshape(len(array), -1)
    check_width(array.shape[1], name)
    columns = [pl.Series(f"column_{n}", own) for n, own in enumerate(_transposed(array), 1)]
    return Table(pl.DataFrame(columns), name, array=array)


def _transposed(array: Array) -> Array:
    """Copy a block of rows at a time, so that they are still in the cache for the next column."""
    if array.flags.f_contiguous:
        return array.T
    columns = np.empty(array.shape[::-1], array.dtype)
    for rows in spans(len(array), max(_CACHED_CELLS // array.shape[1], _FEWEST_ROWS)):
        columns[:, rows] = array[rows].T
    return columns
