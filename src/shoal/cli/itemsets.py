"""`shoal itemsets`: the sets of items that many baskets hold."""

from typing import Annotated

from typer import Context, Option

from shoal.cli import basket_input, options, reporting, tracing
from shoal.cli.running import running

Kind = Annotated[
    str,
    Option(
        "--kind",
        metavar="KIND",
        help="all; closed, the sets that no item can join without lowering the count; or maximal, "
        "those that no item can join and still meet the threshold.",
    ),
]
Top = Annotated[
    int | None, Option(metavar="N", help="Only the N most frequent sets. It needs no threshold.")
]


@basket_input.reads_baskets
def itemsets(
    context: Context,
    file: options.BasketFile,
    min_support: options.MinSupport = None,
    min_count: options.MinCount = None,
    top: Top = None,
    kind: Kind = "all",
    algorithm: options.Algorithm = "auto",
    max_len: options.MaxLen = None,
    output: options.Output = None,
    report: reporting.Report = None,
    trace: tracing.Trace = False,
    trace_rows: tracing.TraceRows = None,
    show: options.Show = 20,
    max_results: options.MaxResults = options.MAX_RESULTS,
    n_jobs: options.Jobs = None,
) -> None:
    """List the sets of items that are often in one basket.

    Give --min-support, --min-count or --top. The most frequent sets come first.
    """
    with (
        running(context, file, output, n_jobs, also_writes=[report]) as screen,
        reporting.page(context, screen) as page,
    ):
        from shoal.association.itemsets.frequent import frequent_itemsets
        from shoal.cli.basket_summary import show_itemsets

        baskets = basket_input.read_baskets(context)
        with tracing.steps(context, screen):
            found = frequent_itemsets(
                baskets,
                min_support=min_support,
                min_count=min_count,
                kind=kind,
                algorithm=tracing.algorithm(context, baskets),
                max_len=max_len,
                top=top,
                max_results=max_results,
                n_jobs=n_jobs,
            )
        show_itemsets(screen, baskets, found, show, kind, top is not None)
        page.write(found)
