"""Recency, frequency and net spend of each customer, from order lines."""

import datetime
from collections import Counter
from contextlib import nullcontext
from typing import Any

import polars as pl

from shoal.errors import InputError
from shoal.tables.large import LargeTable
from shoal.tables.opening import opened
from shoal.tables.reading import Reading
from shoal.tables.roles import find_roles
from shoal.tables.table import Table, unused_name
from shoal.tables.wording import counted, listed, warn
from shoal.workflows.purchases import NUMBERS, customers_in, customers_in_parts
from shoal.workflows.unmerging import unmerged, unmerged_in_parts

FEATURES = ("recency", "frequency", "spend")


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
    memory: int | str | None = None,
    scheduler: str | None = None,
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
    memory, scheduler
        As for `segment`. Lines may be beyond memory, as long as the customers are not.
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
    named = {"customer": customer, "date": date, "order": order}
    named |= {"amount": amount, "quantity": quantity, "price": price}
    reading, is_open = Reading.of(options), isinstance(lines, LargeTable)
    with nullcontext(lines) if is_open else opened(lines, reading, memory, scheduler) as source:
        table = source.sample if isinstance(source, LargeTable) else source
        columns = rfm_columns(
            table, {role: name for role, name in named.items() if name is not None}
        )
        if isinstance(source, LargeTable):
            customers, counts = customers_in_parts(
                unmerged_in_parts(source, columns), columns, last_day
            )
        else:
            customers, counts = customers_in(unmerged(source, columns), columns, last_day)
    _warn_of_lines(counts, last_day, columns["customer"])
    today = pl.col("last_day").max() if last_day is None else pl.lit(last_day)
    dated = customers.lazy().with_columns(recency=(today - pl.col("last_bought")).dt.total_days())
    customers = dated.drop_nulls("customer").select("customer", *FEATURES).collect()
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


def rfm_columns(table: Table, named: dict[str, str]) -> dict[str, str]:
    """Return the column for each role that has one."""
    named = {role: table.find(str(name)) for role, name in named.items()}
    if "amount" in named and "price" in named:
        raise InputError("Give `amount`, a line's value, or `price`, that of one unit. Not both.")
    roles = find_roles(table)._asdict()
    guessed = {
        role: roles[role]
        for role in ("customer", "date", "order", *NUMBERS)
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


def _warn_of_lines(counts: Counter[str], last_day: datetime.date | None, customer: str) -> None:
    n_lines = counts["all"]
    for case, reason in ("late", f"after {last_day}"), ("nameless", f"with no {customer}"):
        if counts[case]:
            warn(f"Left out {counts[case]:,} of {counted(n_lines, 'line')} {reason}.")
        n_lines -= counts[case]
    for case, what in (("value", "no value to add to spend"), ("day", "no date to give a recency")):
        if counts[case]:
            warn(f"There is {what} in {counted(counts[case], 'line')}.")
