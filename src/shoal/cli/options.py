"""Arguments and flags that several commands share.

A command's parameter has the name of the library's, which is how a message finds its flag.
"""

import csv
from typing import Annotated

from typer import Argument, Option

Output = Annotated[
    str | None,
    Option(
        "-o",
        "--output",
        metavar="FILE",
        help="Write the whole result: .csv, .csv.gz, .parquet or .json, or - for CSV on standard "
        "output.",
    ),
]
Jobs = Annotated[
    int | None,
    Option("--jobs", metavar="N", help="Threads to use. The result is the same. [default: all]"),
]
Separator = Annotated[
    str | None,
    Option(metavar="CHAR", help="A character, or tab or space. [default: found from the file]"),
]
Encoding = Annotated[
    str, Option(metavar="NAME", help="The file's encoding. Excel often saves cp1252.")
]
Header = Annotated[
    bool | None,
    Option(
        "--header/--no-header",
        help="Whether the first line holds names and not data. [default: judged by its look]",
        show_default=False,
    ),
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="'.' or ','. [default: found from the numbers]")
]

# The library has the same default, in a module that is too slow to import for `--help`.
MAX_RESULTS = 20_000_000

BasketFile = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="A basket on each line, or order lines with --basket and --item. Text or Parquet, "
        "gzipped or not.",
    ),
]
BasketColumn = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        help="In order lines, the column that names the order. Several, as in customer,date, "
        "name it together.",
    ),
]
ItemColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="In order lines, the column that names the product.")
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


def split_names(values: list[str] | None) -> list[str] | None:
    """Split each use of a flag at commas. A name that has a comma goes in double quotes."""
    if values is None:
        return None
    rows = csv.reader((" ".join(value.splitlines()) for value in values), skipinitialspace=True)
    return [name for row in rows for name in row if name] or [""]
