"""The flags that say how a file holds its baskets, and reading it by them."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from shoal.cli.options import split_names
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

_AS_GIVEN = ("item", "table", "keep_gaps", "separator", "header", "decimal", "encoding")
_LISTS = ("basket", "columns", "exclude")


def read_baskets(context: Context) -> "Baskets":
    """Read the command's file as its flags describe it."""
    from shoal.association.baskets import Baskets
    from shoal.tables.spelling import warn_of_lookalikes

    flags = context.params
    settings = {name: flags[name] for name in _AS_GIVEN if name in flags}
    settings |= {name: split_names(flags[name]) for name in _LISTS if flags.get(name)}
    if bins := _binning(flags.get("bins") or [], flags.get("edges") or []):
        settings["bins"] = bins
    baskets = Baskets.read(flags["file"], **settings)
    warn_of_lookalikes(baskets.item_counts()["item"])
    return baskets


def _binning(bins: list[str], edges: list[str]) -> dict[str | None, Any]:
    binning: dict[str | None, Any] = {}
    for given in bins:
        column, _, value = given.rpartition("=")
        if value != "none" and not value.isdecimal():
            raise InputError(
                f"`bins` takes a number or none, as in 5 or age=5, not {given!r}. "
                "To cut at chosen numbers, give `edges`."
            )
        binning[column or None] = None if value == "none" else int(value)
    for given in edges:
        column, _, values = given.rpartition("=")
        try:
            binning[column or None] = [float(value) for value in values.split(",")]
        except ValueError:
            raise InputError(
                f"`edges` takes a column and numbers, as in age=18,65, not {given!r}."
            ) from None
    return binning
