"""A file of baskets, in whichever layout, to rows of codes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.cells import encode_cells
from shoal.association.frames import encode_lines, encode_list_column
from shoal.association.onehot import encode_onehot
from shoal.association.rows import MISSING
from shoal.association.spread.dealing import Dealt
from shoal.association.vocabulary import Encoded, encode_column
from shoal.compute.parameters import one_of
from shoal.errors import InputError
from shoal.tables.attributes import DEFAULT_BINS, Binning, categories
from shoal.tables.basket_layout import LAYOUTS, holds_table, list_columns, read_list_column
from shoal.tables.basket_lines import parse_baskets
from shoal.tables.categories import read_categories, respelled, respellings, tidied
from shoal.tables.line_columns import LineColumns, are_order_lines, complete_columns
from shoal.tables.order_lines import read_lines
from shoal.tables.paths import FilePath
from shoal.tables.presence import is_onehot, read_presence
from shoal.tables.read import table_in
from shoal.tables.reading import Reading
from shoal.tables.records import Text
from shoal.tables.table import Table
from shoal.tables.wording import counted, warn

_READ_AS = {
    "onehot": "one-hot: each row is a basket, and each column an item",
    "table": "a table: each row is a basket, and each cell the item column=value",
}


class Request(NamedTuple):
    """What a caller says of a file's layout, by the parameters of `Baskets.read`."""

    layout: str | None = None
    lines: LineColumns = LineColumns()
    by: str | None = None
    bins: Binning | Mapping[Any, Binning] = DEFAULT_BINS
    columns: Sequence[str] | None = None
    exclude: Sequence[str] | None = None
    keep_gaps: bool = False

    def layouts(self) -> list[str]:
        """Return the layouts that suit all that was given."""
        lines = self.lines
        needs = {
            "`basket`, `names` and `quantity`": (lines._replace(item=None).named(), ["orders"]),
            "`item`": (lines.item is not None, ["orders", "baskets"]),
            "`columns` and `exclude`": (self.columns or self.exclude, ["onehot", "table"]),
            "`bins` and `keep_gaps`": (self.bins is not DEFAULT_BINS or self.keep_gaps, ["table"]),
        }
        left = list(LAYOUTS) if self.layout is None else [one_of("layout", self.layout, LAYOUTS)]
        for parameters, (given, layouts) in needs.items():
            if given and not set(left) & set(layouts):
                raise InputError(
                    f"The `layout` must be {' or '.join(layouts)} for {parameters}, but the other "
                    f"settings make it {' or '.join(left)}. Give only those of one layout."
                )
            left = [layout for layout in left if layout in layouts or not given]
        return left

    def excluded(self) -> list[str]:
        """Return the columns that give no items."""
        return [*(self.exclude or ()), *([] if self.by is None else [self.by])]


class Read(NamedTuple):
    """Encoded baskets, and the attributes of `Baskets` that go with them."""

    encoded: Encoded | Dealt
    columns: dict[str, list[str]] | None = None
    groups: pl.Series | None = None
    item_of: dict[str, str] | None = None


def read_file(content: Table | Text, path: FilePath, request: Request, reading: Reading) -> Read:
    """Read the baskets in a file's `content`, finding its layout if `request` leaves that open."""
    if isinstance(content, Text) and holds_lines(content, request, reading):
        return Read(encode_items(parse_baskets(content, reading.header), reading))
    try:
        table = table_in(content, path, reading)
        request = request._replace(lines=request.lines.found_in(table))
    except InputError as error:
        if isinstance(content, Table) or holds_table(content, reading.header):
            raise
        raise InputError(f"{error} If each line is a basket, name no columns.") from None
    layout = layout_of(table, request)
    if layout == "orders":
        return from_lines(table, complete_columns(table, request.lines), request.by)
    if layout == "table":
        return from_attributes(table, request)
    if layout == "baskets":
        encoded = encode_items(read_list_column(table, request.lines.item), reading)
    else:
        names, present = read_presence(table, request.columns, request.excluded())
        items = tidied(pl.Series(names), reading, "among the columns")
        encoded = encode_onehot(present, items.to_list())
    return Read(encoded, groups=groups_of(table, request.by))


def holds_lines(text: Text, request: Request, reading: Reading) -> bool:
    """Say whether each line of `text` is a basket."""
    layouts = request.layouts()
    may = "baskets" in layouts and request.lines.item is None and request.by is None
    return may and not (len(layouts) > 1 and holds_table(text, reading.header))


def layout_of(table: Table, request: Request) -> str:
    """Return the layout that was asked for, or else recognise it and say so."""
    layouts, item = request.layouts(), request.lines.item
    if len(layouts) == 1:
        return layouts[0]
    if "baskets" in layouts and list_columns(table, item):
        return "baskets"
    if "onehot" in layouts and is_onehot(table, request.columns, request.excluded()):
        layout = "onehot"
    elif "orders" in layouts and (item is not None or are_order_lines(table)):
        return "orders"
    else:
        layout = "table"
    warn(f"Read {table.name} as {_READ_AS[layout]}. Choose with `layout`.")
    return layout


def encode_items(lists: pl.Series, reading: Reading) -> Encoded:
    """Encode the lists of a file, with their items tidied."""
    rows, codes, written = encode_list_column(lists)
    if written.labels.dtype != pl.String:
        return Encoded(rows, codes, written)
    cells = written.labels.alias("cell")
    counts = np.bincount(rows.codes[rows.codes != MISSING], minlength=len(cells))
    changes = item_respellings(pl.DataFrame({"cell": cells, "count": counts}), reading)
    if changes.is_empty():
        return Encoded(rows, codes, written)
    return Encoded(rows, *encode_column(respelled(cells, changes)))


def item_respellings(counts: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """Return the `respellings` of the items in lists, and say if some stand for no item."""
    changes = respellings(counts, reading, "among the items")
    gaps = changes["old"].filter(changes["new"].is_null())
    if n_gaps := int(counts["count"].filter(counts.to_series().is_in(gaps.implode())).sum()):
        warn(f"Took {counted(n_gaps, 'cell')}, such as {gaps.max()!r}, to stand for no item.")
    return changes


def from_lines(table: Table, columns: LineColumns, by: str | None) -> Read:
    """Encode order lines."""
    lines = read_lines(table, columns, None if by is None else table.find(by))
    encoded, groups = encode_lines(lines.ids, lines.items, lines.groups)
    return Read(encoded, groups=groups, item_of=lines.item_of)


def from_attributes(table: Table, request: Request) -> Read:
    """Encode a table of attributes."""
    cells = categories(table, request.bins, request.columns, request.excluded())
    return Read(*encode_cells(cells, request.keep_gaps), groups_of(table, request.by))


def groups_of(table: Table, by: str | None) -> pl.Series | None:
    """Return the group of each row."""
    return None if by is None else read_categories(table, table.find(by)).alias(table.find(by))
