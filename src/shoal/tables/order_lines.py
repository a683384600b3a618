"""Order lines: which columns make the baskets, and those columns without returns and with names."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from shoal.errors import InputError
from shoal.tables.categories import read_categories, read_ids, read_text, spelling_keys
from shoal.tables.kinds import kind_of
from shoal.tables.numbers import read_numbers
from shoal.tables.roles import Roles, find_roles
from shoal.tables.table import Table
from shoal.tables.wording import counted, listed, warn

# Columns make baskets if there are at least so many lines for each.
_LINES_A_BASKET = 1.05
_SAMPLE_LINES = 20_000


class LineColumns(NamedTuple):
    """The columns of order lines, by their parameters in `Baskets.from_long`."""

    basket: Sequence[str] = ()
    item: str | None = None
    names: str | None = None
    quantity: str | None = None

    @classmethod
    def of(cls, basket: Any, item: Any, names: Any, quantity: Any) -> "LineColumns":
        """Check a caller's arguments."""
        ids = basket if isinstance(basket, list | tuple) else [] if basket is None else [basket]
        if isinstance(item, list | tuple):
            raise InputError(f"`item` must name one column, not {item!r}.")
        others = (None if name is None else str(name) for name in (item, names, quantity))
        return cls(list(map(str, ids)), *others)

    def named(self) -> list[str]:
        """Return the columns that are not left open."""
        return [*self.basket, *(name for name in self[1:] if isinstance(name, str))]

    def found_in(self, table: Table) -> "LineColumns":
        """Return the columns under the table's own names."""
        basket = list(dict.fromkeys(map(table.find, self.basket)))
        others = self.item, self.names, self.quantity
        found = LineColumns(
            basket, *(None if name is None else table.find(name) for name in others)
        )
        if found.item in basket:
            raise InputError(
                f"`basket` and `item` both name {found.item!r}. They must be different columns."
            )
        return found


class Lines(NamedTuple):
    """Columns of one length. `item_of` maps the spelling key of each code to its name."""

    ids: list[pl.Series]
    items: pl.Series
    groups: pl.Series | None
    item_of: dict[str, str]


def are_order_lines(table: Table) -> bool:
    """Say whether several rows share an order, or else a customer who buys products."""
    roles = find_roles(table)
    if roles.order and _makes_baskets(table, [roles.order]):
        return True
    return bool(_find_item(table, roles, _find_basket(table, roles, None) or None))


def complete_columns(table: Table, given: LineColumns) -> LineColumns:
    """Find the columns that were not named, and say which were taken."""
    roles = find_roles(table)
    basket = given.basket or _find_basket(table, roles, given.item)
    item = given.item or _find_item(table, roles, basket)
    if not (basket and item):
        wanted = " and ".join(
            flag for flag, found in (("`basket`", basket), ("`item`", item)) if not found
        )
        raise InputError(
            f"Cannot tell which columns of {table.name} hold the order and the product. Name the "
            f"{wanted} among: {listed(table.cells.columns)}. If its rows are not order lines, give "
            "another `layout`."
        )
    names, quantity = given.names, given.quantity
    unused_names = roles.names if not names and item == roles.item else None
    returns = roles.quantity if not quantity and _has_returns(table, roles.quantity) else None
    if given.basket and given.item:
        if unused_names:
            warn(f"The items are the codes in {item}. To see names, give `names={unused_names}`.")
        if returns:
            warn(f"Returns count as purchases. To leave them out, give `quantity={returns}`.")
        return given
    names = names or (None if given.item else unused_names)
    shown = f"{item}, named by {names}" if names else item
    by_visit = not given.basket and len(basket) > 1
    warn(
        f"Read {table.name} as order lines: a basket is each {' and '.join(basket)}, and an item "
        f"each {shown}. Choose with `basket` and `item`."
        + (f" For all that each customer ever bought, give `basket={basket[0]}`." * by_visit)
    )
    return LineColumns(basket, item, names, quantity or returns)


def _makes_baskets(table: Table, names: Sequence[str]) -> bool:
    ids = pl.DataFrame({str(place): table.cells[name] for place, name in enumerate(names)})
    # Lines are usually in order, and then the first of them are enough.
    return any(
        len(lines) >= _LINES_A_BASKET * lines.n_unique() > 0
        for lines in (ids.head(_SAMPLE_LINES).drop_nulls(), ids.drop_nulls())
    )


def _find_basket(table: Table, roles: Roles, item: str | None) -> list[str]:
    """Prefer the order, then a customer's visit, then the customer."""
    for names in ([roles.order], [roles.customer, roles.date], [roles.customer]):
        known = [name for name in names if name and name != item]
        if len(known) == len(names) and _makes_baskets(table, known):
            return known
    if item and roles.order and roles.order != item:
        return [roles.order]
    if table.cells.width != 2:
        return []
    name = next(name for name in table.cells.columns if name != (item or roles.item))
    # Unnamed, a column of orders is known by its digits, and by values that are many and repeat.
    ids = table.column(name).drop_nulls().cast(pl.String, strict=False)
    numbered = (
        ids.str.contains(r"^\s*\S{0,12}?[0-9]\s*$").all() and not ids.str.contains("[.,]").any()
    )
    many = ids.n_unique() >= min(len(ids) / 20, 50)
    return [name] if item or (numbered and many and _makes_baskets(table, [name])) else []


def _find_item(table: Table, roles: Roles, basket: Sequence[str] | None) -> str | None:
    if basket is None:
        return None
    if roles.item and roles.item not in basket:
        return roles.item
    others = [name for name in table.cells.columns if name not in (*basket, *roles[-3:])]
    is_plain = len(others) == 1 and (basket == [roles.order] or table.cells.width == 2)
    if not is_plain or kind_of(table, others[0]) not in ("text", "number"):
        return None
    return others[0]


def _has_returns(table: Table, quantity: str | None) -> bool:
    if quantity is None:
        return False
    return table.column(quantity).cast(pl.String).str.contains("[-(\u2212][0-9]|[0-9]-").any()


def read_lines(table: Table, columns: LineColumns, by: str | None) -> Lines:
    """Return the lines that are purchases. The names and groups are those of a file, tidied."""
    assert columns.item is not None

    def read(name: str, is_id: bool) -> pl.Series:
        column = table.column(name)
        if table.is_file and column.dtype == pl.String:
            column = (read_ids if is_id else read_categories)(table, name)
        return column.alias(name)

    ids, items = [read(name, True) for name in columns.basket], read(columns.item, False)
    groups = None if by is None else read_categories(table, by).alias(by)
    item_of: dict[str, str] = {}
    if columns.names is not None:
        items, item_of = _named(items.cast(pl.String), read_text(table, columns.names))
    if columns.quantity is None:
        return Lines(ids, items, groups, item_of)
    quantities = read_numbers(table, [columns.quantity], otherwise="").to_series().alias("")
    bought = (quantities > 0).fill_null(True)
    if not bought.any():
        raise InputError(f"No line has a `quantity` above zero in {columns.quantity!r}.")
    if not bought.all():
        returns = counted(int((~bought).sum()), "line")
        warn(f"Left out {returns} of returns, in which {columns.quantity} is not above zero.")
    groups = None if groups is None else groups.filter(bought)
    return Lines([column.filter(bought) for column in ids], items.filter(bought), groups, item_of)


def _named(codes: pl.Series, names: pl.Series) -> tuple[pl.Series, dict[str, str]]:
    """Give each code its commonest name. Codes that share a name stay apart."""
    code, name = pl.col("code"), pl.col("name")
    shared = name.str.to_lowercase().is_duplicated()
    known = (
        pl.DataFrame({"code": codes, "name": names})
        .drop_nulls("code")
        .group_by("code", "name")
        .len()
        .sort(name.is_null(), "len", "name", descending=[False, True, False])
        .unique("code", keep="first", maintain_order=True)
        .select(code, name.fill_null(code))
        .select(
            code,
            pl.when(shared).then(pl.format("{} ({})", name, code)).otherwise(name).alias("name"),
        )
    )
    item_of = dict(zip(spelling_keys(known["code"]), known["name"], strict=True))
    return codes.alias("").replace_strict(known["code"], known["name"], default=None), item_of
