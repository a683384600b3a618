"""Reading order lines: their ids and items, without returns and with names."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from shoal.errors import InputError
from shoal.tables.categories import composed, read_categories, read_ids, read_text, spelling_keys
from shoal.tables.line_columns import LineColumns
from shoal.tables.numbers import read_numbers
from shoal.tables.table import Table
from shoal.tables.wording import counted, warn


class Lines(NamedTuple):
    """Columns of one length. `item_of` maps the spelling key of each code to its name."""

    ids: list[pl.Series]
    items: pl.Series
    groups: pl.Series | None
    item_of: dict[str, str]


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
