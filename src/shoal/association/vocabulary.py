"""Items to integer codes, and back. An item's code is its place among the sorted items."""

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.numbering import numbered, places_among, rows_at
from shoal.association.rows import MISSING, Rows, ranks_of
from shoal.compute.arrays import Array, frozen
from shoal.errors import InputError
from shoal.tables.wording import shortened

MOST_IN_AN_ENUM = 65_000
"""With more names than this, a result holds plain text: Polars goes over all of an Enum's names in
many of its steps, however few the rows."""

# Polars takes as long to plan a query as to go over this many names, or Python to sort them.
_FEW_NAMES = 500

# Polars declares cells to be an Enum faster than it looks them up, but first copies every name.
_CELLS_PER_NAME = 100

# Kernels write items of these types as they are. Each further type would be compiled anew.
_OWN_CELLS: dict[Any, Any] = {pl.Int32: np.uint32, pl.Int64: np.uint64}


class Vocabulary:
    """The distinct items, in ascending order."""

    def __init__(self, labels: pl.Series) -> None:
        self.labels, self._size = labels, len(labels)
        kind = labels.dtype.base_type()
        self._is_enum = kind == pl.String and len(labels) <= MOST_IN_AN_ENUM
        is_own = kind in _OWN_CELLS and (labels.is_empty() or labels[0] >= 0)
        self._own = _OWN_CELLS[kind] if is_own else None

    def __len__(self) -> int:
        return self._size

    @cached_property
    def dtype(self) -> pl.DataType:
        """The type that items have in results."""
        return pl.Enum(self.labels) if self._is_enum else self.labels.dtype

    @cached_property
    def _items(self) -> pl.Series:
        return self.labels.cast(self.dtype)

    @cached_property
    def codes(self) -> Array:
        """Each item's code."""
        return frozen(np.arange(len(self), dtype=np.uint32))

    @cached_property
    def cells(self) -> Array:
        """What a kernel writes for each item, so that `column` has the least left to do.

        Cells are unsigned, and ascend with the codes.
        """
        if self._own:
            return frozen(self.labels.to_numpy().view(self._own))
        return frozen(self.codes, np.min_scalar_type(len(self)) if self._is_enum else None)

    def column(self, cells: Array) -> pl.Series:
        """Return the items that `cells` stand for."""
        if self._own:
            return pl.Series(cells.view(f"i{cells.itemsize}"))
        if self._is_enum and len(cells) > _CELLS_PER_NAME * max(len(self), _FEW_NAMES):
            return pl.Series(cells).cat.to(self.dtype)
        return rows_at(self._items, cells)

    def lists(self, *blocks: Array) -> pl.Series:
        """Return a list of items for each row of some matrices of cells."""
        is_one = len(blocks) == 1
        items = self.column(blocks[0].ravel() if is_one else np.concatenate(blocks, axis=None))
        starts = accumulate((block.size for block in blocks), initial=0)
        arrays = (
            items.slice(start, block.size).reshape(block.shape)
            for block, start in zip(blocks, starts, strict=False)
        )
        lists = reduce(pl.Series.append, map(self._as_lists, arrays))
        return lists if is_one else lists.rechunk()

    def _as_lists(self, arrays: pl.Series) -> pl.Series:
        if self._is_enum and len(self) > _FEW_NAMES:
            return arrays.arr.to_list()
        return arrays.cast(pl.List(self.dtype))


class Encoded(NamedTuple):
    """Baskets as a reader leaves them. Code c in `rows` stands for the item `items[c]`."""

    rows: Rows
    items: Array
    vocabulary: Vocabulary


def encode_column(column: pl.Series) -> tuple[Array, Vocabulary]:
    """Return the code of each value, which is `MISSING` for a null or a NaN, and their key."""
    dtype = column.dtype
    if dtype.is_nested() or dtype == pl.Object:
        raise InputError(
            f"Items and basket ids must be text or numbers, but these are of type {dtype}. "
            "A column with a list in each row goes to Baskets.from_lists."
        )
    if dtype.is_float():
        column = _whole_if_possible(column.fill_nan(None))
    numbers, distinct = numbered(column.cast(pl.String) if dtype == pl.Null else column)
    is_named = dtype in (pl.Categorical, pl.Enum)
    codes, vocabulary = encode_distinct(distinct.cast(pl.String) if is_named else distinct)
    return codes.take(numbers), vocabulary


def encode_distinct(values: pl.Series) -> tuple[Array, Vocabulary]:
    """Do as `encode_column` does, for values that differ."""
    if len(values) <= _FEW_NAMES and (values.dtype == pl.String or values.dtype.is_integer()):
        known = sorted(
            (value, at) for at, value in enumerate(values.to_list()) if value is not None
        )
        order = np.array([at for _, at in known], np.uint32)
        return ranks_of(order, len(values)), Vocabulary(rows_at(values, order))
    labels = (values.drop_nulls() if values.has_nulls() else values).sort().rechunk()
    # Polars sorts several times as fast as it says where each value went.
    codes = places_among(values, labels)
    codes[codes == len(labels)] = MISSING
    return codes, Vocabulary(labels)


def _whole_if_possible(column: pl.Series) -> pl.Series:
    """Undo what pandas does to a column of integers that has a gap."""
    whole = column.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(column).all() else column


def as_list(items: Any) -> list[Any]:
    """Take one item, or any iterable of them."""
    several = isinstance(items, Iterable) and not isinstance(items, str | bytes)
    return list(items) if several else [items]


def encode_values(values: Sequence[Any]) -> tuple[Array, Vocabulary]:
    """Do as `encode_column` does, for Python objects."""
    kinds = set(map(type, values))
    if kinds in ({int}, {str}) and len(set(values)) == len(values):
        return encode_distinct(as_column(values))
    if not kinds <= {int, str}:
        values = [_plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 and kinds != {int, float}:
        examples = {type(value): value for value in reversed(values) if value is not None}
        shown = " and ".join(sorted(shortened(repr(value)) for value in examples.values()))
        raise InputError(
            f"The items are of several types, such as {shown}. Make them all text or all integers."
        )
    return encode_column(as_column(values, pl.Float64 if len(kinds) > 1 else None))


def as_column(values: Sequence[Any], dtype: type[pl.DataType] | None = None) -> pl.Series:
    """Return Python objects of one type as a column of items."""
    try:
        column = pl.Series(values, dtype=dtype)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        raise _unusable(values) from error
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise _unusable(values)
    if column.dtype != pl.Int64:
        return column
    # Items are most of a result, so this nearly halves its memory and the time to write it.
    narrow = column.cast(pl.Int32, strict=False)
    return narrow if narrow.null_count() == column.null_count() else column


def _plain(value: Any) -> Any:
    """Turn NumPy's scalars into Python's, and each library's missing value into None."""
    if isinstance(value, np.generic):
        value = value.item()
    return None if is_missing(value) else value


def is_missing(value: Any) -> bool:
    """Recognise None, NaN, and the NA and NaT of pandas."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _unusable(values: Sequence[Any]) -> InputError:
    example = shortened(repr(next(value for value in values if value is not None)))
    return InputError(
        f"A table cannot hold all of the items, which are like {example}. "
        "Make them valid text or 64-bit integers."
    )
