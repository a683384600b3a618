"""Order lines in parts: recognising their columns, and reading them as the whole would be read."""

from dataclasses import replace
from functools import partial

import polars as pl

from shoal.association.files import Read
from shoal.association.frames import warn_of_no_basket
from shoal.association.spread.dealing import Lines, deal
from shoal.association.spread.merged import filled, running_orders
from shoal.association.spread.rows import Allowance
from shoal.compute.parts import Place
from shoal.tables.categories import read_categories, read_ids, respelled, respellings
from shoal.tables.kinds import Kind
from shoal.tables.large import LargeTable
from shoal.tables.line_columns import SAMPLE_LINES, LineColumns, complete_columns, find_basket
from shoal.tables.order_lines import check_purchases, named, purchases
from shoal.tables.roles import find_roles
from shoal.tables.table import Table, Whole, joined
from shoal.tables.tally import counts_of
from shoal.tables.witnesses import witness_rows


def telling_sample(large: LargeTable, given: LineColumns) -> Table:
    """Return rows that show whether the likeliest column makes baskets, however they are sorted.

    If its values do not repeat in the table's sample, a pass finds all the rows of some values.
    """
    sample, roles = large.sample, find_roles(large.sample)
    first = sample.cells.columns[0] if sample.cells.width == 2 else None
    key = roles.order or roles.customer or first
    if given.basket or key is None or key in find_basket(sample, roles, given.item):
        return sample
    if sample.cells[key].dtype.is_nested():
        return sample
    least = sample.cells.clear()
    for cells in large.parts.map(partial(_least_hashed, key), "Looking for orders"):
        least = _least(key, pl.concat([least, cells]))
    return sample._replace(cells=least, place_of=lambda _: sample.name) if least.height else sample


def _least_hashed(key: str, table: Table, _: Place) -> pl.DataFrame:
    return _least(key, table.cells)


def _least(key: str, cells: pl.DataFrame) -> pl.DataFrame:
    cells = cells.filter(cells[key].is_not_null())
    return cells[cells[key].hash().arg_sort().head(SAMPLE_LINES)]


def read_orders(
    large: LargeTable, sample: Table, given: LineColumns, by: str | None, allowance: Allowance
) -> Read:
    """Do as `deal_orders` does, having found the columns that were not named."""
    quantity = given.quantity or find_roles(sample).quantity
    if settled := [name for name in (quantity, by) if name is not None]:
        large = large.settled(settled)
    if quantity is not None:
        kinds: dict[str, Kind] = {quantity: "number"}
        sample = joined([sample, large.sample.rows(witness_rows(large.sample, kinds))])
    return deal_orders(large, complete_columns(sample, given), by, allowance)


def deal_orders(
    large: LargeTable, columns: LineColumns, by: str | None, allowance: Allowance
) -> Read:
    """Do as `from_lines` does."""
    item_of: dict[str, str] = {}
    table = large.sample
    if table.is_file and large.whole is None:
        # Left to itself, each part would decide whether 7.0 is the id 7, or NA a gap.
        large = replace(large, whole=Whole(table, {}))

    def naming(counts: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        written = items = counts.to_series().alias("")
        bought = counts[counts.columns[-2]] if columns.quantity else None
        if table.is_file and written.dtype == pl.String:
            totals = counts.group_by("0").agg(pl.col("count").sum())
            where = f"in column {columns.item!r}"
            items = respelled(written, respellings(totals, table.reading, where))
        if columns.names is not None:
            texts = table._replace(cells=pl.DataFrame({columns.names: counts["1"]}))
            items, found = named(items.cast(pl.String), texts, columns.names, counts["count"])
            item_of.update(found)
        pairs = pl.DataFrame({"written": written, "item": items})
        if columns.quantity is not None and bought is not None:
            n_lines = (int(counts["count"].filter(own).sum()) for own in (bought, ~bought))
            check_purchases(columns.quantity, *n_lines)
            pairs = pairs.filter(bought)
        pairs = pairs.unique("written")
        return pairs["written"], pairs["item"]

    running = running_orders(large, partial(_heads, columns, by), list(columns.basket))
    step = large.on_tables(partial(_lines, columns, by, running))
    return Read(deal(large.sources, step, naming, allowance), item_of=item_of)


def _heads(columns: LineColumns, by: str | None, table: Table) -> pl.DataFrame:
    heads = [_ids(table, name) for name in columns.basket]
    heads += [] if by is None else [read_categories(table, by)]
    return pl.DataFrame({str(number): column for number, column in enumerate(heads)})


def _lines(
    columns: LineColumns,
    by: str | None,
    running: list[pl.DataFrame] | None,
    table: Table,
    place: Place,
) -> Lines:
    assert columns.item is not None
    heads = _heads(columns, by, table)
    if running is not None:
        heads = filled(heads, len(columns.basket), running[place.number])
    ids = [heads.to_series(number).alias(name) for number, name in enumerate(columns.basket)]
    items = table.column(columns.item)
    groups = None if by is None else heads.to_series(-1).alias(by)
    counted = [items] if columns.names is None else [items, table.column(columns.names)]
    kept = pl.repeat(True, len(items), eager=True)
    if columns.quantity is not None:
        counted.append(kept := purchases(table, columns.quantity))
    n_bought = int(kept.sum())
    for column in ids:
        kept &= column.is_not_null()
    warn_of_no_basket(n_bought - int(kept.sum()), columns.basket)
    if not kept.all():
        ids, items = [column.filter(kept) for column in ids], items.filter(kept)
        groups = None if groups is None else groups.filter(kept)
    return Lines(ids, items, groups, counts_of(*counted))


def _ids(table: Table, name: str) -> pl.Series:
    column = table.column(name)
    if table.is_file and column.dtype == pl.String:
        return read_ids(table, name)
    return column.fill_nan(None) if column.dtype.is_float() else column
