"""Telling the layouts of baskets apart: a basket a line, order lines, one-hot, or attributes.

In baskets, an item can stand anywhere on its line, and seldom stands there twice. In a table each
column has values of its own, and a header has values that never come again.
"""

import re
from statistics import median, mode

import polars as pl

from shoal.errors import InputError
from shoal.tables.basket_lines import bracketed_lines, find_item_separator
from shoal.tables.basket_margins import is_heading
from shoal.tables.kinds import kind_of
from shoal.tables.layout import count_titles, holds_numbers
from shoal.tables.lists import are_joined, read_lists
from shoal.tables.records import Record, Text, first_records
from shoal.tables.roles import columns_called
from shoal.tables.spelling import is_amount, is_missing
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

LAYOUTS = ("baskets", "orders", "onehot", "table")

_SAMPLE_ROWS = 300
_MOST_TITLE_LINES = 10
_EVEN_SHARE = 0.8
_FEW_REPEATS = 0.2

# In fewer rows than this, it is no surprise if the first one's values never come again.
_ENOUGH_ROWS = 5
_MANY_ROWS = 20


def holds_table(text: Text, header: bool | None) -> bool:
    """Say whether the lines of `text` are the rows of a table, and not baskets."""
    head = text.head()
    if bracketed_lines(text):
        return False
    rows = first_records(head, text.separator or find_item_separator(head), _SAMPLE_ROWS)
    if len(rows) < 2:
        return bool(rows) and header is not False and _name_lines(rows[0].filled())
    titles = count_titles(rows)
    first, *below = rows[titles if titles < min(_MOST_TITLE_LINES, len(rows) - 1) else 0 :]
    below = [row for row in below if row.cells != first.cells] or below
    names = first.filled()
    is_named = header or (header is None and _are_names(names, below))
    if is_named and all(len(row.filled()) <= len(names) for row in below) and _name_lines(names):
        return True
    width = mode(len(row.cells) for row in below)
    even = [row for row in below if len(row.cells) == width]
    if width < 2 or len(even) < _EVEN_SHARE * len(below) or len(first.cells) < width - 1:
        return False
    repeats = sum(map(_has_repeats, even)) / len(even)
    if is_named and len(names) > 1:
        return _is_named_table(first, even, repeats, stated=bool(header))
    if len(first.cells) == width and not is_named:
        even.insert(0, first)
    return (repeats > 0.5 and len(even) >= _ENOUGH_ROWS) or _is_bare_table(even, text)


def _is_named_table(first: Record, rows: list[Record], repeats: float, stated: bool) -> bool:
    """Tell a table from baskets, under a first line whose values never come again."""
    columns = _columns(rows)
    if is_heading(first.cells) and repeats < _FEW_REPEATS:
        last = columns[-1] if columns else []
        if not any(map(is_amount, last)) or (all(map(str.isdecimal, last)) and _share_values(rows)):
            return False
    truths = (all(cell.lower() in ("true", "false") for cell in cells) for cells in columns)
    if any(truths) or any(holds_numbers(rows, place) for place in range(len(rows[0].cells))):
        return True
    varied = any(len(set(cells)) > 1 for cells in columns)
    enough = stated or (len(rows) >= _ENOUGH_ROWS and varied)
    return enough and (repeats >= _FEW_REPEATS or not _share_values(rows))


def _are_names(cells: list[str], below: list[Record]) -> bool:
    values = {cell for row in below for cell in row.filled()}
    return 2 * sum(map(is_amount, cells)) < len(cells) and values.isdisjoint(cells)


def _name_lines(names: list[str]) -> bool:
    """Recognise the header of order lines."""
    owners = columns_called("order", names) or columns_called("customer", names)
    return bool(owners and (columns_called("code", names) or columns_called("name", names)))


def _values(row: Record) -> list[str]:
    return [cell for cell in row.filled() if not is_missing(cell)]


def _has_repeats(row: Record) -> bool:
    return len(set(_values(row))) < len(_values(row))


def _columns(rows: list[Record]) -> list[list[str]]:
    """Return the values of each column that has any."""
    columns = zip(*(row.cells for row in rows), strict=True)
    values = ([cell.strip() for cell in cells if not is_missing(cell)] for cells in columns)
    return list(filter(None, values))


def _share_values(rows: list[Record]) -> bool:
    """Say whether values come again in other columns about as often as they come again at all."""
    places: dict[str, list[int]] = {}
    for place, cells in enumerate(_columns(rows)):
        for cell in cells:
            places.setdefault(cell, []).append(place)
    again = [found for found in places.values() if len(found) > 1]
    return 2 * sum(len(found) for found in again if len(set(found)) > 1) >= sum(map(len, again))


def _is_bare_table(rows: list[Record], text: Text) -> bool:
    """Recognise a table with no header: it has measurements, or numbers beside words."""
    columns = _columns(rows)
    if len(rows) < 3 or len(columns) < 2 or len(columns[1]) < _EVEN_SHARE * len(rows):
        return False
    numeric = [cells for cells in columns if all(map(is_amount, cells))]
    if not all(cell.isdecimal() for cells in numeric for cell in cells):
        return True
    if len(numeric) < len(columns):
        fewest = 0 if len(columns) == 2 else _MANY_ROWS / 2
        coded = [cells for cells in columns[:-1] if len(set(cells)) > fewest and _are_codes(cells)]
        repeated = any(len(set(cells)) < len(cells) for cells in numeric or coded)
        return repeated and len(columns[-1]) > len(rows) // 2 and not _share_values(rows)
    if len(rows) >= _MANY_ROWS and not _are_item_numbers(rows, columns):
        raise InputError(
            f"Every line of {text.name} has {len(columns)} whole numbers, and there is no header. "
            "Give the `layout`: baskets if the numbers are items, orders if each line is an order "
            "and an item, or table if they are measurements."
        )
    return False


def _are_codes(cells: list[str]) -> bool:
    return all(re.fullmatch(r"\D*\d+", cell) for cell in cells)


def _are_item_numbers(rows: list[Record], columns: list[list[str]]) -> bool:
    """Ids of items ascend along each line, or else are much the same in every column."""
    firsts = list(map(int, columns[0]))
    if len(columns) == 2 and firsts == sorted(firsts) and 4 < len(set(firsts)) < len(firsts):
        return False
    lines = [list(map(int, _values(row))) for row in rows]
    middles = [median(map(int, cells)) for cells in columns]
    return all(line == sorted(line) for line in lines) or (
        _share_values(rows) and max(middles) <= 3 * min(middles) + 3
    )


def list_columns(table: Table, chosen: str | None = None) -> list[str]:
    """Return the columns that hold a whole basket in each cell, or the `chosen` one if it does."""
    names = table.cells.columns if chosen is None else [chosen]
    kinds = {name: kind_of(table, name) for name in names if _may_be_lists(table.column(name))}
    lists = [name for name, kind in kinds.items() if kind == "items"]
    # Baskets of ids that are all of one length are like an embedding of whole numbers.
    vectors = (name for name, kind in kinds.items() if kind == "vector")
    lists = lists or [name for name in vectors if _are_whole(read_lists(table, name))]
    named = names if chosen else columns_called("name", names) + columns_called("order", names)
    return lists or [name for name in named if are_joined(table.column(name))]


def _may_be_lists(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_nested()
    return column.drop_nulls().head(_SAMPLE_ROWS).str.contains(r"^\s*[\[{]").any()


def _are_whole(lists: pl.Series) -> bool:
    return lists.head(_SAMPLE_ROWS).explode().cast(pl.String).str.contains("^[0-9]+$").all()


def read_list_column(table: Table, chosen: str | None) -> pl.Series:
    """Return the baskets of a table that has one in each row."""
    return read_lists(table, list_column_name(table, chosen))


def list_column_name(table: Table, chosen: str | None) -> str:
    """Return the column that holds the baskets, and say so if that was a guess."""
    names = [chosen] if chosen else list_columns(table)
    if len(names) != 1:
        raise InputError(
            f"Cannot tell which column of {table.name} holds a list of items in each row. "
            f"Name the `item` column among: {listed(names or table.cells.columns)}."
        )
    if not chosen and table.cells[names[0]].dtype == pl.String:
        warn(f"Read each row of {table.name} as a basket of the items in {names[0]}.")
    return names[0]
