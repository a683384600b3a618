"""What a column holds: most of a sample decides, but for what one cell can tell, such as 007."""

import re
from typing import Literal, TypeAlias

import polars as pl

from shoal.tables.categories import TRUTH
from shoal.tables.dates import holds_dates, holds_day_numbers
from shoal.tables.lists import BRACKETED, are_vectors, read_lists, split_lists
from shoal.tables.notation import holds_amounts
from shoal.tables.numbers import is_numeric
from shoal.tables.spelling import AMOUNT, is_amount, sample_of
from shoal.tables.table import Table

Kind: TypeAlias = Literal["number", "date", "boolean", "text", "vector", "items", "empty", "other"]

_SAMPLE_LISTS = 200
_FIRST_CELLS = 10
_CODE_NAME = re.compile(r"(?:id|no|nr|number|code|ref|sku|zip|ticket|invoice|#)\W*$", re.IGNORECASE)
PADDED = r"^\s*0[0-9]+\s*$"
LETTERED_CODE = r"[A-Z][-/ ]?[0-9]{3}|[0-9]{3}[A-DF-Za-df-z]"


def kind_of(table: Table, name: str) -> Kind:
    """Say what a column holds. Text from a file may spell any kind, and a caller's text is text.

    Examples
    --------
    >>> table = Table(pl.DataFrame({"price": ["$1,200.50", "n/a"]}), path="prices.csv")
    >>> kind_of(table, "price")
    'number'
    """
    if table.whole is not None:
        return kind_of(table.whole.sample, name)
    column = table.column(name)
    dtype = column.dtype
    if column.null_count() == len(column):
        return "empty"
    if dtype.is_numeric():
        return "number" if is_numeric(column) else "empty"
    if isinstance(dtype, pl.List | pl.Array):
        return _kind_of_lists(read_lists(table, name).drop_nulls().head(_SAMPLE_LISTS))
    if dtype == pl.String:
        spelled = table.is_file and table.cells[name].dtype == pl.String
        return _kind_spelled(table, name) if spelled else "text"
    if dtype in (pl.Date, pl.Datetime):
        return "date"
    return "boolean" if dtype == pl.Boolean else "other"


def _kind_spelled(table: Table, name: str) -> Kind:
    column = table.column(name)
    sample = sample_of(column, table.reading.missing)
    if sample.is_empty():
        return "empty"
    if holds_amounts(sample):
        if holds_day_numbers(table, name, sample):
            return "date"
        return "text" if _holds_codes(table, name, sample) else "number"
    if holds_dates(sample):
        return "date"
    if all(cell.lower() in TRUTH for cell in sample.to_list()):
        words = column.unique().str.strip_chars().str.to_lowercase()
        if sample_of(words, table.reading.missing).is_in(list(TRUTH)).all():
            return "boolean"
    lists = sample.filter(sample.str.contains(BRACKETED))
    if 2 * len(lists) > len(sample):
        return _kind_of_lists(split_lists(lists.head(_SAMPLE_LISTS)))
    return "text"


def _holds_codes(table: Table, name: str, sample: pl.Series) -> bool:
    """Recognise digits that are no amounts. One cell can tell, so every cell is looked at."""
    column = table.column(name)
    if is_code_name(name) and column.str.contains(LETTERED_CODE).any():
        return True
    if any("." in cell and is_amount(cell) for cell in sample.head(_FIRST_CELLS).to_list()):
        return False
    # A format that has numbers holds digits as text on purpose.
    if not table.is_text and column.str.contains("^[0-9]+$").all():
        return True
    return has_padding(column) and not are_marked(column).any()


def has_padding(column: pl.Series) -> bool:
    """Say whether any cell is digits padded with zeros, as postcodes and 007 are."""
    low = column.filter((column < "1") & (column != "0"))
    return len(low) > 0 and low.str.contains(PADDED).any()


def are_marked(column: pl.Series) -> pl.Series:
    """Mark the amounts that are more than digits, as codes never are."""
    return column.str.contains(AMOUNT) & ~column.str.contains(r"^\s*[0-9]+\s*$")


def is_code_name(name: str) -> bool:
    """Recognise the name of a column of codes, such as order_no."""
    return _CODE_NAME.search(name) is not None


def _kind_of_lists(lists: pl.Series) -> Kind:
    if lists.explode().dtype.is_nested():
        return "other"
    return "vector" if are_vectors(lists) else "items"
