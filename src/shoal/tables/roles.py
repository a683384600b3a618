"""What each column of order lines is for, judged by its name."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from shoal.tables.kinds import kind_of
from shoal.tables.numbers import is_numeric
from shoal.tables.spelling import sample_of
from shoal.tables.table import Table

_ID = "(?:id|no|nr|num|number|nummer|code|key|ref|reference)"
_ORDER = (
    "(?:order|invoice|transaction|trans|txn|basket|receipt|bill|cart"
    "|bestell(?:ung)?|rechnung|beleg|commande|facture|pedido|factura|ordine)s?"
)
_CUSTOMER = "(?:customer|cust|member|client|user|household|shopper|buyer|account|kunden?|cliente)"
_PRODUCT = "(?:(?:line)?item|product|article|artikel|produkt|produit|producto|produto|prodotto)s?"
_DATE = "(?:date|datetime|timestamp|datum|fecha)"

# For each role, the names in order of preference. They are in lower case and run together.
_NAMES = {
    "order": (
        f"(?:sales|purchase)?{_ORDER}{_ID}?|{_ID}{_ORDER}|tid",
        f"(?:session|visit|ticket|sale|purchase){_ID}|session",
    ),
    "customer": (f"{_CUSTOMER}(?:unique)?{_ID}|{_ID}{_CUSTOMER}", f"{_CUSTOMER}(?:name)?|email"),
    "date": (f"(?:{_ORDER}|purchase|sales?)?{_DATE}", f"{_ORDER}.*{_DATE}|createdat"),
    "code": (
        f"(?:{_PRODUCT}|stock|material|part){_ID}|{_ID}{_PRODUCT}",
        "sku|upc|ean|asin|barcode",
    ),
    "name": (f"{_PRODUCT}(?:name|title)?", f"(?:{_PRODUCT})?desc(?:ription)?|bezeichnung"),
    "quantity": (
        f"(?:{_ORDER}|{_PRODUCT})?(?:quantity|qty|units|menge|cantidad|quantit[eé])(?:ordered|sold)?",
    ),
    "price": (f"(?:unit|{_PRODUCT})?(?:price|preis|prix|precio)(?:each|perunit)?",),
    "amount": (
        f"(?:line|net|total|sales?|{_ORDER}|purchase)?(?:amount|total|revenue|sales|spend|spent)"
        "|(?:line|total|sales|order)(?:value|price)",
    ),
}


class Roles(NamedTuple):
    """The column in each role, or None. `names` gives a name to each code in `item`."""

    order: str | None
    customer: str | None
    date: str | None
    item: str | None
    names: str | None
    quantity: str | None
    price: str | None
    amount: str | None


def columns_called(role: str, columns: Sequence[str]) -> list[str]:
    """Return the columns whose names suit a role, the likeliest first."""
    plain = {name: re.sub(r"\(.*\)|[\W_]", "", name.casefold()) for name in columns}
    return [name for form in _NAMES[role] for name in columns if re.fullmatch(form, plain[name])]


def find_roles(table: Table) -> Roles:
    """Guess which columns hold the order, the product and so on. Empty ones are passed over."""

    def filled(role: str) -> list[str]:
        names = columns_called(role, table.cells.columns)
        return [name for name in names if table.cells[name].count()]

    def numeric(role: str) -> list[str]:
        return [name for name in filled(role) if is_numeric(table.column(name))]

    codes, names = filled("code"), filled("name")
    if not codes and len(names) > 1 and _holds_codes(table, names[0]):
        codes, names = names[:1], names[1:]
    others = (name for name in table.cells.columns if name not in (*codes, *names))
    dates = filled("date") or list(islice((n for n in others if kind_of(table, n) == "date"), 1))
    found = (
        *(filled("order"), filled("customer"), dates, codes or names, names if codes else []),
        *map(numeric, ("quantity", "price", "amount")),
    )
    return Roles(*(columns[0] if columns else None for columns in found))


def _holds_codes(table: Table, name: str) -> bool:
    column = table.column(name)
    if column.dtype != pl.String:
        return column.dtype.is_integer()
    sample = sample_of(column)
    return 2 * sample.str.contains(r"^\S*[0-9]\S*$").sum() > len(sample)
