"""The flags of `shoal cluster` that change its defaults, and how `segment` takes them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from typer import Option

from shoal.cli.options import split_names
from shoal.errors import InputError

AsOf = Annotated[
    str | None,
    Option(metavar="DATE", help="For RFM, the day to count recency from. [default: the last]"),
]


def _names(meaning: str) -> Any:
    return Option(metavar="A,B", help=meaning)


def _line_column(meaning: str) -> Any:
    return Option(metavar="COLUMN", help=f"With --rfm, {meaning}. [default: recognised]")


def preparation_flags(
    include: Annotated[list[str] | None, _names("Columns to use that would be set aside.")] = None,
    categorical: Annotated[list[str] | None, _names("Columns to use as categories.")] = None,
    numeric: Annotated[list[str] | None, _names("Columns to use as numbers.")] = None,
    scale: Annotated[
        Literal["auto", "standard", "range", "none"] | None,
        Option(
            help="Z-scores with long tails tamed; plain z-scores; 0 to 1; or the numbers as they "
            "are. [default: auto, but none for arrays, --init and metrics such as cosine]"
        ),
    ] = None,
    log: Annotated[
        list[str] | None, _names("Columns to put on a log-like scale. [default: the skewed]")
    ] = None,
    no_log: Annotated[bool, Option("--no-log", help="Put no column on that scale.")] = False,
    clip: Annotated[
        float | None,
        Option(
            metavar="N", help="Cap outliers at N standard deviations, or 0 not to. [default: 3]"
        ),
    ] = None,
    fill: Annotated[
        list[str] | None,
        Option(
            metavar="[COLUMN=]HOW",
            help="Fill gaps with the median, the mean or a value. Repeatable. [default: median]",
        ),
    ] = None,
    weights: Annotated[
        list[str] | None, Option(metavar="A=2,B=0.5", help="Make columns count more or less.")
    ] = None,
    pca: Annotated[
        float | None,
        Option(metavar="N", help="Reduce to N components, or to a share of the variance: 0.9."),
    ] = None,
) -> None:
    """Declare the flags that override a step of the preparation."""


def method_flags(
    init: Annotated[
        str | None,
        Option(
            metavar="CENTRES",
            help="Starting centres in the data's units, as '1,1;4,4' or a file. They turn scaling "
            "and refinement off.",
        ),
    ] = None,
    min_size: Annotated[
        int | None, Option(metavar="N", help="The fewest rows in a segment.")
    ] = None,
    max_size: Annotated[int | None, Option(metavar="N", help="The most rows in a segment.")] = None,
    m: Annotated[
        float | None,
        Option("--fuzziness", metavar="M", help="Above 1. [default: 2, or lower if centres merge]"),
    ] = None,
    p: Annotated[float, Option("--power", metavar="P", help="That of --metric minkowski.")] = 2.0,
    random_state: Annotated[
        int, Option("--seed", metavar="N", help="The same seed gives the same segments.")
    ] = 0,
) -> None:
    """Declare the flags that only some methods take, and the seed."""


def rfm_flags(
    rfm: Annotated[
        bool,
        Option(
            "--rfm", help="Segment the customers of order lines by recency, frequency and spend."
        ),
    ] = False,
    customer: Annotated[str | None, _line_column("who bought")] = None,
    date: Annotated[str | None, _line_column("when")] = None,
    order: Annotated[str | None, _line_column("the order")] = None,
    amount: Annotated[str | None, _line_column("a line's value")] = None,
    quantity: Annotated[str | None, _line_column("the units")] = None,
    price: Annotated[str | None, _line_column("the price of a unit")] = None,
    as_of: AsOf = None,
) -> None:
    """Declare the flags that make a row for each customer."""


def _fill(values: list[str]) -> dict[str | None, str]:
    return {name or None: how for name, _, how in (value.rpartition("=") for value in values)}


def _weights(values: list[str]) -> dict[str, float]:
    pairs = (value.rpartition("=") for value in split_names(values) or ())
    try:
        return {name: float(weight) for name, _, weight in pairs}
    except ValueError:
        raise InputError("`weights` takes columns and numbers, as in income=2,age=0.5.") from None


def _rfm(flags: Mapping[str, Any]) -> dict[str, str] | bool:
    names = "customer", "date", "order", "amount", "quantity", "price", "as_of"
    given = {name: flags[name] for name in names if flags[name] is not None}
    if given and not flags["rfm"]:
        raise InputError(f"`{next(iter(given))}` needs `rfm`.")
    return given or bool(flags["rfm"])


def segment_arguments(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `segment` that the command's `flags` stand for."""
    if flags["log"] and flags["no_log"]:
        raise InputError("`log` does not go with `no_log`. Leave one out.")
    plain = "k method metric scale clip pca init min_size max_size m p random_state n_jobs"
    lists = "columns exclude include text categorical numeric log"
    arguments = {name: flags[name] for name in plain.split()}
    arguments |= {name: split_names(flags[name] or None) for name in lists.split()}
    if flags["no_log"]:
        arguments["log"] = False
    if flags["fill"]:
        arguments["fill"] = _fill(flags["fill"])
    if flags["weights"]:
        arguments["weights"] = _weights(flags["weights"])
    return arguments | {"rfm": _rfm(flags)}
