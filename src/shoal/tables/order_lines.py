"""Order lines: which columns make the baskets, and those columns without returns and with names."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from shoal.errors import InputError
from shoal.tables.categories import composed, read_categories, read_ids, read_text, spelling_keys
from shoal.tables.kinds import kind_of
from shoal.tables.numbers import read_numbers
from shoal.tables.roles import Roles, find_roles
from shoal.tables.table import Table
from shoal.tables.wording import counted, listed, warn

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


class Lines(NamedTuple):
    """Columns of one length. `item_of` maps the spelling key of each code to its name."""

    ids: list[pl.Series]
    items: pl.Series
    groups: pl.Series | None
    item_of: dict[str, str]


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
        return fewest < lines.n_unique() <= len(lines) / _LINES_A_BASKET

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
    if table.is_text and (above := first_lines(ids)) is not None:
        ids = [column.gather(above) for column in ids]
        if groups is not None:
            groups = groups.zip_with(groups.is_not_null(), groups.gather(above))
    item_of: dict[str, str] = {}
    if columns.names is not None:
        items, item_of = named(items.cast(pl.String), table, columns.names)
    if columns.quantity is None:
        return Lines(ids, items, groups, item_of)
    bought = purchases(table, columns.quantity)
    check_purchases(columns.quantity, int(bought.sum()), int((~bought).sum()))

    def kept(column: pl.Series) -> pl.Series:
        return column.alias("").filter(bought).alias(column.name)

    return Lines(
        list(map(kept, ids)), kept(items), None if groups is None else kept(groups), item_of
    )


def first_lines(ids: list[pl.Series]) -> pl.Series | None:
    """Return the first line of each line's order, if only that names it, as in merged cells."""
    if not all(column.has_nulls() for column in ids):
        return None
    keys = pl.DataFrame({str(place): column for place, column in enumerate(ids)})
    is_first = is_named(keys)
    if not is_first[0] or is_first.all() or keys.filter(is_first).is_duplicated().any():
        return None
    warn_of_merged(int((~is_first).sum()), [column.name for column in ids])
    return named_above(is_first)


def is_named(ids: pl.DataFrame) -> pl.Series:
    """Mark the lines that have any id."""
    return ids.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def named_above(is_first: pl.Series) -> pl.Series:
    """Return the nearest marked line at or above each line."""
    return is_first.arg_true().gather(is_first.cum_sum() - 1)


def warn_of_merged(n_lines: int, names: Sequence[str]) -> None:
    """Say that so many lines were given the ids of the line above."""
    warn(f"Took {counted(n_lines, 'line')} with no {' and '.join(names)} to go with the one above.")


def purchases(table: Table, quantity: str) -> pl.Series:
    """Mark the lines that are not returns."""
    return (read_numbers(table, [quantity], otherwise="").to_series().alias("") > 0).fill_null(True)


def check_purchases(quantity: str, n_bought: int, n_returned: int) -> None:
    """Say that returns are left out, and refuse to leave out every line."""
    if n_bought == 0:
        raise InputError(f"No line has a `quantity` above zero in {quantity!r}.")
    if n_returned:
        returns = counted(n_returned, "line")
        warn(f"Left out {returns} of returns, in which {quantity} is not above zero.")


def named(
    codes: pl.Series, table: Table, names: str, weights: pl.Series | int = 1
) -> tuple[pl.Series, dict[str, str]]:
    """Give each code its commonest name. Codes that share a name stay apart.

    A row stands for `weights` lines.
    """
    pairs = pl.DataFrame({"code": codes, "name": table.column(names)}).with_columns(len=weights)
    counts = pairs.drop_nulls("code").group_by("code", "name").sum()
    texts = read_text(table._replace(cells=pl.DataFrame({names: counts["name"]})), names)
    code, name = pl.col("code"), pl.col("name")
    shared = name.str.to_lowercase().is_duplicated()
    known = (
        counts.with_columns(name=composed(texts))
        .sort(name.is_null(), "len", "name", descending=[False, True, False])
        .unique("code", keep="first", maintain_order=True)
        .select(code, name.fill_null(code))
        .with_columns(name=pl.when(shared).then(name + " (" + code + ")").otherwise(name))
    )
    item_of = dict(zip(spelling_keys(known["code"]), known["name"], strict=True))
    return codes.alias("").replace_strict(known["code"], known["name"], default=None), item_of
