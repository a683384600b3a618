"""The flags that say how a file holds its baskets, and reading it by them."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option

from shoal.cli import options
from shoal.compute.observer import Progress, report
from shoal.errors import InputError

if TYPE_CHECKING:
    from shoal.association.baskets import Baskets

_Several = list[str] | None

_AS_GIVEN = ("layout", "item", "names", "quantity", "by", "keep_gaps", "n_jobs")
_LISTS = ("basket", "ignore_items", "columns", "exclude")


def _column(purpose: str) -> Any:
    return Option(metavar="COLUMN", help=purpose)


def _layout_flags(
    layout: Annotated[
        Literal["baskets", "orders", "onehot", "table"] | None,
        Option(
            help="A basket on each line, order lines, a column for each item, or a table whose "
            "cells are the items column=value. [default: recognised]"
        ),
    ] = None,
    basket: Annotated[
        _Several,
        _column("In order lines, what names the order. It may be several, as in customer,date."),
    ] = None,
    item: Annotated[str | None, _column("The column of products, or of lists of items.")] = None,
    names: Annotated[
        str | None, _column("In order lines, the descriptions to show in place of item codes.")
    ] = None,
    quantity: Annotated[
        str | None, _column("In order lines, leave out returns: the lines where it is 0 or less.")
    ] = None,
    ignore_items: Annotated[
        _Several, Option(metavar="A,B", help="Items to leave out, such as fees and placeholders.")
    ] = None,
    bins: Annotated[
        _Several,
        Option(
            metavar="[COLUMN=]N",
            help="In a table, the most ranges to cut numbers into, or none. [default: 4]",
        ),
    ] = None,
    edges: Annotated[
        _Several,
        Option(metavar="COLUMN=A,B", help="In a table, the numbers at which ranges start."),
    ] = None,
    columns: Annotated[
        _Several,
        Option(
            metavar="A,B", help="In a table, the columns to use. [default: all but identifiers]"
        ),
    ] = None,
    exclude: Annotated[
        _Several, Option(metavar="A,B", help="In a table, the columns not to use.")
    ] = None,
    keep_gaps: Annotated[
        bool, Option("--keep-gaps", help="In a table, make a gap the item column=missing.")
    ] = False,
) -> None:
    """Declare a flag for each of the parameters of `Baskets.read` that describe a layout."""


reads_baskets = options.sharing(_layout_flags, options.reading_flags, options.scale_flags)


def read_baskets(context: Context) -> "Baskets":
    """Read the command's file as its flags describe it."""
    from shoal.association.baskets import Baskets

    flags = context.params
    settings = {name: flags[name] for name in _AS_GIVEN if name in flags}
    settings |= {name: options.split_names(flags[name]) for name in _LISTS if flags.get(name)}
    settings |= options.scale(context)
    if bins := _binning(flags.get("bins") or [], flags.get("edges") or []):
        settings["bins"] = bins
    baskets = Baskets.read(flags["file"], **settings, **options.reading(context)._asdict())
    report(Progress("Mining", 0))
    return baskets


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
