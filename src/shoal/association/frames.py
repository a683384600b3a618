"""Columns of pandas, Polars and Arrow to rows of codes: order lines, or a list in each row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from shoal.association.rows import MISSING, Rows, grouped, starts_of
from shoal.association.vocabulary import Encoded, encode_column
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


def encode_list_column(
    column: pl.Series, tidy: Callable[[pl.Series], pl.Series] = lambda items: items
) -> Encoded:
    """Encode a column with a basket in each row. A null is an empty basket."""
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if column.dtype != pl.List:
        raise InputError(
            f"Each basket must be a list of items, but this column is of type {column.dtype}. "
            "Split text into lists first, or give order lines to Baskets.from_long."
        )
    starts = starts_of(column.list.len().fill_null(0).to_numpy())
    codes, vocabulary = encode_column(tidy(column.explode(empty_as_null=False, keep_nulls=False)))
    return Encoded(Rows(starts, codes), vocabulary.codes, vocabulary)


def encode_lines(
    ids: Sequence[pl.Series], items: pl.Series, groups: pl.Series | None
) -> tuple[Encoded, pl.Series | None]:
    """Encode order lines, and return the group of each basket.

    The lines that agree in all the columns `ids`, and in their group, are one basket.
    """
    codes, vocabulary = encode_column(items.alias(""))
    owners, n_baskets = _number_baskets(ids)
    known = owners != MISSING
    if not known.all():
        names = " or ".join(repr(column.name) for column in ids)
        warn(f"Left out {counted(int((~known).sum()), 'line')} with no value for {names}.")
        owners, codes = owners[known], codes[known]
    if groups is not None:
        groups, undivided = groups.filter(known), n_baskets
        owners, n_baskets = _number_baskets([pl.Series(owners), groups.alias("").fill_null("")])
        if n_baskets > undivided:
            warn(
                f"Some baskets have lines with several values of {groups.name!r}. They are "
                f"divided, which makes {n_baskets:,} of {undivided:,}."
            )
        a_line = np.empty(n_baskets, np.int64)
        a_line[owners] = np.arange(len(owners))
        groups = groups.gather(a_line)
    return Encoded(grouped(owners, codes, n_baskets), vocabulary.codes, vocabulary), groups


def _number_baskets(ids: Sequence[pl.Series]) -> tuple[Any, int]:
    first, *others = (column.alias("") for column in ids)  # A name might be taken for a pattern.
    owners, baskets = encode_column(first)
    for column in others:
        parts, _ = encode_column(column)
        pairs = pl.Series(owners.astype(np.uint64) << 32 | parts)
        gaps = np.flatnonzero((owners == MISSING) | (parts == MISSING))
        owners, baskets = encode_column(pairs.scatter(gaps, None))
    return owners, len(baskets)
