"""Repeating on each line of an order what only its first one says, as under merged cells."""

from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from shoal.association.spread.merged import filled, running_orders
from shoal.compute.parts import Place, Step
from shoal.tables.large import LargeTable
from shoal.tables.order_lines import first_lines
from shoal.tables.roles import find_roles
from shoal.tables.table import Table


def unmerged(table: Table, columns: dict[str, str]) -> Table:
    """Fill in the order, the customer and the date, which are among `columns` by their roles."""
    if _item_column(table, columns) is None or first_lines([table.cells[columns["order"]]]) is None:
        return table
    names = _shared(columns)
    return _with_heads(table, names, _heads(names, table).clear())


def unmerged_in_parts(large: LargeTable, columns: dict[str, str]) -> LargeTable:
    """Do as `unmerged` does."""
    item = _item_column(large.sample, columns)
    if item is None or any(large.parts.map(partial(_has_gaps, item), "Looking for subtotals")):
        return large
    names = _shared(columns)
    running = running_orders(large, partial(_heads, names), names[:1])
    if running is None:
        return large
    return replace(large, load=partial(_load, large.load, names, running))


def _item_column(table: Table, columns: dict[str, str]) -> str | None:
    """Return the column of products, if the cells may be merged."""
    order = columns.get("order")
    if not (table.is_text and order and table.cells[order].has_nulls()):
        return None
    # A line with no product may be a subtotal, which would be spent twice.
    item = find_roles(table).item
    return item if item and not table.cells[item].has_nulls() else None


def _has_gaps(name: str, table: Table, _: Place) -> bool:
    return table.cells[name].has_nulls()


def _shared(columns: dict[str, str]) -> list[str]:
    return list(dict.fromkeys(columns[role] for role in ("order", "customer", "date")))


def _heads(names: list[str], table: Table) -> pl.DataFrame:
    return pl.DataFrame({str(number): table.cells[name] for number, name in enumerate(names)})


def _with_heads(table: Table, names: list[str], running: pl.DataFrame) -> Table:
    heads = zip(names, filled(_heads(names, table), 1, running), strict=True)
    return table._replace(cells=table.cells.with_columns(own.alias(name) for name, own in heads))


def _load(
    load: Step, names: list[str], running: list[pl.DataFrame], source: Any, place: Place
) -> Table:
    return _with_heads(load(source, place), names, running[place.number])
