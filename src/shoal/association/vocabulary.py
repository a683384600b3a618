"""Items to integer codes, and back. An item's code is its place among the sorted items."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.rows import MISSING, Rows
from shoal.compute.arrays import Array, frozen
from shoal.errors import InputError
from shoal.tables.wording import shortened

# Up to this length NumPy has sorted a column before Polars has planned its query.
_SHORT_COLUMN = 100_000

# Polars declares cells to be an Enum faster than it looks them up, but first copies every name.
_CELLS_PER_NAME = 100

# Kernels write items of these types as they are. Each further type would be compiled anew.
_OWN_CELLS = (pl.Int32, pl.Int64)


class Vocabulary:
    """The distinct items, in ascending order."""

    def __init__(self, labels: pl.Series) -> None:
        self.labels = labels

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def dtype(self) -> pl.DataType:
        """The type that items have in results."""
        return pl.Enum(self.labels) if self.labels.dtype == pl.String else self.labels.dtype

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

        Cells ascend with the codes.
        """
        if self.dtype in (*_OWN_CELLS, pl.Enum):
            return frozen(self._items.to_physical().to_numpy())
        return self.codes

    def column(self, cells: Array) -> pl.Series:
        """Return the items that `cells` stand for."""
        if self.dtype in _OWN_CELLS:
            return pl.Series(cells)
        if self.dtype == pl.Enum and len(cells) > _CELLS_PER_NAME * len(self):
            return pl.Series(cells).cat.to(self.dtype)
        return self._items.gather(cells)

    def lists(self, block: Array) -> pl.Series:
        """Return a list of items for each row of a matrix of cells."""
        return self.column(block.ravel()).reshape(block.shape).arr.to_list()


class Encoded(NamedTuple):
    """Baskets as a reader leaves them. Code c in `rows` stands for the item `items[c]`."""

    rows: Rows
    items: Array
    vocabulary: Vocabulary


def encode_column(column: pl.Series) -> tuple[Array, Vocabulary]:
    """Return the code of each value, which is `MISSING` for a null or a NaN, and their key."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(
            f"Items and basket ids must be text or numbers, but these are of type {column.dtype}. "
            "A column with a list in each row goes to Baskets.from_lists."
        )
    if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
        column = column.cast(pl.String)
    elif column.dtype.is_float():
        column = _whole_if_possible(column.fill_nan(None))
    if column.dtype in _OWN_CELLS and len(column) < _SHORT_COLUMN and not column.has_nulls():
        labels, places = np.unique(column.to_numpy(), return_inverse=True)
        return places.astype(np.uint32), Vocabulary(pl.Series(labels))
    vocabulary = Vocabulary(column.unique().drop_nulls().sort().rechunk())
    if column.dtype == pl.String:
        codes = column.cast(vocabulary.dtype).to_physical().cast(pl.UInt32)
    else:
        codes = column.replace_strict(
            vocabulary.labels, pl.Series(vocabulary.codes), default=None, return_dtype=pl.UInt32
        )
    return codes.fill_null(MISSING).to_numpy(), vocabulary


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
    if not kinds <= {int, str}:
        values = [_plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    numbers = kinds == {int, float}
    if len(kinds) > 1 and not numbers:
        examples = {type(value): value for value in reversed(values) if value is not None}
        shown = " and ".join(sorted(shortened(repr(value)) for value in examples.values()))
        raise InputError(
            f"The items are of several types, such as {shown}. Make them all text or all integers."
        )
    try:
        column = pl.Series(values, dtype=pl.Float64 if numbers else None)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        raise _unusable(values) from error
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise _unusable(values)
    if column.dtype == pl.Int64:
        # Items are most of a result, so this nearly halves its memory and the time to write it.
        narrow = column.cast(pl.Int32, strict=False)
        column = narrow if narrow.null_count() == column.null_count() else column
    return encode_column(column)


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
