"""Columns with a list in each cell: embeddings, and baskets. In text, a list is in brackets."""

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.records import SEPARATORS
from shoal.tables.spelling import sample_of, without_gaps
from shoal.tables.table import Table

BRACKETED = r"(?s)^(?:\[.*\]|\{[^:]*\})$"

# An item of a list as JSON, Python, R or PostgreSQL writes it.
_ITEM = r"""(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^,\s][^,]*"""
_NUMBERS = r"^[-+0-9.eE,\s]*$"


def split_lists(cells: pl.Series) -> pl.Series:
    """Cut stripped text into lists of text, whether or not it is in brackets."""
    sample, item = sample_of(cells), pl.element()
    if not sample.str.contains(BRACKETED).all():
        separator = max(SEPARATORS, key=lambda mark: sample.str.contains(mark, literal=True).sum())
        items = cells.str.split(separator).list.eval(item.str.strip_chars())
        return items.list.filter(item != "")
    inside = cells.str.slice(1).str.head(-1)
    if inside.str.contains(_NUMBERS).all():
        return inside.str.extract_all(r"[^,\s]+")
    try:
        return cells.str.json_decode(pl.List(pl.String))
    except pl.exceptions.PolarsError:
        unquoted = item.str.slice(1).str.head(-1).str.replace_all(r"""\\(["'\\])""", "$1")
        bare = pl.when(item.str.contains(r"""(?s)^(?:".*"|'.*')$""")).then(unquoted).otherwise(item)
        return inside.str.extract_all(_ITEM).list.eval(bare)


def are_joined(column: pl.Series) -> bool:
    """Recognise "milk, bread" by parts that are in other cells too, and not always in one place."""
    if column.dtype != pl.String:
        return False
    sample = sample_of(column)
    if 2 * sample.str.contains(f"[{SEPARATORS}]").sum() < len(sample):
        return False
    parts = sample.str.extract_all(f"[^{SEPARATORS}]+").list.eval(pl.element().str.strip_chars())
    return parts.list.first().is_in(parts.list.slice(1).explode().drop_nulls().implode()).any()


def read_lists(table: Table, name: str) -> pl.Series:
    """Return a column as lists, with nulls for gaps."""
    column = table.column(name)
    if isinstance(column.dtype, pl.Array):
        return column.arr.to_list()
    if column.dtype == pl.List:
        return column
    if column.dtype != pl.String:
        raise InputError(f"Column {name!r} of {table.name} holds no lists.")
    cells = without_gaps(column, table.reading.missing)
    in_brackets = cells.str.contains(BRACKETED)
    if 2 * in_brackets.sum() > cells.count() and not in_brackets.all():
        cure = "Correct that cell, or if it stands for no value, name it as `missing`."
        raise table.bad_cell(name, ~in_brackets, "is not a list in brackets", cure)
    return split_lists(cells)


def are_vectors(lists: pl.Series) -> bool:
    """Say whether lists hold measurements: numbers that are not the ids of a basket's items."""
    values = lists.explode(empty_as_null=False, keep_nulls=False)
    if values.is_empty() or not (values.dtype.is_numeric() or values.dtype == pl.String):
        return False
    numbers = values.cast(pl.Float64, strict=False)
    if 2 * numbers.count() <= len(values):
        return False
    return (numbers != numbers.floor()).any() or lists.drop_nulls().list.len().n_unique() == 1


def read_vectors(table: Table, name: str) -> Array:
    """Return a column of lists of numbers as a matrix, of float32 only if they are."""
    lists = read_lists(table, name)
    lengths = lists.list.len().fill_null(0)
    width = int(lengths.filter(lengths > 0).mode().sort().first() or 1)  # type: ignore[arg-type]
    cure = "Correct or remove that row."
    if (odd := lengths != width).any():
        raise table.bad_cell(name, odd, f"is not a list of {width:,} numbers like the others", cure)
    values = lists.explode()
    numbers = values.cast(pl.Float32 if values.dtype == pl.Float32 else pl.Float64, strict=False)
    matrix = np.asarray(numbers.to_numpy(writable=True)).reshape(len(lists), width)
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise table.bad_cell(name, pl.Series(~finite), "holds something that is no number", cure)
    return matrix
