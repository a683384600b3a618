"""`--trace`: the flags, and where a command's steps are written."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from shoal.cli.running import with_flags
from shoal.compute.observer import observing

if TYPE_CHECKING:
    from shoal.association.baskets import Baskets
    from shoal.cli.screen import Screen

Trace = Annotated[
    bool, Option("--trace", help="Show each step, as it would be worked out by hand.")
]
TraceRows = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Trace, in full for up to N rows or baskets, and in summary for more. [default: 20]",
    ),
]

# Apriori finds closed or maximal sets by way of all sets, and these few items have few enough.
_FEW_ITEMS = 16


def _is_asked_for(context: Context) -> bool:
    return bool(context.params["trace"] or context.params["trace_rows"] is not None)


@contextmanager
def steps(context: Context, screen: "Screen", title: str | None = None) -> Iterator[None]:
    """Write the steps of the work inside the block ahead of the summary, if they are asked for."""
    if not _is_asked_for(context):
        yield
        return
    from shoal.report.tracing.door import Tracer

    phrase = partial(with_flags, context=context)
    tracer = Tracer(screen.say, context.params["trace_rows"], phrase=phrase)
    if title is not None:
        screen.say(title)
    with observing(tracer):
        yield
    screen.say()


def algorithm(context: Context, baskets: "Baskets") -> str:
    """Return the miner to run. For a trace "auto" is Apriori, where that is sure to get as far."""
    from shoal.association.rows import Rows

    flags = context.params
    if flags["algorithm"] != "auto" or not _is_asked_for(context):
        return str(flags["algorithm"])
    lists_all = flags.get("kind", "all") == "all" or baskets.n_items <= _FEW_ITEMS
    suits = lists_all and isinstance(baskets.rows, Rows) and not flags.get("top")
    return "apriori" if suits else "auto"
