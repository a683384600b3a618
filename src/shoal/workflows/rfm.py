"""Recency, frequency and net spend of each customer, from order lines."""

import datetime
from typing import Any

import polars as pl

from shoal.errors import InputError
from shoal.tables.categories import read_categories
from shoal.tables.dates import read_dates
from shoal.tables.numbers import read_numbers
from shoal.tables.read import as_table
from shoal.tables.reading import Reading
from shoal.tables.roles import find_roles
from shoal.tables.table import Table, unused_name
from shoal.tables.wording import counted, listed, warn

FEATURES = ("recency", "frequency", "spend")

_NUMBERS = ("amount", "quantity", "price")
# Enough for any currency, and it leaves no dust where a return cancels a purchase.
_DECIMALS = 6


def rfm(
    lines: Any,
    *,
    customer: str | None = None,
    date: str | None = None,
    order: str | None = None,
    amount: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    as_of: datetime.date | str | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Sum up order lines as a row for each customer, ready for `segment`.

    A line with a negative quantity or value is a return. It lowers the spend, and is no purchase.
    Columns that are not named are recognised, and a warning says which were taken. So does one for
    whatever is left out: lines with no customer, and customers who only returned goods.

    Parameters
    ----------
    lines
        A file, or a pandas, Polars or Arrow table.
    customer, date
        The columns that say who bought, and when.
    order
        The column that identifies the order. Without one, each day with a purchase is an order.
    amount, quantity, price
        A line's value is its `amount`, or else its `quantity` times its `price`.
    as_of
        The day from which recency is counted, such as "2024-12-31". Later lines are left out. By
        default it is the last day in the data.
    **options
        How to read a file, as for `read_table`.

    Returns
    -------
    polars.DataFrame
        The customer, `recency` (days since the last purchase), `frequency` (orders with a purchase)
        and `spend` (net of returns). Customers come in the order of their first line.

    Examples
    --------
    >>> from datetime import date
    >>> days = [date(2024, 3, 1), date(2024, 3, 5), date(2024, 3, 11)]
    >>> lines = pl.DataFrame({"who": ["A", "B", "A"], "day": days, "paid": [30, 12, 20]})
    >>> rfm(lines, customer="who", date="day", amount="paid").rows()
    [('A', 0, 2, 50.0), ('B', 6, 1, 12.0)]
    """
    last_day = _day(as_of)
    table = as_table(lines, Reading.of(options))
    named = {"customer": customer, "date": date, "order": order}
    named |= {"amount": amount, "quantity": quantity, "price": price}
    columns = _columns(table, {role: name for role, name in named.items() if name is not None})
    frame = _typed_lines(table, columns)
    if last_day is None:
        last_day = frame.select(pl.col("day").max()).item()
    else:
        frame = _without(frame, pl.col("day") > last_day, f"after {last_day}")
    frame = _without(frame, pl.col("customer").is_null(), f"with no {columns['customer']}")
    _warn_of_gaps(frame)

    bought = ~pl.col("returned")
    customers = frame.group_by("customer", maintain_order=True).agg(
        recency=(pl.lit(last_day, pl.Date) - pl.col("day").filter(bought).max()).dt.total_days(),
        frequency=pl.col("order").filter(bought).n_unique().cast(pl.Int64),
        spend=pl.col("value").sum().round(_DECIMALS),
    )
    buyers = customers.filter(pl.col("frequency") > 0)
    if buyers.is_empty():
        raise InputError(
            f"No line of {table.name} is a purchase by a known customer. Check `customer`, "
            "`as_of`, and that purchases are not written as negative numbers."
        )
    if n_others := customers.height - buyers.height:
        warn(f"Left out {counted(n_others, 'customer')} with returns but no purchase.")
    return buyers.rename({"customer": unused_name(columns["customer"], FEATURES)})


def _day(as_of: Any) -> datetime.date | None:
    if as_of is None:
        return None
    try:
        return datetime.datetime.fromisoformat(str(as_of)).date()
    except ValueError:
        raise InputError(f"`as_of` must be a date such as 2024-12-31, not {as_of!r}.") from None


def _columns(table: Table, named: dict[str, str]) -> dict[str, str]:
    """Return the column for each role that has one."""
    named = {role: table.find(str(name)) for role, name in named.items()}
    if "amount" in named and "price" in named:
        raise InputError("Give `amount`, a line's value, or `price`, that of one unit. Not both.")
    roles = find_roles(table)._asdict()
    guessed = {
        role: roles[role]
        for role in ("customer", "date", "order", *_NUMBERS)
        if role not in named and roles[role] not in (None, *named.values())
    }
    if "price" in named:
        guessed.pop("amount", None)
    elif "amount" in named or "amount" in guessed:
        guessed.pop("price", None)
    columns = guessed | named
    needs = {
        "who the customer is. Name it with `customer`": {"customer"},
        "when each order was placed. Name it with `date`": {"date"},
        "what each line is worth. Name it with `amount`, or a unit's `price`": {"amount", "price"},
    }
    for need, choices in needs.items():
        if not choices & columns.keys():
            raise InputError(
                f"No column of {table.name} clearly says {need}. "
                f"The columns are: {listed(table.cells.columns)}."
            )
    if guessed:
        taken = ", ".join(f"{name} as `{role}`" for role, name in guessed.items())
        daily = "" if "order" in columns else " With no `order`, each day's lines are one order."
        warn(f"Took {taken}.{daily}")
    return columns


def _typed_lines(table: Table, columns: dict[str, str]) -> pl.DataFrame:
    """Return each line's customer, day, order and value, and whether it is a return."""
    roles = [role for role in _NUMBERS if role in columns]
    numbers = read_numbers(table, list(dict.fromkeys(columns[role] for role in roles)))
    cells = {role: numbers[columns[role]] for role in roles}
    cells["customer"] = read_categories(table, columns["customer"])
    cells["day"] = read_dates(table, columns["date"]).dt.date()
    order = pl.col("day").cast(pl.String)
    if "order" in columns:
        cells["order"] = read_categories(table, columns["order"])
        order = pl.col("order").fill_null(order)
    units = pl.col("quantity") if "quantity" in columns else pl.lit(1.0)
    value = pl.col("amount") if "amount" in columns else units * pl.col("price")
    # Some systems mark a return only in the quantity, and some in the price as well.
    value = pl.when(units < 0).then(-value.abs()).otherwise(value)
    returned = ((units < 0) | (value < 0)).fill_null(False)
    return pl.DataFrame(cells).select(
        "customer", "day", order=order, value=value, returned=returned
    )


def _without(frame: pl.DataFrame, unwanted: pl.Expr, reason: str) -> pl.DataFrame:
    kept = frame.remove(unwanted)
    if n_lines := frame.height - kept.height:
        warn(f"Left out {n_lines:,} of {counted(frame.height, 'line')} {reason}.")
    return kept


def _warn_of_gaps(frame: pl.DataFrame) -> None:
    for name, what in (("value", "no value to add to spend"), ("day", "no date to give a recency")):
        if n_gaps := frame[name].null_count():
            warn(f"There is {what} in {counted(n_gaps, 'line')}.")
