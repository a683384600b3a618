"""Columns of pandas, Polars and Arrow to rows of codes: order lines, or a list in each row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from shoal.association.rows import MISSING, Rows, grouped, starts_of
from shoal.association.vocabulary import Encoded, encode_column
from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.frames import library_of
from shoal.tables.wording import counted, warn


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


def encode_lines(
    ids: Sequence[pl.Series], items: pl.Series, groups: pl.Series | None
) -> tuple[Encoded, pl.Series | None]:
    """Encode order lines, and return the group of each basket.

    The lines that agree in all the columns `ids`, and in their group, are one basket.
    """
    codes, vocabulary = encode_column(items.alias(""))
    rows, groups = group_lines(ids, codes, groups)
    return Encoded(rows, vocabulary.codes, vocabulary), groups


def warn_of_no_basket(n_lines: int, names: Sequence[str]) -> None:
    """Say that some lines are left out, if any are."""
    if n_lines:
        columns = " or ".join(map(repr, names))
        warn(f"Left out {counted(n_lines, 'line')} with no value for {columns}.")


def group_lines(
    ids: Sequence[pl.Series], codes: Array, groups: pl.Series | None
) -> tuple[Rows, pl.Series | None]:
    """Do as `encode_lines` does, for items that are `codes` already."""
    owners, n_baskets = _number_baskets(ids)
    known = owners != MISSING
    if not known.all():
        warn_of_no_basket(int((~known).sum()), [column.name for column in ids])
        owners, codes = owners[known], codes[known]
    if groups is not None:
        by, groups, undivided = groups.name, groups.alias("").filter(known), n_baskets
        owners, n_baskets = _number_baskets([pl.Series(owners), groups.fill_null("")])
        if n_baskets > undivided:
            warn(
                f"Some baskets have lines with several values of {by!r}. They are "
                f"divided, which adds {counted(n_baskets - undivided, 'basket')}."
            )
        a_line = np.empty(n_baskets, np.int64)
        a_line[owners] = np.arange(len(owners))
        groups = groups.gather(a_line).alias(by)
    return grouped(owners, codes, n_baskets), groups


def _number_baskets(ids: Sequence[pl.Series]) -> tuple[Any, int]:
    first, *others = (column.alias("") for column in ids)  # A name might be taken for a pattern.
    owners, baskets = encode_column(first)
    for column in others:
        parts, _ = encode_column(column)
        pairs = pl.Series(owners.astype(np.uint64) << 32 | parts)
        gaps = np.flatnonzero((owners == MISSING) | (parts == MISSING))
        owners, baskets = encode_column(pairs.scatter(gaps, None))
    return owners, len(baskets)
