"""The flags that say how a file holds its baskets, and reading it by them."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option

from shoal.cli import options
from shoal.errors import InputError

if TYPE_CHECKING:
    from shoal.association.baskets import Baskets

Table = Annotated[
    bool, Option("--table", help="Read each row as a basket, and each cell as column=value.")
]
Bins = Annotated[
    list[str] | None,
    Option(
        metavar="[COLUMN=]N",
        help="In a table, the most ranges to cut numbers into, or none. [default: 4]",
    ),
]
Edges = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=A,B", help="In a table, the numbers at which a column's ranges start."),
]
Columns = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="In a table, the columns to use. [default: all but identifiers]"),
]
Exclude = Annotated[
    list[str] | None, Option(metavar="A,B", help="In a table, the columns not to use.")
]
KeepGaps = Annotated[
    bool, Option("--keep-gaps", help="In a table, make a gap the item column=missing.")
]

_AS_GIVEN = ("layout", "item", "names", "quantity", "by", "keep_gaps")
_LISTS = ("basket", "ignore_items", "columns", "exclude")


def _layout_flags(
    layout: Annotated[
        Literal["baskets", "orders", "onehot", "table"] | None,
        Option(
            help="A basket on each line, order lines, a column for each item, or a table whose "
            "cells are the items column=value. [default: recognised]"
        ),
    ] = None,
    basket: options.BasketColumn = None,
    item: options.ItemColumn = None,
    names: Annotated[
        str | None,
        Option(metavar="COLUMN", help="In order lines, the descriptions to show for item codes."),
    ] = None,
    quantity: Annotated[
        str | None,
        Option(metavar="COLUMN", help="In order lines, leave out returns: where it is 0 or less."),
    ] = None,
    ignore_items: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Items to leave out, such as fees and placeholders."),
    ] = None,
    bins: Bins = None,
    edges: Edges = None,
    columns: Columns = None,
    exclude: Exclude = None,
    keep_gaps: KeepGaps = False,
) -> None:
    """Declare a flag for each of the parameters of `Baskets.read` that describe a layout."""


reads_baskets = options.sharing(_layout_flags, options.reading_flags)


def read_baskets(context: Context) -> "Baskets":
    """Read the command's file as its flags describe it."""
    from shoal.association.baskets import Baskets

    flags = context.params
    settings = {name: flags[name] for name in _AS_GIVEN if name in flags}
    settings |= {name: options.split_names(flags[name]) for name in _LISTS if flags.get(name)}
    if bins := _binning(flags.get("bins") or [], flags.get("edges") or []):
        settings["bins"] = bins
    return Baskets.read(flags["file"], **settings, **options.reading(context)._asdict())


def _binning(bins: list[str], edges: list[str]) -> dict[str | None, Any]:
    binning: dict[str | None, Any] = {}
    for given in bins:
        column, _, value = given.rpartition("=")
        if value != "none" and not (value.isdecimal() and int(value) > 1):
            raise InputError(
                f"`bins` takes a number above 1 or none, as in 5 or age=5, not {given!r}. "
                "To cut at chosen numbers, give `edges`."
            )
        binning[column or None] = None if value == "none" else int(value)
    for given in edges:
        column, _, values = given.rpartition("=")
        try:
            numbers = [float(value) for value in values.split(",")]
        except ValueError:
            numbers = []
        if not any(map(math.isfinite, numbers)) or not all(a < b for a, b in pairwise(numbers)):
            raise InputError(
                f"`edges` takes a column and numbers that ascend, as in age=18,65, not {given!r}."
            )
        binning[column or None] = numbers
    return binning
