"""Columns of pandas, Polars and Arrow to rows of codes: order lines, or a list in each row."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from shoal.association.rows import MISSING, Rows, grouped, starts_of
from shoal.association.vocabulary import Encoded, encode_column
from shoal.compute.parameters import is_frame
from shoal.errors import InputError, ShoalWarning
from shoal.tables.table import Table
from shoal.tables.wording import counted


def library_of(value: Any) -> str:
    """Name the package that the type of `value` comes from, without importing any."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return "pandas" if "pandas" in packages else packages[0]


def polars_columns(frame: Any, names: Sequence[Any] | None = None) -> list[pl.Series]:
    """Return the named columns of any library's frame, or all of them. No others are converted."""
    import narwhals as nw

    try:
        table = nw.from_native(frame)
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise InputError(
            "Expected a pandas, Polars or Arrow table whose columns have distinct names, "
            f"not this {type(frame).__name__}."
        ) from error
    wanted = table.collect_schema().names()
    present = {str(name): name for name in wanted}
    if len(present) < len(wanted):
        raise InputError("Two columns have names that read the same. Rename one of them.")
    if names is not None:
        header = Table(pl.DataFrame(schema=list(present)))
        wanted = [present[header.find(str(name))] for name in names]
    if isinstance(table, nw.LazyFrame):
        table = table.select(*dict.fromkeys(wanted)).collect()
    columns = []
    for name in wanted:
        try:
            columns.append(table.get_column(name).to_polars().alias(str(name)))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The column {name!r} holds values of several types. Make them all text, "
                "as with .astype(str)."
            ) from error
    return columns


def with_named_categories(frame: Any) -> Any:
    """Spell a pandas frame's categories as text. Polars would take 94110 for a number."""
    if library_of(frame) != "pandas" or not is_frame(frame):
        return frame
    frame = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.name == "category":
            frame.isetitem(place, frame.iloc[:, place].cat.rename_categories(str))
    return frame


def list_column(value: Any) -> pl.Series | None:
    """Return `value` as a Polars series, if it is a column that is stored the Arrow way."""
    if isinstance(value, pl.Series):
        return None if value.dtype == pl.Object else value
    if library_of(value) == "pyarrow" or hasattr(getattr(value, "dtype", None), "pyarrow_dtype"):
        return pl.Series(value)
    return None


def encode_list_column(column: pl.Series) -> Encoded:
    """Encode a column with a basket in each row. A null is an empty basket."""
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if column.dtype != pl.List:
        raise InputError(
            f"Each basket must be a list of items, but this column is of type {column.dtype}. "
            "Split text into lists first, or give order lines to Baskets.from_long."
        )
    starts = starts_of(column.list.len().fill_null(0).to_numpy())
    codes, vocabulary = encode_column(column.explode(empty_as_null=False, keep_nulls=False))
    return Encoded(Rows(starts, codes), vocabulary.codes, vocabulary)


def line_columns(basket: Any, item: Any) -> list[Any]:
    """Return the names of the basket's columns, and then the item's."""
    ids = list(dict.fromkeys(basket)) if isinstance(basket, list | tuple) else [basket]
    if basket is None or item is None or not ids:
        raise InputError("Order lines need both columns named: `basket` and `item`.")
    if isinstance(item, list | tuple):
        raise InputError(f"`item` must name one column, not {item!r}.")
    if item in ids:
        raise InputError(f"`basket` and `item` both name {item!r}. They must be different columns.")
    return [*ids, item]


def encode_lines(ids: Sequence[pl.Series], items: pl.Series) -> Encoded:
    """Encode order lines. Those that agree in all the columns `ids` are one basket."""
    codes, vocabulary = encode_column(items)
    owners, n_baskets = _number_baskets(ids)
    known = owners != MISSING
    if not known.all():
        names = " or ".join(repr(column.name) for column in ids)
        warnings.warn(
            f"Left out {counted(int((~known).sum()), 'line')} with no value for {names}.",
            ShoalWarning,
            stacklevel=3,
        )
        owners, codes = owners[known], codes[known]
    return Encoded(grouped(owners, codes, n_baskets), vocabulary.codes, vocabulary)


def _number_baskets(ids: Sequence[pl.Series]) -> tuple[Any, int]:
    owners, baskets = encode_column(ids[0])
    for column in ids[1:]:
        parts, _ = encode_column(column)
        pairs = pl.Series(owners.astype(np.uint64) << 32 | parts)
        gaps = np.flatnonzero((owners == MISSING) | (parts == MISSING))
        owners, baskets = encode_column(pairs.scatter(gaps, None))
    return owners, len(baskets)
