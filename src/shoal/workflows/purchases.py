"""Summing up order lines by customer, whether the lines are held or are in parts.

In parts, each part sums up its own orders first. Those are regrouped by a hash of the customer, so
that an order with lines in several parts still counts once.
"""

import datetime
from collections import Counter
from functools import partial
from itertools import accumulate

import polars as pl

from shoal.compute.parts import Place
from shoal.tables.categories import read_categories
from shoal.tables.dates import read_dates
from shoal.tables.keeping import noted_pass
from shoal.tables.large import LargeTable
from shoal.tables.numbers import read_numbers
from shoal.tables.shares import gathered, shares_of
from shoal.tables.table import Table

NUMBERS = ("amount", "quantity", "price")

# Enough for any currency, and it leaves no dust where a return cancels a purchase.
_DECIMALS = 6
# Orders take much less room than the text of their lines.
_PARTS_IN_A_GROUP = 4


def _typed_lines(table: Table, columns: dict[str, str]) -> pl.DataFrame:
    """Return each line's customer, day, order and value, and whether it is a return."""
    roles = [role for role in NUMBERS if role in columns]
    numbers = read_numbers(table, list(dict.fromkeys(columns[role] for role in roles)))
    cells = {role: numbers[columns[role]] for role in roles}
    cells["customer"] = read_categories(table, columns["customer"])
    cells["day"] = read_dates(table, columns["date"]).dt.date()
    order = pl.col("day").cast(pl.String)
    if "order" in columns:
        ids = table.column(columns["order"])
        # Orders are only counted, so whole numbers are spelled only where they meet text.
        is_whole = ids.dtype.is_integer() and not ids.null_count()
        is_plain = is_whole and table.whole is None and not table.reading.missing
        cells["order"] = ids = ids if is_plain else read_categories(table, columns["order"])
        order = pl.col("order").fill_null(order) if ids.null_count() else pl.col("order")
    units = pl.col("quantity") if "quantity" in columns else pl.lit(1.0)
    value = pl.col("amount") if "amount" in columns else units * pl.col("price")
    # Some systems mark a return only in the quantity, and some in the price as well.
    value = pl.when(units < 0).then(-value.abs()).otherwise(value)
    returned = ((units < 0) | (value < 0)).fill_null(False)
    return pl.DataFrame(cells).select(
        "customer", "day", order=order, value=value, returned=returned
    )


def _lines_until(
    table: Table, columns: dict[str, str], last_day: datetime.date | None
) -> tuple[pl.DataFrame, Counter[str]]:
    """Return the lines up to a day, and count those that are late or have a gap."""
    lines = _typed_lines(table, columns)
    kept = lines if last_day is None else lines.remove(pl.col("day") > last_day)
    named = kept.select("customer", "value", "day").drop_nulls("customer")
    counts = Counter({name: named[name].null_count() for name in ("value", "day")})
    counts.update(all=lines.height, late=lines.height - kept.height)
    counts.update(nameless=kept.height - named.height)
    return kept, counts


def _by_customer(lines: pl.DataFrame, *more: pl.Expr) -> pl.DataFrame:
    bought = ~pl.col("returned")
    return lines.group_by("customer", maintain_order=True).agg(
        *more,
        last_day=pl.col("day").max(),
        last_bought=pl.col("day").filter(bought).max(),
        frequency=pl.col("order").filter(bought).n_unique().cast(pl.Int64),
        spend=pl.col("value").sum().round(_DECIMALS),
    )


def customers_in(
    table: Table, columns: dict[str, str], last_day: datetime.date | None
) -> tuple[pl.DataFrame, Counter[str]]:
    """Return a row for each customer, and one for lines with none, and count the odd lines.

    The columns are customer, last_day, last_bought, frequency and spend. `columns` are by role.
    """
    lines, counts = _lines_until(table, columns, last_day)
    return _by_customer(lines), counts


def _orders(
    columns: dict[str, str],
    last_day: datetime.date | None,
    starts: list[int],
    table: Table,
    place: Place,
) -> tuple[Counter[str], list[bytes]]:
    n_parts = len(starts) - 1
    if table.cells.is_empty():
        return Counter(), [b""] * n_parts
    lines, counts = _lines_until(table, columns, last_day)
    lines = lines.with_columns(first=pl.int_range(pl.len(), dtype=pl.Int64) + starts[place.number])
    orders = lines.group_by("customer", "order", "returned", maintain_order=True).agg(
        pl.col("day").max(), pl.col("value").sum(), pl.col("first").min()
    )
    n_groups = -(-n_parts // _PARTS_IN_A_GROUP)
    return counts, shares_of(orders, [orders["customer"]], n_groups) + [b""] * (n_parts - n_groups)


def _customers(shares: list[bytes], _: Place) -> pl.DataFrame | None:
    orders = gathered(shares)
    return None if orders is None else _by_customer(orders, pl.col("first").min())


def customers_in_parts(
    large: LargeTable, columns: dict[str, str], last_day: datetime.date | None
) -> tuple[pl.DataFrame, Counter[str]]:
    """Do as `customers_in` does."""
    large = large.settled(list(dict.fromkeys(columns.values())))
    counts: Counter[str] = Counter()
    step = partial(_orders, columns, last_day, list(accumulate(large.lengths, initial=0)))
    groups = noted_pass(
        large.sources.shuffled, large.on_tables(step), counts.update, "Reading the orders"
    )
    found = [own for own in groups.map(_customers, "Summing up the customers") if own is not None]
    if not found:
        return customers_in(large.sample, columns, last_day)[0].clear(), counts
    return pl.concat(found).sort("first").drop("first"), counts
