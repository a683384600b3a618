"""Which columns of order lines make the baskets, judged by their names or else by their values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from shoal.errors import InputError
from shoal.tables.kinds import kind_of
from shoal.tables.roles import Roles, find_roles
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

# Columns make baskets if there are at least so many lines for each.
_LINES_A_BASKET = 1.05
_MANY_BASKETS = 50
# Where names tell nothing, it takes so many runs of an id, with so many lines in each on average.
_FEWEST_RUNS, _FULL_RUN = 10, 1.5
SAMPLE_LINES = 20_000
_NUMBERED = r"^\s*[\w#-]*[0-9]\s*$"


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


def are_order_lines(table: Table) -> bool:
    """Say whether rows that share an order, or else a customer, name products."""
    roles = find_roles(table)
    basket = find_basket(table, roles, None)
    if not basket and _by_content(table, roles):
        return True
    if not basket or roles.item or basket == [roles.order]:
        return bool(basket)
    item = _find_item(table, roles, basket)
    return item is not None and kind_of(table, item) == "text"


def complete_columns(table: Table, given: LineColumns) -> LineColumns:
    """Find the columns that were not named, and say which were taken."""
    roles = find_roles(table)
    basket = given.basket or find_basket(table, roles, given.item)
    item = given.item or _find_item(table, roles, basket)
    if not basket and (found := _by_content(table, roles, item)):
        basket, item = found.basket, found.item
    if not (basket and item):
        wanted = " and ".join(
            flag for flag, found in (("`basket`", basket), ("`item`", item)) if not found
        )
        raise InputError(
            f"Cannot tell which columns of {table.name} hold the order and the product. Name the "
            f"{wanted} among: {listed(table.cells.columns)}. If its rows are not order lines, give "
            "another `layout`."
        )
    if not given.item and table.cells[item].count() == 0:
        raise InputError(f"Column {item!r} of {table.name} is empty. Name another as the `item`.")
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
    """Say whether the values of these columns repeat, and yet are too many to be categories."""
    ids = pl.DataFrame({str(place): table.cells[name] for place, name in enumerate(names)})

    def are_baskets(lines: pl.DataFrame) -> bool:
        fewest = min(len(lines) / _MANY_BASKETS, _MANY_BASKETS)
        # An estimate is within about a hundredth, and needs no table of millions of ids.
        is_long = len(lines) > SAMPLE_LINES
        n_ids: Any = lines.hash_rows().approx_n_unique() if is_long else lines.n_unique()
        return bool(fewest < n_ids <= len(lines) / _LINES_A_BASKET)

    # Lines are usually in order, and then the first of them are enough.
    return are_baskets(ids.head(SAMPLE_LINES).drop_nulls()) or are_baskets(ids.drop_nulls())


def find_basket(table: Table, roles: Roles, item: str | None) -> list[str]:
    """Prefer the order, then a customer's visit, then the customer."""
    for names in ([roles.order], [roles.customer, roles.date], [roles.customer]):
        known = [name for name in names if name and name != item]
        if len(known) == len(names) and _makes_baskets(table, known):
            return known
    others = [name for name in table.cells.columns if name != (item or roles.item)]
    # A short file may have no two lines of one order, but then it has nothing else either.
    for owner in roles.order, roles.customer:
        if owner and owner in others and (item or (roles.item and set(others) <= set(roles))):
            return [owner]
    if table.cells.width != 2:
        return []
    return others[:1] if item or _holds_orders(table, others[0]) else []


def _holds_orders(table: Table, name: str) -> bool:
    """Recognise a column with no telling name by numbers that are many, or come in runs."""
    ids = table.column(name).head(SAMPLE_LINES)
    if ids.dtype.is_nested() or not ids.cast(pl.String).str.contains(_NUMBERED).all():
        return False
    plausible = ids.n_unique() >= min(len(ids.rle()), _MANY_BASKETS)
    return plausible and _makes_baskets(table, [name])


def _by_content(table: Table, roles: Roles, item: str | None = None) -> LineColumns | None:
    """Recognise ids in runs of unequal length, beside text that repeats but not within a run."""
    if roles.order or roles.customer or not table.is_file:
        return None
    table = table._replace(cells=table.cells.head(SAMPLE_LINES))
    flat = [name for name, dtype in table.cells.schema.items() if not dtype.is_nested()]
    for basket in flat:
        ids = table.column(basket).alias("")
        runs = ids.rle().struct.field("len")
        in_runs = _FEWEST_RUNS <= len(runs) == ids.n_unique() and runs.n_unique() > 2
        if not (in_runs and _holds_orders(table, basket) and kind_of(table, basket) != "date"):
            continue
        for name in [item] if item else flat:
            lines = pl.DataFrame({"id": ids, "item": table.column(name)})
            repeats = 2 * lines["item"].n_unique() < len(ids) < _LINES_A_BASKET * lines.n_unique()
            if repeats and len(ids) > _FULL_RUN * len(runs) and kind_of(table, name) == "text":
                return LineColumns([basket], name)
    return None


def _find_item(table: Table, roles: Roles, basket: Sequence[str]) -> str | None:
    """Prefer a column that is called a product, and then the only one that has no other role."""
    if roles.item and roles.item not in basket:
        return roles.item
    others = [name for name in table.cells.columns if name not in (*basket, *roles)]
    if len(others) != 1 or (table.cells.width > 2 and list(basket) != [roles.order]):
        return None
    return others[0]


def _has_returns(table: Table, quantity: str | None) -> bool:
    if quantity is None:
        return False
    return table.column(quantity).cast(pl.String).str.contains("[-(\u2212][0-9]|[0-9]-").any()
