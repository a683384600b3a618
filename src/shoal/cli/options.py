"""Arguments and flags that several commands share.

A command's parameter has the name of the library's, which is how a message finds its flag.
"""

import csv
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal, TypeAlias

from typer import Argument, Context, Option

from shoal.tables.reading import Reading

Command: TypeAlias = Callable[..., None]

Output = Annotated[
    str | None,
    Option(
        "-o",
        "--output",
        metavar="FILE",
        help="Write the whole result: .csv, .csv.gz, .xlsx, .parquet or .json, or - for CSV on "
        "standard output.",
    ),
]
Jobs = Annotated[
    int | None,
    Option("--jobs", metavar="N", help="Threads to use. The result is the same. [default: all]"),
]

# The library has the same default, in a module that is too slow to import for `--help`.
MAX_RESULTS = 20_000_000

_FORMATS = "Text, xlsx, Parquet, JSON Lines, .npy or .npz, gzipped or not, or - for standard input."
TableFile = Annotated[str, Argument(metavar="FILE", help=f"A table. {_FORMATS}")]
BasketFile = Annotated[
    str,
    Argument(
        metavar="FILE",
        help=f"A basket on each line, order lines, one-hot, or a table of attributes. {_FORMATS}",
    ),
]
MinSupport = Annotated[
    float | None,
    Option(metavar="SHARE", help="The least share of baskets with all the items, such as 0.01."),
]
MinCount = Annotated[
    int | None, Option(metavar="N", help="The same threshold as a number of baskets.")
]
MaxLen = Annotated[int | None, Option(metavar="N", help="The most items in a result.")]
Algorithm = Annotated[
    str,
    Option(
        metavar="NAME",
        help="The miner: auto, apriori, fpgrowth, eclat, charm, partition, rarm, ais or setm.",
    ),
]
MaxResults = Annotated[
    int, Option(metavar="N", help="Stop with an error if there are more results than this.")
]
Show = Annotated[int, Option(min=0, metavar="N", help="How many results the summary shows.")]


def sharing(*groups: Command) -> Callable[[Command], Command]:
    """Give a command the flags of each of `groups` too. It finds them in `context.params`."""

    def add_flags(command: Command) -> Command:
        signature = inspect.signature(command)
        own = signature.parameters
        shared = [flag for group in groups for flag in inspect.signature(group).parameters.values()]
        flags = [*own.values(), *(flag for flag in shared if flag.name not in own)]

        @wraps(command)
        def run(**values: Any) -> None:
            command(**{name: values[name] for name in own})

        run.__signature__ = signature.replace(parameters=flags)  # type: ignore[attr-defined]
        run.__annotations__ = {flag.name: flag.annotation for flag in flags}
        return run

    return add_flags


def reading_flags(
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet of a workbook, by name or number.")
    ] = None,
    array: Annotated[
        str | None, Option(metavar="NAME", help="The array of a .npz file. [default: its matrix]")
    ] = None,
    separator: Annotated[
        str | None,
        Option(metavar="CHAR", help="A character, or tab or space. [default: found from the file]"),
    ] = None,
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header",
            help="Whether the first line holds names and not data. [default: judged by its look]",
            show_default=False,
        ),
    ] = None,
    encoding: Annotated[
        str, Option(metavar="NAME", help="The file's encoding. Excel often saves cp1252.")
    ] = "utf-8",
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="'.' or ','. [default: found from the numbers]")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        Option(help="How to read 01/02/03. [default: found from the dates]"),
    ] = None,
    missing: Annotated[
        list[str] | None,
        Option(metavar="WORD", help="A further word or number that stands for a gap. Repeatable."),
    ] = None,
    case_sensitive: Annotated[
        bool,
        Option("--case-sensitive", help="Keep apart names that differ in case or Unicode form."),
    ] = False,
) -> None:
    """Declare a flag for each field of `Reading`."""


def scale_flags(
    memory: Annotated[
        str | None,
        Option(
            metavar="SIZE",
            help="A file that would take more memory than this is read in parts. [default: 2GB]",
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Work on the Dask scheduler at host:port, whose workers must see the file.",
        ),
    ] = None,
) -> None:
    """Declare the flags for a file that is too large to hold."""


def scale(context: Context) -> dict[str, Any]:
    """Return `memory` and `scheduler`, as the command's flags give them."""
    return {name: context.params.get(name) for name in ("memory", "scheduler")}


def reading(context: Context) -> Reading:
    """Return what the command's flags say about reading its file."""
    return Reading.of({name: context.params.get(name) for name in Reading._fields})


def split_names(values: list[str] | None) -> list[str] | None:
    """Split each use of a flag at commas. A name that has a comma goes in double quotes."""
    if values is None:
        return None
    rows = csv.reader((" ".join(value.splitlines()) for value in values), skipinitialspace=True)
    return [name for row in rows for name in row if name] or [""]
