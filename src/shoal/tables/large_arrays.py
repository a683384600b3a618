"""A matrix that is too large to hold, as a table in parts: a .npy file, a map or a Dask array."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.parts import Parts, Place, Streamed
from shoal.compute.remote import Remote
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables import footprint
from shoal.tables.arrays import array_table
from shoal.tables.large import LargeTable
from shoal.tables.pieces import PIECES_IN_MEMORY, LargeFile, Piece
from shoal.tables.reading import Reading
from shoal.tables.source import name_of
from shoal.tables.stored import map_array
from shoal.tables.table import Table

_FIRST_ROWS = 100


@dataclass(frozen=True)
class LargeArray(LargeTable):
    """A large table whose `sources` are matrices, for work that needs no columns."""

    def witnessed(self, names: Sequence[str]) -> Self:
        """Return the table itself, since numbers can be read in only one way."""
        return self


def is_plain_array(large: LargeFile) -> bool:
    """Say whether a large file is one .npy file, of a matrix and not of records."""
    file, *others = large.files
    is_one = not others and file.format == "array" and file.name == name_of(large.path)
    array = map_array(file.path) if is_one else None
    return array is not None and array.dtype.names is None


def array_in_file(large: LargeFile) -> LargeArray:
    """Return the matrix in a file that `is_plain_array`."""
    pieces = large.pieces(lambda _: None)
    first = pieces[0].opening(1).table()._replace(path=large.path, reading=large.reading)
    lengths = [piece.stretch.stop - piece.stretch.start for piece in pieces]
    return _large_array(first, large.parts(pieces, _rows_of_piece), lengths, large.memory)


def is_large_map(data: Any, memory: int) -> bool:
    """Say whether `data` is a memory-mapped array that is too large for `memory`."""
    return isinstance(data, np.memmap) and footprint.of_typed(data.nbytes, data.size) > memory


def mapped_array(data: Array, reading: Reading, memory: int, threads: Threads) -> LargeArray:
    """Return a memory-mapped array in parts."""
    first = array_table(data[:_FIRST_ROWS], "the data")._replace(reading=reading)
    each = footprint.of_typed(data[:1].nbytes, first.cells.width)
    cuts = spans(len(data), int(memory / PIECES_IN_MEMORY / each) + 1)
    blocks = Streamed(cuts, partial(_rows_of_map, data), memory, threads)
    return _large_array(first, blocks, [cut.stop - cut.start for cut in cuts], memory)


def dask_array(data: Any, reading: Reading, memory: int, client: Any) -> LargeArray:
    """Return a Dask array, with a part for each of its chunks of rows."""
    if data.ndim != 2 or not data.shape[1] > 0:
        raise InputError(f"A Dask array must have rows and columns, not the shape {data.shape}.")
    blocks = Remote(list(data.rechunk({1: -1}).to_delayed().flat), client)
    lengths = data.chunks[0]
    if np.isnan(lengths).any():
        lengths = list(blocks.map(_height, "Counting the rows"))
    if not sum(lengths):
        raise InputError("The table has no rows.")
    first = array_table(np.zeros((1, data.shape[1]), data.dtype), "the data")
    return _large_array(first._replace(reading=reading), blocks, lengths, memory)


def _large_array(first: Table, blocks: Parts, lengths: Sequence[int], memory: int) -> LargeArray:
    place_of = partial(_place, first.name, np.cumsum([0, *lengths]))
    load = partial(_load, first.name, place_of)
    return LargeArray(first, first, memory, blocks, load, place_of, lengths=lengths)


def _rows_of_piece(piece: Piece, _: Place) -> Any:
    array = map_array(piece.file.path)
    # Reading the piece as a table says why the file cannot be had.
    return piece.table().array if array is None else array[piece.stretch.start : piece.stretch.stop]


def _rows_of_map(data: Array, rows: slice, _: Place) -> Array:
    return data[rows]


def _height(block: Array, _: Place) -> int:
    return len(block)


def _place(name: str, starts: Array, number: int, row: int) -> str:
    return f"{name}, row {starts[number] + row + 1}"


def _load(name: str, place_of: Any, block: Array, place: Place) -> Table:
    if len(block) == 0:
        return array_table(np.zeros((1, *block.shape[1:]), block.dtype), name).rows([])
    return array_table(block, name)._replace(place_of=partial(place_of, place.number))
